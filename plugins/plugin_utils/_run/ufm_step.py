"""The steps that give each UFM its partitions, and the hosts their copies of its ledger."""

from __future__ import annotations

from dataclasses import replace

from ...module_utils._core.errors import FabricError
from ...module_utils._core.identifiers import pkey_text
from .._model.planes import Plane
from .._model.ufm import Ufm
from .._ufm import copies, ledger
from .._ufm.client import Client, UfmPartition
from .._ufm.comparing import UfmWork, Write
from .._ufm.writing import Writer
from . import gate
from .call import Call, Diff, Result, failure_text
from .coordinating import work_out
from .recording import note_unreachable
from .state import Attempt, UfmOutcome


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


def carry_out(folder: str, plane: Plane, ufm: Ufm, work: UfmWork) -> tuple[list[Write], str | None]:
    """Give what has changed, and why the rest has not."""
    writer = Writer(Client(ufm), work)
    try:
        ledger.save(folder, plane.name, ufm.url, work.ledger)
        writer.carry_out()
        ledger.save(folder, plane.name, ufm.url, work.final_ledger)
    except FabricError as error:
        return writer.done(), str(error)
    return writer.done(), None


def change_ufm(call: Call) -> Result:
    state, diffs, ledgers = call.state, [], {}
    for plane in state.plan.planes:
        if not plane.ufm or plane.name not in gate.ufm_planes_to_change(state):
            continue
        work = state.ufm_work[plane.name]
        done, error = work.writes, None
        if not call.check_mode:
            done, error = carry_out(state.plan.output_dir, plane, plane.ufm, work)
        diffs += [diff_of(plane, write) for write in done]
        ledgers[plane.name] = work.ledger if error else work.final_ledger
        outcome = UfmOutcome([f"plane {plane.name}: {work.summary(write)}" for write in done], error)
        state.ufm_outcomes = {**state.ufm_outcomes, plane.name: outcome}
        if error:  # A move that has failed here must wait on the other planes too.
            work_out(state)
    surveys = dict(state.surveys)
    for host, records in copies.records_to_keep(state.plan, surveys, ledgers).items():
        state.ufm_records[host] = records
    return {"changed": bool(diffs), "diff": diffs}


def keep_ufm_ledger(call: Call) -> Result:
    state, host = call.state, call.host
    surveyed = copies.records_of(state.surveys[host])
    result = call.execute("_ufm_ledger", {"planes": state.ufm_records[host], "surveyed": surveyed})
    if result.get("unreachable"):
        note_unreachable(state, host, failure_text(result))
        return {"unreachable": True, "msg": failure_text(result)}
    if result.get("failed"):
        return {"failed": True, "failed_module": "UFM's ledger", "msg": failure_text(result)}
    written = Attempt("host", "ufm_ledger", succeeded=True, changes=tuple(result["changes"]))
    state.hosts[host] = replace(state.hosts[host], attempts=(*state.hosts[host].attempts, written))
    return {"changed": result["changed"]}
