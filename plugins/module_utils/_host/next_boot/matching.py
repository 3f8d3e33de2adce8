"""The [Match] section of systemd's .network and .link files."""

from __future__ import annotations

import fnmatch
import os

from ..._core.host import Host
from ..._core.shapes import LiveInterface
from ..facts.interfaces import NET
from .files import Assignment, assignments, layered


def drop_ins(host: Host, path: str) -> list[str]:
    return layered(host, f"systemd/network/{os.path.basename(path)}.d")


def with_drop_ins(host: Host, path: str) -> list[Assignment]:
    return assignments(host, path, *drop_ins(host, path))


def driver_of(host: Host, live: LiveInterface) -> str:
    """The interface's driver, as ethtool gives it. Enhanced IPoIB answers with the name of the card's."""
    if live["kind"] == "bond":
        return "bonding"
    card = host.link_name(f"{NET}/{live.get('parent') or live['name']}/device/driver")
    return "mlx5_core[ib_ipoib]" if card == "mlx5_core" and not live.get("offers_connected_mode") else "ib_ipoib"


def properties(host: Host, live: LiveInterface) -> dict[str, str]:
    name, is_bond = live["name"], live["kind"] == "bond"
    address = host.value(f"{NET}/{name}/address") or ""
    return {
        **dict.fromkeys(("Name", "OriginalName"), name),
        **dict.fromkeys(("MACAddress", "PermanentMACAddress"), address),
        "Type": "bond" if is_bond else "infiniband",
        "Kind": "bond" if is_bond else "ipoib",
        "Driver": driver_of(host, live),
        "Path": f"pci-{host.link_name(f'{NET}/{name}/device')}",
    }


def match_tests(entries: list[Assignment]) -> dict[str, list[str]]:
    """The patterns that the section has for each key. An inverted one starts with !."""
    tests: dict[str, list[str]] = {}
    for entry in entries:
        if entry.section != "Match":
            continue
        inverted = "!" if entry.value.startswith("!") else ""
        patterns = [inverted + word.strip("\"'") for word in entry.value.lstrip("!").split()]
        if patterns:
            tests.setdefault(entry.key, []).extend(patterns)
        else:  # An empty value takes back the earlier ones.
            tests.pop(entry.key, None)
    return tests


def passes(value: str, patterns: list[str]) -> bool:
    """Whether the value fits none of the inverted patterns, and one of the others if there are any."""
    hits = [pattern for pattern in patterns if fnmatch.fnmatchcase(value.lower(), pattern.lstrip("!").lower())]
    if any(pattern.startswith("!") for pattern in hits):
        return False
    return bool(hits) or all(pattern.startswith("!") for pattern in patterns)


def matches(host: Host, entries: list[Assignment], live: LiveInterface) -> bool:
    """Whether the file's [Match] section matches this interface.

    As for systemd, one that tests nothing does not. Nor does one that tests anything that is not known here.
    """
    tests, known = match_tests(entries), properties(host, live)
    if not tests:
        return False
    return all(key in known and passes(known[key], patterns) for key, patterns in tests.items())


def singles_out(host: Host, entries: list[Assignment], live: LiveInterface) -> bool:
    """Whether it asks for this port alone, by its address or its slot."""
    tests = []
    is_specific = False
    for entry in entries:
        if entry.section != "Match":
            continue
        is_one_value = len(entry.value.split()) == 1 and not set(entry.value) & set("*?[!")
        is_specific |= is_one_value and entry.key in ("MACAddress", "PermanentMACAddress", "Path")
        # Only the last 8 bytes of an InfiniBand address are the same after every boot.
        is_long_address = is_one_value and entry.value.count(":") == 19
        tests.append(entry._replace(value=f"*{entry.value[-23:]}") if is_long_address else entry)
    return is_specific and live["kind"] == "port" and matches(host, tests, live)
