"""What a reboot would do to the host: the kernel that it starts, and why it must not happen."""

from __future__ import annotations

from collections.abc import Collection

from .._core.host import Host
from .._core.shapes import Facts, NextKernel
from .._host import kernels
from .._host.facts.gather import gather
from .._host.next_boot.problems import is_root_in_memory
from . import survival
from .kernel_modules.survival import modules_in_use


def read_next_kernel(host: Host, facts: Facts) -> NextKernel | None:
    release = kernels.next_kernel(host)
    if not release:
        return None
    problems = survival.next_kernel(host, release, modules_in_use(host, facts))
    return {"release": release, "problem": problems[0]["what"] if problems else None}


def why_no_reboot(host: Host, skip_checks: Collection[str]) -> str | None:
    if "root_in_memory" not in skip_checks and is_root_in_memory(host):
        return "its root is in memory, and a reboot would throw away what has been set up there"
    booting = None if "boot_kernel" in skip_checks else read_next_kernel(host, gather(host))
    return booting["problem"] if booting else None
