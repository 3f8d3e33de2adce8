"""A change by hand in each managed area is seen by drift and repaired by site."""

from xml.etree import ElementTree

from scenario import guests
from scenario.guests import NODES, sh
from scenario.playbooks import OUTPUT, converge, example_model, play

MODEL = {
    **example_model(),
    "fabric_udev": {"umad_group": "fabric"},
    "fabric_soft_rdma": "ens9",
    "fabric_roce": {"tos": 106},
    "fabric_protocols": ["nvme"],
    "hosts": {"node2": {"fabric_boot": {"network": "storage", "modules": ["softib"]}}},
}
TOS = "/sys/kernel/config/rdma_cm/rxe_ens9"
MEDDLING = {
    ("node1", "opensm"): "sed -i 's/0x8002, ipoib/0x8002 ipoib/; s/ :$//' /etc/opensm/partitions.conf",
    ("node1", "roce"): f"mkdir {TOS}; echo 0 > {TOS}/ports/1/default_roce_tos; rmdir {TOS}",
    ("node1", "memlock"): "rm /etc/security/limits.d/*fabricops*",
    ("node1", "protocols"): "modprobe -r nvme_rdma",
    ("node2", "ipoib"): "ip address flush dev ibs4.8002",
    ("node2", "udev_rules"): "chmod 666 /dev/infiniband/umad0",
    ("node2", "boot_image"): "rm /etc/initramfs-tools/hooks/fabricops-rdma",
    ("node3", "rdma_stack"): "dpkg --remove perftest",
    ("node3", "kernel_modules"): "modprobe -r rdma_ucm",
    ("node3", "soft_rdma"): "rm /etc/fabricops-rdma/soft-rdma.sh",
}


def drifted(run):
    return {(entry["host"], entry["evidence"].split(":")[0]) for entry in run.report["findings"]}


def test_drift_sees_each_change_and_site_repairs_it():
    play("site", MODEL, allow_disruption=True).passed()
    assert drifted(play("drift", MODEL).unchanged()) == set()

    for (guest, _area), command in MEDDLING.items():
        sh(guest, command)
    before = [guests.configuration(guest) for guest in NODES]
    assert drifted(play("drift", MODEL).refused()) == set(MEDDLING)
    assert len(ElementTree.parse(OUTPUT / "drift.xml").findall(".//failure")) >= len(MEDDLING)
    assert [guests.configuration(guest) for guest in NODES] == before

    converge(MODEL)
    play("drift", MODEL).unchanged()
    guests.reaches("node3", "10.21.0.2", 4092)
    assert sh("node2", "stat -c '%a %G' /dev/infiniband/umad0") == "660 fabric"
    assert guests.succeeds("node3", "command -v ib_write_bw && test -e /dev/infiniband/rdma_cm")
