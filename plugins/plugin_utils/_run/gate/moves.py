"""When a host that changes partitions may go on to the next half of its move."""

from __future__ import annotations

import itertools

from ....module_utils._core.names import name_a_few
from ..state import Partitioning, RunState


def have_had_their_turns(state: RunState, partitioning: Partitioning, plane: str) -> bool:
    outdated = [state.hosts[name] for name in state.run.managers.get(plane, []) if name in partitioning.outdated]
    return all(host.has_finished("subnet_manager") for host in outdated)


def has_been_left(state: RunState, partitioning: Partitioning, plane: str) -> bool:
    """Whether no manager of the plane still has the memberships that were to go."""
    if plane in state.ufm_outcomes:
        return not state.ufm_outcomes[plane].error
    if plane in partitioning.ufm_planes:
        return not partitioning.ufm_planes[plane]
    return plane in partitioning.whole_planes and have_had_their_turns(state, partitioning, plane)


def has_its_partitions(state: RunState, plane: str) -> bool:
    """Whether the plane's managers now hold all that was worked out for them."""
    partitioning = state.partitioning
    if not partitioning or not has_been_left(state, partitioning, plane):
        return False
    if plane in state.ufm_outcomes:
        return not state.ufm_outcomes[plane].is_halfway
    return all(state.hosts[name].has_finished("join") for name in partitioning.to_join_later.get(plane, []))


def planes_not_yet_left(state: RunState) -> list[str]:
    """Those on which a host that is to join a tenant elsewhere may still be in its old one."""
    partitioning = state.partitioning
    if not partitioning:
        return []
    planes = [*state.ufm_outcomes, *sorted(partitioning.to_leave_first)]
    return [plane for plane in dict.fromkeys(planes) if not has_been_left(state, partitioning, plane)]


def why_nobody_joins(state: RunState) -> str | None:
    """Why the second half of the moves that span planes must wait. None also if there is none."""
    partitioning = state.partitioning
    if not partitioning or not partitioning.to_join_later:
        return None
    # Whoever a failed UFM keeps has been held back already, when the partitions were worked out again.
    unready = [plane for plane in planes_not_yet_left(state) if plane not in state.ufm_outcomes]
    for plane, managers in partitioning.to_join_later.items():
        # Joining would repeat all of a turn that failed, such as an option that breaks the manager.
        due = [name for name in managers if name in partitioning.outdated or name in partitioning.turns]
        if not all(state.hosts[name].has_finished("subnet_manager") for name in due):
            unready.append(plane)
    if unready:
        return f"plane {unready[0]} did not change"
    for name in joining_managers(state):
        if any(failure.stage == "join" for failure in state.hosts[name].failures):
            return f"the subnet manager on {name} failed"
    return None


def joining_managers(state: RunState) -> list[str]:
    """Those that have such a second half, standbys before masters."""
    by_plane = state.partitioning.to_join_later if state.partitioning else {}
    names = dict.fromkeys(itertools.chain(*by_plane.values()))
    return sorted(names, key=lambda name: state.hosts[name].seen.mastered_ports)


def keeps_its_old_networks(state: RunState, name: str) -> str | None:
    """Say why, if it does. A host that moves to a partition which it cannot join yet would be left with neither."""
    allotment = state.allotments.get(name)
    if not allotment or not allotment.change_of_networks or not state.run.consent.allow_disruption:
        return None
    for network, plane in allotment.change_of_networks.awaited.items():
        if network in allotment.barred or not has_its_partitions(state, plane):
            return (
                f"{name} keeps its interface on {name_a_few(allotment.change_of_networks.old)} until it can join "
                f"{network}, and none of its others is interrupted either. Run site with it and every subnet manager"
            )
    return None
