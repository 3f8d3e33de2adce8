"""DOCA's repositories, of which the driver's packages follow mlnx-ofa_kernel.spec and its debian folder."""

from functools import cache
from typing import NamedTuple

from . import rdma_core
from .base import Package, unit


class Release(NamedTuple):
    build: str
    driver: str
    rdma_core: str
    perftest: str
    dpll: str = ""  # What its driver knows of the kernel's newer callbacks.


RELEASES = {
    "3.2.0": Release("125000", "25.10-1.2.2", "2510.0.10-1", "25.10.0-0.128.gd01b183"),
    "3.2.1": Release("044000", "25.10-1.7.1", "2510.0.11-1", "25.10.0-0.134.g8aff167"),
    "3.2.3": Release("019000", "25.10-3.1.8", "2510.0.13-1", "25.10.0-0.140.g5f1c2aa", "struct dpll_ffo_param"),
}
OPENSM = "5.25.1.MLNX20251030.e3791a47-0.1.2510122"
OPENIBD = unit("openibd.service", "/etc/init.d/openibd start bootid=%b", "sysinit.target")


def driver(package_format, release, tag):
    """To DKMS, an RPM's module is 25.10 in every release of that line. A .deb's has the whole number."""
    line, whole = release.driver.partition("-")[0], f"OFED.{release.driver.replace('-', '.')}.1"
    if package_format == "deb":
        name, utilities, number = "mlnx-ofed-kernel", "mlnx-ofed-kernel-utils", f"{line}.{whole}"
        version = f"{number}-1"
    else:
        name, utilities, number = "mlnx-ofa_kernel", "mlnx-ofa_kernel", line
        version = f"{line}-{whole}{tag}"
    source = ((f"/usr/src/{name}-{number}/dkms.conf", "AUTOINSTALL=yes"),)
    source += (
        (f"/usr/src/{name}-{number}/version", release.driver),
        (f"/usr/src/{name}-{number}/dpll.c", release.dpll),
    )
    files = (OPENIBD, ("/etc/infiniband/openib.conf", "ONBOOT=yes"))
    tools = Package(utilities, version, files=files, enables=("openibd.service",))
    if package_format == "deb":
        return tools, Package(f"{name}-dkms", version, files=source, needs=("dkms",), dkms=f"{name}/{number}")
    return (
        tools,
        Package(f"{name}-source", version, files=source),
        Package(f"{name}-dkms", version, needs=("dkms", f"{name}-source"), dkms=f"{name}/{number}"),
    )


def user_space(distro, release, tag):
    version = release.rdma_core + tag
    if distro.startswith("rhel"):
        core = rdma_core.for_el(version)
    else:
        core = (rdma_core.for_suse if distro.startswith("sles") else rdma_core.for_debian)(version, "NAME_KERNEL")
    libraries = "opensm-libs" if distro.startswith(("rhel", "sles")) else "libopensm"
    return (
        *core,
        Package("perftest", release.perftest, rdma_core.PERFTEST),
        Package(libraries, OPENSM),
        Package("opensm", OPENSM, ("opensm",), (unit("opensmd.service", "/etc/init.d/opensmd start"),), (libraries,)),
        Package("ofed-scripts", release.driver, ("ofed_info", "ofed_uninstall.sh")),
        # Neither name nor version says whose these are.
        Package("mft", "4.34.1-10"),
        Package("ucx", "1.20.0-1.20251022.03898fede.2510122"),
    )


@cache
def repository(version, distro, package_format):
    release = RELEASES[version]
    tag = f".el{distro[4:]}" if distro.startswith("rhel") else ""
    parts = (*driver(package_format, release, tag), *user_space(distro, release, tag))
    needs = tuple(f"{part.name}={part.version}" for part in parts)
    packages = (*parts, Package("doca-ofed", f"{version}-{release.build}", needs=needs))
    if distro.startswith("rhel"):  # Its dkms is EPEL's.
        return packages
    return (*packages, Package("dkms", "3.2.1-1", ("dkms",), needs=("gcc", "make")))
