"""What a host's IPoIB interfaces have beyond their addresses."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..._core.host import Host
from ..._core.shapes import DescribedInterface, Route
from ..._fabric.interface_layout import free_table
from ..._host.facts.interfaces import ip_json, normal_route
from ..._host.network_files import interfaces_file, keyfile
from ..._host.network_files.keyfile import PROFILES

# Their effect shows in the running interface, from which the model is made.
EXPRESSED = re.compile(
    r"(address|netmask|network|broadcast|gateway|metric|mtu|dns-nameservers|dad-attempts|bond[-_]\S+|slaves) .*"
    r"|(pre-|post-)?(up|down) .*(/mode\b|create_child|delete_child|\bmtu\b|modprobe"
    r"|\broute\b(?!.*\btable\b)|link set \S+ up).*"
)
NOT_SET_BY_HAND = ("kernel", "dhcp", "ra")


def stanza_options(files: dict[str, list[interfaces_file.Stanza]], name: str) -> Iterator[tuple[str, str, str, int]]:
    """Each option of the interface's stanzas: its file, key, value and line."""
    for path, stanzas in files.items():
        for stanza in stanzas:
            if stanza.configures(name):
                yield from ((path, key, value, line) for key, value, line in stanza.options)


def unexpressed_options(files: dict[str, list[interfaces_file.Stanza]], name: str) -> list[str]:
    found = []
    for path, key, value, line in stanza_options(files, name):
        if "fabricops-" not in path and not EXPRESSED.fullmatch(f"{key} {value}"):
            found.append(f"{path}, line {line}: `{key} {value}` of {name}")
    return found


def name_servers(host: Host, files: dict[str, list[interfaces_file.Stanza]], name: str) -> list[str]:
    lists = [value for _path, key, value, _line in stanza_options(files, name) if key == "dns-nameservers"]
    for path in host.glob(f"{PROFILES}/*"):
        profile = keyfile.parse(host.read(path) or "")
        if profile.get("connection", {}).get("interface-name") == name:
            lists += [profile.get(section, {}).get("dns", "") for section in ("ipv4", "ipv6")]
    return " ".join(lists).replace(";", " ").split()


def policy_routes(host: Host, name: str) -> list[str]:
    """Name the interface's further routing tables, whoever made them, but not the collection's for a rail."""
    tables = set()
    for family in (4, 6):
        for entry in ip_json(host, f"-{family}", "route", "show", "table", "all", "dev", name):
            tables.add(str(entry.get("table", "main")))
    tables -= {"main", "local", str(free_table(name, set()))}
    return [f"the routes of {name} in table {table}, and the rules that lead there" for table in sorted(tables)]


def routes_set_by_hand(host: Host, names: list[str]) -> dict[str, list[Route]]:
    routes: dict[str, list[Route]] = {name: [] for name in names}
    for family in (4, 6):
        for entry in ip_json(host, f"-{family}", "route", "show"):
            if entry.get("dev") in names and entry.get("protocol") not in NOT_SET_BY_HAND:
                routes[entry["dev"]].append(normal_route(entry, family))
    return routes


def describe_interfaces(host: Host, names: list[str]) -> dict[str, DescribedInterface]:
    files, routes = interfaces_file.read_all(host), routes_set_by_hand(host, names)
    return {
        name: {
            "routes": routes[name],
            "dns": name_servers(host, files, name),
            "unexpressed": unexpressed_options(files, name) + policy_routes(host, name),
        }
        for name in names
    }
