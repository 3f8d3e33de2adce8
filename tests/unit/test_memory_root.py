import pytest
from fleet.fake_host import FakeHost

from plugins.module_utils._host.next_boot.problems import is_root_in_memory

DISK = "/dev/sda2 / ext4 rw 0 0\ntmpfs /run tmpfs rw 0 0\ntmpfs /etcd tmpfs rw 0 0"
OVERLAY = "overlayroot / overlay rw,lowerdir=/media/root-ro,upperdir=/media/root-rw/overlay,workdir=/w 0 0"


@pytest.mark.parametrize(
    ("mounts", "is_in_memory"),
    [
        ("", False),
        (DISK, False),
        (f"rootfs / rootfs rw 0 0\n{DISK}", False),
        ("10.0.0.1:/root / nfs4 rw 0 0", False),
        (f"/dev/sda3 /media/root-rw ext4 rw 0 0\n{OVERLAY}", False),
        ("wwroot / tmpfs rw 0 0", True),
        ("/dev/zram0 / xfs rw 0 0", True),
        ("10.0.0.1:/root / nfs4 ro 0 0\ntmpfs /etc tmpfs rw 0 0", True),
        (f"tmpfs-root /media/root-rw tmpfs rw 0 0\n{OVERLAY}", True),
        (OVERLAY, True),
    ],
)
def test_a_root_is_in_memory_if_a_reboot_throws_away_what_is_written_to_etc(tmp_path, mounts, is_in_memory):
    host = FakeHost(tmp_path)
    host.put({"/proc/mounts": mounts})
    assert is_root_in_memory(host) == is_in_memory
