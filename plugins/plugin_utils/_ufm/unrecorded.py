"""Partitions on a UFM that neither the model nor any ledger has, and that may yet have been a tenant's. Pure."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping

from ...module_utils._core.identifiers import FULL_MEMBER
from ...module_utils._core.shapes import Survey
from .._model.plan import Plan
from .._model.tenants import tenant_by_host
from .client import UfmPartition
from .ledger import UfmLedger


def by_our_interfaces(plan: Plan, surveys: Mapping[str, Survey], described: Collection[int]) -> UfmLedger:
    """The model once named a key on which a host has one of the collection's interfaces."""
    members = defaultdict(list)
    for host, survey in surveys.items():
        # Such a network runs on the port's own interface, in whichever partition has index 0.
        has_a_keyless_network = any(not network.pkey and host in network.members for network in plan.networks)
        ours = {entry["name"] for entry in survey["facts"]["interfaces"] if entry["network"]}
        for interface in survey["facts"]["interfaces"]:
            key, guid = interface.get("pkey"), interface.get("port_guid")
            if not key or not guid or ours.isdisjoint([interface["name"], interface["bond"]]):
                continue
            pkey = int(key, 16) | FULL_MEMBER
            if pkey not in described and not (interface["kind"] == "port" and has_a_keyless_network):
                members[pkey].append(guid)
    return UfmLedger(dict(members))


def joining_tenants(plan: Plan, partition: UfmPartition, owners: Mapping[str, str]) -> list[str]:
    """The tenants' hosts that would reach another tenant through this partition."""
    tenants = tenant_by_host(plan.networks)
    levels = {owners[guid]: member.level for guid, member in partition.members.items() if owners.get(guid) in tenants}
    is_a_bridge = len({tenants[host] for host in levels}) > 1 and "full" in levels.values()
    return list(levels) if is_a_bridge else []
