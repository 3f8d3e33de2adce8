"""Which Active ports share an InfiniBand subnet, where no model says. Pure."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping

from ...module_utils._core.shapes import Port, Survey
from ...module_utils._fabric.ports import is_master, managed_ports
from .fleet_checks import usual


def prefix_and_master_lid(port: Port) -> str:
    return f"{port['gids'][0]['gid'][:19] if port['gids'] else ''} {port['sm_lid']}"


def subnets_by_guid(surveys: Mapping[str, Survey]) -> dict[str, str]:
    """The subnet of each Active port, by the port's GUID.

    The master's GUID names a subnet. Its prefix and LID are often alike on two, so they only fill gaps.
    """
    masters: dict[str, str] = {}
    active: list[Port] = []
    for survey in surveys.values():
        masters.update(survey["health"].get("masters", {}))
        active += [port for port in managed_ports(survey["facts"]) if port["state"] == "active"]
    alike = defaultdict(list)
    for port in active:
        if port["runs_subnet_manager"] and is_master(port):
            masters.setdefault(port["guid"], port["guid"])
        if port["guid"] in masters:
            alike[prefix_and_master_lid(port)].append(masters[port["guid"]])
    guesses = {sign: usual(guids) for sign, guids in alike.items()}
    for port in active:
        sign = prefix_and_master_lid(port)
        masters.setdefault(port["guid"], guesses.get(sign, sign))
    return masters


def private_ports(surveys: Mapping[str, Survey], subnets: Mapping[str, str]) -> set[str]:
    """The GUIDs in a subnet that a host manages for itself alone, beside one that it shares: NVLink's, for one."""
    owners: dict[str, str] = {}
    for host, survey in surveys.items():
        owners.update({port["guid"]: host for port in managed_ports(survey["facts"])})
    members = defaultdict(set)
    for guid, subnet in subnets.items():
        members[subnet].add(owners.get(guid))
    sharing = set().union(*(hosts for hosts in members.values() if len(hosts) > 1))
    return {
        guid
        for guid, subnet in subnets.items()
        if members[subnet] == {owners.get(subnet)} and owners.get(subnet) in sharing
    }
