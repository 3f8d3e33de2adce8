"""What of a host's ports must be back after a reboot or a restart of its driver. Pure."""

from __future__ import annotations

import ipaddress

from ...module_utils._core.shapes import Port, Survey
from ...module_utils._fabric.ports import MANAGED_TRANSPORTS, is_cabled, label
from .like_hosts import physical_ports

# Each one's name, by "port" or "interface", its port's identity and its port's place, with spaces between.
Parts = dict[str, str]


def identity(port: Port) -> str:
    """It outlasts a new name and a new PCI address."""
    return port["guid"] or f"{port['node_guid']}:{port['number']}"


def place(port: Port) -> str:
    """It outlasts a new card. A name comes second, since a card that fails leaves its own to the next."""
    return f"{port['pci_address'] or port['device']}/{port['number']}/{port['transport']}"


def parts_of(ports: list[Port]) -> Parts:
    parts = {}
    for port in ports:
        parts[f"port {identity(port)} {place(port)}"] = f"port {label(port)}"
        if port["interface"]:
            parts[f"interface {identity(port)} {place(port)}"] = f"interface {port['interface']}"
    return parts


def has_an_address(port: Port) -> bool:
    return any(gid["address"] and not ipaddress.ip_address(gid["address"]).is_link_local for gid in port["gids"])


def ports_at_stake(survey: Survey, uses_ipoib: bool) -> Parts:
    """The Active ports. Until a host that is to have IPoIB has one on that fabric, its Ethernet is only the site's."""
    active = [port for port in physical_ports(survey) if port["state"] == "active"]
    managed = [port for port in active if port["transport"] in MANAGED_TRANSPORTS]
    if uses_ipoib and not managed:
        return {}
    return parts_of([port for port in active if port in managed or has_an_address(port)])


def not_back(before: Parts, survey: Survey, link_is_enough: bool) -> Parts:
    """A port whose card is gone is back if another has taken its place."""
    ports = physical_ports(survey)
    by_identity, by_place = {identity(port): port for port in ports}, {place(port): port for port in ports}

    def is_back(key: str) -> bool:
        part, _space, rest = key.partition(" ")
        own, _space, where = rest.partition(" ")
        port = by_identity.get(own) or by_place.get(where)
        if not port or (part == "interface" and not port["interface"]):
            return False
        return port["state"] == "active" or (link_is_enough and is_cabled(port))

    return {key: name for key, name in before.items() if not is_back(key)}
