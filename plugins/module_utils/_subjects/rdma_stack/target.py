"""What a vendor's stack is installed for, in NVIDIA's spelling. Read afresh: the OS may just have been updated."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from ..._core.distribution import distribution
from ..._core.errors import FabricError
from ..._core.host import Host
from ..._host.kernels import installed_kernels, next_kernel
from .options import Wanted


class Target(NamedTuple):
    distro: str
    architecture: str
    kernel: str


def distro_name(host: Host) -> str:
    found = distribution(host)
    if found.family == "suse":
        major, _dot, service_pack = found.version.partition(".")
        return f"sles{major}sp{service_pack or 0}"
    if found.family == "el":
        return f"{'ol' if found.name == 'ol' else 'rhel'}{found.version}"
    point_release = host.value("/etc/debian_version") or ""
    return found.name + (point_release if found.name == "debian" and point_release[:1].isdigit() else found.version)


def target_kernel(host: Host, options: Wanted) -> str | None:
    """The one that will boot. In an image, the kernel that runs is the build machine's."""
    if not host.booted:
        return options["kernel"] or next(iter(installed_kernels(host)), None)
    if "boot_kernel" in options["skip_checks"]:
        return host.kernel
    return next_kernel(host) or host.kernel


def read_target(host: Host, options: Wanted) -> Target:
    kernel = target_kernel(host, options)
    if not kernel:
        raise FabricError("This image has no kernel to install a driver for. Install one first, or set `kernel`.")
    return Target(options["distro"] or distro_name(host), os.uname().machine, kernel)


def has_vendor_modules(host: Host, kernel: str) -> bool:
    index = host.read(f"/lib/modules/{kernel}/modules.dep") or ""
    return bool(re.search(r"^(?!kernel/)\S*/(mlx[45]_core|ib_core)\.ko\S*:", index, re.MULTILINE))
