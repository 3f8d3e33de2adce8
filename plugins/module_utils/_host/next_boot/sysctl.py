"""What systemd-sysctl would set at boot."""

from __future__ import annotations

import re

from ..._core.host import Host
from .files import Assignment, assignments, layered


def with_slashes(key: str) -> str:
    """The key as a path below /proc/sys. If a dot comes first in it, dots and slashes have changed places."""
    key = key.lstrip("-").strip()
    if re.match(r"[^/]*\.", key):
        key = key.translate(str.maketrans("./", "/."))
    return key.lstrip("/")


def at_boot(host: Host) -> list[Assignment]:
    """Every setting, in order: the last wins. A pattern never overrules a key that some file spells out."""
    return [entry._replace(key=with_slashes(entry.key)) for entry in assignments(host, *layered(host, "sysctl.d"))]
