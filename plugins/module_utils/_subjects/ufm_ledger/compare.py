"""This host's part of the ledger of each UFM."""

from __future__ import annotations

import copy
import re

from ..._core import stored
from ..._core.changes import Changes
from ..._core.host import Host
from ..._host.ufm_records import RECORD, read_ufm_records
from .options import Options


def keep_additions(wanted: dict[str, list[str]], found: dict[str, list[str]], surveyed: dict[str, list[str]]) -> None:
    for name, guids in found.items():
        if added := set(guids).difference(surveyed.get(name, [])):
            wanted[name] = sorted(added.union(wanted.get(name, [])))


def compare(host: Host, options: Options) -> Changes:
    path = stored.record_path(RECORD)
    if version := re.search(r'^ "version": (\d+)', host.read(path) or "", re.MULTILINE):  # A damaged one is replaced.
        stored.check_format(path, int(version[1]))
    planes = copy.deepcopy(options["planes"])
    for plane, found in read_ufm_records(host).items():
        surveyed = options["surveyed"].get(plane, {"members": {}, "hosts": {}})
        if found != surveyed:
            wanted = planes.setdefault(plane, {"members": {}, "hosts": {}})
            keep_additions(wanted["members"], found["members"], surveyed["members"])
            keep_additions(wanted["hosts"], found["hosts"], surveyed["hosts"])
    changes = Changes(host)
    changes.record(RECORD, {"planes": planes} if planes else None)
    return changes
