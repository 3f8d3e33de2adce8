"""Tenants: groups of hosts that reach each other and the shared hosts, and no other tenant."""

from __future__ import annotations

import itertools
from typing import NamedTuple

from ...module_utils._core.identifiers import DEFAULT_PKEY
from ...module_utils._core.names import name_a_few
from ...module_utils._core.values import Problems
from .inventory import Inventory
from .network import Network


def tenants_of(networks: list[Network]) -> dict[str, frozenset[str]]:
    """By the name of its first network. Networks with the same hosts, say one on each plane, are one tenant's."""
    names: dict[frozenset[str], str] = {}
    for network in networks:
        if network.tenant:
            names.setdefault(frozenset(network.tenant), network.name)
    return {name: hosts for hosts, name in names.items()}


def tenant_by_host(networks: list[Network]) -> dict[str, str]:
    return {host: name for name, hosts in tenants_of(networks).items() for host in hosts}


def tenant_by_key(networks: list[Network], plane: str) -> dict[int, str]:
    """The keys of the plane's tenants, each with the name that `tenants_of` gives its tenant."""
    names = {hosts: name for name, hosts in tenants_of(networks).items()}
    return {
        network.partition_key: names.get(frozenset(network.tenant), network.name)
        for network in networks
        if network.is_a_tenants and network.plane == plane
    }


def are_two_tenants(first: Network, second: Network, inventory: Inventory) -> bool:
    """Two groups are two tenants even with the same hosts: a half-made move may leave a host alone in both."""
    if set(first.tenant) != set(second.tenant):
        return True
    groups = [set(network.tenant_patterns or []) & set(inventory.groups) for network in (first, second)]
    return first.plane == second.plane and all(groups) and groups[0] != groups[1]


def check_tenants(networks: list[Network], inventory: Inventory, problems: Problems) -> None:
    for first, second in itertools.combinations([network for network in networks if network.tenant], 2):
        shared = set(first.tenant).intersection(second.tenant)
        if shared and are_two_tenants(first, second, inventory):
            problems.found.append(
                f"{name_a_few(sorted(shared))}: in the tenants of both {first.name} and {second.name}. A host has one "
                "tenant, and a tenant's networks name the same group. "
                "For a host that serves several, use `members` beside `tenant`."
            )


def members_line(hosts: list[str], inventory: Inventory) -> str:
    members = f'members: "{inventory.pattern_for(hosts)}", ' if hosts else ""
    return f"`{members}limited_members: all`"


def refuse_to_promote(network: Network, serving: list[str], strays: list[str], inventory: Inventory) -> str:
    return (
        f"fabric_networks[{network.name}]: it names no members, so {name_a_few(strays)}, in no tenant, would reach "
        "every tenant. Put back a host that has dropped out of its tenant. Otherwise give the network "
        f"{members_line(serving + strays, inventory)} for hosts that serve the tenants, "
        f"or {members_line(serving, inventory)} to keep them apart."
    )


def limit_tenants(networks: list[Network], managers: set[str], inventory: Inventory, problems: Problems) -> None:
    """Make tenants the limited members of each partition that is for everyone, and the managers' hosts its full ones.

    Any other host would reach every tenant only because nobody has named it, and is refused.
    """
    if not any(network.is_a_tenants for network in networks):
        return
    tenants = tenant_by_host(networks)
    for network in networks:
        if not network.everyone or not network.pkey:
            continue
        outside = [host for host in network.members if host not in tenants]
        if strays := [host for host in outside if host not in managers]:
            serving = [host for host in outside if host in managers]
            problems.found.append(refuse_to_promote(network, serving, strays, inventory))
        network.everyone = False
        network.members = {host: "limited" if host in tenants else "full" for host in network.members}


class Leak(NamedTuple):
    what: str
    remedy: str
    joins_tenants: bool = True  # Else it opens the one tenant to the site's own hosts.


def tenants_on(networks: list[Network], on_plane: list[Network]) -> dict[str, frozenset[str]]:
    members = {host for network in on_plane for host in network.members}
    return {name: hosts for name, hosts in tenants_of(networks).items() if hosts & members}


def meeting_in(network: Network, tenants: dict[str, frozenset[str]]) -> list[str]:
    """The tenants that reach each other in this network's partition."""
    inside = [name for name, hosts in tenants.items() if hosts & network.members.keys()]
    has_a_full_member = any(network.members.get(host) == "full" for name in inside for host in tenants[name])
    return inside if network.pkey and len(inside) > 1 and has_a_full_member else []


def leaks(networks: list[Network], plane: str, managers: list[str]) -> list[Leak]:
    """The ways in which this plane lets others reach a tenant."""
    on_plane = [network for network in networks if network.is_ipoib and network.plane == plane]
    tenants, found = tenants_on(networks, on_plane), []
    if tenants and not any(network.pkey == DEFAULT_PKEY for network in on_plane):
        what = f"the default partition of plane {plane} is open to every port, so {', '.join(tenants)} too"
        remedy = "Give its network `pkey: 0x7fff, limited_members: all`, or add a network with those and no subnet"
        found.append(Leak(what, remedy, joins_tenants=len(tenants) > 1))
    for name, hosts in tenants.items():
        if len(tenants) > 1 and (inside := sorted(hosts.intersection(managers))):
            what = f"{name_a_few(inside)} of {name} runs a subnet manager, whose port reaches every tenant"
            found.append(Leak(what, "Run it on a host that is in no tenant"))
    for network in on_plane:
        if meeting := meeting_in(network, tenants):
            what = f"{', '.join(meeting)} meet in network {network.name}, where not all are limited members"
            found.append(Leak(what, "Name only the hosts that serve them in `members`, and them in `limited_members`"))
    return found
