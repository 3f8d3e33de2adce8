"""How many entries the fabric can put into a host's neighbour tables."""

from __future__ import annotations

from collections import Counter

from ...module_utils._fabric.addressing import version
from ...module_utils._subjects.ipoib.options import Neighbours
from .network import Network
from .plan import Plan

# Counting again for each host would make a run quadratic. A plan cannot be hashed, so the last one is kept.
_last_counted: list[tuple[Plan, dict[str, Counter[int]]]] = []


def host_addresses(plan: Plan, network: Network, host: str) -> Counter[int]:
    """How many addresses the host has in the network, by IP version: one for each interface."""
    if network.is_ipoib:
        planned = Counter(map(version, plan.hosts[host].addresses.get(network.name, [])))
        return planned + Counter({4: int(network.dhcp)})
    interfaces = len(plan.settings_of(host).ports_in(network)) or 1  # The site gives these their addresses.
    return Counter(dict.fromkeys(list(map(version, network.subnets)) or [4], interfaces))


def all_addresses(plan: Plan, network: Network) -> Counter[int]:
    total: Counter[int] = Counter()
    for host in network.members.keys() & plan.hosts.keys():
        total += host_addresses(plan, network, host)
    return total + Counter(dict.fromkeys(total, len(network.extra_guids)))


def addresses_by_network(plan: Plan) -> dict[str, Counter[int]]:
    if not _last_counted or _last_counted[0][0] is not plan:
        _last_counted[:] = [(plan, {network.name: all_addresses(plan, network) for network in plan.networks})]
    return _last_counted[0][1]


def neighbours_of(plan: Plan, host: str) -> Neighbours:
    """The most entries, by IP version. There is one for each pair of interface and peer, so rails multiply them."""
    totals = addresses_by_network(plan)
    entries: Counter[int] = Counter()
    for network in plan.networks:
        if host in network.members:
            for family, interfaces in host_addresses(plan, network, host).items():
                entries[family] += interfaces * totals[network.name][family]
    neighbours: Neighbours = {}
    if 4 in entries:
        neighbours["ipv4"] = entries[4]
    if 6 in entries:
        neighbours["ipv6"] = entries[6]
    return neighbours
