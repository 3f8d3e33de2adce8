"""From bare hosts to a fabric that works and survives reboots. Molecule has run site, and again with no change."""

import itertools

import pytest
from scenario import guests
from scenario.guests import NODES, sh


def assert_traffic_flows():
    for guest, peer in itertools.permutations(NODES, 2):
        guests.reaches(guest, f"10.20.0.{peer[-1]}", 2044)
        guests.reaches(guest, f"fd00:20::{peer[-1]}", 2044)
        guests.reaches(guest, f"10.21.0.{peer[-1]}", 4092)


@pytest.mark.parametrize("guest", NODES)
def test_port_is_active(guest):
    assert guests.is_active(guest)


def test_first_named_manager_is_master_and_only_named_hosts_run_one():
    assert guests.is_master("node1")
    assert [guests.succeeds(guest, "pgrep -x opensm") for guest in NODES] == [True, True, False]


def test_partition_has_full_and_limited_members():
    assert [guests.pkeys(guest) for guest in NODES] == [{"0xffff", "0x8002"}] * 2 + [{"0xffff", "0x0002"}]


def test_full_mtu_pings_pass_between_all_guests():
    assert_traffic_flows()


@pytest.mark.parametrize("guest", NODES)
def test_services_may_lock_memory_and_umad_is_not_open_to_all(guest):
    assert sh(guest, "systemd-run --quiet --pipe --wait sh -c 'ulimit -l'") == "unlimited"
    assert sh(guest, "stat -c %a /dev/infiniband/umad0") == "600"


def test_everything_returns_after_a_reboot_of_a_client_and_of_the_master():
    guests.reboot("node3", "node1")
    guests.becomes_master("node1")
    assert_traffic_flows()
