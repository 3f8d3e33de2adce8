"""Which planes' subnet managers change, and who stands in for one that cannot."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from ....module_utils._core.names import name_a_few
from ..state import HostState, RunState, Stage
from .admission import FITNESS, first_reason, is_fit


def an_earlier_manager_failed(state: RunState, stage: Stage, host: HostState) -> str | None:
    """The same change may break this manager too. A plane that had none has nothing to lose, and goes on."""
    partitioning = state.partitioning
    if stage != "subnet_manager" or not partitioning or host.name not in partitioning.turns:
        return None
    at_stake = planes_of(state, host) & partitioning.managed_planes
    for name in partitioning.turns[: partitioning.turns.index(host.name)]:
        if at_stake & planes_of(state, state.hosts[name]) and not state.hosts[name].has_finished(stage):
            return f"the subnet manager on {name} did not finish its change"
    return None


class PlaneKnowledge(NamedTuple):
    is_live: bool  # Some port is Active.
    has_a_current_ledger: bool
    unknown_members: list[str]  # Nobody has ever seen their GUIDs.


def absent_managers(state: RunState, plane: str) -> list[str]:
    return [name for name in state.run.managers[plane] if not is_fit(state, "subnet_manager", name)]


def planes_of(state: RunState, host: HostState) -> set[str]:
    """The planes that the host is to manage, or manages now. A manager that is not ours may be on any."""
    named = {plane for plane, names in state.run.managers.items() if host.name in names}
    if not host.seen.manager_ports:
        return named
    known = named | (host.seen.recorded_planes & set(state.run.managers))
    return known or set(state.run.managers)


def managing_hosts(state: RunState, plane: str) -> list[str]:
    hosts = [host for host in state.hosts.values() if host.sighting]
    return [host.name for host in hosts if plane in planes_of(state, host) or plane in host.seen.recorded_planes]


def planes_with_a_manager(state: RunState) -> set[str]:
    planes: set[str] = set()
    for host in state.hosts.values():
        for port in host.seen.manager_ports:
            if port.plane:
                planes.add(port.plane)
            else:
                planes |= planes_of(state, host)
    return planes


def why_held(state: RunState, plane: str, knowledge: PlaneKnowledge) -> str | None:
    """Why none of the plane's managers may change. Those that run must agree, for when one takes over."""
    named = state.run.managers[plane]
    for host in (state.hosts[name] for name in named if name in state.hosts):
        opensm = host.seen.drift.get("opensm")
        if opensm and any(entry["needs"] == "adopt" for entry in opensm["pending"]):
            return f"{host.name} waits for fabric_adopt"
        if host.seen.manager_ports and (reason := first_reason(FITNESS, state, "subnet_manager", host)):
            return reason
    if absent_managers(state, plane) == named:
        return f"this run cannot change {name_a_few(named)}"
    unread = [name for name in named if name not in state.hosts or not state.hosts[name].sighting]
    if knowledge.is_live and not knowledge.has_a_current_ledger and (unread or knowledge.unknown_members):
        return (
            "the fabric is running, and no ledger in reach tells what its partitions hold. "
            f"Include {name_a_few(unread or knowledge.unknown_members)} in the run"
        )
    return None


def held_planes(state: RunState, planes: dict[str, PlaneKnowledge], held_already: dict[str, str]) -> dict[str, str]:
    """Give the reasons, by plane. A host changes all its managers in one step, so a hold spreads through it."""
    held = {plane: reason for plane, knowledge in planes.items() if (reason := why_held(state, plane, knowledge))}
    held.update(held_already)
    hosts = {
        plane: {name for name in managing_hosts(state, plane) if is_fit(state, "subnet_manager", name)}
        for plane in {*planes, *held}
    }
    spreading = list(held)
    while spreading:
        plane = spreading.pop()
        for other in planes:
            if other not in held and (shared := hosts[other] & hosts[plane]):
                held[other] = f"{min(shared)} also manages plane {plane}, which stays as it is"
                spreading.append(other)
    return held


class StandIn(NamedTuple):
    host: str  # The highest manager that takes part.
    stale: list[str]  # The higher ones, which would bring back the partitions that they had when last reached.
    # Those of them that the stand-in is sure to outrank. That is the model's first manager at most, since any
    # other may once have been a stand-in itself, and then still has that priority.
    held_back: list[str]


def stand_in(state: RunState, plane: str, managers_change: bool, interfaces_change: bool) -> StandIn:
    """The manager that stays master in place of the absent ones above it, which miss this run's change.

    New interfaces count as a change: they may rely on one that an earlier run made on the standby alone.
    """
    named, absent = state.run.managers[plane], absent_managers(state, plane)
    present = [state.hosts[name] for name in named if name not in absent]
    known_stale = {name for host in present for name in host.seen.stands_in_for.get(plane, [])}
    has_taken_over = any(port.plane == plane and port.is_master for host in present for port in host.seen.manager_ports)

    def misses_a_change(name: str) -> bool:
        if name not in state.hosts:  # One outside the run that is master is left to be that.
            return has_taken_over and (managers_change or interfaces_change)
        sighting = state.hosts[name].sighting
        if sighting and plane not in sighting.recorded_planes:
            return False
        return managers_change or (interfaces_change and has_taken_over)

    higher = named[: named.index(present[0].name)]
    stale = [name for name in higher if name in known_stale or misses_a_change(name)]
    return StandIn(present[0].name, stale, [name for name in stale if name == named[0]])


def masters_last(state: RunState, names: Iterable[str]) -> list[str]:
    """Those of these hosts that run a subnet manager, standbys first."""
    running = [name for name in names if state.hosts[name].seen.manager_ports]
    return sorted(running, key=lambda name: state.hosts[name].seen.mastered_ports)
