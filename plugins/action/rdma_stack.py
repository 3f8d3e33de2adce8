# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Runs the rdma_stack module, with files from the controller."""

from __future__ import annotations

from typing import cast

from ..module_utils._core.types import Json
from ..module_utils._subjects.rdma_stack.options import Options
from ..plugin_utils._ansible.actions import DeliveringAction
from ..plugin_utils._files.stack_delivery import Delivery
from ..plugin_utils._run.call import Result


class ActionModule(DeliveringAction):
    def deliver(self, options: Json, task_vars: Json) -> Result:
        def execute(given: Options) -> Json:
            return dict(self._execute_module("fabricops.rdma.rdma_stack", given, task_vars=task_vars))

        delivery = Delivery(cast("Options", options), execute, self.find, self.send, self._connection.fetch_file)
        return cast("Result", delivery.run())
