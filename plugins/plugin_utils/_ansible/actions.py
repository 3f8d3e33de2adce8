"""What the collection's action plugins are built on."""

from __future__ import annotations

import os
from typing import Any, cast

from ansible.errors import AnsibleConnectionFailure, AnsibleError
from ansible.module_utils.common.text.converters import to_bytes
from ansible.plugins.action import ActionBase

from ...module_utils._core.types import Json
from ...module_utils._subjects.table import subject_named
from .._run.call import Result, fit_to_show
from .._run.recording import begin_attempt, finish_attempts
from .._run.state import Stage
from .glue import find_run
from .host_variables import plain
from .literals import with_keys_as_written
from .under_mitogen import make_safe


class DiscreetAction(ActionBase):
    """Without pipelining, Ansible sends a module with its options from a file, which a kill would leave behind."""

    def _transfer_data(self, remote_path: str, data: str | bytes) -> str:
        # Only Linux has files in memory, and other connections look for the link's target by its name.
        if self._connection.transport != "ssh" or not hasattr(os, "memfd_create"):
            return cast("str", super()._transfer_data(remote_path, data))
        with open(os.memfd_create("module"), "wb") as file:
            os.fchmod(file.fileno(), 0o600)
            file.write(to_bytes(data, errors="surrogateescape"))
            file.flush()
            self._transfer_file(f"/proc/{os.getpid()}/fd/{file.fileno()}", remote_path)
        return remote_path


class RecordedAction(DiscreetAction):
    """Of a changing module. In the collection's own playbooks, it tells the run what the module did."""

    def change(self, tmp: Any, task_vars: Any) -> Result:
        raise NotImplementedError

    def run(self, tmp: Any = None, task_vars: Any = None) -> Any:
        self._task.args = with_keys_as_written(self._task.args)
        make_safe(task_vars, self._task.delegate_to)
        if "_fabric_stage" not in task_vars:
            return fit_to_show(self.change(tmp, task_vars))
        stage, host = cast(Stage, plain(task_vars["_fabric_stage"])), str(plain(task_vars["inventory_hostname"]))
        state = find_run(task_vars, self._templar)
        module = subject_named(str(plain(self._task.action)).rpartition(".")[2]).module
        begin_attempt(state, stage, host, module)
        try:
            result = self.change(tmp, task_vars)
        except AnsibleConnectionFailure as error:
            result = {"unreachable": True, "msg": str(error)}
        finish_attempts(state, stage, host, {module: result})
        return fit_to_show(result)


class DeliveringAction(RecordedAction):
    """Of a module that may ask for files from the controller."""

    def deliver(self, options: Json, task_vars: Json) -> Result:
        raise NotImplementedError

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
        try:
            return self.deliver(dict(self._task.args), task_vars)
        finally:
            self._remove_tmp_path(self._connection._shell.tmpdir)
