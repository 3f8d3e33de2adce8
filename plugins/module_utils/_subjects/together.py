"""Several modules' changes in one execution, since starting Python on the host costs more than most of them.

The playbooks and the roles both come here, so this and the table are the one place of the order and the reboot rule.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, TypedDict

from .._core.entry import change, failure_of
from .._core.errors import FabricError
from .._core.host import Host
from .._core.options import Spec
from .._core.types import Json, ModuleName
from . import table

if TYPE_CHECKING:
    from ansible.module_utils.basic import AnsibleModule

OPTIONS: Spec = {
    "modules": {"type": "dict", "default": {}},
    "may_reboot": {"type": "bool", "default": False},
    "reboot_due": {"type": "bool", "default": False},
}


class Options(TypedDict, total=False):
    modules: dict[ModuleName, Json]
    may_reboot: bool
    reboot_due: bool


class Answer(TypedDict):
    modules: dict[ModuleName, Json]  # Each one's result, up to the first that failed.
    reboots: bool  # Whether the caller is to reboot the host, and then ask again.


def change_each(module: AnsibleModule, host: Host, options: Options) -> Answer:
    """Once a reboot is due and allowed, only the subjects that may need it too are run. The others follow it."""
    results: dict[ModuleName, Json] = {}
    reboots = options["may_reboot"] and options["reboot_due"]
    for name, subject in table.SUBJECTS.items():
        if name not in options["modules"]:
            continue
        if reboots and not subject.before_reboot:
            continue
        try:
            given, compare = table.prepare(name, options["modules"][name])
            results[name] = change(module, host, compare, given)
        except (FabricError, OSError) as error:
            results[name] = {**failure_of(error), "failed": True}
            break
        if options["may_reboot"] and subject.before_reboot and results[name]["reboot_required"]:
            reboots = True
    return {"modules": results, "reboots": reboots}
