"""A guest reaches a peer over IPoIB before its root is mounted."""

import subprocess

import pytest
from lab import control, places, qemu
from scenario import guests
from scenario.guests import sh
from scenario.playbooks import converge, example_model, play, with_networks

# The lab's adapter is no PCI card of its own, and its disk needs drivers too.
MODULES = ["virtio_pci", "virtio_net", "softib", "virtio_blk", "crc32c_generic", "ext4"]
PROOF = (
    "ping -c 1 -w 60 -s 4064 10.21.0.1 && ! grep -q /dev/vda /proc/mounts && echo '<0>pinged before root' > /dev/kmsg"
)
PROBES = {
    "initramfs-tools": {
        "/etc/initramfs-tools/scripts/local-top/probe": f'#!/bin/sh\n[ "$1" != prereqs ] || exit 0\n{PROOF}\n',
    },
    "dracut": {
        "/etc/dracut.conf.d/small.conf": 'hostonly=yes\nhostonly_cmdline=no\ncompress="zstd -1"\ndo_strip=no\n',
        "/usr/lib/dracut/modules.d/99probe/module-setup.sh": (
            'install() { inst_multiple ping grep; inst_hook pre-mount 50 "$moddir/probe.sh"; }\n'
        ),
        "/usr/lib/dracut/modules.d/99probe/probe.sh": f"{PROOF}\n",
    },
}


def model(guest, **options):
    boot = {"fabric_boot": {"network": "storage", "modules": MODULES, **options}}
    return with_networks(
        example_model(),
        {"name": "storage", "members": "all", "limited_members": []},
        fabric_subnet_managers=["node1"],
        fabric_protocols={"node_description": "%h lab %d"},
        hosts={guest: boot},
    )


@pytest.mark.parametrize("generator", PROBES)
def test_the_generated_image_and_arguments_bring_ipoib_up(generator):
    guest = "node2"
    if generator == "dracut":
        sh(guest, "apt-get install -y -q dracut-core dracut-network")
    for path, text in PROBES[generator].items():
        guests.put(guest, path, text, "755")
    entry = converge(model(guest, generator=generator)).report["hosts"][guest]
    assert sh(guest, f"cat /sys/class/infiniband/{guests.DEVICE}/node_desc").startswith(f"{guest} lab ")

    image = places.RUN / "generated.img"
    with image.open("wb") as file:
        subprocess.run(["ssh", "-F", places.SSH_CONFIG, guest, f"sync; cat {entry['image']}"], stdout=file, check=True)
    guests.power_on(guest, initrd=str(image), append=" ".join(entry["kernel_arguments"]))
    assert "pinged before root" in qemu.console_log(control.guests()[guest]).read_text(errors="replace")
    guests.reaches(guest, "10.21.0.1", 4092)


def test_a_build_that_fails_keeps_the_old_image():
    before = sh("node2", "sha256sum /boot/initrd.img-*; cat /etc/initramfs-tools/hooks/* || true")
    run = play("site", model("node2", generator="initramfs-tools", modules=["no_such_module"]))
    run.refused("lacks no_such_module", "is as it was")
    assert sh("node2", "sha256sum /boot/initrd.img-*; cat /etc/initramfs-tools/hooks/* || true") == before
