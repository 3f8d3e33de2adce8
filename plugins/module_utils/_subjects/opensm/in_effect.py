"""Whether the running opensm is the one that its files would start, and whether they would start it at boot."""

from __future__ import annotations

import os
from functools import partial

from ..._core import processes, stored
from ..._core.changes import Changes
from ..._core.host import Host
from ..._core.shapes import Ledger
from ..._host.next_boot import command_line, files, units
from ..._host.opensm.layout import Layout
from .instance import Instance
from .options import Options

START_TIME_FIELD = 19  # In /proc/PID/stat, counted from the one after the name.
CLOCK_SLACK_S = 2  # The time of the boot is given in whole seconds.


def stamp_path(layout: Layout) -> str:
    return f"{stored.STATE_FOLDER}/opensm{layout.suffix}.loaded"


def changed_at(host: Host, layout: Layout) -> int:
    """When the settings file last changed. Unlike the time of modification, `cp -p` and `mv` cannot keep this."""
    status = host.stat(layout.settings)
    return int(status.st_ctime) if status else 0


def started_at(host: Host, pid: int) -> float | None:
    fields = (host.read(f"/proc/{pid}/stat") or "").rpartition(")")[2].split()
    booted_at = command_line.booted_at(host)
    if not booted_at or len(fields) <= START_TIME_FIELD:
        return None
    return booted_at + int(fields[START_TIME_FIELD]) / os.sysconf("SC_CLK_TCK")


def difference(changes: Changes, layout: Layout) -> str | None:
    """How the running daemon may differ from what its files would start. None if it does not.

    opensm cannot be asked for its options. The stamp tells the collection's own reloads from others' edits.
    """
    host = changes.host
    stamp, changed = host.stat(stamp_path(layout)), changed_at(host, layout)
    # An edit that is still in the file shows what the daemon needs, and is dealt with as that.
    is_rewritten = any(step.diff and step.diff["after_header"] == layout.settings for step in changes.steps)
    is_edited = stamp and int(stamp.st_mtime) != changed and not is_rewritten
    for process in processes.running(host, "opensm"):
        if process.unit != layout.unit:
            continue
        if processes.arguments(host, process.pid)[1:] != ["--config", layout.settings]:
            return "runs with other arguments than its unit has"
        started = started_at(host, process.pid)
        if is_edited and started and changed > started + CLOCK_SLACK_S:
            return f"started before {layout.settings} was last changed by hand, and may run with other options"
    return None


def verb_to_match(changes: Changes, layout: Layout, verb: str | None, allow_disruption: bool) -> str | None:
    """Give `verb`, or restart if the daemon differs from its files.

    That restart needs consent: nobody knows which partitions or routing the fabric has from this daemon.
    """
    obstacles = units.problems(changes.host, layout.unit, "start the subnet manager")
    files.ask_attention(changes, obstacles)
    differs = difference(changes, layout) if verb != "restart" else None
    if differs and not obstacles:  # Under a drop-in a restart would not help.
        if allow_disruption:
            changes.notes.append(f"{layout.unit} {differs}.")
            verb = "restart"
        else:
            changes.note_pending(f"{layout.unit} {differs}. It would be restarted", "disruption")
    return verb


def stamp_when_told(changes: Changes, layout: Layout) -> None:
    """The latest step tells the daemon. Note which settings it has then, or again after a rollback."""
    host, step = changes.host, changes.steps[-1]
    if step.daemon_action == "reload" and difference(changes, layout):
        return

    def stamp() -> None:
        changed = changed_at(host, layout)
        host.write(stamp_path(layout), stored.marked([f"# Its time is that of the {layout.settings} that opensm has."]))
        os.utime(host.root + stamp_path(layout), (changed, changed))

    def tell_and_stamp() -> None:
        step.apply()
        stamp()

    changes.steps[-1] = step._replace(apply=tell_and_stamp)
    changes.recovery.append(stamp if host.exists(stamp_path(layout)) else partial(host.remove, stamp_path(layout)))


def plan_daemon(changes: Changes, instance: Instance, record: Ledger, verb: str | None, options: Options) -> None:
    count = len(changes.steps)
    if not instance.is_new:  # Until then the unit is a package's, or the collection's own mask.
        verb = verb_to_match(changes, instance.layout, verb, options["allow_disruption"])
    instance.plan_daemon(changes, record, verb, options["timeout"])
    if len(changes.steps) > count:
        stamp_when_told(changes, instance.layout)
