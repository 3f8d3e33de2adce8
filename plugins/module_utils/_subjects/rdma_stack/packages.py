"""Which packages make up a stack, whose they are, and what else depends on them."""

from __future__ import annotations

import re
from typing import Callable

from ..._core.errors import FabricError
from ..._core.host import Host
from ..._host.facts.installed import is_vendor_build
from .options import Wanted
from .record import Record

Versions = Callable[["list[str]"], "dict[str, str]"]  # Gives the vendor's version of each name that it offers.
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
# NVIDIA's repositories offer these, but a GPU's driver, ZFS or Lustre may come to need them too.
SYSTEMS_OWN = ("dkms",)
# Beside NVIDIA's stack, these are taken for its own.
VENDOR_TOOLS = re.compile(
    r"""(kmod-)?(mft|kernel-mft|hcoll|sharp|clusterkit|dpcp|ibarr|ibdump|ibutils2|rshim|knem|(lib)?xpmem0?|mpi-selector
    |libvma|libxlio|iser|isert|srp|fwctl|ar_mgr|cc_mgr|dump_pr)(-(dev|devel|dkms|modules|utils|cuda|mlnx|kmp-\w+))*""",
    re.VERBOSE,
)
# What NVIDIA builds of other projects ends in its release's number, as ucx 1.18.0-1.2410068 does.
RELEASE_STAMP = re.compile(r"-[\w.]+\.\d{5,}")
# ofed_info takes any package for NVIDIA's that has one of these in its name, OpenHPC's ucx-ohpc too.
CLAIMED_BY_NAME = re.compile(r"openmpi|ucx|sharp|knem|xpmem|dapl")


def listed_by_vendor(host: Host, installed: dict[str, str]) -> list[str]:
    """What ofed_info takes for the stack's. It goes by names alone."""
    output = host.run(["ofed_info"], check=False).out if host.has("ofed_info") else ""
    listing = output.partition("Installed Packages:")[2]
    words = set(re.findall(r"^(?:[ih]i +)?([^\s:]+)", listing, re.MULTILINE))  # As dpkg or rpm prints them.
    words |= {word.rpartition(".")[0] for word in words}
    return sorted(name for name, version in installed.items() if words & {name, f"{name}-{version}"})


def looks_like_vendors(name: str, version: str) -> bool:
    """Only for a package that something else already points to."""
    return bool(VENDOR_TOOLS.fullmatch(name) or RELEASE_STAMP.search(version))


def known_as_vendors(host: Host, installed: dict[str, str], record: Record) -> list[str]:
    """The vendor's packages that `is_vendor_package` may miss. Only `brought` in the record is certain."""
    if "brought" in record:
        return list(record["brought"])
    # Without `brought`, the record may be ofed_info's word, or lack what a repository brought.
    recorded = set(record.get("packages", [])) & set(installed)
    claimed = recorded | set(listed_by_vendor(host, installed))
    return sorted(
        name
        for name in claimed
        if looks_like_vendors(name, installed[name]) or (name in recorded and not CLAIMED_BY_NAME.search(name))
    )


def is_vendor_package(name: str, version: str) -> bool:
    if SHARED_NAMES.fullmatch(name):
        return is_vendor_build(version)
    return bool(VENDOR_NAMES.fullmatch(name) or re.search(r"mlnx|ofed", version, re.IGNORECASE))


def vendor_packages(installed: dict[str, str], recorded: list[str]) -> list[str]:
    names = {name for name, version in installed.items() if name in recorded or is_vendor_package(name, version)}
    return sorted(names.difference(SYSTEMS_OWN))


def stack_packages(installed: dict[str, str], recorded: list[str]) -> list[str]:
    names = {*vendor_packages(installed, recorded), *filter(SHARED_NAMES.fullmatch, installed)}
    return sorted(name for name in names if not CARRIERS.fullmatch(name))


def refuse_casualties(going: list[str], stack: list[str], options: Wanted, cause: str) -> None:
    others = sorted(set(going) - set(stack) - set(options["allow_removal"]))
    if others:
        raise FabricError(
            f"{cause} would remove packages that are no part of the stack: {', '.join(others)}. "
            "If you can do without them or will install them again, list them in allow_removal."
        )
