"""The steps that give each UFM its partitions, and the hosts their copies of its ledger."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from ....module_utils._core.errors import FabricError
from ....module_utils._core.identifiers import pkey_text
from ..._model.planes import Plane
from ..._model.ufm import Ufm
from ..._ufm import copies, ledger
from ..._ufm.client import Client, UfmPartition
from ..._ufm.comparing import Write
from ..._ufm.writing import Writer
from ..call import Call, Diff, Result, failure_text
from ..gate.moves import planes_not_yet_left
from ..gate.permits import ufm_planes_to_change
from ..recording import note_unreachable
from ..state import Attempt, RunState, UfmOutcome
from .coordinating import work_out


def as_text(partition: UfmPartition | None) -> str:
    if not partition:
        return ""
    qos = partition.qos
    lines = [f"ipoib {partition.ipoib}, mtu {qos.mtu}, rate {qos.rate_gbps:g}, service level {qos.service_level}"]
    lines += [f"{guid} {one.level}{', index 0' * one.is_first}" for guid, one in sorted(partition.members.items())]
    return "\n".join(lines) + "\n"


def diff_of(plane: Plane, write: Write) -> Diff:
    title = f"UFM of plane {plane.name}, partition {pkey_text(write.pkey)}"
    return Diff(before_header=title, after_header=title, before=as_text(write.before), after=as_text(write.after))


def write_to(call: Call, plane: Plane, ufm: Ufm, writing: Callable[[Writer], None]) -> list[Diff]:
    """Note what has changed, and why the rest has not."""
    state, work = call.state, call.state.ufm_work[plane.name]
    writer, is_halfway, error = Writer(Client(ufm), work), writing is Writer.let_all_leave, None
    try:
        if not call.check_mode:
            ledger.save(state.plan.output_dir, plane.name, ufm.url, work.ledger)
            writing(writer)
        if not call.check_mode and not is_halfway:
            ledger.save(state.plan.output_dir, plane.name, ufm.url, work.final_ledger)
    except FabricError as failure:
        error = str(failure)
    done = work.writes if call.check_mode else writer.done()
    changes = [f"plane {plane.name}: {work.summary(write)}" for write in done]
    state.ufm_outcomes = {**state.ufm_outcomes, plane.name: UfmOutcome(changes, error, is_halfway and not error)}
    return [diff_of(plane, write) for write in done]


def choose_records(state: RunState) -> None:
    ledgers = {}
    for plane, outcome in state.ufm_outcomes.items():
        work = state.ufm_work[plane]
        ledgers[plane] = work.ledger if outcome.error or outcome.is_halfway else work.final_ledger
    is_held_back = bool(state.partitioning and (state.partitioning.keeps_closed or state.partitioning.waiting_hosts))
    may_be_stale = is_held_back and not state.plan.has_tenants
    state.ufm_records.clear()
    state.ufm_records.update(copies.records_to_keep(state.plan, dict(state.surveys), ledgers, may_be_stale))


def change_ufm(call: Call) -> Result:
    state, diffs = call.state, []
    is_in_halves = bool(state.partitioning and state.partitioning.to_leave_first) and not call.check_mode
    for plane in state.plan.planes:
        if plane.ufm and plane.name in ufm_planes_to_change(state):
            diffs += write_to(call, plane, plane.ufm, Writer.let_all_leave if is_in_halves else Writer.carry_out)
            if state.ufm_outcomes[plane.name].error:  # A move that has failed here must wait on the other planes too.
                work_out(state)
    choose_records(state)
    return {"changed": bool(diffs), "diff": diffs}


def finish_ufm(call: Call) -> Result:
    """Hosts that move on several planes join on a UFM only once they have left on all."""
    state, diffs = call.state, []
    unready = planes_not_yet_left(state)
    for plane in state.plan.planes:
        outcome = state.ufm_outcomes.get(plane.name)
        if not plane.ufm or not outcome or not outcome.is_halfway:
            continue
        if unready:
            error = f"nobody has joined a partition, since plane {unready[0]} did not change. Mend that, and run again."
            state.ufm_outcomes = {**state.ufm_outcomes, plane.name: replace(outcome, error=error)}
        else:
            diffs += write_to(call, plane, plane.ufm, Writer.let_all_join)
    choose_records(state)
    return {"changed": bool(diffs), "diff": diffs}


def keep_ufm_ledger(call: Call) -> Result:
    state, host = call.state, call.host
    surveyed = copies.records_of(state.surveys[host])
    result = call.execute("__ufm_ledger", {"planes": state.ufm_records[host], "surveyed": surveyed})
    if result.get("unreachable"):
        note_unreachable(state, host, failure_text(result))
        return {"unreachable": True, "msg": failure_text(result)}
    if result.get("failed"):
        return {"failed": True, "failed_module": "UFM's ledger", "msg": failure_text(result)}
    written = Attempt("host", "ufm_ledger", succeeded=True, changes=tuple(result["changes"]))
    state.hosts[host] = replace(state.hosts[host], attempts=(*state.hosts[host].attempts, written))
    return {"changed": result["changed"]}
