"""When a host that changes partitions may go on to the next half of its move."""

from __future__ import annotations

from ....module_utils._core.names import name_a_few
from ..state import RunState


def has_its_partitions(state: RunState, plane: str) -> bool:
    """Whether the plane's managers now hold what was worked out for them."""
    partitioning = state.partitioning
    if not partitioning:
        return False
    if plane in partitioning.ufm_planes:
        outcome = state.ufm_outcomes.get(plane)
        return not partitioning.ufm_planes[plane] or bool(outcome and not outcome.is_halfway and not outcome.error)
    outdated = [state.hosts[name] for name in state.run.managers.get(plane, []) if name in partitioning.outdated]
    return plane in partitioning.whole_planes and all(host.has_finished("subnet_manager") for host in outdated)


def planes_not_yet_left(state: RunState) -> list[str]:
    """Those on which a host that is to join a tenant on a UFM may still be in its old one."""
    failed = [plane for plane, outcome in state.ufm_outcomes.items() if outcome.error]
    to_leave = state.partitioning.to_leave_first if state.partitioning else set()
    return failed + [
        plane for plane in sorted(to_leave - set(state.ufm_outcomes)) if not has_its_partitions(state, plane)
    ]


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
