"""Everything persistent can be written with no adapter and no running systemd."""

import pytest
from fetched import debian

GUID = "0x0002c903003178f1"
MODULES = {
    "kernel_modules": {"modules": ["mlx5_ib", "ib_ipoib"], "options": {"ib_ipoib": {"send_queue_size": 256}}},
    "udev_rules": {"interfaces": [{"name": "ib0", "port": GUID}], "umad_group": "fabric"},
    "memlock": {},
    "soft_rdma": {"links": [{"interface": "eth-a"}]},
    "protocols": {"initiator": ["nvme"], "node_description": "%h %d"},
    "opensm": {
        "instances": [{"port": GUID, "partitions": [{"name": "storage", "pkey": "0x8002", "members": ["ALL"]}]}]
    },
    "ipoib": {"networks": [{"name": "storage", "port": "ib0", "pkey": "0x8002", "addresses": ["10.21.0.7/16"]}]},
    "boot_image": {"port": "ib0", "address": "10.20.0.7/16", "modules": ["mlx5_ib"]},
}
ARM64_IMAGE = [
    *("linux-image-arm64", "initramfs-tools", "zstd", "systemd-sysv", "udev", "kmod"),
    *("python3", "iproute2", "network-manager"),
]


@pytest.fixture
def arm64(tmp_path):
    with debian.FetchedChroot.of(debian.arm64_tree(ARM64_IMAGE), tmp_path / "arm64") as chroot:
        assert chroot.sh("uname -m; dpkg --print-architecture").split() == ["aarch64", "arm64"]
        yield chroot


@pytest.mark.long
def test_an_image_gets_every_file_and_loses_them_again(make_chroot, converge):
    give_every_file_and_take_them_away(make_chroot(), converge)


@pytest.mark.long
def test_an_arm64_image_gets_the_inbox_stack_and_every_file(arm64, converge, run_module):
    converge(arm64, "rdma_stack", stack="inbox")
    assert arm64.sh("dpkg-query -Wf '${Architecture} ' rdma-core ibverbs-providers perftest").split() == ["arm64"] * 3
    assert not run_module(arm64, "rdma_facts")["failed"]
    give_every_file_and_take_them_away(arm64, converge)


def give_every_file_and_take_them_away(image, converge):
    for module, options in MODULES.items():
        converge(image, module, **options)
    assert "send_queue_size=256" in image.sh("modprobe --showconfig | grep ib_ipoib")
    assert image.sh("systemctl is-enabled opensm") == "enabled"
    assert "mlx5_ib.ko" in image.sh("lsinitramfs /boot/initrd.img-*")
    profile = image.sh(
        "cat /etc/NetworkManager/system-connections/*8002* | nmcli --offline connection modify connection.id read"
    )
    assert "p-key=32770" in profile

    for module in reversed(MODULES):
        converge(image, module, state="absent")
    assert image.sh("grep -rls fabricops /etc || true; find /etc -type l -name '*fabricops*'") == ""
