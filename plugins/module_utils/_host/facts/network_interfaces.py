"""The interfaces that carry a network of the model, for the files of other programs that must name them."""

from __future__ import annotations

import ipaddress

from ..._core.host import Host
from ..ipoib_record import read_recorded
from .interfaces import ip_json


def of_network(host: Host, name: str) -> list[str]:
    """By the ipoib module's record, which also has a rail that is down. In the order of their addresses."""
    recorded = read_recorded(host).interfaces.values()
    addressed = [entry for entry in recorded if entry.network == name and (entry.addresses or entry.dhcp)]
    addressed.sort(key=lambda entry: [int(ipaddress.ip_interface(address)) for address in entry.addresses])
    return [entry.name for entry in addressed]


def in_subnets(host: Host, subnets: list[str]) -> list[str]:
    """In the order of their addresses. One that only borrows an address, as a /32, is left out."""
    networks = list(map(ipaddress.ip_network, subnets))
    holders = sorted(
        (int(address.ip), link["ifname"])
        for link in ip_json(host, "address", "show")
        for entry in link.get("addr_info", [])
        for address in [ipaddress.ip_interface(f"{entry['local']}/{entry['prefixlen']}")]
        if address.network.num_addresses > 1 and any(address.ip in network for network in networks)
    )
    return list(dict.fromkeys(name for _address, name in holders))
