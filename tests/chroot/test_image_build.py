"""Everything persistent can be written with no adapter and no running systemd."""

import pytest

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


@pytest.mark.long
def test_an_image_gets_every_file_and_loses_them_again(make_chroot, converge):
    image = make_chroot()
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
