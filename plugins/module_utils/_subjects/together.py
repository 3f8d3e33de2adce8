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
    "skip_checks": {"type": "list", "elements": "str", "default": []},
}


class Options(TypedDict, total=False):
    modules: dict[ModuleName, Json]
    may_reboot: bool
    reboot_due: bool
    skip_checks: list[str]


class Answer(TypedDict):
    modules: dict[ModuleName, Json]  # Each one's result, up to the first that failed.
    reboots: bool  # Whether the caller is to reboot the host, and then ask again.
    not_rebooted: str | None  # Why not, though a reboot is due and allowed.


class Reboot:
    """The stage's one reboot."""

    def __init__(self, host: Host, options: Options) -> None:
        self.host, self.options = host, options
        self.follows = False
        self.obstacle: str | None = None

    def ask(self) -> None:
        if not self.options["may_reboot"] or self.follows or self.obstacle:
            return
        from .rebooting import why_no_reboot  # Few runs reboot, and every import costs the others time.

        self.obstacle = why_no_reboot(self.host, self.options["skip_checks"])
        self.follows = not self.obstacle


def change_each(module: AnsibleModule, host: Host, options: Options) -> Answer:
    """Once a reboot is due and allowed, only the subjects that may need it too are run. The others follow it."""
    results: dict[ModuleName, Json] = {}
    reboot = Reboot(host, options)
    if options["reboot_due"]:
        reboot.ask()
    for name, subject in table.SUBJECTS.items():
        if name not in options["modules"]:
            continue
        if reboot.follows and not subject.before_reboot:
            continue
        try:
            given, compare = table.prepare(name, options["modules"][name])
            results[name] = change(module, host, compare, given)
        except (FabricError, OSError) as error:
            results[name] = {**failure_of(error), "failed": True}
            break
        if subject.before_reboot and results[name]["reboot_required"]:
            reboot.ask()
    return {"modules": results, "reboots": reboot.follows, "not_rebooted": reboot.obstacle}
