"""The kernels that a host has, and the one that it will boot."""

from __future__ import annotations

import re
from collections.abc import Iterable

from .._core.host import Host
from .._core.versions import newest_first


def installed_kernels(host: Host) -> list[str]:
    """The kernels that have modules, the newest first. A removed one may leave its folder behind, but not those."""
    return newest_first([path.split("/")[3] for path in host.glob("/lib/modules/*/kernel")])


def lacking_modules(host: Host, kernel: str, names: Iterable[str]) -> list[str]:
    """Those that the kernel has neither as files nor built in."""
    indexes = "\n".join(host.read(f"/lib/modules/{kernel}/modules.{kind}") or "" for kind in ("dep", "builtin"))
    indexes = indexes.replace("-", "_")
    return sorted(name for name in names if f"/{name}.ko" not in indexes)


def first_in_menu(host: Host, kernels: list[str]) -> str | None:
    """The first kernel of GRUB's menu, unless that is stale. GRUB_TOP_LEVEL or GRUB_FLAVOUR_ORDER may choose it."""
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


def next_kernel(host: Host) -> str | None:
    """The kernel that the next boot starts, if it is another than the one that runs.

    Where the host's own boot loader did not start this one, it says nothing of the next.
    """
    running = f"/boot/vmlinuz-{host.kernel}"
    is_local = host.exists(running) or "BOOT_IMAGE=" in (host.value("/proc/cmdline") or "")
    has_a_choice = set(host.glob("/boot/vmlinuz-*")) - {running}
    booting = boot_kernel(host) if host.booted and is_local and has_a_choice else None
    return None if booting == host.kernel else booting
