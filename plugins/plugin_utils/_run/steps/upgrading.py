"""Rolling a change through the fleet."""

from __future__ import annotations

import hashlib
import itertools
import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from ....module_utils._core.names import name_a_few
from ....module_utils._core.shapes import UpdateMark
from ....module_utils._fabric.catalogue import hosts_of
from ..._verify.verdict import is_error
from ..call import Call, Result, failure_text
from ..gate.admission import is_fit
from ..gate.permits import permit
from ..gate.rolling import has_had_the_update, left_undone
from ..gate.upgrade import hosts_of_the_batch, may_begin_a_batch, plan_upgrade, was_upgraded, why_no_trial
from ..judging.judgement import judge
from ..recording import note_unreachable
from ..state import RunState
from ..unrollable import interfaces_for_site
from . import testing
from .reporting import build_report, write_reports

PARTNERS = 3


def lone_manager_notes(state: RunState, batches: list[list[str]]) -> list[str]:
    notes = []
    for plane, named in state.run.managers.items():
        if len(named) == 1 and named in batches and state.hosts[named[0]].seen.manager_ports:
            notes.append(
                f"{named[0]} is the only subnet manager of plane {plane}. "
                "While it is upgraded, no port can join and no new path can be found."
            )
    return notes


def update_checksum(state: RunState) -> str | None:
    path = state.run.upgrade.update_tasks
    return hashlib.sha256(Path(path).read_bytes()).hexdigest() if path else None


def choose_batches(call: Call) -> Result:
    state = call.state
    checksum, now = update_checksum(state), time.time()
    updated = [host.name for host in state.hosts.values() if has_had_the_update(host, checksum, now)]
    to_update = set(state.host_names).difference(updated) if checksum else set()
    upgrade = replace(plan_upgrade(state, to_update, interfaces_for_site(state)), update_checksum=checksum)
    notes = lone_manager_notes(state, upgrade.batches)
    if skipped := set(updated).difference(*upgrade.batches):
        notes.append(
            f"{name_a_few(sorted(skipped))} had update_tasks in an upgrade that stopped, and this one goes on from "
            "there. To give them those tasks again, run upgrade once more after it."
        )
    for name, reason in upgrade.spared.items():
        state.hosts[name] = replace(state.hosts[name], spared=reason)
        notes.append(f"{name} is left for a later upgrade, since {reason}.")
    state.upgrade = upgrade = replace(upgrade, notes=notes)
    for note in upgrade.notes:
        call.show(f"WARNING: {note}")
    return {"batches": upgrade.batches}


def begin_batch(call: Call) -> Result:
    """Ansible ends a run at once if it loses every host of a batch, so the report for that case is written first."""
    state = call.state
    if may_begin_a_batch(state):
        state.upgrade = replace(state.upgrade, number=state.upgrade.number + 1, phase="begun")
        write_reports(state.plan.output_dir, "upgrade", build_report(state, state.upgrade.batch, state.upgrade.notes))
    return {}


def set_mark(call: Call, options: Mapping[str, object]) -> Result:
    result = call.execute("__upgrade_marker", options)
    if result.get("unreachable"):
        note_unreachable(call.state, call.host, failure_text(result))
    return result


def has_worked(result: Result) -> bool:
    return not result.get("failed") and not result.get("unreachable")


def mark_host(call: Call) -> Result:
    """The marks tell the next run which hosts are still drained, and which have had the site's update_tasks."""
    state, is_marked = call.state, call.arguments["state"] == "present"
    if not is_marked and state.upgrade.update_checksum:
        content = UpdateMark(checksum=state.upgrade.update_checksum, at=int(time.time()))
        if not has_worked(result := set_mark(call, {"mark": "updated", "content": content})):
            return result
    result = set_mark(call, {"state": call.arguments["state"]})
    if has_worked(result):
        state.hosts[call.host] = replace(state.hosts[call.host], is_out_of_service=is_marked)
    return result


def note_turn(call: Call) -> Result:
    """The host is read again: the site's tasks may have changed it, and its modules now have the user's consent."""
    host = call.state.hosts[call.host]
    call.state.hosts[call.host] = replace(host, has_had_its_turn=True, is_stale=not call.check_mode)
    return {}


def forget_update(call: Call) -> Result:
    return set_mark(call, {"mark": "updated", "state": "absent"})


def with_partners(state: RunState, batch: list[str]) -> list[str]:
    """A few hosts of each of the batch's networks, which only answer."""
    hosts = dict.fromkeys(batch)
    for network in state.plan.networks:
        if any(host in network.members for host in batch):
            full = (host for host, level in network.members.items() if level == "full" and host not in batch)
            fit = (host for host in full if is_fit(state, "upgrade", host))
            hosts.update(dict.fromkeys(itertools.islice(fit, PARTNERS)))
    return list(hosts)


def note_lost_hosts(call: Call) -> None:
    """Ansible has dropped them from the play, since one of the site's tasks could not connect."""
    for host in set(call.state.upgrade.batch) - set(call.batch):
        note_unreachable(call.state, host, "a drain, update or resume task lost its connection")


def schedule_batch(call: Call) -> Result:
    state, batch = call.state, call.state.upgrade.batch
    note_lost_hosts(call)
    if call.check_mode:
        return {"skipped": True}
    surveys = {host: state.surveys[host] for host in with_partners(state, batch) if host in state.surveys}
    testing.prepare(state, surveys, set(batch), call.forks)
    return {}


def batch_problems(state: RunState) -> list[str]:
    batch = hosts_of_the_batch(state)
    if not batch:
        return list(filter(None, [why_no_trial(state)]))
    problems = [
        f"{entry['code']}: {entry['evidence']}"
        for entry in filter(is_error, judge(state, batch, []).findings)
        if not hosts_of(entry) or set(batch).intersection(hosts_of(entry))
    ]
    for name in batch:
        host = state.hosts[name]
        if not was_upgraded(host):
            problems.append(f"{name} was not upgraded, since {permit(state, 'upgrade', name).why_not}")
        elif host.sighting and not state.run.check_mode:
            problems += [f"{name}: {what}" for what in left_undone(state, host)]
    return problems


def judge_batch(call: Call) -> Result:
    state = call.state
    if problems := batch_problems(state):
        state.upgrade = replace(state.upgrade, problem=problems[0])
    else:
        state.upgrade = replace(state.upgrade, phase="passed")
    state.test_plan = None  # These tests say nothing of the other hosts.
    return {}


def judge_resume(call: Call) -> Result:
    state = call.state
    note_lost_hosts(call)
    batch = hosts_of_the_batch(state)
    if stuck := [host for host in batch if state.hosts[host].failures or state.hosts[host].unreachable]:
        state.upgrade = replace(state.upgrade, problem=f"{name_a_few(stuck)} could not be resumed")
    else:
        state.upgrade = replace(state.upgrade, phase="resumed")
    return {}
