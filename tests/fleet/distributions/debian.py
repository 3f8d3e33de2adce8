"""Debian 12 with NetworkManager, and Ubuntu Server 24.04 with netplan over systemd-networkd."""

from ..programs import opensm_units
from . import rdma_core
from .base import Distribution, Package, headers, kernel_files, unit

SYSTEMD = ("systemctl", "udevadm", "shutdown")
KMOD = ("modprobe", "modinfo", "depmod")
APT = ("apt-get", "apt-cache", "apt-mark")
DPKG = ("dpkg", "dpkg-query")


def opensm(version):
    """Debian starts what it installs."""
    units = ("opensm.service",)
    return Package("opensm", version, ("opensm",), opensm_units.PACKAGED_FILES, enables=units, starts=units)


DEBIAN_12 = Distribution(
    name="debian12",
    format="deb",
    kernel="6.1.0-25-amd64",
    dkms_folder="updates/dkms",
    providers="ibverbs-providers",
    files={"/etc/os-release": 'ID=debian\nVERSION_ID="12"'},
    has_merged_usr=False,
    installed=(
        Package("systemd", "252.30-1", SYSTEMD),
        Package("kmod", "30+20221128-1", KMOD),
        Package("iproute2", "6.1.0-3", ("ip",)),
        Package("apt", "2.6.1", APT),
        Package("dpkg", "1.21.22", DPKG),
        Package(
            "network-manager",
            "1.42.4-1",
            ("nmcli",),
            (unit("NetworkManager.service", "/usr/sbin/NetworkManager --no-daemon"),),
            enables=("NetworkManager.service",),
        ),
    ),
    on_offer=(
        *rdma_core.for_debian("44.0-2"),
        Package("perftest", "4.5+0.17-1", rdma_core.PERFTEST),
        Package("mstflint", "4.21.0+1-1", ("mstconfig", "mstflint")),
        opensm("3.3.23-2"),
    ),
)

KERNEL, NEWER_KERNEL = "6.8.0-45-generic", "6.8.0-47-generic"
UBUNTUS_CORE = rdma_core.for_debian("50.0-2build2")
NETWORKD = (
    unit("systemd-networkd.service", "/usr/lib/systemd/systemd-networkd"),
    ("/usr/lib/x86_64-linux-gnu/systemd/libsystemd-shared-255.so", ""),
)
UBUNTU_24_04 = Distribution(
    name="ubuntu24.04",
    format="deb",
    kernel=KERNEL,
    dkms_folder="updates/dkms",
    providers="ibverbs-providers",
    files={
        "/etc/os-release": 'NAME="Ubuntu"\nVERSION_ID="24.04"\nID=ubuntu\nID_LIKE=debian',
        "/etc/debian_version": "trixie/sid",
        "/etc/netplan/50-cloud-init.yaml": "network:\n  version: 2\n  ethernets:\n    eth0:\n      dhcp4: true",
    },
    installed=(
        Package(f"linux-image-{KERNEL}", "6.8.0-45.45", files=kernel_files(KERNEL)),
        Package("systemd", "255.4-1ubuntu8.4", (*SYSTEMD, "networkctl"), NETWORKD),
        Package("kmod", "31+20240202-2ubuntu7", KMOD),
        Package("iproute2", "6.1.0-1ubuntu6", ("ip",)),
        Package("apt", "2.7.14build2", APT),
        Package("dpkg", "1.22.6ubuntu6.1", DPKG),
        Package("netplan.io", "1.0.1-1ubuntu2~24.04.1", ("netplan",)),
        # tcpdump's library brings a part of rdma-core to every server.
        *(package for package in UBUNTUS_CORE if package.name in ("libibverbs1", "ibverbs-providers")),
        Package("libpcap0.8t64", "1.10.4-4.1ubuntu3", needs=("libibverbs1",)),
    ),
    on_offer=(
        *UBUNTUS_CORE,
        Package("perftest", "24.01.0+0.38-1build2", rdma_core.PERFTEST, needs=("libibverbs1",)),
        opensm("3.3.23-3"),
        Package("gcc", "4:13.2.0-7ubuntu1", ("gcc",)),
        Package("make", "4.3-4.1build2", ("make",)),
        Package("dkms", "3.0.11-1ubuntu13", ("dkms",), needs=("gcc", "make")),
        Package(f"linux-headers-{KERNEL}", "6.8.0-45.45", files=headers(KERNEL)),
        Package(f"linux-image-{NEWER_KERNEL}", "6.8.0-47.47", files=kernel_files(NEWER_KERNEL)),
        Package(f"linux-headers-{NEWER_KERNEL}", "6.8.0-47.47", files=headers(NEWER_KERNEL)),
    ),
)
