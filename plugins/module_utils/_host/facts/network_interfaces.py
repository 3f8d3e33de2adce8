"""The interfaces that carry a network of the model, for the files of other programs that must name them."""

from __future__ import annotations

import ipaddress

from ..._core.host import Host
from ..ipoib_record import read_recorded
from .interfaces import ip_json


def of_network(host: Host, name: str) -> list[str]:
    """The network's interfaces in the order of their addresses, from ipoib's record: that has a dead rail too."""
    recorded = read_recorded(host).interfaces.values()
    addressed = [entry for entry in recorded if entry.network == name and (entry.addresses or entry.dhcp)]
    addressed.sort(key=lambda entry: [int(ipaddress.ip_interface(address)) for address in entry.addresses])
    return [entry.name for entry in addressed]


def in_subnets(host: Host, subnets: list[str]) -> list[str]:
    """The interfaces with an address in one of the subnets, in the order of those addresses."""
    networks = list(map(ipaddress.ip_network, subnets))
    holders = []
    for link in ip_json(host, "address", "show"):
        for entry in link.get("addr_info", []):
            address = ipaddress.ip_interface(f"{entry['local']}/{entry['prefixlen']}")
            is_borrowed = address.network.num_addresses == 1  # As a tunnel does, with a /32.
            if not is_borrowed and any(address.ip in network for network in networks):
                holders.append((int(address.ip), link["ifname"]))
    return list(dict.fromkeys(name for _address, name in sorted(holders)))
