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
    """As ethtool gives it. Enhanced IPoIB answers with the name of the card's driver."""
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


def matches(host: Host, entries: list[Assignment], live: LiveInterface) -> bool:
    """Not if it tests nothing, as for systemd, nor if it tests anything that is not known here."""
    tests: dict[str, list[str]] = {}
    for entry in entries:
        if entry.section == "Match":
            inverted = "!" if entry.value.startswith("!") else ""
            words = [inverted + word.strip("\"'") for word in entry.value.lstrip("!").split()]
            tests[entry.key] = [*tests.get(entry.key, []), *words] if words else []
    known = properties(host, live)

    def holds(key: str, patterns: list[str]) -> bool:
        hits = [one for one in patterns if fnmatch.fnmatchcase(known[key].lower(), one.lstrip("!").lower())]
        if any(one.startswith("!") for one in hits):
            return False
        return bool(hits) or all(one.startswith("!") for one in patterns)

    return any(tests.values()) and all(key in known and holds(key, tests[key]) for key in tests if tests[key])


def singles_out(host: Host, entries: list[Assignment], live: LiveInterface) -> bool:
    """Whether it asks for this port alone, by its address or its slot."""
    tests = []
    is_specific = False
    for entry in (entry for entry in entries if entry.section == "Match"):
        is_one_value = len(entry.value.split()) == 1 and not set(entry.value) & set("*?[!")
        is_specific |= is_one_value and entry.key in ("MACAddress", "PermanentMACAddress", "Path")
        # Only the last 8 bytes of an InfiniBand address are the same after every boot.
        is_long_address = is_one_value and entry.value.count(":") == 19
        tests.append(entry._replace(value=f"*{entry.value[-23:]}") if is_long_address else entry)
    return is_specific and live["kind"] == "port" and matches(host, tests, live)
