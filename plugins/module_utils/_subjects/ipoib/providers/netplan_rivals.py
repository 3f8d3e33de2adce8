"""The site's netplan files that would change the collection's interfaces, or keep netplan from making any."""

from __future__ import annotations

import re

from ...._core.commands import NOT_FOUND
from ...._core.host import Host
from ...._core.shapes import LiveInterface
from ...._host.next_boot import files, matching
from .netplan_entries import Entry

FOLDERS = ("/run/netplan", "/etc/netplan", "/lib/netplan")
AS_NETWORKD_KEYS = {"name": "Name", "macaddress": "MACAddress", "driver": "Driver"}


def is_meant_for(host: Host, entry: Entry, name: str, live: LiveInterface | None) -> bool:
    """An entry that matches a whole kind of interface is not: it has to stay for the others."""
    if name in (entry.name, entry.new_name) or entry.match.get("name") == [name]:
        return True
    tests = [
        files.Assignment("", "Match", AS_NETWORKD_KEYS.get(key, key), " ".join(values))
        for key, values in entry.match.items()
    ]
    return live is not None and matching.singles_out(host, tests, live)


def files_defining(host: Host, name: str, own_prefix: str) -> list[str]:
    """In block or in flow style."""
    key = re.compile(rf"""(^|[{{,])\s*["']?{re.escape(name)}["']?\s*:""", re.MULTILINE)
    paths = [path for path in files.in_reading_order(host, FOLDERS, ".yaml") if not path.startswith(own_prefix)]
    return [path for path in paths if key.search("\n".join(files.lines_of(host.read(path))))]


def match_sections(merged: str) -> dict[str, list[files.Assignment]]:
    """By definition. `netplan get` always indents alike, and hosts need not have a YAML library."""
    found = {}
    for name, body in re.findall(r"^ {4}(\S+):\n((?: {6}.*\n)*)", merged, re.MULTILINE):
        for block in re.findall(r"^ {6}match:\n((?: {8}.*\n)*)", body, re.MULTILINE):
            found[name.strip("\"'")] = [
                files.Assignment("", "Match", AS_NETWORKD_KEYS.get(key, key), re.sub(r"\n *-", "", values).strip())
                for key, values in re.findall(r"^ {8}(\w+):(.*(?:\n *- .*)*)", block, re.MULTILINE)
            ]
    return found


def problems(host: Host, own_prefix: str, interfaces: list[LiveInterface]) -> list[str]:
    shown = host.run(["netplan", "get"], check=False)
    # Some releases end with 0 after an error.
    if shown.code != NOT_FOUND and (not shown.ok or "Command failed" in shown.err):
        place = re.search(r"/\S+\.yaml:\d+:\d+.*", shown.err)
        cause = place[0][:300] if place else "see `netplan get`"
        return [f"netplan would configure no interface at boot. Mend this: {cause}"]
    found = []
    for live in interfaces:
        name = live["name"]
        paths = files_defining(host, name, own_prefix)
        found += [f"{path} defines {name} too, and netplan merges the two. Remove that entry" for path in paths]
        for other, tests in match_sections(shown.out).items():
            # Each definition becomes a file that is named after it, and networkd takes the first that matches.
            if f"{other}.network" < f"{name}.network" and matching.matches(host, tests, live):
                source = " and ".join(files_defining(host, other, own_prefix)) or "netplan"
                found.append(f"`{other}` in {source} matches {name}, and would configure it at boot. Narrow its match")
    return found
