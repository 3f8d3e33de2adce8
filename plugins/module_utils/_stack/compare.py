"""The driver stack."""

from __future__ import annotations

from .._core.changes import Changes
from .._core.host import Host
from .._core.types import Json
from .._facts.installed import VENDOR_STACKS, read_stack
from . import inbox


def compare(host: Host, options: Json) -> Changes:
    changes = Changes(host)
    changes.report["stack"] = current = read_stack(host)
    if options["stack"] == "keep" or current["name"] in VENDOR_STACKS:
        return changes
    if options["state"] == "absent":
        inbox.compare_absent(changes, options)
    else:
        inbox.compare_present(changes, options)
    return changes
