"""What of a host's ports must be back after a reboot or a restart of its driver. Pure."""

from __future__ import annotations

import ipaddress

from ...module_utils._core.shapes import Port, Survey
from ...module_utils._fabric.ports import MANAGED_TRANSPORTS, is_cabled, label
from .like_hosts import physical_ports

Parts = dict[str, str]  # Each one's name, by a key that outlasts a new name or a new PCI address.


def parts_of(ports: list[Port]) -> Parts:
    parts = {}
    for port in ports:
        key = port["guid"] or f"{port['node_guid']}:{port['number']}"
        parts[key] = f"port {label(port)}"
        if port["interface"]:
            parts[f"{key} interface"] = f"interface {port['interface']}"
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
    ports = physical_ports(survey)
    back = parts_of([port for port in ports if port["state"] == "active" or (link_is_enough and is_cabled(port))])
    return {key: name for key, name in before.items() if key not in back}
