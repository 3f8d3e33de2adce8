"""nvidia_peermem, on the hosts that have an NVIDIA GPU."""

from __future__ import annotations

from functools import partial

from ..._core.changes import Changes
from ..._core.errors import FabricError
from ..._core.host import Host
from ..._host import modprobe
from ..._host.facts.gpus import gpu_addresses

MODULE = "nvidia_peermem"
BOOT_LIST = "/etc/modules-load.d/fabricops-rdma-gpu.conf"


def load(host: Host) -> None:
    result = host.run(["modprobe", MODULE], check=False, timeout=300)
    if not result.ok:
        cause = "It needs NVIDIA's RDMA stack, and the GPU driver must be built after that is installed. Rebuild it."
        raise FabricError(f"{MODULE} does not load: {result.output}. {cause}")


def compare(changes: Changes, is_wanted: bool) -> None:
    """It is never unloaded, since a job may be using it."""
    host = changes.host
    has_a_gpu = is_wanted and (not host.booted or bool(gpu_addresses(host)))
    if has_a_gpu and host.booted and not modprobe.in_memory(host, MODULE):
        if modprobe.real_name(host, MODULE) is None:
            changes.note_pending(f"kernel {host.kernel} has no {MODULE}. Install NVIDIA's GPU driver", "attention")
            return
        changes.add(f"load {MODULE}", partial(load, host))
    changes.config(BOOT_LIST, [MODULE] if has_a_gpu else [])
