"""The service that restores the kernel's iSER and SRP targets."""

from __future__ import annotations

from ..._core import services
from ..._core.changes import Changes
from ..._core.host import Host

UNITS = ("rtslib-fb-targetctl.service", "target.service")
CONFIGURATION = "/sys/kernel/config/target"
AFTER_THE_FABRIC = [
    "# It tries once. A portal whose address or adapter is not there yet comes back without iSER.",
    "[Unit]",
    "Wants=network-online.target",
    "After=network-online.target",
]


def compare_order(changes: Changes, serves: bool) -> bool:
    """Have the targets restored when the fabric is up. Returns whether a file changes."""
    rewritten = False
    for unit in UNITS:
        lines = AFTER_THE_FABRIC if serves and services.packaged_unit(changes.host, unit) else []
        rewritten |= changes.config(f"{services.ADMIN_UNITS}/{unit}.d/fabricops-rdma.conf", lines)
    return rewritten


def start_would_drop_targets(host: Host, unit: str) -> bool:
    """Whether the kernel has disks or targets already. The service deletes them all before it restores the saved."""
    return unit in UNITS and bool(host.glob(f"{CONFIGURATION}/core/*/*/enable", f"{CONFIGURATION}/*/*/tpgt_*"))
