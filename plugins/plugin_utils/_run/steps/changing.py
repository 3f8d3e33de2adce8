"""The step that runs those of a stage's modules that need no action of their own."""

from __future__ import annotations

from ....module_utils._subjects.table import SUBJECTS
from ..call import Call, Result, combined, failure_text
from ..gate.orders import orders
from ..gate.permits import permit
from ..naming import hosts_file_options
from ..recording import begin_attempt, finish_attempts


def change(call: Call) -> Result:
    state, host, stage = call.state, call.host, call.arguments["stage"]
    is_to_name = stage == "consumers" and "hosts_file" in permit(state, stage, host).modules
    if is_to_name and state.naming is None:
        state.naming = hosts_file_options(state.plan, state.hosts.values())
    told = orders(state, stage, host)
    modules = {name: options for name, options in told["modules"].items() if not SUBJECTS[name].has_its_own_task}
    may_reboot = told["allow_reboot"] and call.arguments.get("may_reboot", False)
    reboot_due = call.arguments.get("reboot_due", False)
    if not modules:
        return {"skipped": True, "reboots": may_reboot and reboot_due}
    first = next(iter(modules))
    begin_attempt(state, stage, host, first)
    answer = call.execute("__converge", {"modules": modules, "may_reboot": may_reboot, "reboot_due": reboot_due})
    results = answer.get("modules", {first: answer})
    finish_attempts(state, stage, host, results)
    summary: Result = {**combined(results.items()), "reboots": answer.get("reboots", False)}
    for name, result in results.items():
        if result.get("unreachable"):
            return {"unreachable": True, "msg": failure_text(result), "reboots": False}
        if result.get("failed"):
            return {**summary, "failed": True, "failed_module": name, "msg": failure_text(result)}
    return summary
