"""Which ports share an InfiniBand subnet, who manages it, and which partitions it has. Pure."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from ...module_utils._core.identifiers import DEFAULT_PKEY, DEFAULT_PLANE
from ...module_utils._core.shapes import DescribedManager, Partition, Port, Survey
from ...module_utils._fabric.partitions import actual_table, new_partition, open_default
from ...module_utils._fabric.port_kinds import pci_order
from ...module_utils._fabric.ports import MANAGED_TRANSPORTS, is_cabled
from .._partitions.first_keys import first_key_of
from .._verify import like_hosts
from .._verify.fleet_checks import usual
from .._verify.subnets import private_ports, subnets_by_guid

PortsByHost = dict[str, list[Port]]


@dataclass
class FoundPlane:
    name: str = ""
    ports: PortsByHost = field(default_factory=dict)  # In PCI order.
    managers: dict[str, DescribedManager] = field(default_factory=dict)  # By host, the master first.
    partitions: dict[int, Partition] = field(default_factory=dict)


def free_name(wanted: str, taken: Collection[str]) -> str:
    candidates = itertools.chain([wanted], (f"{wanted}_{number}" for number in itertools.count(2)))
    return next(name for name in candidates if name not in taken)


def physical_ports(survey: Survey) -> list[Port]:
    return [port for port in like_hosts.physical_ports(survey) if port["transport"] in MANAGED_TRANSPORTS]


def is_only_port(ports: list[Port], survey: Survey) -> bool:
    """Whether these are one port, which site would take without being told."""
    present = physical_ports(survey)
    return len(ports) == 1 and ports == (list(filter(is_cabled, present)) or present)


def with_dead_ports(subnets: dict[str, str], ports: PortsByHost) -> dict[str, str]:
    """Each port's subnet, by GUID. One that is down belongs where most like hosts have theirs, or it would hide."""
    slots = defaultdict(list)
    for host_ports in ports.values():
        layout = tuple(map(pci_order, host_ports))
        for port in host_ports:
            slots[layout, pci_order(port)].append(port["guid"])
    completed = dict(subnets)
    for guids in slots.values():
        if subnet := usual(subnets.get(guid, "") for guid in guids):
            completed.update({guid: subnet for guid in guids if guid not in subnets})
    return completed


def partitions_in_tables(plane: FoundPlane) -> list[Partition]:
    """The partitions as the ports' keys show them, for a manager whose rules cannot be read."""
    active = [port for port in itertools.chain(*plane.ports.values()) if port["state"] == "active"]
    partitions: dict[int, Partition] = {}
    for port in active:
        for pkey, is_full in actual_table(port["pkeys"]).items():
            partition = partitions.setdefault(pkey, new_partition(f"p{pkey:04x}", pkey))
            partition["members"][port["guid"]] = "full" if is_full else "limited"
    for pkey, partition in partitions.items():
        members = [port for port in active if port["guid"] in partition["members"]]
        if pkey != DEFAULT_PKEY and all(first_key_of(port) == pkey for port in members):
            partition["flags"]["indx0"] = 1
    if DEFAULT_PKEY not in partitions or "limited" not in partitions[DEFAULT_PKEY]["members"].values():
        partitions[DEFAULT_PKEY] = open_default()
    return list(partitions.values())


def name_planes(planes: list[FoundPlane]) -> None:
    """Give each plane a name. One that the collection manages keeps its own, since its ledger goes by it."""
    for plane in planes:
        plane.name = next((manager["plane"] for manager in plane.managers.values() if manager["plane"]), "")
    for plane in planes:
        taken = [other.name for other in planes]
        plane.name = plane.name or free_name("other" if any(taken) else DEFAULT_PLANE, taken)


def find_planes(surveys: Mapping[str, Survey]) -> list[FoundPlane]:
    """The fabric's subnets. Those with a manager on a host come first."""
    ports = {host: physical_ports(survey) for host, survey in surveys.items()}
    active = subnets_by_guid(surveys)
    private = private_ports(surveys, active)
    subnets = with_dead_ports({guid: subnet for guid, subnet in active.items() if guid not in private}, ports)
    found: dict[str, FoundPlane] = defaultdict(FoundPlane)
    for host, host_ports in ports.items():
        for port in host_ports:
            if port["guid"] in subnets:
                found[subnets[port["guid"]]].ports.setdefault(host, []).append(port)
    running = []
    for host, survey in surveys.items():
        running += [(host, manager) for manager in survey["configuration"]["managers"]]
    for host, manager in sorted(running, key=lambda entry: -entry[1]["priority"]):
        if manager["guid"] in subnets:
            found[subnets[manager["guid"]]].managers.setdefault(host, manager)
    planes = sorted(found.values(), key=lambda plane: not plane.managers) or [FoundPlane()]
    for plane in planes:
        master = next(iter(plane.managers.values()), None)
        rules = master["partitions"] if master else partitions_in_tables(plane)
        plane.partitions = {DEFAULT_PKEY: open_default(), **{partition["pkey"]: partition for partition in rules}}
    name_planes(planes)
    return planes
