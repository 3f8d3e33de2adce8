"""Rocky Linux 8 and 9 with NetworkManager and EPEL. The repositories have a newer kernel than the one that runs."""

from . import rdma_core
from .base import Distribution, Package, headers, kernel_files, unit

OPENSM_FILES = (
    unit("opensm.service", "/usr/libexec/opensm-launch", "network.target"),
    ("/etc/rdma/opensm.conf", "# The package's options."),
    ("/etc/rdma/partitions.conf", "Default=0x7fff, ipoib : ALL=full;"),
    ("/etc/sysconfig/opensm", "#PRIORITY=15"),
)


def kernel_packages(major, version):
    kernel = f"{version}.x86_64"
    packages = [
        Package("kernel-core", version, files=kernel_files(kernel)),
        Package("kernel-devel", version, files=headers(kernel)),
    ]
    if major >= 9:
        needs = (f"kernel-core={version}", f"kernel-devel={version}")
        packages.append(Package("kernel-devel-matched", version, needs=needs))
    return packages


def release(major, minor, kernel, newer_kernel, systemd, network_manager):
    tag = f"el{major}"
    running, *its_headers = kernel_packages(major, kernel)
    core = rdma_core.for_el(f"48.0-1.{tag}")
    os_release = f'NAME="Rocky Linux"\nID="rocky"\nID_LIKE="rhel centos fedora"\nVERSION_ID="{major}.{minor}"'
    dkms_needs = ("gcc", "make", "kernel-devel-matched" if major >= 9 else "kernel-devel")
    return Distribution(
        name=f"rhel{major}",
        format="rpm",
        kernel=f"{kernel}.x86_64",
        dkms_folder="extra",
        providers="libibverbs",
        files={
            "/etc/os-release": os_release,
            "/etc/dnf/dnf.conf": "[main]\ngpgcheck=1\ninstallonly_limit=3\nbest=True",
        },
        installed=(
            running,
            Package("systemd", f"{systemd}.{tag}", ("systemctl", "udevadm", "shutdown")),
            Package("kmod", f"25-20.{tag}", ("modprobe", "modinfo", "depmod")),
            Package("iproute", f"6.2.0-6.{tag}", ("ip",)),
            Package("rpm", f"4.14.3-31.{tag}", ("rpm",)),
            Package("dnf", f"4.7.0-20.{tag}", ("dnf",)),
            Package("grubby", f"8.40-49.{tag}", ("grubby",)),
            Package(
                "NetworkManager",
                f"{network_manager}.{tag}",
                ("nmcli",),
                (unit("NetworkManager.service", "/usr/sbin/NetworkManager --no-daemon"),),
                enables=("NetworkManager.service",),
            ),
            # iptables' library brings a part of rdma-core to every host.
            *(package for package in core if package.name == "libibverbs"),
            Package("libpcap", f"1.9.1-5.{tag}", needs=(rdma_core.LIBRARY,)),
        ),
        on_offer=(
            *core,
            running,
            *its_headers,
            *kernel_packages(major, newer_kernel),
            Package("perftest", f"23.07.0.0.27-1.{tag}", rdma_core.PERFTEST, needs=(rdma_core.LIBRARY,)),
            Package("opensm-libs", f"3.3.24-2.{tag}"),
            Package(
                "opensm",
                f"3.3.24-2.{tag}",
                ("opensm",),
                OPENSM_FILES,
                needs=(f"opensm-libs=3.3.24-2.{tag}",),
                restarts=("opensm.service",),
            ),
            Package("python3-pyverbs", f"48.0-1.{tag}", needs=(f"libibverbs=48.0-1.{tag}",)),
            Package("cpio", f"2.12-11.{tag}", ("cpio",)),
            Package("gcc", f"8.5.0-22.{tag}", ("gcc",)),
            Package("make", f"4.2.1-11.{tag}", ("make",)),
            Package("dkms", f"3.4.1-1.{tag}", ("dkms",), needs=dkms_needs),
        ),
    )


EL_8 = release(8, 10, "4.18.0-553.el8_10", "4.18.0-553.22.1.el8_10", "239-82", "1.40.16-15")
EL_9 = release(9, 4, "5.14.0-427.13.1.el9_4", "5.14.0-427.42.1.el9_4", "252-32", "1.46.0-4")
