"""The one line that a model lacks when nothing says which addresses its hosts get."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

from ...module_utils._core.names import name_a_few
from .host_numbers import WAYS_TO_A_NUMBER, Address, IpSubnet, NoNumber, as_address, number_in_name, place_in
from .network import Network

USUAL_PREFIX_LENGTH = {4: 24, 6: 64}
MOST_HOSTS_IN_A_LINE = 16
Reached = Mapping[str, str]  # By host that has no number: its ansible_host, or else its name.
Trial = Callable[[dict[str, int]], str | None]  # The first host's address with these numbers. None if they do not work.


class Proposal(NamedTuple):
    line: str
    numbers: dict[str, int]  # What the hosts would get from it.


def subnet_around(addresses: list[Address]) -> IpSubnet | None:
    """The /24 or /64 in which all of these are hosts' addresses, or else the smallest wider subnet."""
    for length in range(USUAL_PREFIX_LENGTH[addresses[0].version], 0, -1):
        subnet = ipaddress.ip_network((addresses[0], length), strict=False)
        if all(place_in(subnet, address) is not None for address in addresses):
            return subnet
    return None


def by_management_subnet(reached: Reached, networks: list[Network]) -> Proposal | None:
    addresses = {host: address for host, text in reached.items() if (address := as_address(text))}
    subnet = subnet_around(list(addresses.values())) if len(addresses) == len(reached) else None
    if not subnet:
        return None
    for network in networks:
        # Ansible reaches the hosts over the fabric itself. A model may say so only with that network's own subnet.
        if network.is_ipoib and network.subnet and subnet.overlaps(ipaddress.ip_network(network.subnet)):
            subnet = ipaddress.ip_network(network.subnet)
    numbers = {}
    for host, address in addresses.items():
        place = place_in(subnet, address)
        if place is None:
            return None
        numbers[host] = place
    return Proposal(f"fabric_management_subnet: {subnet}", numbers)


def by_name(reached: Reached) -> Proposal | None:
    try:
        return Proposal("fabric_host_number: name", {host: number_in_name(host) for host in reached})
    except NoNumber:
        return None


def one_by_one(reached: Reached, taken: set[int]) -> Proposal | None:
    """A number for each host, spelt out, since counting the inventory would renumber hosts when one is added."""
    if len(reached) > MOST_HOSTS_IN_A_LINE or not all(re.fullmatch(r"[\w.:-]+", host, re.ASCII) for host in reached):
        return None
    first = max(taken, default=0) + 1
    numbers = {host: number for number, host in enumerate(reached, first)}
    # No double quotes: before 2.19 Ansible shows a message only as JSON, which would put backslashes into the line.
    pairs = ", ".join(f"''{host}'': {number}" for host, number in numbers.items())
    return Proposal("fabric_host_number: '{{ {" + pairs + "}.get(inventory_hostname) }}'", numbers)


def numbering_advice(reached: Reached, taken: set[int], networks: list[Network], trial: Trial) -> str:
    """The problem to report, with the first line that passes the trial. Other hosts have the `taken` numbers."""
    hosts = list(reached)
    for proposal in (by_management_subnet(reached, networks), by_name(reached), one_by_one(reached, taken)):
        if proposal and (address := trial(proposal.numbers)):
            return (
                f"{name_a_few(hosts)}: nothing says which address each host gets. "
                f"For {hosts[0]} to get {address}, add this line beside fabric_networks: `{proposal.line}`"
            )
    return f"{name_a_few(hosts)}: no host number, since fabric_management_subnet is not set. {WAYS_TO_A_NUMBER}."
