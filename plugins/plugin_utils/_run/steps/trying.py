"""Seeing whether a host that went first has come back."""

from __future__ import annotations

import time

from ..._verify.returning_ports import Parts, not_back
from ..call import Call, Result
from ..gate.outlook import waits_for
from ..gate.reboots import may_be_rebooted, not_loaded_by_its_reboot
from ..gate.trials import OF_THE_DRIVER, is_on_trial
from ..state import HostState, RunState, TrialOutcome
from .surveying import POLL_S, look_at

PORT_WAIT_S = 180  # For the link to train, and for the subnet manager's next sweep.


def begin_trial(call: Call) -> Result:
    """Another host of the batch may fail before this one is judged, and must not change what this one is told."""
    if is_on_trial(call.state, call.host):
        call.state.trial_outcomes[call.host] = TrialOutcome()
    return {}


def lost_ports(state: RunState, name: str) -> Parts:
    """A subnet manager's own ports may have to wait for the step that mends its opensm."""
    is_a_manager = name in state.trials.managers or any(name in named for named in state.run.managers.values())
    return not_back(state.trials.ports[name], state.surveys[name], link_is_enough=is_a_manager)


def wait_for_the_ports(call: Call) -> None:
    state, name = call.state, call.host
    deadline = time.monotonic() + (PORT_WAIT_S if state.hosts[name].attempts else 0)
    while name in state.surveys and lost_ports(state, name) and time.monotonic() < deadline:
        time.sleep(POLL_S)
        look_at(call, name)


def has_loaded_the_change(state: RunState, host: HostState) -> bool:
    """As far as the run has the consent and the tags to load it. The others get no more than that."""
    attempted = {attempt.module for attempt in host.attempts}
    drifts = {module: drift for module, drift in host.seen.drift.items() if module in OF_THE_DRIVER}
    if host.failures or host.spared or not attempted & set(drifts):
        return False
    waiting = [module for module, drift in drifts.items() if waits_for(drift, "reboot")]
    if may_be_rebooted(state, host) and (waiting or not_loaded_by_its_reboot(host)):
        return False
    if "rdma_stack" in waiting and host.seen.runs_an_old_driver:
        return False
    return host.has_rebooted or not any(drift["changes"] for module, drift in drifts.items() if module in attempted)


def may_have_been_interrupted(state: RunState, host: HostState) -> bool:
    """A restart of the driver leaves no trace, so every step that could have made one counts."""
    if may_be_rebooted(state, host):
        return host.has_rebooted
    restarting = [attempt for attempt in host.attempts if attempt.module in ("rdma_stack", "hca_config")]
    return any(attempt.changes or not attempt.succeeded for attempt in restarting)


def outcome_of(state: RunState, host: HostState) -> TrialOutcome:
    """A step that fails and leaves the host as it was says nothing of the others."""
    if not host.sighting:
        return TrialOutcome(problem="no longer answers")
    if lost := lost_ports(state, host.name):
        return TrialOutcome(problem=f"lost {', '.join(sorted(lost.values(), reverse=True))}")
    if host.failures and host.has_rebooted:
        return TrialOutcome(problem=f"{host.failures[0].step} failed after its reboot")
    return TrialOutcome(
        vouches=has_loaded_the_change(state, host), was_interrupted=may_have_been_interrupted(state, host)
    )


def note_lost_ports(call: Call, lost: Parts) -> Result:
    mark = {"mark": "trial", "content": {"lost": lost}, "state": "present" if lost else "absent"}
    # Without the note the next run is only less careful, so a full disk does not fail the host once more.
    return {"changed": bool(call.execute("__upgrade_marker", mark).get("changed"))}


def judge_trial(call: Call) -> Result:
    """The host keeps a note of the ports that it lost, or each further run would try the change on one more host."""
    state, name = call.state, call.host
    if name not in state.trial_outcomes:
        return {"skipped": True}
    wait_for_the_ports(call)
    host = state.hosts[name]
    state.trial_outcomes[name] = outcome_of(state, host)
    if not host.sighting:
        return {}
    lost = lost_ports(state, name)
    if lost == host.seen.lost_in_a_trial:
        return {}
    return note_lost_ports(call, lost)


def forget_trial(call: Call) -> Result:
    return note_lost_ports(call, {})
