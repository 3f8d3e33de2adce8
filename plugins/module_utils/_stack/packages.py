"""Which packages make up a stack, whose they are, and what else depends on them."""

from __future__ import annotations

import re

from .._core.errors import FabricError
from .._core.host import Host
from .._core.types import Json
from .._facts.installed import is_vendor_build
from .._packages.base import PackageManager

# Both the distributions and NVIDIA build these.
SHARED_NAMES = re.compile(
    r"""(rdma-core|rdma-ndd|ibverbs|rdmacm|infiniband-diags|perftest|srptools|srp_daemon|ibacm|iwpmd|mstflint|ibsim
    |ibutils|(python3-)?pyverbs|opensm|lib(ibverbs|rdmacm|ibumad|ibmad|ibnetdisc|ibdm|opensm|osmcomp|osmvendor
    |umad2sim|mlx[45]|efa|mana|hns))-?[\d-]*(t64)?(-(dev|devel|utils|providers|libs|static|doc|dbg))?""",
    re.VERBOSE,
)
VENDOR_NAMES = re.compile(r"(kmod-)?(mlnx-.*|ofed-scripts|doca-.*)")
# These only carry a repository or the tool that builds for a kernel.
CARRIERS = re.compile(r"doca-(host|extra|kernel-repo).*")
# NVIDIA's scripts for Debian remove whatever has one of these in its name, libsimdjson and libmxml too.
SWEPT_ON_DEBIAN = re.compile(r"ibsim|mxm|mft|fca|ucx|openmpi|openshmem|knem|sockperf|ibdump|dapl")


def listed_by_vendor(host: Host, installed: dict[str, str]) -> list[str]:
    """Many of the vendor's packages, such as ucx, show neither in their name nor in their version whose they are."""
    output = host.run(["ofed_info"], check=False).out if host.has("ofed_info") else ""
    listing = output.partition("Installed Packages:")[2]
    words = set(re.findall(r"^(?:[ih]i +)?([^\s:]+)", listing, re.MULTILINE))  # As dpkg or rpm prints them.
    words |= {word.rpartition(".")[0] for word in words}
    return sorted(name for name, version in installed.items() if words & {name, f"{name}-{version}"})


def is_vendor_package(name: str, version: str) -> bool:
    if SHARED_NAMES.fullmatch(name):
        return is_vendor_build(version)
    return bool(VENDOR_NAMES.fullmatch(name) or re.search(r"mlnx|ofed", version, re.IGNORECASE))


def vendor_packages(installed: dict[str, str], recorded: list[str]) -> list[str]:
    return sorted(name for name, version in installed.items() if name in recorded or is_vendor_package(name, version))


def stack_packages(installed: dict[str, str], recorded: list[str]) -> list[str]:
    names = {*vendor_packages(installed, recorded), *filter(SHARED_NAMES.fullmatch, installed)}
    return sorted(name for name in names if not CARRIERS.fullmatch(name))


def refuse_casualties(going: list[str], stack: list[str], options: Json, cause: str) -> None:
    others = sorted(set(going) - set(stack) - set(options["allow_removal"]))
    if others:
        raise FabricError(
            f"{cause} would remove packages that are no part of the stack: {', '.join(others)}. "
            "If you can do without them or will install them again, list them in allow_removal."
        )


def install_prerequisites(manager: PackageManager, names: list[str], options: Json) -> None:
    installed = manager.installed()
    missing = [name for name in names if name not in installed]
    if missing:
        displaced = manager.would_displace(missing)
        refuse_casualties(displaced, [], options, f"Installing what the stack needs ({', '.join(missing)})")
        manager.install(missing, replacing=bool(displaced))


def build_tools(manager: PackageManager, kernel: str) -> list[str]:
    """The packages that building modules still needs."""
    host = manager.host
    number, _dash, flavour = kernel.rpartition("-")
    is_proxmox = kernel.endswith("-pve")
    headers = {
        "apt": f"{'proxmox' if is_proxmox else 'linux'}-headers-{kernel}",
        "dnf": f"kernel-devel-{kernel}",
        "zypper": f"kernel-{flavour}-devel>={number}",
    }[manager.name]
    missing = [tool for tool in ("gcc", "make") if not host.has(tool)]
    if not host.exists(f"/lib/modules/{kernel}/build/Makefile"):
        missing.append(headers)
    return missing
