"""Congestion control by priority. Only NVIDIA's driver has switches for it, and it starts with all of them on."""

from __future__ import annotations

from ..._core import reapply
from ..._core.changes import Changes
from ..._core.errors import Unfit
from ..._host.facts.interfaces import NET
from .options import LOSSLESS_PRIORITY
from .qos import PRIORITIES, listing

SIDES = ("roce_np", "roce_rp")


def compare_ecn(changes: Changes, name: str, only: list[int] | None, may_disrupt: bool) -> list[reapply.Setting]:
    """With no priorities given, see to the lossless one and leave the others alone."""
    host, folder = changes.host, f"{NET}/{name}/ecn"
    if not host.exists(folder):
        if only is not None:
            raise Unfit(f"The driver of {name} has no switch for ECN; NVIDIA's stacks have one. Leave ecn unset.")
        changes.notes.append(f"The driver of {name} has no switch for ECN, which stays as its firmware has it.")
        return []

    def switch(side: str, priority: int) -> str:
        return f"{folder}/{side}/enable/{priority}"

    on = [LOSSLESS_PRIORITY] if only is None else only
    off = [] if only is None else [priority for priority in PRIORITIES if priority not in only]
    still_on = [priority for priority in off if any(host.number(switch(side, priority)) != 0 for side in SIDES)]
    if still_on and not may_disrupt:
        what = f"ECN stays on for {listing(still_on)} of {name}, where running jobs would lose congestion control"
        changes.note_pending(what, "disruption")
        off = [priority for priority in off if priority not in still_on]
    values = {}
    for side in SIDES:
        for priority in sorted(on + off):
            values[switch(side, priority)] = int(priority in on)
    if not values:
        return []
    holds = all(host.number(path) == value for path, value in values.items())
    commands = [f"echo {value} > {path}" for path, value in values.items()]
    setting = reapply.Setting(f"ECN on {listing(on)} of {name}", commands, holds, folder)
    reapply.apply(changes, setting)
    return [setting]
