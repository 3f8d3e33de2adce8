"""The locked-memory limits that are in force, in bytes."""

from __future__ import annotations

import math
import re

from .._core.host import Host

JOB_DAEMONS = ["slurmd", "pbs_mom", "sge_execd", "sbatchd", "condor_master"]


def as_bytes(text: str) -> float | None:
    if text in ("unlimited", "infinity"):
        return math.inf
    return int(text) if text.isdigit() else None


def of_new_services(host: Host) -> float | None:
    shown = host.run(["systemctl", "show", "--property=DefaultLimitMEMLOCKSoft", "--value"], check=False)
    return as_bytes(shown.out.strip())


def of_process(host: Host, pid: int) -> float | None:
    match = re.search(r"^Max locked memory\s+(\S+)", host.read(f"/proc/{pid}/limits") or "", re.MULTILINE)
    return as_bytes(match[1]) if match else None
