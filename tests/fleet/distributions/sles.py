"""SLES 15 SP6 with wicked. The repositories have a newer kernel than the one that runs."""

from . import rdma_core
from .base import Distribution, Package, headers, kernel_files, unit

WICKED_UNITS = (
    unit("wickedd.service", "/usr/sbin/wickedd --systemd --foreground"),
    unit("wicked.service", "/usr/sbin/wicked --systemd ifup all"),
)


def kernel_packages(version):
    """A package's version has one number more than the kernel's."""
    kernel = f"{version}-default"
    return (
        Package("kernel-default", f"{version}.1", files=kernel_files(kernel)),
        Package("kernel-default-devel", f"{version}.1", files=headers(kernel)),
    )


RUNNING, ITS_HEADERS = kernel_packages("6.4.0-150600.23.25")
SLES_15 = Distribution(
    name="sles15sp6",
    format="rpm",
    kernel="6.4.0-150600.23.25-default",
    dkms_folder="updates",
    providers="libibverbs",
    files={
        "/etc/os-release": 'NAME="SLES"\nVERSION="15-SP6"\nVERSION_ID="15.6"\nID="sles"\nID_LIKE="suse"',
        "/etc/sysconfig/network/ifcfg-eth0": "BOOTPROTO='dhcp'\nSTARTMODE='auto'",
        "/etc/sysconfig/network/config": 'NETCONFIG_DNS_STATIC_SERVERS=""',
    },
    installed=(
        RUNNING,
        Package("systemd", "254.18-150600.4.15.10", ("systemctl", "udevadm", "shutdown")),
        Package("kmod", "29-150600.11.4", ("modprobe", "modinfo", "depmod")),
        Package("iproute2", "6.4-150600.7.3.1", ("ip",)),
        Package("rpm", "4.14.3-150400.59.16.1", ("rpm",)),
        Package("zypper", "1.14.77-150600.10.11.2", ("zypper",)),
        Package("wicked", "0.6.76-150600.11.9.1", ("wicked",), WICKED_UNITS, enables=("wicked.service",)),
    ),
    on_offer=(
        *rdma_core.for_suse("49.1-150600.2.5"),
        RUNNING,
        ITS_HEADERS,
        *kernel_packages("6.4.0-150600.23.30"),
        Package("perftest", "23.10.0-150600.1.3", rdma_core.PERFTEST, needs=(rdma_core.LIBRARY,)),
        Package(
            "opensm",
            "3.3.24-150400.1.9",
            ("opensm",),
            (unit("opensm.service", "/usr/lib/opensm-launch"), ("/etc/sysconfig/opensm", "GUID=0")),
        ),
        Package("cpio", "2.13-150400.3.6.1", ("cpio",)),
        Package("gcc", "7-3.9.1", ("gcc",)),
        Package("make", "4.2.1-7.3.2", ("make",)),
    ),
)
