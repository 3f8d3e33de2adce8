"""Making the NFS server listen on RDMA, now and at boot."""

from __future__ import annotations

import re
from functools import partial

from ..._core.changes import Changes
from ..._core.versions import numbers

MAIN_FILE = "/etc/nfs.conf"
DROP_IN = "/etc/nfs.conf.d/fabricops-rdma.conf"
FIRST_WITH_DROP_INS = (2, 5, 3)
LISTENERS, PORT = "/proc/fs/nfsd/portlist", 20049
# Old releases take `rdma` for the port, and later ones still accept that.
ADDED_LINES = f"# fabricops.rdma added these three lines, and removes them.\n[nfsd]\nrdma={PORT}\n"


def compare_settings(changes: Changes, serves: bool, version: str | None) -> None:
    """`version` is that of nfs-utils, once it is installed."""
    changes.config(DROP_IN, ["[nfsd]", "rdma=y", f"rdma-port={PORT}"] if serves else [])
    text = changes.host.read(MAIN_FILE)
    is_old = version is not None and numbers(version.rpartition(":")[2]) < FIRST_WITH_DROP_INS
    is_needed = serves and is_old
    if text is None or is_needed == (ADDED_LINES in text):
        return
    if not is_needed:
        changes.edit(MAIN_FILE, text.replace(ADDED_LINES, ""))
    elif not re.search(r"^\s*rdma\s*=\s*(?!(?:n|no|f|false|off|0)\s*$)\S", text, re.MULTILINE | re.IGNORECASE):
        changes.back_up(MAIN_FILE)
        changes.edit(MAIN_FILE, f"{text}{ADDED_LINES}" if text.endswith("\n") else f"{text}\n{ADDED_LINES}")


def compare_listener(changes: Changes) -> None:
    listeners = changes.host.read(LISTENERS)
    if listeners and "rdma" not in listeners:  # A restart would stall the clients.
        changes.add("make the NFS server listen on RDMA", partial(changes.host.set, LISTENERS, f"rdma {PORT}"))
