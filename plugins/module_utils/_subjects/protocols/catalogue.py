"""What each storage protocol needs, and which cards need firmware from the distribution."""

from __future__ import annotations

from typing import Literal, NamedTuple

from . import lio

Protocol = Literal["iser", "srp", "nfs", "nvme"]
FAMILIES = ("debian", "el", "suse")


class Needs(NamedTuple):
    module: str
    packages: tuple[str, ...] = ()  # One for each family.
    units: tuple[str, ...] = ()  # Whichever the host has.


_LIO = ("targetcli-fb", "targetcli", "python3-targetcli-fb"), lio.UNITS
INITIATORS: dict[Protocol, Needs] = {
    "iser": Needs("ib_iser", ("open-iscsi", "iscsi-initiator-utils", "open-iscsi"), ("iscsid.service",)),
    "srp": Needs("ib_srp", ("srptools", "srp_daemon", "srp_daemon"), ("srp_daemon.service",)),
    "nfs": Needs("rpcrdma", ("nfs-common", "nfs-utils", "nfs-client")),
    "nvme": Needs("nvme_rdma", ("nvme-cli", "nvme-cli", "nvme-cli")),
}
TARGETS: dict[Protocol, Needs] = {
    "iser": Needs("ib_isert", *_LIO),
    "srp": Needs("ib_srpt", *_LIO),
    "nfs": Needs("rpcrdma", ("nfs-kernel-server", "nfs-utils", "nfs-kernel-server"), ("nfs-server.service",)),
    "nvme": Needs("nvmet_rdma"),
}
# By PCI driver: what it loads from /lib/firmware, and the packages on Debian and on SUSE.
FIRMWARE = {
    "ib_qib": ("qlogic/sd7220*", "firmware-qlogic", "kernel-firmware-qlogic"),
    "qede": ("qed/qed_init*", "firmware-qlogic", "kernel-firmware-qlogic"),
    "cxgb4": ("cxgb4/t*fw*", "firmware-misc-nonfree", "kernel-firmware-chelsio"),
    "hfi1": ("hfi1_*", "firmware-misc-nonfree", "kernel-firmware-platform"),
    "ice": ("intel/ice/ddp/ice*", "firmware-misc-nonfree", "kernel-firmware-network"),
}
# The drivers whose firmware has another package from Debian 13 on. The old one only recommends it.
FIRMWARE_FROM_DEBIAN_13 = {"hfi1": "firmware-intel-misc", "ice": "firmware-intel-misc"}
