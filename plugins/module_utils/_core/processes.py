"""Running processes, from /proc."""

from __future__ import annotations

import re
from typing import NamedTuple

from .host import Host


class Process(NamedTuple):
    pid: int
    name: str
    unit: str | None


def running(host: Host, *names: str) -> list[Process]:
    found = []
    for pid in filter(str.isdigit, host.names("/proc")):
        name = host.value(f"/proc/{pid}/comm")
        if name in names and host.read(f"/proc/{pid}/cmdline"):  # A zombie has no command line.
            unit = re.search(r"/system\.slice/(?:.*/)?([^/\n]+\.service)", host.read(f"/proc/{pid}/cgroup") or "")
            found.append(Process(int(pid), name, unit[1] if unit else None))
    return found


def arguments(host: Host, pid: int) -> list[str]:
    return (host.read(f"/proc/{pid}/cmdline") or "").rstrip("\0").split("\0")
