# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The playbooks' door to the controller's logic."""

from __future__ import annotations

from typing import Any

from ansible.errors import AnsibleConnectionFailure
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ..module_utils._core.types import Json
from ..plugin_utils._run.call import Call
from ..plugin_utils._run.steps import run_step
from ..plugin_utils._run.store import Store


class ActionModule(ActionBase):
    def run(self, tmp: Any = None, task_vars: Any = None) -> Json:
        super().run(tmp, task_vars)

        def execute(module: str, options: Json) -> Json:
            try:
                return dict(self._execute_module(f"fabricops.rdma.{module}", options, task_vars=task_vars))
            except AnsibleConnectionFailure as error:
                return {"unreachable": True, "msg": str(error)}

        check_mode, template = bool(self._task.check_mode), self._templar.template
        call = Call(Store(), self._task.args, task_vars, check_mode, execute, template, Display().display)
        return {"changed": False, **run_step(call)}
