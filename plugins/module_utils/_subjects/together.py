"""Several modules' changes in one execution, since starting Python on the host costs more than most of them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .._core.entry import change, failure_of
from .._core.errors import FabricError
from .._core.host import Host
from .._core.types import Json
from . import table

if TYPE_CHECKING:
    from ansible.module_utils.basic import AnsibleModule

OPTIONS: Json = {
    "modules": {"type": "dict", "required": True},
    "may_reboot": {"type": "bool", "default": False},
    "reboot_due": {"type": "bool", "default": False},
}


def change_each(module: AnsibleModule, host: Host, options: Json) -> Json:
    results: dict[str, Json] = {}
    reboots = options["may_reboot"] and options["reboot_due"]
    for name, subject in table.SUBJECTS.items():
        if name not in options["modules"] or (reboots and not subject.before_reboot):
            continue
        try:
            given, compare = table.prepare(name, options["modules"][name])
            results[name] = change(module, host, compare, given)
        except (FabricError, OSError) as error:
            results[name] = {**failure_of(error), "failed": True}
            break
        reboots |= options["may_reboot"] and subject.before_reboot and results[name]["reboot_required"]
    return {"modules": results, "reboots": reboots}
