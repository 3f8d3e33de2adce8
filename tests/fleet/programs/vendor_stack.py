"""DOCA-OFED, already installed. Installing one is tested in the chroots."""

import os

from ..errors import Unsimulated
from . import apt, modules

RELEASE = "25.10-1.7.1"
OWN_PACKAGES = {"doca-ofed": "3.2.0-125000", "mlnx-ofed-kernel-dkms": "25.10.OFED.25.10.1.7.1.1-1"}
REBUILT_PACKAGES = (
    *("rdma-core", "libibverbs1", "ibverbs-providers", "ibverbs-utils", "rdmacm-utils", "infiniband-diags"),
    "perftest",
)
OPENIBD_UNIT = "[Service]\nType=oneshot\nRemainAfterExit=yes\nExecStart=/etc/init.d/openibd start"


def put_driver_on_disk(host, version):
    host.put({f"{modules.VENDOR_FOLDER}/{name}.ko": version for name in modules.DEPENDS})


def put_new_driver_on_disk(host):
    put_driver_on_disk(host, host.value(f"{modules.VENDOR_FOLDER}/mlx5_core.ko") + ".1")


def install(host):
    for name in REBUILT_PACKAGES:
        apt.unpack(host, name)
    packages = {**OWN_PACKAGES, **dict.fromkeys(REBUILT_PACKAGES, "2510.0.11-1")}
    host.machine.packages.update(packages)
    host.machine.held_packages = sorted(packages)
    put_driver_on_disk(host, RELEASE)
    host.put(
        {
            f"{modules.FOLDER}/modules.dep": "\n".join(f"updates/dkms/{name}.ko:" for name in modules.DEPENDS),
            "/lib/udev/rules.d/60-rdma-persistent-naming.rules": apt.NAMING_RULE.replace("FALLBACK", "KERNEL"),
            "/lib/systemd/system/openibd.service": OPENIBD_UNIT,
            "/usr/bin/ofed_info": "",
        }
    )
    os.chmod(f"{host.root}/usr/bin/ofed_info", 0o755)


def ofed_info(_host, arguments):
    if arguments not in ([], ["-s"]):
        raise Unsimulated("this option")
    return f"OFED-internal-{RELEASE}:\n"
