"""The step that runs those of a stage's modules that need no action of their own."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from ....module_utils._core.types import ModuleName
from ....module_utils._subjects.table import SUBJECTS
from ..call import Call, Result, combined, failure_text
from ..gate.orders import orders
from ..gate.permits import permit
from ..gate.reboots import checks_to_skip, is_reboot_due, lnet_needs_a_reboot, new_kernel
from ..naming import hosts_file_options
from ..recording import begin_attempt, finish_attempts
from ..state import RunState, Stage


def note_reboot(state: RunState, name: str, answer: Result) -> None:
    host = state.hosts[name]
    if answer.get("reboots"):
        booting = new_kernel(state, host)
        state.hosts[name] = replace(host, told_to_reboot=True, awaited_kernel=booting["release"] if booting else None)
    elif answer.get("not_rebooted"):
        state.hosts[name] = replace(host, not_rebooted=answer["not_rebooted"])


def change(call: Call) -> Result:
    return run_modules(call, call.arguments["stage"], SUBJECTS)


def write_lnet_for_the_reboot(call: Call) -> Result:
    """Its own turn comes after the reboot, which would start it with the old networks."""
    if not lnet_needs_a_reboot(call.state, call.state.hosts[call.host]):
        return {"skipped": True}
    return run_modules(call, "consumers", ["lnet"])


def run_modules(call: Call, stage: Stage, among: Iterable[ModuleName]) -> Result:
    state, host = call.state, call.host
    chosen = {name for name in among if not SUBJECTS[name].has_its_own_task}
    is_to_name = stage == "consumers" and "hosts_file" in chosen.intersection(permit(state, stage, host).modules)
    if is_to_name and state.naming is None:
        state.naming = hosts_file_options(state.plan, state.hosts.values())
    told = orders(state, stage, host)
    modules = {name: options for name, options in told["modules"].items() if name in chosen}
    options: dict[str, object] = {"modules": modules}
    if told["allow_reboot"] and call.arguments.get("may_reboot"):
        options["may_reboot"] = True
        options["reboot_due"] = call.arguments.get("reboot_due", False) or is_reboot_due(state, state.hosts[host])
        options["skip_checks"] = checks_to_skip(state, state.hosts[host])
    if not modules and not options.get("reboot_due"):
        return {"skipped": True, "reboots": False}
    # With no module, the host is only asked whether it may reboot.
    first: ModuleName = next(iter(modules)) if modules else "rdma_stack"
    begin_attempt(state, stage, host, first)
    answer = call.execute("__converge", options)
    results = answer.get("modules", {first: answer})
    finish_attempts(state, stage, host, results)
    note_reboot(state, host, answer)
    summary: Result = {**combined(results.items()), "reboots": answer.get("reboots", False)}
    for name, result in results.items():
        if result.get("unreachable"):
            return {"unreachable": True, "msg": failure_text(result), "reboots": False}
        if result.get("failed"):
            return {**summary, "failed": True, "failed_module": name, "msg": failure_text(result)}
    return summary
