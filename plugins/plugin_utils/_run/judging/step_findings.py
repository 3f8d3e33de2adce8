"""Findings about the run's own steps. A host that was not looked at never passes."""

from __future__ import annotations

from ....module_utils._core.names import name_a_few
from ....module_utils._core.shapes import DifferingLine, Finding, SubjectDrift
from ....module_utils._fabric.catalogue import finding
from ....module_utils._fabric.checks.adapter_checks import no_adapter
from ..gate.admission import has_no_adapter, its_address_is_taken
from ..gate.halting import misnamed_ports
from ..gate.outlook import outlook
from ..gate.trials import failed_trials, held_back
from ..gate.upgrade import may_begin_a_batch
from ..state import LOOK_ONLY, Failure, HostState, RunState

NO_TASK = "Ansible gave it no task. It has failed or was unreachable in an earlier play or task."
MAY_BE_CURED = "A step that is pending on this host may cure that."


def failures_of(state: RunState, host: HostState) -> list[Failure]:
    """Those that happened, and those that the surveys foresaw. One for each step, and for each message."""
    failures = list(host.failures)
    if state.run.playbook not in LOOK_ONLY:
        ahead = outlook(state, host)
        failures += [Failure(None, entry.module, entry.message) for entry in ahead.refusals]
        failures += [Failure(None, entry.module, f"{entry.message} {MAY_BE_CURED}") for entry in ahead.postponed]
    if state.partitioning and host.name in state.partitioning.refusals:
        failures.append(Failure(None, "opensm", state.partitioning.refusals[host.name]))
    has_its_addresses = any(attempt.stage == "ipoib" for attempt in host.attempts)
    if not has_its_addresses and (conflict := its_address_is_taken(state, "ipoib", host)):
        failures.append(Failure(None, "ipoib", conflict))
    if not failures and (host.is_stale or not host.sighting):
        failures.append(Failure(None, "survey", NO_TASK))
    distinct: list[Failure] = []
    for failure in failures:
        if not any(failure.step == other.step or failure.message == other.message for other in distinct):
            distinct.append(failure)
    return distinct


def line_text(line: DifferingLine) -> str:
    if line["found"] is None:
        return f"it lacks `{line['wanted']}`"
    if line["wanted"] is None:
        return f"it has `{line['found']}` too"
    return f"it has `{line['found']}` in place of `{line['wanted']}`"


def drift_evidence(drift: SubjectDrift) -> list[str]:
    lines = {line["change"]: line_text(line) for line in drift.get("differing_lines", [])}
    texts = [f"{change}: {lines[change]}" if change in lines else change for change in drift["changes"]]
    if drift["error"]:
        texts.append(drift["error"])
    return [*texts, *drift["deferred"], *(entry["what"] for entry in drift["pending"])]


def unconverged(state: RunState, host: HostState) -> list[str]:
    """Only where this run made the change: a tag, a failure or the gate may have kept a module from it."""
    if state.run.check_mode:
        return []
    tried = {attempt.module for attempt in host.attempts if not (host.spared and attempt.stage == "host")}
    tried -= {attempt.module for attempt in host.attempts if attempt.stage == "realign"}
    drift = host.seen.drift
    return [f"{module}: {change}" for module in drift if module in tried for change in drift[module]["changes"]]


def host_findings(state: RunState, host: HostState, has_a_port_fault: bool) -> list[Finding]:
    """A port's fault that the verification names is not told again as the failure of the interface on it."""
    name = host.name
    if host.unreachable:  # Those are judged together.
        return []
    if host.sighting and has_no_adapter(state, "host", host):
        return [no_adapter(name)]
    if failures := failures_of(state, host):
        return [
            finding("step_failed", name, None, f"{failure.step}: {failure.message}")
            for failure in failures
            if not (failure.awaits_fabric and has_a_port_fault)
        ]
    if state.run.playbook == "drift":
        return [
            finding("drift", name, None, f"{module}: {text}")
            for module, drift in host.seen.drift.items()
            for text in drift_evidence(drift)
        ]
    left = unconverged(state, host)
    return [finding("not_converged", name, None, "; ".join(left[:5]))] if left else []


def misnamed_port_findings(state: RunState) -> list[Finding]:
    """For the hosts that do not fail for it in a step of their own."""
    found = []
    for port in misnamed_ports(state):
        if hosts := [name for name in port.hosts if not outlook(state, state.hosts[name]).refusals]:
            found.append(finding("port_not_found", None, None, port.message, hosts=hosts))
    return found


def trial_findings(state: RunState) -> list[Finding]:
    """Where nobody was held back, the host's other findings say all."""
    held = [name for name in state.trials.kinds if held_back(state, state.hosts[name])]
    found = []
    for name in failed_trials(state) if held else []:
        evidence = f"it went first, and {state.trial_outcomes[name].problem}. The drivers of {name_a_few(held)}"
        found.append(finding("trial_failed", name, None, f"{evidence} stay as they are"))
    return found


def memory_root_findings(state: RunState, names: list[str]) -> list[Finding]:
    evidence = "/etc is in memory: nothing that is set up there survives a reboot"
    return [finding("root_in_memory", name, None, evidence) for name in names if state.hosts[name].seen.root_in_memory]


def upgrade_findings(state: RunState) -> list[Finding]:
    upgrade = state.upgrade
    if upgrade.refusal:
        return [finding("upgrade_stopped", None, None, f"it did not begin, since {upgrade.refusal}")]
    if may_begin_a_batch(state):
        return []
    left = sum(map(len, upgrade.batches[upgrade.number + 1 :]))
    problem = upgrade.problem or "The run ended in this batch, as it does when a task of the site's loses every host."
    evidence = f"the batch of {name_a_few(upgrade.batch)} failed, and {left} more hosts were left alone. {problem}"
    return [finding("upgrade_stopped", None, None, evidence, hosts=upgrade.batch)]


def ufm_failure(plane: str, error: object) -> Finding:
    return finding("step_failed", None, None, f"the partitions of plane {plane}: {error}")


def partition_findings(state: RunState) -> list[Finding]:
    if not state.partitioning:
        return []
    if state.run.playbook != "drift":
        failed = [ufm_failure(plane, outcome.error) for plane, outcome in state.ufm_outcomes.items() if outcome.error]
        return state.partitioning.findings + failed
    waiting = [finding("drift", None, None, entry["what"]) for entry in state.partitioning.pending]
    return state.partitioning.findings + waiting
