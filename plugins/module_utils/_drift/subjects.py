"""Every changing module, in the order in which a host needs them."""

from __future__ import annotations

from .._core.converge import Compare
from .._core.types import Json

ON_THE_HOST = (
    "rdma_stack",
    "hca_config",
    "kernel_modules",
    "udev_rules",
    "memlock",
    "sriov",
    "soft_rdma",
    "roce",
    "protocols",
)
ON_THE_FABRIC = ("ipoib", "boot_image")
NAMES = (*ON_THE_HOST, "opensm", "opa_fm", *ON_THE_FABRIC)
# These can make devices appear, or rename them.
BRING_DEVICES = ("rdma_stack", "hca_config", "kernel_modules", "udev_rules", "soft_rdma")


def load(name: str) -> tuple[Json, Compare]:
    """Give a module's options and its comparison. A host compiles only those that it is asked about."""
    if name == "rdma_stack":
        from .._stack.compare import compare
        from .._stack.options import OPTIONS
    elif name == "kernel_modules":
        from .._kernel.compare import compare
        from .._kernel.options import OPTIONS
    elif name == "udev_rules":
        from .._udev.compare import compare
        from .._udev.options import OPTIONS
    elif name == "memlock":
        from .._memlock.compare import compare
        from .._memlock.options import OPTIONS
    elif name == "hca_config":
        from .._hca_config.compare import compare
        from .._hca_config.options import OPTIONS
    elif name == "sriov":
        from .._sriov.compare import compare
        from .._sriov.options import OPTIONS
    elif name == "soft_rdma":
        from .._soft_rdma.compare import compare
        from .._soft_rdma.options import OPTIONS
    elif name == "roce":
        from .._roce.compare import compare
        from .._roce.options import OPTIONS
    elif name == "protocols":
        from .._protocols.compare import compare
        from .._protocols.options import OPTIONS
    elif name == "boot_image":
        from .._boot_image.compare import compare
        from .._boot_image.options import OPTIONS
    elif name == "opensm":
        from .._opensm.compare import compare
        from .._opensm.options import OPTIONS
    elif name == "opa_fm":
        from .._opa_fm.compare import compare
        from .._opa_fm.options import OPTIONS
    else:
        from .._ipoib.compare import compare
        from .._ipoib.options import OPTIONS
    return OPTIONS, compare
