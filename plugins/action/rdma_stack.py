"""Runs the rdma_stack module, with files from the controller."""

from __future__ import annotations

from typing import Any, cast

from ansible.errors import AnsibleError
from ansible.plugins.action import ActionBase

from ..module_utils._core.types import Json
from ..plugin_utils._run.ansible_glue import RecordedAction
from ..plugin_utils._run.call import Result
from ..plugin_utils._stack.delivery import Delivery


class ActionModule(RecordedAction):
    def send(self, path: str, name: str) -> str:
        folder = self._connection._shell.tmpdir or self._make_tmp_path()
        remote = str(self._connection._shell.join_path(folder, name))
        self._transfer_file(path, remote)
        self._fixup_perms2((folder, remote))
        return remote

    def find(self, source: str) -> str:
        try:
            return str(self._find_needle("files", source))
        except AnsibleError:
            return source

    def change(self, tmp: Any, task_vars: Any) -> Result:
        ActionBase.run(self, tmp, task_vars)

        def execute(options: Json) -> Json:
            return dict(self._execute_module("fabricops.rdma.rdma_stack", options, task_vars=task_vars))

        try:
            delivery = Delivery(dict(self._task.args), execute, self.find, self.send, self._connection.fetch_file)
            return cast("Result", delivery.run())
        finally:
            self._remove_tmp_path(self._connection._shell.tmpdir)
