"""Cold starts. Each guest runs another back end, and mounts NFS over a partition of the fabric."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from lab import access, control
from scenario import guests
from scenario.guests import put, sh, succeeds
from scenario.playbooks import play

NETWORKMANAGER, IFUPDOWN, NETWORKD, NETPLAN = GUESTS = ("node1", "node2", "node3", "node4")
MANAGER = NETPLAN
SERVER_OF = {NETWORKMANAGER: IFUPDOWN, IFUPDOWN: NETWORKMANAGER, NETWORKD: NETWORKMANAGER, NETPLAN: IFUPDOWN}
WAIT = "fabricops-wait-online.service"
MODEL = {
    "fabric_subnet_managers": [MANAGER],
    "fabric_host_number": "name",
    "fabric_networks": [
        {"name": "default", "subnet": "10.20.0.0/16"},
        {"name": "storage", "pkey": "0x8002", "subnet": "10.21.0.0/16", "subnet6": "fd00:21::/64"},
    ],
}
# Only the stage that comes before SSH, from a seed on the disk.
CLOUD_INIT = """\
datasource_list: [NoCloud]
datasource: {NoCloud: {meta-data: {instance-id: lab}, user-data: "#cloud-config\\n{}"}}
network: {config: disabled}
cloud_init_modules: [bootcmd]
bootcmd: [touch /run/cloud-init-ran]
"""
SITES_LINK = "[Match]\nName=ens9\n[Network]\nAddress=192.0.2.3/24\nIPv6AcceptRA=no\n"
# udev cannot rename the NIC under the adapter once that is up, and networkd's own wait would wait for it for ever.
CABLE_KEEPS_ITS_NAME = "[Match]\nMACAddress=02:1b:00:00:03:01\n[Link]\nNamePolicy=\n"
AS_1_1_0_LEFT_IT = {
    NETWORKMANAGER: "rm /etc/NetworkManager/conf.d/90-fabricops-rdma.conf; nmcli general reload conf",
    IFUPDOWN: "true",
    NETWORKD: "sed -i s/Online=.no/Online=yes/ /etc/systemd/network/*.network; networkctl reload",
    NETPLAN: "sed -i s/Online=.no/Online=yes/ /etc/systemd/network/*.network; "
    "sed -i '/\"optional\"/d' /etc/netplan/70-*; netplan generate; networkctl reload",
}


def on_all(task):
    with ThreadPoolExecutor() as pool:
        return list(pool.map(task, GUESTS))


def prepare(guest):
    packages = "nfs-kernel-server" if guest in SERVER_OF.values() else "nfs-common cloud-init"
    sh(guest, f"apt-get update -q; DEBIAN_FRONTEND=noninteractive apt-get install -y -q {packages}")
    if guest in SERVER_OF.values():
        put(guest, "/srv/shared/server", guest)
        put(guest, "/etc/exports", "/srv/shared 10.21.0.0/16(ro,no_subtree_check)\n")
        put(guest, "/etc/nfs.conf.d/lab.conf", "[nfsd]\ngrace-time=10\n")
    else:
        put(guest, "/etc/cloud/cloud.cfg.d/99-lab.cfg", CLOUD_INIT)
        sh(guest, "systemctl mask cloud-config cloud-final; systemctl unmask systemd-networkd-wait-online")
        sh(guest, "systemctl enable systemd-networkd-wait-online")
    put(guest, "/etc/fstab", f"10.21.0.{SERVER_OF[guest][-1]}:/srv/shared /mnt nfs ro 0 0\n")


@pytest.fixture(scope="module", autouse=True)
def provisioned():
    on_all(prepare)
    play("site", MODEL).passed()


def state(guest, unit):
    return sh(guest, f"systemctl show --property=ActiveState --value {unit}")


def cold_start():
    """Cut all power, and return when every guest answers SSH and is waiting for the fabric."""
    on_all(lambda guest: sh(guest, "sync"))
    for guest in GUESTS:
        control.order("power_off", name=guest)
        access.hang_up(guest)
    for guest in GUESTS:
        control.order("power_on", name=guest)
    is_waiting = f"systemctl show --property=ActiveState {WAIT} | grep -q activating"
    on_all(lambda guest: guests.eventually(lambda: succeeds(guest, is_waiting), f"{guest} waits", control.BOOT_LIMIT_S))


def assert_the_boot_ends_with_every_mount():
    for guest in control.guests().values():
        control.wait_for_boot(guest)
        assert sh(guest.name, "cat /mnt/server") == SERVER_OF[guest.name]
        assert sh(guest.name, "systemctl --failed --no-legend") == ""


def assert_networkmanager_keeps_the_addresses_without_a_carrier():
    before = guests.addresses(NETWORKMANAGER)
    guests.cable("node1.0", width=0)
    try:
        time.sleep(15)  # It would give up after 6 s.
        assert not guests.is_active(NETWORKMANAGER)
        assert guests.addresses(NETWORKMANAGER) == before != set()
    finally:
        guests.cable("node1.0")
    guests.reaches(NETWORKMANAGER, "10.21.0.2")


def test_a_host_that_an_earlier_release_provisioned_gets_the_wait_without_a_lost_packet():
    def go_back(guest):
        sh(guest, f"find /etc -name '*wait-online*' -path '*fabricops*' -type f,l -delete; {AS_1_1_0_LEFT_IT[guest]}")

    def reconfigurations():
        return [sh(guest, "journalctl -u systemd-networkd | grep -c onfiguring") for guest in (NETWORKD, NETPLAN)]

    on_all(go_back)
    with guests.no_packet_lost(NETWORKD, "10.21.0.1"), guests.no_packet_lost(NETPLAN, "10.20.0.2"):
        before = reconfigurations()
        assert play("site", MODEL).passed().changed == set(GUESTS)
        sh(NETWORKD, "networkctl reload; sleep 3")
        assert reconfigurations() == before
    assert_networkmanager_keeps_the_addresses_without_a_carrier()


def test_a_manager_that_comes_a_minute_late_costs_no_client_its_mount():
    sh(MANAGER, "systemctl disable opensm")
    try:
        cold_start()
        time.sleep(60)
        for guest in GUESTS:
            assert [state(guest, unit) for unit in (WAIT, "mnt.mount")] == ["activating", "inactive"]
    finally:
        sh(MANAGER, "systemctl start opensm; systemctl enable --no-reload opensm")
    assert_the_boot_ends_with_every_mount()
    assert_networkmanager_keeps_the_addresses_without_a_carrier()


def test_a_pulled_cable_delays_neither_ssh_nor_logins_nor_the_manager():
    put(NETWORKD, "/etc/systemd/network/20-site.network", SITES_LINK)  # Until now its own wait had no link.
    put(NETWORKD, "/etc/systemd/network/20-cable.link", CABLE_KEEPS_ITS_NAME)
    for guest in GUESTS:
        guests.cable(f"{guest}.0", width=0)
    try:
        cold_start()
        for guest in GUESTS:
            guests.eventually(lambda name=guest: succeeds(name, "test ! -e /run/nologin"), "users may log in", 60)
            assert state(guest, WAIT) == "activating"
            assert sh(guest, "systemctl --failed --no-legend") == ""  # As a back end's own wait would have.
        assert all(succeeds(guest, "test -e /run/cloud-init-ran") for guest in (NETWORKD, NETPLAN))
        assert state(NETWORKD, "systemd-networkd-wait-online") == state(MANAGER, "opensm") == "active"
    finally:
        for guest in GUESTS:
            guests.cable(f"{guest}.0")
    assert_the_boot_ends_with_every_mount()
    play("verify", MODEL).passed()
