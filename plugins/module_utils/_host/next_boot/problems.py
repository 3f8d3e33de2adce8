"""What would cost a host its fabric at the next boot, and how sure that is."""

from __future__ import annotations

import re
from typing import Iterable, NamedTuple

from ..._core.host import Host
from ..._core.shapes import BootProblem
from . import command_line

KINDS_IN_MEMORY = ("tmpfs", "ramfs", "rootfs")
# A disk's kind of file system can be in memory too, as with confluent or dracut's live images.
DEVICES_IN_MEMORY = ("/dev/zram", "/dev/ram", "/dev/mapper/live-rw")
# A host that boots into one of these gets its files from a boot server or an image.
SERVED_KINDS = ("overlay", "squashfs", "nfs", "nfs4")


class Mount(NamedTuple):
    device: str
    point: str
    kind: str
    options: str

    @property
    def is_in_memory(self) -> bool:
        return self.kind in KINDS_IN_MEMORY or self.device.startswith(DEVICES_IN_MEMORY)


def problem(what: str, concerns: Iterable[str], is_certain: bool) -> BootProblem:
    """What it quotes need not be UTF-8."""
    return {"what": what.encode(errors="replace").decode(), "is_certain": is_certain, "concerns": sorted(concerns)}


def mount_of(host: Host, path: str) -> Mount:
    """The one that holds the path: a later mount hides an earlier one."""
    found = Mount("", "/", "", "")
    for fields in re.findall(r"^(\S+) (\S+) (\S+) ?(\S*)", host.read("/proc/mounts") or "", re.MULTILINE):
        mount = Mount(*fields)
        if f"{path}/".startswith(f"{mount.point.rstrip('/')}/") and len(mount.point) >= len(found.point):
            found = mount
    return found


def is_root_in_memory(host: Host) -> bool:
    """Whether a reboot throws away what is written to /etc. An overlay keeps it if its upper layer is on a disk."""
    mount = mount_of(host, "/etc")
    if mount.kind != "overlay":
        return mount.is_in_memory
    upper = re.search(r"\bupperdir=([^,]+)", mount.options)
    below = mount_of(host, upper[1]) if upper else mount
    return below.is_in_memory or below.kind == "overlay"  # The initramfs has left that layer out of sight.


def keeps_its_files(host: Host) -> bool:
    return mount_of(host, "/").kind not in SERVED_KINDS and not is_root_in_memory(host)


def has_booted_with(host: Host, path: str) -> bool:
    """Whether the file was as it is when this boot began."""
    status, booted_at = host.stat(path), command_line.booted_at(host)
    return bool(status and booted_at and status.st_ctime <= booted_at)
