"""Giving ports names such as ib0, which the kernel hands out too, in the order in which it finds the ports.

udev tries a rename once. If another port has the name just then, it stays there, and so do the addresses.
"""

from __future__ import annotations

import re

from .._core.identifiers import guid_bytes
from .._core.shapes import Links, Port
from .._fabric.ports import managed_ports

# It comes after the rules that give predictable names, so that it sees which ports those leave with the kernel's.
CLAIMS = "/etc/udev/rules.d/99-fabricops-rdma-ipoib-names.rules"
# For ports that were given no name. It comes first, or one of those would be taken for a stranger.
KEPT = "/etc/udev/rules.d/98-fabricops-rdma-ipoib-kept-names.rules"
# DRIVERS excludes P_Key children, which share their port's address.
PORT_APPEARS = 'ACTION=="add", SUBSYSTEM=="net", DRIVERS=="?*", ATTR{type}=="32"'
HAS_NO_OTHER_NAME = 'NAME=="|ib[0-9]*"'  # Where no policy gives one, systemd assigns the kernel's.
WAITING_NAME, SPARE_NAME = "ibwait$env{IFINDEX}", "ibspare$env{IFINDEX}"
TRIES = 300
SEARCH_PATH = "/usr/sbin:/usr/bin:/sbin:/bin:/usr/lib/systemd:/lib/systemd"


def is_kernels_for_ipoib(name: str) -> bool:
    return bool(re.fullmatch(r"ib(0|[1-9][0-9]*)", name))


def is_kernels_for_ethernet(name: str) -> bool:
    return bool(re.fullmatch(r"eth(0|[1-9][0-9]*)", name))


def address_of(guid: str) -> str:
    """A pattern for a port's address, of which only the last 8 bytes are stable."""
    return f"?*{guid_bytes(guid)}"


def sysctl_command(name: str) -> str:
    """systemd's own rule applies sysctl.d only under the name that udev gives, which is the waiting one."""
    folders = [f"/net/{family}/{kind}/{name}" for family in ("ipv4", "ipv6") for kind in ("conf", "neigh")]
    return " ".join(["systemd-sysctl", *(f"--prefix={folder}" for folder in folders)])


def owner_rule(guid: str, name: str, *conditions: str) -> str:
    """The port first lets go of the name that it was given, and then takes its own as soon as that is free."""
    take = f"ip link set dev {WAITING_NAME} name {name}"
    keep_trying = f"until {take} || [ $$((n += 1)) = {TRIES} ]; do sleep 0.1; done"
    script = f"PATH={SEARCH_PATH}; {keep_trying}; {sysctl_command(name)}"
    is_misnamed = ", ".join([f'ATTR{{address}}=="{address_of(guid)}"', f'KERNEL!="{name}"', *conditions])
    return f"""{PORT_APPEARS}, {is_misnamed}, NAME="{WAITING_NAME}", RUN+="/bin/sh -c '{script}'\""""


def stranger_rule(guid: str, name: str, pci_address: str | None) -> str:
    """Any other port that would keep the name gives it up, unless its card has replaced the owner's."""
    tests = [f'KERNEL=="{name}"', f'NAME=="|{name}"', f'ATTR{{address}}!="{address_of(guid)}"']
    if pci_address:
        tests.append(f'DEVPATH!="*/{pci_address}/net/*"')
    return ", ".join([PORT_APPEARS, *tests, f'NAME="{SPARE_NAME}"'])


def physical_ports(facts: Links) -> list[Port]:
    functions = {device["name"] for device in facts["devices"] if device.get("virtual_function")}
    return [port for port in managed_ports(facts) if port["device"] not in functions]


def claims(facts: Links, names: dict[str, str]) -> list[str]:
    """The rules for these names, which are by port GUID. A host's only port has no rival: its functions come later."""
    places = {port["guid"]: port["pci_address"] for port in physical_ports(facts)}
    if len({*places, *names}) < 2:
        return []
    rules = []
    for guid, name in sorted(names.items()):
        if is_kernels_for_ipoib(name):
            rules += [owner_rule(guid, name), stranger_rule(guid, name, places.get(guid))]
    return rules


def keeping(facts: Links, names: set[str]) -> list[str]:
    """The rules that keep these names where they are, when a card is dead at boot or another is added.

    They rename only the same card in the same slot. One that was replaced or moved is left to the kernel's order, as
    its cable stays with the slot.
    """
    ports = physical_ports(facts)
    if [port["interface"] for port in ports] == ["ib0"]:
        return []
    owners, strangers = [], []
    for port in sorted(ports, key=lambda port: port["interface"] or ""):
        guid, name, slot = port["guid"], port["interface"] or "", port["pci_address"]
        if name in names and slot and re.fullmatch(r"ib(spare)?[0-9]+", name):
            owners.append(owner_rule(guid, name, HAS_NO_OTHER_NAME, f'DEVPATH=="*/{slot}/net/*"'))
            strangers.append(stranger_rule(guid, name, slot))
    return owners + strangers
