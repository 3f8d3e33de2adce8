"""Noting what was done on a host, and what went wrong there."""

from __future__ import annotations

from dataclasses import replace

from ...module_utils._core.types import ModuleName
from .call import Call, Result, failure_text
from .gate.outlook import fabric_changes
from .gate.permits import permit
from .naming import addresses_after_ipoib
from .state import Attempt, Failure, RunState, Stage


def lose_sight_of(state: RunState, name: str) -> None:
    state.hosts[name] = replace(state.hosts[name], sighting=None)
    state.surveys.pop(name, None)


def note_unreachable(state: RunState, name: str, message: str) -> None:
    host = replace(state.hosts[name], unreachable=message)
    if name in state.surveys and not state.run.check_mode:
        is_on_the_fabric = bool(state.surveys[name]["health"]["connected_through"])
        host = replace(host, may_be_cut_off=is_on_the_fabric and fabric_changes(state) > 0)
    state.hosts[name] = host
    lose_sight_of(state, name)


def note_failure(state: RunState, name: str, failure: Failure) -> None:
    host = state.hosts[name]
    state.hosts[name] = replace(host, failures=(*host.failures, failure))


def note_unread(state: RunState, name: str, message: str) -> None:
    note_failure(state, name, Failure(None, "survey", message))
    state.hosts[name] = replace(state.hosts[name], is_stale=False)
    lose_sight_of(state, name)


def begin_attempt(state: RunState, stage: Stage, name: str, module: ModuleName) -> None:
    """The attempt is on record before it begins, so that one that never returns counts as failed."""
    before, allowed = state.hosts[name], permit(state, stage, name)
    state.hosts[name] = replace(
        before,
        attempts=(*before.attempts, Attempt(stage, module)),
        is_stale=before.is_stale or not state.run.check_mode,
        spared=before.spared or allowed.spared or allowed.untried,
    )


def finish_attempts(state: RunState, stage: Stage, name: str, results: dict[ModuleName, Result]) -> None:
    """These take the place of the one that was begun."""
    attempts = [
        Attempt(
            stage,
            module,
            succeeded=not (result.get("failed") or result.get("unreachable")),
            changes=tuple(map(str, result.get("changes", []))),
            daemon_actions=tuple(map(str, result.get("daemon_actions", []))),
        )
        for module, result in results.items()
    ]
    begun = state.hosts[name]
    if "interfaces" in results.get("ipoib", {}):
        begun = replace(begun, addresses=addresses_after_ipoib(begun, results["ipoib"]["interfaces"]))
        state.naming = None
    state.hosts[name] = replace(begun, attempts=(*begun.attempts[:-1], *attempts))
    for module, result in results.items():
        if result.get("unreachable"):
            note_failure(state, name, Failure(stage, module, f"the connection was lost: {failure_text(result)}"))
            note_unreachable(state, name, failure_text(result))


def note_failed_task(call: Call) -> Result:
    """In a rescue, which also sees the tasks that fail before any of our code runs."""
    if call.host not in call.state.hosts:  # It is in the play, but not among fabric_hosts.
        return {}
    result, stage = call.arguments["failed_result"], call.arguments.get("stage")
    if call.arguments["failed_action"].endswith("__step"):  # Of a loop over other hosts, the last item is its own.
        result = (result.get("results") or [result])[-1]
    step = call.arguments["failed_action"].rpartition(".")[2]
    if step == "__step":
        step = result.get("failed_module") or stage or "link_test"
    note_failure(call.state, call.host, Failure(stage, step, failure_text(result), "unready_networks" in result))
    return {}


def note_failed_survey(call: Call) -> Result:
    """A task that looks at other hosts has an item for each, and the failure is theirs."""
    result = call.arguments["failed_result"]
    for outcome in result.get("results") or [result]:
        name = outcome.get("item", call.host)
        if outcome.get("failed") and name in call.state.hosts:
            note_unread(call.state, name, failure_text(outcome))
    return {}
