"""Parameters reach the images of the real initramfs-tools and dracut."""

import shutil

import pytest
from lab.places import PROJECT

from plugins.module_utils._host.modprobe import PARAMETERS

IMAGE = "/boot/initrd.img-*"
WANTED = {"options": {"mlx5_core": {"prof_sel": 1}}}
# Each makes a small image that holds mlx5_core. dracut's is not host-only, and so takes nothing from /etc by itself.
GENERATORS = {
    "initramfs-tools": "echo mlx5_core >> /etc/initramfs-tools/modules; update-initramfs -u",
    "dracut": "apt-get install -y -q dracut-core; "
    """printf '%s\\n' hostonly=no 'dracutmodules="base kernel-modules"' drivers=mlx5_core 'compress="zstd -1"' """
    f"> /etc/dracut.conf.d/small.conf; dracut --force {IMAGE} $(ls /lib/modules)",
}
# A mount lasts for one command of the chroot's, so the module's code is called inside that.
ON_A_FULL_DISK = f"""
cp -a /boot /tmp/boot
mount -t tmpfs -o size=$(($(du -sk /boot | cut -f1) + 1024))k tmpfs /boot
cp -a /tmp/boot/. /boot
cd /mnt
python3 -c '
from plugins.module_utils._core.converge import Transaction, converge
from plugins.module_utils._core.host import Host
from plugins.module_utils._subjects.kernel_modules.compare import compare
options = dict(state="present", modules=[], detect=False, options=dict(mlx5_core=dict(prof_sel=0)))
converge(Host(), compare, options, Transaction())
' 2>&1 | tail -n 20
diff -r /tmp/boot /boot
cat {PARAMETERS}
"""


def options_at_boot(host):
    """What modprobe makes of the image's own files."""
    unpack = f"rm -rf /tmp/image; unmkinitramfs {IMAGE} /tmp/image; mkdir -p /tmp/image/etc/modprobe.d"
    return host.sh(f"{unpack}; modprobe -C /tmp/image/etc/modprobe.d -c | grep '^options mlx5_core' || true")


@pytest.mark.long
@pytest.mark.parametrize("generator", GENERATORS)
def test_the_image_follows_the_parameters_and_outlives_a_full_disk(make_chroot, run_module, converge, generator):
    host = make_chroot()
    host.sh(GENERATORS[generator])
    host.sh(f"echo 'options mlx5_core prof_sel=1' > {PARAMETERS}")  # As a release that rebuilt nothing left it.
    drift = run_module(host, "drift_info", kernel_modules=WANTED)["drift"]["kernel_modules"]
    assert "which has old parameters of mlx5_core" in str(drift["changes"])
    converge(host, "kernel_modules", **WANTED)
    assert options_at_boot(host) == "options mlx5_core prof_sel=1"
    assert ("lib/dracut" in host.sh(f"lsinitramfs {IMAGE}")) == (generator == "dracut")

    shutil.copytree(PROJECT / "plugins/module_utils", host.shared / "plugins/module_utils")
    shown = host.sh(ON_A_FULL_DISK)
    assert "No space left on device" in shown and "is as it was" in shown and shown.endswith("prof_sel=1")

    converge(host, "kernel_modules", state="absent")
    assert options_at_boot(host) == ""
