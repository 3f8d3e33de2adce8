"""The kernels on a host's disk."""

from . import solver
from .distributions.base import Package

# Several versions of these are installed side by side.
SIDE_BY_SIDE = ("kernel-core", "kernel-modules", "kernel-devel", "kernel-default", "kernel-default-devel")


def default(host):
    """The boot loader starts the newest that a package has brought."""
    names = [path.split("/")[3] for path in host.glob("/lib/modules/*/kernel")]
    newest = solver.newest(Package("kernel", name) for name in names if host.exists(f"/boot/vmlinuz-{name}"))
    return newest.version if newest else host.machine.distribution.kernel


def running(host):
    return host.live.kernel or host.machine.distribution.kernel
