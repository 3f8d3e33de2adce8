"""The example model under enforcing SELinux, and on systemd 247, which stands for Ubuntu 22.04's 249."""

import itertools
import re

import pytest
from scenario import guests
from scenario.guests import NODES, sh
from scenario.playbooks import converge, example_model, play

CONFINED, OLD = "node1", ("node2", "node3")
MODEL = {
    **example_model(),
    "fabric_health_check": {"boot_grace": 0},
    "fabric_jobs": {"network": "storage"},
    "fabric_host_names": {"etc_hosts": True},
}
CHECK = "fabricops-rdma-check.service"
FABRICS = re.compile("fabric|opensm|rdma|infiniband|ibs4|ibp0s4|umad")
WRITTEN = "/etc /usr/local /var/lib /var/cache /var/log"
SITES_FILE, SITES_TYPE = "/etc/hosts", "etc_runtime_t"  # Not the type that the policy would give it.


def assert_traffic_flows():
    for guest, peer in itertools.permutations(NODES, 2):
        guests.reaches(guest, f"10.20.0.{peer[-1]}", 2044)
        guests.reaches(guest, f"fd00:20::{peer[-1]}", 2044)
        guests.reaches(guest, f"10.21.0.{peer[-1]}", 4092)


def assert_the_standing_check_passes():
    for guest in NODES:
        status = sh(guest, f"systemctl start {CHECK}; systemctl show --value -p ExecMainStatus {CHECK}")
        assert status == "0", sh(guest, f"journalctl --boot --unit {CHECK}")


def wrongly_labelled():
    return {line.split()[2] for line in sh(CONFINED, f"restorecon -R -n -v {WRITTEN}").splitlines()}


def assert_nothing_of_the_fabrics_was_denied():
    journal = sh(CONFINED, "journalctl --boot --output cat")
    assert "enforcing=1" in journal, "SELinux's messages reach the journal"
    assert [line for line in journal.splitlines() if "avc:  denied" in line and FABRICS.search(line)] == []


@pytest.fixture(scope="module", autouse=True)
def enforcing():
    sh(CONFINED, f"touch {SITES_FILE}; restorecon / /lost+found; restorecon -R {WRITTEN} /root /usr/lib/modules")
    sh(CONFINED, f"chcon -t {SITES_TYPE} {SITES_FILE}")
    sh(CONFINED, "sed -i s/^SELINUX=.*/SELINUX=enforcing/ /etc/selinux/config; setenforce 1")


def test_site_makes_the_fabric_and_a_rerun_changes_nothing():
    assert [sh(guest, "systemctl --version").split()[1] for guest in OLD] == ["247", "247"]
    converge(MODEL)
    assert_traffic_flows()
    assert_the_standing_check_passes()


def test_new_files_have_the_policys_labels_and_a_sites_file_keeps_its_own():
    assert "node2-ib0" in sh(CONFINED, f"cat {SITES_FILE}")
    assert sh(CONFINED, f"stat -c %C {SITES_FILE}").split(":")[2] == SITES_TYPE
    assert wrongly_labelled() == {SITES_FILE}
    assert_nothing_of_the_fabrics_was_denied()


def test_everything_returns_after_a_reboot():
    guests.reboot(*NODES)
    assert sh(CONFINED, "getenforce") == "Enforcing"
    guests.becomes_master(CONFINED)
    assert_traffic_flows()
    assert_the_standing_check_passes()
    play("site", MODEL).unchanged()
    assert_nothing_of_the_fabrics_was_denied()
