"""Which RDMA stack is installed, and whether it is the one that runs."""

from __future__ import annotations

import re

from ..._core.distribution import distribution
from ..._core.host import Host
from ..._core.shapes import Stack

INBOX_MARKS = ("/usr/lib/udev/rules.d/90-rdma-hw-modules.rules", "/lib/udev/rules.d/90-rdma-hw-modules.rules")
CORE_MODULES = ("ib_core", "mlx5_core", "mlx4_core")
VENDOR_STACKS = ("mlnx_ofed", "doca")
# From the narrowest to the widest.
DOCA_PROFILES = ("ofed-userspace", "host-basic", "roce", "ofed", "networking", "all")
RDMA_CORE_PARTS = re.compile(
    r"(rdma-core|libibverbs\d*|librdmacm\d*|libibumad\d*|ibverbs|rdmacm|infiniband-diags)(t64|-(dev|devel|utils|providers))?"
)


def parse_ofed_info(text: str) -> tuple[str, str] | None:
    match = re.search(r"^(MLNX_OFED_LINUX|OFED-internal)-(\d[\w.-]*?)(?::|\s|$)", text, re.MULTILINE)
    if not match:
        return None
    name = "mlnx_ofed" if match[1] == "MLNX_OFED_LINUX" else "doca"
    return name, match[2]


def packaged_doca(host: Host) -> tuple[str, str] | None:
    """Give doca and its version, if the packages show it: from 4.0 it has no ofed_info.

    A profile's metapackage does, or an rdma-core that is numbered as 2604.0.7 is.
    """
    from ..packages.choice import package_manager

    if distribution(host).family is None:
        return None
    metapackages = [f"doca-{profile}" for profile in reversed(DOCA_PROFILES)]
    found = package_manager(host).versions([*metapackages, "rdma-core"])
    version = next((found[name] for name in metapackages if name in found), None)
    if not version and re.match(r"(\d+:)?2\d{3}\.", found.get("rdma-core", "")):
        version = found["rdma-core"]
    return ("doca", version) if version else None


def has_vendor_stack(host: Host) -> bool:
    return host.has("ofed_info") or bool(packaged_doca(host))


def inbox_version(host: Host) -> str | None:
    """The release of rdma-core. The library's file name ends in it, which spares asking the package manager."""
    libraries = host.glob("/usr/lib/*/libibverbs.so.1.*", "/usr/lib64/libibverbs.so.1.*")
    return ".".join(libraries[-1].split(".")[-2:]) if libraries else None


def stale_modules(host: Host) -> list[str]:
    """Loaded core modules that differ from the ones on disk."""
    stale = []
    for module in CORE_MODULES:
        if not host.exists(f"/sys/module/{module}/initstate"):
            continue
        listing = host.run(["modinfo", module], check=False)
        on_disk = dict(re.findall(r"^(\w+):\s+(\S+)", listing.out, re.MULTILINE))
        loaded = [host.value(f"/sys/module/{module}/{field}") for field in ("srcversion", "version")]
        if listing.ok and loaded != [on_disk.get("srcversion"), on_disk.get("version")]:
            stale.append(module)
    return stale


def read_stack(host: Host) -> Stack:
    vendor = parse_ofed_info(host.run(["ofed_info", "-s"], check=False).out) if host.has("ofed_info") else None
    vendor = vendor or packaged_doca(host)
    inbox = "inbox" if any(map(host.exists, INBOX_MARKS)) else None
    name, version = vendor or (inbox, inbox_version(host))
    # The O flag marks a module from outside the kernel's tree.
    foreign_loaded = any("O" in (host.value(f"/sys/module/{module}/taint") or "") for module in CORE_MODULES)
    return {
        "name": name,
        "version": version,
        "loaded_version": host.value("/sys/module/mlx5_core/version") or host.value("/sys/module/mlx4_core/version"),
        "stale_modules": stale_modules(host) if (vendor or foreign_loaded) and host.booted else [],
    }


def is_vendor_build(version: str) -> bool:
    """Whether it is NVIDIA's version of rdma-core, such as 58mlnx43, or from 2023 2410mlnx54 and 2510.0.11."""
    return bool(re.search(r"mlnx|ofed|^(\d+:)?2\d{3}\.", version, re.IGNORECASE))


def stray_packages(host: Host) -> dict[str, str]:
    """Give the parts of rdma-core with their versions, if some are the vendor's and some the distribution's."""
    from ..packages.choice import package_manager

    parts = {
        name: version for name, version in package_manager(host).installed().items() if RDMA_CORE_PARTS.fullmatch(name)
    }
    return parts if len({is_vendor_build(version) for version in parts.values()}) > 1 else {}
