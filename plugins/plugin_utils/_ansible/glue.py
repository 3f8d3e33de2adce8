"""What the action and lookup plugins share of Ansible's own objects."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._model.inventory import Inventory
from .._run.state import Runs, RunState
from .host_variables import Untemplated, VariableReader, plain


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
