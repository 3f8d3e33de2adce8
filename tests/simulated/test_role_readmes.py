"""The READMEs' plays, as they stand there."""

import hashlib
import re
from pathlib import Path

import pytest
from fleet import catalogue, mirror
from fleet.cluster import Cluster
from fleet.own_plays import converge, play, with_a_manager, with_addresses, with_drivers
from scenario.readmes import FIRST_PLAY, PLAYS

pytestmark = pytest.mark.long


def copied(cluster, heading, *arguments, **variables):
    run = play(cluster, PLAYS[heading], *arguments, **variables).passed()
    assert "is pending" not in run.text
    return run


def test_every_play_is_run_here():
    named = set(re.findall(r'(?:copied\(\w+, |PLAYS\[)"([^"]+)"', Path(__file__).read_text()))
    assert set(PLAYS) - named == {"fabricops.rdma"}
    assert PLAYS["From bare hosts to a fabric"] == FIRST_PLAY


def test_ten_lines_take_bare_hosts_to_a_fabric(tmp_path):
    cluster = Cluster(tmp_path, 2)
    assert len(FIRST_PLAY.splitlines()) == 10
    assert "No host of this play" not in play(cluster, FIRST_PLAY).passed().text
    assert (cluster.managers(), cluster.reaches("node2", "10.20.0.1", 2044)) == (["node1"], True)
    cluster.forget_events()
    copied(cluster, "From bare hosts to a fabric").unchanged()
    assert cluster.disruptions() == []


def test_one_host_goes_role_by_role_to_its_own_manager(tmp_path):
    cluster = Cluster(tmp_path, 1)
    host = cluster.host("node1")
    copied(cluster, "Install the distribution's stack")
    assert host.has("sminfo")
    copied(cluster, "Get a host ready")
    assert host.exists("/sys/module/ib_ipoib")
    copied(cluster, "Run opensm on one host")
    assert cluster.managers() == ["node1"]


def test_doca_is_installed_and_loaded(tmp_path):
    cluster = with_drivers(tmp_path, {"node1": catalogue.UBUNTU})
    text = PLAYS["Install DOCA-OFED, and reboot into it"].replace("https://linux.mellanox.com/public/repo", mirror.URL)
    assert "is pending" not in play(cluster, text).passed().text
    stack = cluster.host("node1").execute("rdma_stack", check_mode=True)["stack"]
    assert (stack["name"], stack["stale_modules"], len(cluster.events("reboot"))) == ("doca", [], 1)


def test_a_parameter_takes_one_reboot(tmp_path):
    cluster = with_drivers(tmp_path, 1)
    copied(cluster, "Set a module's parameter, with one reboot for all")
    live = cluster.host("node1").value("/sys/module/ib_ipoib/parameters/send_queue_size")
    assert (live, len(cluster.events("reboot"))) == ("256", 1)


def test_the_interface_gets_its_name(tmp_path):
    cluster = with_drivers(tmp_path, 1)
    copied(cluster, "Name the interface, and limit locked memory")
    assert cluster.host("node1").exists("/sys/class/net/ibfast")
    assert cluster.host("node1").execute("memlock", {"limit": "64G"}, check_mode=True)["changes"] == []


def test_firmware_is_flashed_only_with_consent_and_then_loaded(tmp_path):
    cluster, image = with_drivers(tmp_path, 1), b"MT_0000000223 20.43.1014"
    (tmp_path / "fw-ConnectX6.bin").write_bytes(image)
    checksum = hashlib.sha256(image).hexdigest()
    unasked = play(cluster, PLAYS["Flash the firmware"].replace("allow_flash: true", ""), firmware_sha256=checksum)
    assert ("rdma_host_hca_firmware.allow_flash" in unasked.passed().text, cluster.disruptions()) == (True, [])
    copied(cluster, "Flash the firmware", firmware_sha256=checksum)
    assert [event.kind for event in cluster.events("flash", "reboot")] == ["flash", "reboot"]


def test_a_master_and_a_standby_and_then_no_standby(tmp_path):
    cluster = with_drivers(tmp_path)
    copied(cluster, "A master and a standby, with a partition")
    assert (cluster.managers(), 0x8002 in cluster.host("node2").pkeys()) == (["node1", "node2"], True)
    copied(cluster, "Make sure that a host runs none")
    assert cluster.managers() == ["node1"]


def test_two_subnets_get_a_manager_each(tmp_path):
    cluster = with_drivers(tmp_path, {"node1": catalogue.TWO_SUBNETS})
    copied(cluster, "One manager for each of two subnets")
    assert (cluster.managers(), cluster.managers("storage")) == (["node1"], ["node1"])


def test_a_partitions_interface_is_given_to_the_jobs(tmp_path):
    cluster = with_a_manager(tmp_path)
    copied(cluster, "Add a partition's interface, and give it to the jobs")
    host = cluster.host("node2")
    assert cluster.reaches("node2", "10.21.0.1", 4092)
    assert ("0x8002" in host.read("/etc/nccl.conf"), "node1-storage" in host.read("/etc/hosts")) == (True, True)


def test_addresses_change_and_go(tmp_path):
    cluster = with_addresses(tmp_path, prefix="10.9.9")
    copied(cluster, "Change an address, or take over an interface")
    assert cluster.reaches("node2", "10.20.0.1")
    copied(cluster, "Remove the interfaces")
    assert not cluster.reaches("node2", "10.20.0.1")


def test_a_bond_survives_a_pulled_cable(tmp_path):
    cluster = with_drivers(tmp_path, dict.fromkeys(["node1", "node2"], catalogue.TWO_PORTS))
    cluster.start_switch_manager()
    copied(cluster, "Bond two ports")
    cluster.pull_cable("node2")
    assert cluster.reaches("node2", "10.20.0.1")


def test_verify_passes_and_holds_links_to_their_rate(tmp_path):
    cluster = with_addresses(tmp_path)
    for name in cluster.names:
        converge(cluster, name, "memlock")
    assert "verify passed: 2 hosts" in copied(cluster, "Check that traffic flows").text
    run = play(cluster, PLAYS["Hold the links to the rate that was bought"]).refused()
    slow = [finding for finding in run.report["findings"] if finding["code"] == "link_speed_degraded"]
    assert {finding["host"]: bool(finding.get("waived")) for finding in slow} == {"node1": False, "node2": True}
