"""The step between the hosts' drivers and the subnet managers: what each manager is to hold."""

from __future__ import annotations

from dataclasses import replace

from ..._model.advice import model_warnings
from ..call import Call, Result
from ..conflicts import address_conflicts
from ..coordinator import Coordinator
from ..gate.managers import (
    planes_with_a_manager,
)
from ..gate.permits import manager_turns
from ..state import RunState


def work_out(state: RunState) -> None:
    coordinator, playbook = Coordinator(state), state.run.playbook
    outcome = coordinator.outcome
    if not state.run.partial_inventory:
        coordinator.work_out_planes()
    if not state.run.partial_inventory and playbook != "teardown":
        outcome.findings += model_warnings(state.plan)
    if playbook == "site":
        coordinator.note_moving_interfaces()
        outcome.conflicts = address_conflicts(state.plan, list(state.hosts.values()))
    if playbook == "drift":  # It only looks again, now with the partitions.
        for host in outcome.outdated:
            state.hosts[host] = replace(state.hosts[host], is_stale=True)
    state.allotments.clear()
    state.allotments.update(coordinator.allotments)
    outcome.managed_planes = planes_with_a_manager(state)
    state.partitioning = outcome
    state.partitioning = replace(outcome, turns=manager_turns(state))


def coordinate(call: Call) -> Result:
    work_out(call.state)
    return {}


def note_interfaces_step(call: Call) -> Result:
    """Its task has the tag of the interfaces' step, and so runs exactly when that will."""
    call.state.sets_interfaces = True
    return {}
