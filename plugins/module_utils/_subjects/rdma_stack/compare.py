"""The driver stack: the one that is installed, and the one that runs."""

from __future__ import annotations

from functools import partial

from ..._core import stored
from ..._core.changes import Changes
from ..._core.host import Host
from ..._core.shapes import Stack
from ..._core.values import read_with
from ..._host.facts.installed import VENDOR_STACKS, read_stack
from . import inbox
from .options import Options, Wanted, read_options
from .record import Record
from .wanted import RECORD, is_vendor_wanted


def compare_loaded(changes: Changes, options: Wanted, current: Stack) -> None:
    from . import driver

    host, what = changes.host, f"{current['name']} {current['version']} is installed, but another driver is loaded"
    argv = driver.restart_command(host) if options["restart_driver"] and options["allow_disruption"] else None
    if not argv:
        changes.note_pending(what, "reboot")
    elif holders := driver.holders(host):
        changes.note_pending(f"{what}. It cannot be restarted, since it is held by {', '.join(holders)}", "reboot")
    else:
        changes.add("restart the driver", partial(driver.restart, host, argv))


def compare(host: Host, given: Options) -> Changes:
    options = read_with(read_options, given)
    changes, stack = Changes(host), options["stack"]
    changes.report["stack"] = current = read_stack(host)
    record = stored.read_record(host, RECORD, Record)
    has_vendor = current["name"] in VENDOR_STACKS or bool(record.get("unfinished"))
    if stack == "auto" and record.get("unfinished"):
        changes.note_pending("an install of a stack is unfinished. Name the stack that is wanted", "attention")
    if stack == "keep" or (stack == "auto" and has_vendor):
        return changes
    if options["state"] == "absent" and (stack in VENDOR_STACKS) != has_vendor:
        return changes
    if has_vendor or is_vendor_wanted(options) or record.get("follow_up"):
        from .vendor import compare_vendor  # Most hosts need none of it, and every import costs them time.

        compare_vendor(changes, options, current, record)
    elif options["state"] == "absent":
        inbox.compare_absent(changes, options)
    else:
        inbox.compare_present(changes, options)
    is_waiting = any(entry["needs"] in ("disruption", "reboot") for entry in changes.pending)
    if current["stale_modules"] and not changes.steps and not is_waiting:
        compare_loaded(changes, options, current)
    return changes
