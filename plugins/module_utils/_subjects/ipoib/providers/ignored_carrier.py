"""Keeping NetworkManager from taking the addresses away while a switch or the subnet manager restarts."""

from __future__ import annotations

import os
from functools import partial

from ...._core import services
from ...._core.changes import Changes
from ...._core.host import Host
from ...._fabric.interface import Interface
from .networkmanager import UNIT
from .networkmanager_conf import FOLDERS, MAIN_FILE

SETTINGS = "/etc/NetworkManager/conf.d/90-fabricops-rdma.conf"
FOLLOW_UP = "networkmanager-conf"


def unread_edits(host: Host) -> list[str]:
    """The site's files that have changed since the daemon started. A reload would put those into effect too."""
    invocation = f"/run/systemd/units/invocation:{UNIT}"
    started = os.lstat(host.root + invocation).st_mtime if host.link(invocation) else float("inf")
    paths = host.glob(MAIN_FILE, *(f"{folder}/*.conf" for folder in FOLDERS if not folder.startswith("/run/")))
    return [path for path in paths if path != SETTINGS and (status := host.stat(path)) and status.st_mtime > started]


def compare(changes: Changes, interfaces: dict[str, Interface]) -> None:
    host, lines = changes.host, []
    if interfaces:
        devices = ",".join(f"interface-name:={name}" for name in sorted(interfaces))
        lines = ["[device-fabricops-rdma]", f"match-device={devices}", "ignore-carrier=yes"]
    is_due = changes.config(SETTINGS, lines) or changes.unfinished(FOLLOW_UP)
    if not is_due or not host.booted or not services.has_processes(host, UNIT):
        return
    if edited := unread_edits(host):
        changes.notes.append(
            f"NetworkManager follows {SETTINGS} from its next start, since a reload would also put an edit of "
            f"{edited[0]} into effect. If that is wanted, run `nmcli general reload conf`."
        )
        return
    reload = partial(host.run, ["nmcli", "general", "reload", "conf"])
    changes.follow_up(FOLLOW_UP, "reload NetworkManager's settings", reload)
    changes.recovery.append(reload)
