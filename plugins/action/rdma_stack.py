"""Runs the rdma_stack module, with files from the controller."""

from __future__ import annotations

from typing import Any

from ansible.errors import AnsibleError
from ansible.plugins.action import ActionBase

from ..module_utils._core.types import Json
from ..plugin_utils._stack.delivery import Delivery


class ActionModule(ActionBase):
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

    def run(self, tmp: Any = None, task_vars: Any = None) -> Json:
        super().run(tmp, task_vars)

        def execute(options: Json) -> Json:
            return dict(self._execute_module("fabricops.rdma.rdma_stack", options, task_vars=task_vars))

        try:
            return Delivery(dict(self._task.args), execute, self.find, self.send, self._connection.fetch_file).run()
        finally:
            self._remove_tmp_path(self._connection._shell.tmpdir)
