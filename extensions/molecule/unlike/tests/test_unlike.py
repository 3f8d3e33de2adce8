"""Unlike hosts on one network, and a tenant whose key goes to index 0."""

from scenario import guests, playbooks
from scenario.guests import FIRST_PORT, SECOND_PORT, sh
from scenario.playbooks import converge, play, with_networks

MODEL = {
    **playbooks.example_model(),
    "fabric_subnet_managers": ["node1"],
    "fabric_host_number": "name",
    "fabric_networks": [
        {"name": "default", "subnet": "10.20.0.0/16", "port": "first"},
        {"name": "lustre", "pkey": 0x8002, "subnet": "10.21.0.0/16", "bond": ["first", "second"]},
    ],
    "fabric_ports": {"first": FIRST_PORT},
    "hosts": {"node1": {"fabric_ports": {"first": FIRST_PORT, "second": SECOND_PORT}}},
}
RED = {"name": "red", "pkey": 0x8010, "subnet": "10.30.0.0/16", "port": "first", "tenant": "node2,node3"}
WITH_TENANT = with_networks(
    MODEL,
    {"name": "lustre", "members": "all"},
    {**RED, "partition_flags": {"indx0": 1}},
)
TENANT = ("node2", "node3")
# When the new address is set, the files are changed and the record is still to be written.
FILLING_IP = """#!/bin/sh
case "$*" in *"address replace 10.31."*)
    sync; fallocate -l 8G /filler; cat /dev/zero > /filler2; sync; cat /dev/zero > /filler3
esac 2>/dev/null
exec /usr/sbin/ip "$@"
"""


def first_keys():
    return [sh(guest, f"cat {guests.SYSFS_PORT}/pkeys/0") for guest in TENANT]


def assert_every_network_works(*more):
    for guest in TENANT:
        for address in ("10.20.0.1", "10.21.0.1", *more):
            guests.reaches(guest, address, 2044)


def test_a_bonded_server_and_one_port_clients_share_a_network():
    converge(MODEL)
    assert len(sh("node1", "cat /sys/class/net/ib-lustre/bonding/slaves").split()) == 2
    assert not guests.succeeds("node2", "test -e /sys/class/net/ib-lustre")
    assert_every_network_works()


def test_a_tenant_takes_index_0_only_with_consent():
    with guests.no_packet_lost("node2", "10.20.0.1"), guests.no_packet_lost("node3", "10.20.0.1"):
        assert "index 0" in play("site", WITH_TENANT).passed().pending("disruption")
    assert first_keys() == ["0xffff", "0xffff"]
    guests.reaches("node2", "10.30.0.3")

    play("site", WITH_TENANT, allow_disruption=True).passed()
    assert first_keys() == ["0x8010", "0x8010"]
    assert_every_network_works("10.30.0.2", "10.30.0.3")


def test_a_host_without_the_unit_that_retries_gets_it_with_no_interruption():
    for guest in TENANT:
        sh(guest, "rm /etc/systemd/system/fabricops-ibs4.ffff.service /etc/udev/rules.d/91-fabricops-ibs4.ffff.rules")
    with guests.no_packet_lost("node2", "10.20.0.1"), guests.no_packet_lost("node3", "10.20.0.1"):
        run = play("site", WITH_TENANT).passed()
    assert (run.changed, run.report["pending"]) == (set(TENANT), [])


def test_a_disk_that_fills_during_a_change_does_not_defeat_the_rollback():
    def state():
        return sh("node2", "grep -r . /etc/network/interfaces.d | sort"), guests.addresses("node2")

    before = state()
    renumbered = {"name": "red", "port": FIRST_PORT, "pkey": "0x8010", "addresses": ["10.31.0.2/16"]}
    task = {"fabricops.rdma.ipoib": {"networks": [renumbered], "allow_disruption": True}}
    guests.put("node2", "/usr/local/sbin/ip", FILLING_IP, "755")
    try:
        run = playbooks.run_tasks("node2", task)
    finally:
        sh("node2", "rm -f /usr/local/sbin/ip /filler*")
    run.refused("No space left on device", "The previous configuration is restored")
    assert state() == before
    assert_every_network_works("10.30.0.2", "10.30.0.3")


def test_the_default_network_is_back_after_a_reboot_although_the_manager_is_late():
    guests.reboot_before_the_manager("node1", *TENANT)
    assert_every_network_works("10.30.0.2", "10.30.0.3")
    for guest in TENANT:  # Some releases of NetworkManager would hide that it never ran.
        assert "Started" in sh(guest, "journalctl --boot --unit fabricops-ibs4.ffff")
    play("site", WITH_TENANT).unchanged()


def test_the_tenant_goes_only_with_consent():
    with guests.no_packet_lost("node2", "10.20.0.1"), guests.no_packet_lost("node3", "10.30.0.2"):
        assert "red" in play("site", MODEL).passed().pending("disruption")
    play("site", MODEL, allow_disruption=True).passed()
    assert first_keys() == ["0xffff", "0xffff"]
    assert_every_network_works()
    for guest in TENANT:
        assert (
            sh(guest, "find /etc/[nN]etwork* /etc/udev /etc/systemd /sys/class/net/ | grep -E 'ffff|8010' || true")
            == ""
        )
