"""What the ports' own key tables say, whoever manages them. Pure."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from ...module_utils._core.errors import FabricError
from ...module_utils._core.identifiers import DEFAULT_PKEY, pkey_text
from ...module_utils._core.shapes import Partition, Port, Survey
from ...module_utils._fabric.partitions import actual_table, membership, new_partition
from ...module_utils._fabric.ports import holds_key, network_ports
from .._model.host_networks import host_ports
from .._model.network import Network
from .._model.plan import Plan
from .._model.planes import Plane
from .._model.tenants import tenant_by_host
from .boundaries import Obstacle


@dataclass(frozen=True)
class ChangeOfNetworks:
    """A host has interfaces that are to go, on ports that lack the key of a network that is to come."""

    old: list[str]
    awaited: dict[str, str]  # By network, its plane.


def active_ports(plan: Plan, network: Network, host: str, survey: Survey) -> list[Port]:
    """None where they cannot be told: the host's own steps and the verification say why."""
    with contextlib.suppress(FabricError):
        chosen = network_ports(survey["facts"], host_ports(plan, network, host))
        return [port for port in chosen if port["state"] == "active"]
    return []


def ports_on(plan: Plan, plane: Plane, host: str, survey: Survey) -> list[Port]:
    joined = [network for network in plan.networks_on(plane) if host in network.members]
    return list({port["guid"]: port for one in joined for port in active_ports(plan, one, host, survey)}.values())


def is_named(network: Network, host: str | None, guid: str) -> bool:
    extra = new_partition(network.name, network.partition_key, members=network.extra_guids)
    return host in network.members or bool(membership(extra, guid))


def hosts_left_in_a_tenant(
    plan: Plan, plane: Plane, surveys: Mapping[str, Survey], removable: Mapping[int, Partition]
) -> dict[str, Obstacle]:
    """Those with a tenant's key that is not theirs, which this run cannot take since `removable` does not show it."""
    tenants = [network for network in plan.networks_on(plane) if network.is_a_tenants]
    if not tenants:
        return {}
    found = {}
    for host, survey in surveys.items():
        for port in ports_on(plan, plane, host, survey):
            for network in tenants:
                pkey = network.partition_key
                if not holds_key(port, pkey) or is_named(network, host, port["guid"]):
                    continue
                if pkey not in removable or port["guid"] not in removable[pkey]["members"]:
                    until = f"until the port of {host} has lost {pkey_text(pkey)} of {network.name}"
                    found[host] = Obstacle("attention", until)
    return found


def hosts_in_an_ended_tenant(plan: Plan, plane: Plane, surveys: Mapping[str, Survey]) -> dict[str, Obstacle]:
    """Tenants' hosts that are full members where the model has no partition. That may have been a tenant's."""
    described = {DEFAULT_PKEY, *(network.partition_key for network in plan.networks_on(plane))}
    found = {}
    for host in sorted(tenant_by_host(plan.networks).keys() & surveys.keys()):
        for port in ports_on(plan, plane, host, surveys[host]):
            for pkey, is_full in actual_table(port["pkeys"]).items():
                if is_full and pkey not in described:
                    found[host] = Obstacle("attention", f"for a run that can change plane {plane.name}")
    return found


def tenants_left_full(plan: Plan, plane: Plane, surveys: Mapping[str, Survey]) -> list[tuple[str, Port, Network]]:
    """Where a tenant's port is a full member of a partition in which it is to be kept from the other tenants."""
    tenants, found = tenant_by_host(plan.networks), []
    if len(set(tenants.values())) < 2:
        return []
    for network in plan.networks_on(plane):
        for host in tenants.keys() & surveys.keys():
            if not network.pkey or network.members.get(host) != "limited":
                continue
            for port in active_ports(plan, network, host, surveys[host]):
                if actual_table(port["pkeys"]).get(network.pkey) and not port["runs_subnet_manager"]:
                    found.append((host, port, network))
    return found


def change_of_networks(plan: Plan, host: str, survey: Survey, barred: Collection[str]) -> ChangeOfNetworks | None:
    joined = [network for network in plan.networks if network.is_ipoib and host in network.members]
    staying = {network.name for network in joined}.difference(barred)
    leaving = [entry for entry in survey["facts"]["interfaces"] if entry["network"] and entry["network"] not in staying]
    if not leaving:
        return None
    old, awaited = set(), {}
    for network in joined:
        ports = active_ports(plan, network, host, survey)
        outside = {port["guid"] for port in ports if not holds_key(port, network.partition_key)}
        if names := {entry["network"] or "" for entry in leaving if entry.get("port_guid") in outside}:
            old |= names
            awaited[network.name] = network.plane or ""
    return ChangeOfNetworks(sorted(old), awaited) if awaited else None
