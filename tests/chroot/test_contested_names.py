"""The rules for names such as ib0 under the real udev, on veth interfaces in a network namespace of their own."""

import pytest

from plugins.module_utils._host.contested_names import CLAIMS, KEPT, PORT_APPEARS, keeping

GUIDS = {"ib1": "0x0002020000000001", "ib2": "0x0002020000000002", "ib0": "0x0002020000000003"}
# A veth has neither a driver nor InfiniBand's type, and its address is the end of the GUID.
FOR_VETH = f"""sed -i 's/{PORT_APPEARS.replace("*", "[*]")}/ACTION=="add", SUBSYSTEM=="net"/; s/"?[*]00:02:/"/'"""
BOOT = """
mount -t sysfs sysfs /sys
mount -t tmpfs tmpfs /run
# This udev must see no device node of the machine's, and no rule but those for interfaces' names.
mount -t tmpfs tmpfs /dev
mknod /dev/null c 1 3
find /lib/udev/rules.d -type f ! -name 80-net-setup-link.rules -delete
number=0
for port in "$@"; do
    ip link add "ib$number" address "02:00:00:00:00:0$port" type veth peer name "peer$port"
    number=$((number + 1))
done
/lib/systemd/systemd-udevd --daemon
udevadm control --ping
udevadm trigger --action=add --subsystem-match=net
udevadm settle --timeout=60
for port in "$@"; do
    basename "$(dirname "$(grep -l "02:00:00:00:00:0$port" /sys/class/net/*/address)")"
done
udevadm control --exit
"""


def names_after_a_boot(host, *ports):
    """Of the ports, which the kernel finds in this order."""
    return host.sh(f"unshare --net --mount sh -e /mnt/boot.sh {' '.join(map(str, ports))}").split()


@pytest.mark.long
def test_each_port_gets_its_name_whichever_the_kernel_gave_it(make_chroot, converge):
    host = make_chroot()
    converge(host, "udev_rules", interfaces=[{"name": name, "port": guid} for name, guid in GUIDS.items()])
    (host.shared / "boot.sh").write_text(BOOT)
    host.sh(f"{FOR_VETH} /etc/udev/rules.d/*fabricops*")
    assert names_after_a_boot(host, 1, 2, 3) == ["ib1", "ib2", "ib0"]
    assert names_after_a_boot(host, 3, 1, 2) == ["ib0", "ib1", "ib2"]
    assert names_after_a_boot(host, 2, 1) == ["ib2", "ib1"]
    stranger, *owners = names_after_a_boot(host, 9, 3, 1)
    assert (stranger.startswith("ibspare"), owners) == (True, ["ib0", "ib1"])

    host.sh(f"rm {CLAIMS}")
    assert names_after_a_boot(host, 1, 2, 3) == ["ib0", "ib1", "ib2"]


@pytest.mark.long
def test_the_ports_after_a_dead_card_keep_the_kernels_names(make_chroot):
    host = make_chroot()
    ports = [
        {"guid": f"0x000202000000000{number + 1}", "interface": f"ib{number}", "transport": "infiniband"}
        for number in range(3)
    ]
    devices = [{"name": "mlx5_0", "pci_address": "virtual", "node_guid": None, "ports": ports}]
    (host.shared / "kept.rules").write_text("\n".join([*keeping({"devices": devices}, set(GUIDS)), ""]))
    (host.shared / "boot.sh").write_text(BOOT)
    host.sh(f"cp /mnt/kept.rules {KEPT}; {FOR_VETH} {KEPT}")
    assert names_after_a_boot(host, 1, 2, 3) == ["ib0", "ib1", "ib2"]
    assert names_after_a_boot(host, 2, 3) == ["ib1", "ib2"]
