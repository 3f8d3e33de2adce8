"""The last steps of a playbook: write the reports, then fail on the hosts that are to blame."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from datetime import datetime, timezone

from ....module_utils._core.names import name_a_few
from ....module_utils._core.shapes import Finding
from ....module_utils._fabric.catalogue import hosts_of, kind_of
from ....module_utils._subjects.table import SUBJECTS
from ..._files import output
from ..._model.advice import leak_findings, undiscovered_findings
from ..._report import jobs, junit, page, slices, terminal, text
from ..._report.content import FORMAT, ChangeEntry, HostEntry, ManagerEvent, PendingEntry, Remark, Report, port_counts
from ..._report.verdicts import give_verdicts
from ..._verify.accounting import PortAccount
from ..._verify.firmware_pins import PinAnswers, pin_answers, unmatched_pin_findings
from ..._verify.nothing_tested import has_tested_a_port, nothing_tested
from ..._verify.verdict import is_error
from ..aftermath import managers_left_alone
from ..call import Call, Result
from ..gate.halting import halt
from ..gate.moves import keeps_its_old_networks, why_nobody_joins
from ..gate.outlook import outlook, will_act
from ..gate.reboots import KEPT_BY_THE_CARD, new_kernel, waiting_for_a_reboot
from ..gate.trials import held_back, planned_first
from ..host_entries import host_entries
from ..judging import slurm_export, step_findings
from ..judging.judgement import Judgement, judge
from ..state import LOOK_ONLY, Blame, HostState, RunState

MOST_FINDINGS_IN_STATS = 50
MOST_HOSTS_IN_STATS = 1000
MOST_MESSAGES_FOR_A_HOST = 10
COMPARE_WITH_THE_MODEL = ("site", "drift", "upgrade")


def changes_on(host: HostState) -> list[ChangeEntry]:
    by_module: dict[str, list[str]] = defaultdict(list)
    for attempt in host.attempts:
        by_module[attempt.module] += attempt.changes
    if host.has_rebooted:
        by_module["reboot"].append("the host was rebooted")
    return [ChangeEntry(host=host.name, module=module, changes=made) for module, made in by_module.items() if made]


def manager_events(host: HostState) -> list[ManagerEvent]:
    actions = [action for attempt in host.attempts for action in attempt.daemon_actions]
    if host.rebooted_a_manager:
        actions.insert(0, "reboot")
    return [ManagerEvent(host=host.name, action=action) for action in actions]


def pending_of_the_modules(host: HostState) -> list[PendingEntry]:
    pending: list[PendingEntry] = []
    for module, drift in host.seen.drift.items():
        for entry in drift["pending"]:
            pending.append({**entry, "host": host.name})
            if entry["needs"] == "reboot" and host.seen.root_in_memory and module not in KEPT_BY_THE_CARD:
                what = f"{entry['what']}. A reboot would throw that away: put it into the host's image"
                pending[-1].update({"what": what, "needs": "attention"})
    return pending


def why_not_interrupted(state: RunState, host: HostState) -> str | None:
    """Only where something is left that the user has consented to."""
    if host.name in state.upgrade.spared:
        return host.spared
    of_host_stage = [drift for module, drift in host.seen.drift.items() if SUBJECTS[module].stage == "host"]
    is_left = any(will_act(state, drift) for drift in of_host_stage) or new_kernel(state, host)
    return (host.spared or host.not_rebooted or held_back(state, host)) if is_left else None


def pending_on(state: RunState, host: HostState) -> list[PendingEntry]:
    pending = pending_of_the_modules(host)
    if state.run.playbook in LOOK_ONLY:
        return pending
    booting = new_kernel(state, host)
    if booting and "rdma_stack" not in waiting_for_a_reboot(host):  # A vendor's stack says so itself.
        what = f"kernel {host.seen.kernel} runs, and {booting['release']} will boot"
        pending.append({"host": host.name, "what": what, "needs": "reboot"})
    if reason := why_not_interrupted(state, host):
        what = f"it was not rebooted or interrupted, since {reason}"
        pending.append({"host": host.name, "what": what, "needs": "attention"})
    if reason := keeps_its_old_networks(state, host.name):
        pending.append({"host": host.name, "what": reason, "needs": "attention"})
    return pending


def notes_of_the_run(state: RunState) -> list[str]:
    notes = [*state.partitioning.notes] if state.partitioning else []
    notes += state.upgrade.notes
    if state.run.check_mode and (first := planned_first(state)):
        notes.append(f"{name_a_few(first)} would go first. The others would follow only once its ports are back.")
    if left_alone := managers_left_alone(state):
        notes.append(left_alone)
    if reason := why_nobody_joins(state):
        notes.append(f"Hosts that move on several planes wait to join their new partitions, since {reason}.")
    if state.run.playbook not in LOOK_ONLY and (reason := halt(state)):
        notes.append(f"The run stopped early: {reason}.")
    return notes


def notes_on(host: HostState) -> list[Remark]:
    notes = []
    for module, drift in host.seen.drift.items():
        if module != "hca_firmware":  # A pin is for the fleet, and firmware_pin_unmatched says if no host has its card.
            notes += [Remark(host=host.name, what=what) for what in drift["notes"]]
    return notes


def without_unused(ports: list[PortAccount], entries: dict[str, HostEntry]) -> list[PortAccount]:
    """A run without traffic lists every cabled port as untested, also those beside the ports in use."""
    unused = set()
    for host, entry in entries.items():
        if any(port["position"] for port in entry["ports"]):
            unused.update({(host, port["name"]) for port in entry["ports"] if not port["position"]})
    return [port for port in ports if (port["host"], port["port"]) not in unused]


def judge_the_run(state: RunState, names: list[str], pins: PinAnswers) -> Judgement:
    run = state.run
    of_the_run = step_findings.partition_findings(state) + step_findings.upgrade_findings(state)
    of_the_run += step_findings.misnamed_port_findings(state) + undiscovered_findings(state.undiscovered)
    of_the_run += step_findings.trial_findings(state)
    if run.playbook in COMPARE_WITH_THE_MODEL:
        of_the_run += step_findings.memory_root_findings(state, names)
    if run.playbook == "verify":  # The others have these from working out the partitions.
        of_the_run += leak_findings(state.plan)
    if not run.partial_inventory:  # Another slice may have the card, which merge will know.
        of_the_run += unmatched_pin_findings(pins)
    judgement = judge(state, names, of_the_run)
    would_pass = run.playbook == "verify" and not any(map(is_error, judgement.findings))
    if would_pass and not has_tested_a_port(judgement.ports, judgement.tests):
        judgement.findings.insert(0, nothing_tested(names, state.surveys, judgement.ports, bool(state.test_plan)))
    if run.is_a_role_without_a_model:
        for found in judgement.findings:
            if found["remedy"] == kind_of(found).remedy:
                found["remedy"] = kind_of(found).remedy_with_roles or found["remedy"]
    return judgement


def build_report(state: RunState, names: list[str], notes_of_all: list[str], job: str | None = None) -> Report:
    run, hosts = state.run, [state.hosts[name] for name in names]
    pins = pin_answers(state.plan, set(names), state.surveys) if run.playbook in COMPARE_WITH_THE_MODEL else {}
    judgement, entries = judge_the_run(state, names, pins), host_entries(state, names)
    ports = judgement.ports if state.test_plan else without_unused(judgement.ports, entries)
    drifts = [(host.name, drift) for host in hosts for drift in host.seen.drift.values()]
    pending = [entry for host in hosts for entry in pending_on(state, host)]
    if state.partitioning:
        pending += [{**entry, "host": None} for entry in state.partitioning.pending]
    changes = [entry for host in hosts for entry in changes_on(host)]
    if state.ufm_changes:
        changes.append(ChangeEntry(host=None, module="ufm", changes=state.ufm_changes))
    deferred = [Remark(host=host, what=what) for host, drift in drifts for what in drift["deferred"]]
    deferred += [Remark(host=host.name, what=e.message) for host in hosts for e in outlook(state, host).deferred]
    notes = [note for host in hosts for note in notes_on(host)]
    report = Report(
        version=FORMAT,
        playbook=run.playbook,
        job=job,
        started=run.started,
        duration_s=max(0, int((datetime.now(timezone.utc) - jobs.moment(run.started)).total_seconds())),
        check_mode=run.check_mode,
        level=run.level if state.test_plan else None,
        verdict="not_verified",
        passed=False,
        hosts=entries,
        changes=changes,
        subnet_managers=[event for host in hosts for event in manager_events(host)],
        pending=pending,
        deferred=deferred if run.check_mode else [],
        notes=notes + [Remark(host=None, what=what) for what in notes_of_all],
        findings=judgement.findings,
        ports=ports,
        port_counts=port_counts(ports),
        tests=judgement.tests,
        test_counts=dict(Counter(test["status"] for test in judgement.tests)),
        topology=judgement.topology,
        firmware_pins=pins,
    )
    return give_verdicts(report)


def write_reports(folder: str, name: str, report: Report) -> list[str]:
    return [
        output.write(folder, f"{name}.html", page.render(report)),
        output.write_json(folder, f"{name}.json", report),
        output.write(folder, f"{name}.xml", junit.render(report)),
    ]


def brief(entry: Finding) -> dict[str, object]:
    return {key: value for key, value in entry.items() if key in ("code", "severity", "host", "port", "evidence")}


def statistics(report: Report) -> dict[str, object]:
    """Small enough for AWX's artifacts at any size of fleet."""
    findings = [entry for entry in report["findings"] if not entry["waived"]]
    failed_hosts = [host for host, entry in report["hosts"].items() if entry["verdict"] == "failed"]
    return {
        "version": report["version"],
        "playbook": report["playbook"],
        "level": report["level"],
        "verdict": report["verdict"],
        "passed": report["passed"],
        "hosts": len(report["hosts"]),
        "failed_hosts": failed_hosts[:MOST_HOSTS_IN_STATS],
        "pending": len(text.pending_rows(report)),
        "ports": report["port_counts"],
        "tests": report["test_counts"],
        "finding_counts": dict(Counter(entry["code"] for entry in findings)),
        "findings": list(map(brief, findings[:MOST_FINDINGS_IN_STATS])),
    }


def result_of(report: Report, files: list[str], artifacts: dict[str, str]) -> Result:
    stats = {"data": {"fabric_report": statistics(report), **artifacts}, "per_host": False, "aggregate": False}
    return {"files": files, "verdict": report["verdict"], "passed": report["passed"], "ansible_stats": stats}


def assign_blame(state: RunState, report: Report, fallback: str) -> None:
    """A finding about no host of the run fails the host that reports it, so that the exit code shows it."""
    by_host = defaultdict(list)
    for entry in filter(is_error, report["findings"]):
        for host in [host for host in hosts_of(entry) if host in report["hosts"]] or [fallback]:
            by_host[host].append(entry)
    for host, errors in by_host.items():
        messages = [f"{entry['code']}: {entry['evidence']}" for entry in errors[:MOST_MESSAGES_FOR_A_HOST]]
        state.blame[host] = Blame(messages, any(entry["code"] == "host_unreachable" for entry in errors))
    state.blamed_hosts = list(by_host)


def job_of(call: Call) -> str | None:
    given = call.read_inventory({}).variables_of(next(iter(call.state.host_names), call.host)).get("fabric_job_id")
    return jobs.job_of(given, call.arguments.get("awx_workflow"), os.environ)


def report(call: Call) -> Result:
    content = build_report(call.state, call.state.host_names, notes_of_the_run(call.state), job_of(call))
    paths = write_reports(call.state.plan.output_dir, content["playbook"], content)
    slurm_export.export(call.state)
    assign_blame(call.state, content, fallback=call.host)
    call.show(terminal.summary(content, paths[0]))
    for_merge = slices.as_artifact(content) if call.state.run.partial_inventory else {}
    return result_of(content, paths, for_merge)


def fail_if_blamed(call: Call) -> Result:
    blame = call.state.blame.get(call.host)
    if not blame:
        return {}
    if blame.is_unreachable:
        return {"unreachable": True, "msg": " | ".join(blame.messages)}
    return {"failed": True, "msg": " | ".join(blame.messages)}
