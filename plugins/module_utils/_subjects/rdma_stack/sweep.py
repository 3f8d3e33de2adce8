"""What NVIDIA's scripts remove by its name, whoever built it."""

from __future__ import annotations

import re

from ..._core.host import Host
from .options import Wanted
from .packages import CLAIMED_BY_NAME, listed_by_vendor

UNINSTALLERS = ("/usr/sbin/ofed_uninstall.sh", "/sbin/ofed_uninstall.sh")
# Any part of the name, so libsimdjson, libmxml and bibutils too.
ON_DEBIAN = re.compile(
    r"ibsim|mxm|mft|fca|ucx|openmpi|openshmem|knem|sockperf|ibdump|dapl"
    r"|ibutils|libvma|mpitests|opensm(?!tpd)|perftest|rds-tools|rshim|spdk"
)
ON_DEBIAN_BY_INSTALLER = re.compile(rf"{ON_DEBIAN.pattern}|ibarr|dpcp|libxlio|libxpmem")  # So libarrow too.
# By their whole name: those on its list that distributions ship, and that no other rule here finds.
RPMS_BY_INSTALLER = ("mvapich2", "mvapich2-devel", "mpitests-mvapich2", "qperf", "infinipath-psm")
WITH_OPEN_VSWITCH = {"--ovs-dpdk", "--with-openvswitch"}
WORDS_IN_RPMS = re.compile(r"\b(rdma|ofed|openib|mft|kernel-ib|rds|ib-bonding|infiniband|spdk|rshim)\b")
SPARED_RPMS = re.compile(r"mpi-selector|glusterfs|^kernel-module|^xen|opensmtpd|pcp-pmda-infiniband")
# The uninstaller's default, which the environment could change. The archive's installer sets its own.
KEPT_BY_UNINSTALLER = "openvswitch|spdk"
ENVIRONMENT = {"MLNX_OFED_KEEP_PACKAGES_REGEX": KEPT_BY_UNINSTALLER}


def uninstaller(host: Host) -> str | None:
    return next(filter(host.exists, UNINSTALLERS), None)


def replaced_switches(package_format: str, installed: dict[str, str], options: Wanted) -> list[str]:
    """Debian's installer removes Open vSwitch and OVN when it brings its own."""
    brings_its_own = options["profile"] == "bluefield" or not WITH_OPEN_VSWITCH.isdisjoint(options["installer_options"])
    if package_format != "deb" or not brings_its_own:
        return []
    return [name for name in installed if re.search("openvswitch|^ovn-", name)]


def swept(host: Host, package_format: str, installed: dict[str, str], by_installer: bool) -> list[str]:
    if not by_installer and not uninstaller(host):
        return []
    if package_format == "deb":
        return list(filter((ON_DEBIAN_BY_INSTALLER if by_installer else ON_DEBIAN).search, installed))
    names = {*listed_by_vendor(host, installed), *filter(WORDS_IN_RPMS.search, installed)}
    if by_installer:  # Its own list cannot be asked for beforehand.
        names.update(filter(CLAIMED_BY_NAME.search, installed), set(RPMS_BY_INSTALLER) & set(installed))
    else:
        names = {name for name in names if not re.search(KEPT_BY_UNINSTALLER, name)}
    return sorted(name for name in names if not SPARED_RPMS.search(name))
