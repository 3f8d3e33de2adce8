"""The way from an adapter to a GPU's memory, on a sysfs that is laid out as the kernel documents it."""

from pathlib import Path

import pytest
from stand_ins import sysfs

from plugins.module_utils._host.facts.gpus import read_gpudirect
from plugins.plugin_utils._verify.gpu_checks import gpu_findings

SWITCH = "pci0000:15/0000:15:01.0/0000:16:00.0"
CARD, GPU = "0000:18:00.0", "0000:19:00.0"
PORT = {"number": 1, "state": "active"}
LINKS = {"devices": [{"name": "mlx5_0", "pci_address": CARD, "node_guid": None, "ports": [PORT]}], "interfaces": []}


def place(host, path, **files):
    folder = f"/sys/devices/{path}"
    sysfs.link(host.root, f"/sys/bus/pci/devices/{path.rpartition('/')[2]}", folder)
    host.put({f"{folder}/{name}": value for name, value in files.items()})
    return folder


def build(host, above_gpu=f"{SWITCH}/0000:17:02.0", numa_node=0, config=None, files=()):
    for bridge in (f"{SWITCH}/0000:17:00.0", above_gpu):
        Path(host.root + place(host, bridge), "config").write_bytes(config or sysfs.bridge_config(redirects=False))
    place(host, f"{SWITCH}/0000:17:00.0/{CARD}", numa_node=0)
    place(host, f"{above_gpu}/{GPU}", vendor="0x10de", numa_node=numa_node, **{"class": "0x030200"})
    host.put({"/sys/module/nvidia/taint": "OE", "/proc/sys/kernel/osrelease": "5.14.0-427.el9", **dict(files)})
    return read_gpudirect(host, LINKS)


@pytest.mark.parametrize(
    ("above_gpu", "numa_node", "distance"),
    [
        (f"{SWITCH}/0000:17:02.0", 0, "PIX"),
        (f"{SWITCH}/0000:17:02.0/0000:20:00.0/0000:21:00.0", 0, "PXB"),
        ("pci0000:15/0000:15:02.0", 0, "PHB"),
        ("pci0000:95/0000:95:02.0", 1, "SYS"),
    ],
)
def test_the_nearest_adapter(host, above_gpu, numa_node, distance):
    (gpu,) = build(host, above_gpu, numa_node)["gpus"]
    assert (gpu["nearest"], gpu["distance"]) == (["mlx5_0"], distance)


PROPRIETARY = {"/sys/module/nvidia/taint": "POE"}
TRANSLATED = {f"/sys/bus/pci/devices/{GPU}/iommu_group/type": "DMA-FQ"}
REDIRECTING = sysfs.bridge_config(redirects=True)
CASES = {
    "dma-buf alone": ({}, []),
    "peermem alone": ({"files": {**PROPRIETARY, "/sys/module/nvidia_peermem/version": "550"}}, []),
    "neither": ({"files": PROPRIETARY}, ["gpudirect_unavailable"]),
    "an old kernel": ({"files": {"/proc/sys/kernel/osrelease": "4.18.0"}}, ["gpudirect_unavailable"]),
    "ACS": ({"config": REDIRECTING}, ["gpu_traffic_through_cpu"]),
    "an IOMMU": ({"files": TRANSLATED}, ["gpu_traffic_through_cpu"]),
    "an IOMMU and a far GPU": ({"above_gpu": "pci0000:15/0000:15:02.0", "files": TRANSLATED}, ["gpu_far_from_adapter"]),
    "nv_mem_nc": ({"files": {**PROPRIETARY, "/sys/kernel/mm/memory_peers/nv_mem_nc/version": "550"}}, []),
    "iommu=pt": ({"files": dict.fromkeys(TRANSLATED, "identity")}, []),
    "a guest": ({"config": REDIRECTING, "files": {"/proc/cpuinfo": "flags\t: fpu hypervisor"}}, []),
    "Data Direct": (
        {"config": REDIRECTING, "files": {"/sys/bus/pci/devices/0009:03:00.0/modalias": "pci:v000015B3d00002100sv0"}},
        [],
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_findings(host, name):
    assert [entry["code"] for entry in gpu_findings("gpu1", build(host, **CASES[name][0]))] == CASES[name][1]


def test_64_bytes_of_configuration_are_not_taken_for_no_acs(host):
    assert build(host, config=REDIRECTING[:64])["gpus"][0]["acs_bridges"] is None
