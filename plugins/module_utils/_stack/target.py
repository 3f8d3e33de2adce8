"""What a vendor's stack is installed for, in NVIDIA's spelling. Read afresh: the OS may just have been updated."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from .._core.distribution import distribution
from .._core.errors import FabricError
from .._core.host import Host
from .._core.types import Json
from .._core.versions import newest_first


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


def installed_kernels(host: Host) -> list[str]:
    """The newest first. A removed kernel may leave its folder behind, but not its modules."""
    return newest_first([path.split("/")[3] for path in host.glob("/lib/modules/*/kernel")])


def read_target(host: Host, options: Json) -> Target:
    # In an image, the kernel that runs is the build machine's.
    kernel = host.kernel if host.booted else options["kernel"] or next(iter(installed_kernels(host)), None)
    if not kernel:
        raise FabricError("This image has no kernel to install a driver for. Install one first, or set `kernel`.")
    return Target(options["distro"] or distro_name(host), os.uname().machine, kernel)


def first_in_menu(host: Host, kernels: list[str]) -> str | None:
    """GRUB_TOP_LEVEL and Ubuntu's GRUB_FLAVOUR_ORDER put another kernel before the newest."""
    menu = host.read("/boot/grub/grub.cfg") or host.read("/boot/grub2/grub.cfg") or ""
    listed = re.findall(r"^[ \t]*linux(?:efi|16)?[ \t]+\S*/vmlinuz-(\S+)", menu, re.MULTILINE)
    is_current = bool(kernels) and kernels[0] in listed and listed[0] in kernels
    return listed[0] if is_current else None


def boot_kernel(host: Host) -> str | None:
    """The kernel that the next boot starts, where that can be told."""
    if host.has("grubby"):
        return host.run(["grubby", "--default-kernel"], check=False).out.strip().partition("vmlinuz-")[2] or None
    pinned = host.value("/etc/kernel/proxmox-boot-pin")
    defaults = "\n".join(host.read(path) or "" for path in host.glob("/etc/default/grub", "/etc/default/grub.d/*.cfg"))
    chosen = re.findall(r"""^GRUB_DEFAULT=["']?([^"'\n]*)""", defaults, re.MULTILINE)
    entry = chosen[-1] if chosen else "0"
    if entry == "saved":
        saved = re.search(r"^saved_entry=(.*)", host.read("/boot/grub/grubenv") or "", re.MULTILINE)
        entry = saved[1] if saved else "0"
    kernels = newest_first([path.partition("vmlinuz-")[2] for path in host.glob("/boot/vmlinuz-*")])
    if entry == "0":
        return pinned or first_in_menu(host, kernels) or next(iter(kernels), None)
    return pinned or max((kernel for kernel in kernels if kernel in entry), key=len, default=None)


def has_vendor_modules(host: Host, kernel: str) -> bool:
    index = host.read(f"/lib/modules/{kernel}/modules.dep") or ""
    return bool(re.search(r"^(?!kernel/)\S*/(mlx[45]_core|ib_core)\.ko\S*:", index, re.MULTILINE))
