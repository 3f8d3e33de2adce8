"""What ansible-playbook was started with. A play's `hosts` is worked out where no variable tells that."""

from __future__ import annotations

from typing import Any

from ansible import context
from ansible.inventory.manager import InventoryManager
from ansible.vars.manager import VariableManager

from ...module_utils._core.values import Problems
from .._model.building import fabric_variables
from .._run import partial_starts
from .glue import read_inventory


def hosts_to_list(loader: Any, templar: Any) -> list[str]:
    """For --list-hosts, which runs no task: those that a play may be for."""
    if not context.CLIARGS.get("listhosts"):
        return []
    hosts = InventoryManager(loader, sources=list(context.CLIARGS["inventory"]))
    inventory = read_inventory(VariableManager(loader, hosts), templar, {}, None, None)
    return list(fabric_variables(inventory, Problems()))


def why_it_cannot_start() -> str | None:
    """Why these options keep a playbook's first step from running. None also where it is only listed."""
    given = context.CLIARGS
    if any(given.get(flag) for flag in ("listhosts", "listtasks", "listtags", "syntax")):
        return None
    return partial_starts.refusal(given.get("skip_tags") or (), given.get("start_at_task"))
