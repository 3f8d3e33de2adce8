# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Runs a role's subjects as the playbooks do: in the table's order, and in one execution."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any, cast

from ansible.plugins.action import ActionBase

from ..module_utils._core.errors import FabricError
from ..module_utils._core.text import printable
from ..module_utils._core.types import ModuleName
from ..module_utils._subjects.table import subject_named
from ..plugin_utils._ansible.actions import ChangingAction
from ..plugin_utils._model.subject_options import Options
from ..plugin_utils._roles import pending
from ..plugin_utils._roles.results import Outcome, joined, pin_warnings, registers, summary
from ..plugin_utils._roles.variables import modules_to_run
from ..plugin_utils._run.call import Result, fit_to_show


def results_in(answer: Outcome) -> dict[str, Outcome]:
    return cast("dict[str, Outcome]", answer.get("modules", {}))


class ActionModule(ChangingAction):
    def flash(self, options: Options, task_vars: Any) -> Outcome:
        """Through the module's own action, which brings the images from the controller."""
        task = self._task.copy()
        task.args = options
        action = self._shared_loader_obj.action_loader.get(
            "fabricops.rdma.hca_firmware",
            task=task,
            connection=self._connection,
            play_context=self._play_context,
            loader=self._loader,
            templar=self._templar,
            shared_loader_obj=self._shared_loader_obj,
        )
        result = action.change(None, task_vars)
        result.pop("invocation", None)
        return cast("Outcome", result)

    def converge(self, modules: Mapping[ModuleName, Options], task_vars: Any) -> Outcome:
        def execute() -> Outcome:
            options = {**self._task.args, "modules": modules}
            return cast("Outcome", self._execute_module("fabricops.rdma.__converge", options, task_vars=task_vars))

        first = execute()
        if "needs_images" not in results_in(first).get("hca_firmware", {}):
            return first
        flashed = joined(results_in(first)["hca_firmware"], self.flash(modules["hca_firmware"], task_vars))
        if flashed.get("failed"):
            results_in(first)["hca_firmware"] = flashed
            return first
        second = execute()
        results = results_in(second)
        if results:
            results["hca_firmware"] = joined(flashed, results["hca_firmware"])
        return second

    def warnings(self, answer: Outcome, task_vars: Any) -> list[str]:
        reboot: pending.Reboot = "not allowed"
        if "_fabric_before_reboot" in task_vars:
            reboot = "follows" if self._task.check_mode else "done"
        if answer.get("reboots") and not summary(results_in(answer)).get("failed"):
            return []  # The same modules run again after the reboot, and say what is left then.
        found = []
        if reason := answer.get("not_rebooted"):
            found.append(printable(f"{task_vars['inventory_hostname']} is not rebooted, since {reason}."))
            reboot = "refused"
        for module, result in results_in(answer).items():
            waiting = result.get("pending", [])
            found += pending.warnings(task_vars["inventory_hostname"], subject_named(module), waiting, True, reboot)
            found += pin_warnings(result)
        return found

    def change(self, tmp: Any, task_vars: Any) -> Result:
        ActionBase.run(self, tmp, task_vars)
        role = str(task_vars["_fabric_role"])
        try:
            modules = modules_to_run(role, partial(self.value_of, task_vars))
        except FabricError as error:
            return {"failed": True, "changed": False, "msg": str(error)}
        answer: Outcome = {"skipped": True, "reboots": False}
        if modules or self._task.args.get("reboot_due"):
            try:
                answer = self.converge(modules, task_vars)
            finally:
                self.cleanup(force=True)
        results = results_in(answer)
        before_reboot = cast("dict[str, Outcome]", self.value_of(task_vars, "_fabric_before_reboot") or {})
        task: Outcome = {**answer, **summary(results), "registers": registers(role, results, before_reboot)}
        task["warnings"] = [*answer.get("warnings", []), *self.warnings(answer, task_vars)]
        task.pop("modules", None)
        return task

    def run(self, tmp: Any = None, task_vars: Any = None) -> Any:
        self.prepare("role", task_vars)
        return fit_to_show(self.change_with_a_fit_python(tmp, task_vars))
