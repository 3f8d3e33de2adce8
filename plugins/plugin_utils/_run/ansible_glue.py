"""What the action and lookup plugins share of Ansible's own objects."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any, cast

from ansible.errors import AnsibleConnectionFailure, AnsibleError
from ansible.module_utils.common.text.converters import to_bytes
from ansible.plugins.action import ActionBase

from ...module_utils._core.types import Json
from .._model.inventory import Inventory
from .call import Result, fit_to_show
from .host_variables import Untemplated, VariableReader, plain
from .literals import with_keys_as_written
from .recording import begin_attempt, finish_attempts
from .state import Runs, RunState, Stage
from .under_mitogen import make_safe


def find_run(variables: Untemplated, templar: Any) -> RunState:
    """A role that has started a run of its own names it. Every other task belongs to the playbook's."""
    return Runs().find(str(templar.template(variables["_fabric_run"])) if "_fabric_run" in variables else None)


def read_inventory(manager: Any, templar: Any, overrides: Mapping[str, object], play: Any, task: Any) -> Inventory:
    """hostvars lacks the variables of the play and the task, so each host's are worked out as for that task."""
    inventory = manager._inventory

    def untemplated(host: str) -> Untemplated:
        # Without the last two, Ansible would list the play's hosts again for each host.
        variables = manager.get_vars(
            play=play, task=task, host=inventory.get_host(host), _hosts=[host], _hosts_all=[host]
        )
        return {**variables, **of_the_play}

    def template(variables: Untemplated, value: object) -> object:
        # copy_with_new_env would set up Jinja again for each value, and before 2.19 it drops jinja2_native.
        of_the_task, templar.available_variables = templar.available_variables, variables
        try:
            return templar.template(value)
        finally:
            templar.available_variables = of_the_task

    lists = ("ansible_play_hosts_all", "ansible_play_hosts", "ansible_play_batch")
    of_the_play = {name: templar.available_variables[name] for name in lists if name in templar.available_variables}
    groups = {str(name): [str(plain(host)) for host in hosts] for name, hosts in inventory.get_groups_dict().items()}
    return Inventory(groups, VariableReader(untemplated, template, overrides).variables_of)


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
        state, module = find_run(task_vars, self._templar), str(plain(self._task.action)).rpartition(".")[2]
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
