"""Findings about a plane's subnet managers, from the ports' state and from asking the fabric."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from ...module_utils._core.shapes import AnsweringManager, Finding, Survey
from ...module_utils._facts.ports import is_cabled, label, managed_ports
from ...module_utils._opensm.layout import DEFAULT_PLANE
from .._model.plan import Plan
from .._model.planes import Plane
from .._names import name_a_few
from .catalogue import finding
from .evidence import Place, UsedPorts


@dataclass
class Subnet:
    """A plane, and the InfiniBand ports that were seen on it."""

    plane: Plane
    places: list[Place]


def subnets_of(plan: Plan, used: UsedPorts, surveys: Mapping[str, Survey]) -> list[Subnet]:
    """Without a model, all ports are taken to be on one."""
    by_plane: dict[str, list[Place]] = defaultdict(list)
    for host, entries in used.items():
        for plane, port, _thresholds in entries.values():
            if port["transport"] == "infiniband":
                by_plane[plane or DEFAULT_PLANE].append(Place(host, port))
    if len(by_plane) == 1:  # An opensm that binds to a port outside the model's networks still counts.
        (places,) = by_plane.values()
        masters = {place.port["sm_lid"] for place in places}
        places += [
            Place(host, port)
            for host, survey in surveys.items()
            for port in managed_ports(survey["facts"])
            if port["runs_subnet_manager"] and label(port) not in used.get(host, {}) and port["sm_lid"] in masters
        ]
    modelled = {plane.name: plane for plane in plan.planes}
    return [Subnet(modelled.get(name, Plane(name)), places) for name, places in by_plane.items()]


def choose_probe(subnet: Subnet, hosts: set[str], surveys: Mapping[str, Survey]) -> Place | None:
    """One port asks the fabric for everyone: that of a subnet manager if possible, since it has the tools."""
    able = [
        place
        for place in subnet.places
        if place.host in hosts and place.port["state"] == "active"
        if "ib_umad" in surveys[place.host]["health"]["loaded_modules"]
    ]
    return min(able, key=lambda place: place.host not in subnet.plane.subnet_managers, default=None)


def stale_managers(plan: Plan, surveys: Mapping[str, Survey]) -> list[Finding]:
    found = []
    for plane in plan.planes:
        for host in plane.subnet_managers:
            stale = surveys[host]["health"].get("stands_in_for", {}).get(plane.name) if host in surveys else None
            if stale:
                evidence = (
                    f"{name_a_few(stale)} missed a change of plane {plane.name}. "
                    f"Until site reaches both, {host} runs with priority 15, above the model's priorities"
                )
                found.append(finding("subnet_manager_stale", None, None, evidence, hosts=stale))
    return found


class ManagerCheck:
    def __init__(self, plan: Plan, subnet: Subnet, answered: list[AnsweringManager] | None) -> None:
        """`answered` is None if the fabric could not be asked."""
        self.answered, self.places, self.named = answered, subnet.places, subnet.plane.subnet_managers
        self.title = f"plane {subnet.plane.name}" if len(plan.planes) > 1 else "the fabric"
        self.owners = {place.port["guid"]: place for place in self.places}
        self.seen = {place.host for place in self.places}
        self.cabled = [place.port for place in self.places if is_cabled(place.port)]
        self.running = {port["guid"] for port in self.cabled if port["runs_subnet_manager"]}
        self.running.update(manager["guid"] for manager in answered or [])
        self.taken_for_master = [port for port in self.cabled if port["lid"] and port["lid"] == port["sm_lid"]]
        self.masters = [manager["guid"] for manager in answered or [] if manager["state"] == "master"]
        if not self.masters:
            self.masters = [port["guid"] for port in self.taken_for_master if port["runs_subnet_manager"]]

    def no_manager(self) -> Finding | None:
        if self.masters:
            return None
        if self.cabled and all(port["state"] != "active" for port in self.cabled):
            sign = "every port is Initializing"
        elif self.answered == [] or (self.answered is None and self.taken_for_master):
            sign = "none answers; its ports are Active from before"
        else:
            return None
        host = self.named[0] if self.named and self.named[0] in self.seen else None
        return finding("no_subnet_manager", host, None, f"on {self.title}, {sign}")

    def unexpected(self) -> list[Finding]:
        found = []
        for guid in sorted(self.running):
            owner, is_master = self.owners.get(guid), guid in self.masters
            evidence = f"a subnet manager runs at {guid}, as {'master' if is_master else 'standby'} of {self.title}"
            if owner and owner.host not in self.named:
                port = label(owner.port)
                found.append(finding("unexpected_subnet_manager", owner.host, port, evidence, is_master=is_master))
            elif not owner and self.named and self.seen.issuperset(self.named):
                found.append(finding("unexpected_subnet_manager", None, None, evidence, is_master=is_master))
        return found

    def of_named(self, stale: set[str]) -> list[Finding]:
        running = {self.owners[guid].host for guid in self.running if guid in self.owners}
        linked = {place.host for place in self.places if place.port["state"] == "active"}
        found = [
            finding("subnet_manager_down", host, None, f"it runs none for {self.title}")
            for host in self.named
            if host in linked and host not in running
        ]
        first = next((host for host in self.named if host in running and host not in stale), None)
        master = self.owners.get(self.masters[0]) if self.masters else None
        if first and master and master.host in self.named and master.host != first:
            evidence = f"it is master of {self.title}, though {first} comes first and runs"
            found.append(finding("wrong_master", master.host, None, evidence))
        return found


def judge_subnet(plan: Plan, subnet: Subnet, answered: list[AnsweringManager] | None, stale: set[str]) -> list[Finding]:
    check = ManagerCheck(plan, subnet, answered)
    if missing := check.no_manager():
        return [missing]
    if not plan.managers_modelled or plan.partial_inventory or plan.manager != "opensm":
        return []
    return check.unexpected() + check.of_named(stale)
