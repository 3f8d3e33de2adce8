"""The simulation itself, where the playbooks' tests would pass even if it were wrong."""

import subprocess

import pytest
import yaml
from ansible.errors import AnsibleConnectionFailure, AnsibleError
from fleet import catalogue, fence, models, provisioning
from fleet.cluster import Cluster
from fleet.errors import Unsimulated

PARTITIONS = "/etc/opensm/partitions.conf"


def reload_master(cluster, rules):
    master = cluster.host("node1")
    master.write(PARTITIONS, rules)
    master.run(["systemctl", "reload", "opensm"])


def test_without_a_master_ports_stay_active_but_none_comes_up(working):
    for name in ("node2", "node1"):
        working.host(name).run(["systemctl", "stop", "opensm"])
    assert [event.hit_last_manager for event in working.disruptions()] == [False, True]
    assert working.reaches("node3", "10.21.0.1")

    working.reboot("node3")
    assert working.host("node3").value("/sys/class/infiniband/ibp65s0/ports/1/state") == "2: INIT"
    assert not working.reaches("node3", "10.21.0.1")

    working.reboot("node2")
    assert working.reaches("node3", "10.21.0.1")


def test_each_manager_goes_by_the_file_as_it_last_read_it(working):
    working.host("node2").write(PARTITIONS, "Default=0x7fff, ipoib : ALL=full;\n")
    reload_master(working, f"Default=0x7fff, ipoib : ALL=full;\nx=0x5 : ALL=full, {models.guid(3)}=limited;\n")
    assert working.host("node3").pkeys() == [0xFFFF, 0x0005]
    working.power_off("node1")
    assert working.host("node3").pkeys() == [0xFFFF, 0x8002]


@pytest.mark.parametrize("rules", ["# Only a comment.\n", "x=0x5 : ALL;\r\n", "x=0x5 : ALL\n;\n", "x=0x5 : node3;\n"])
def test_a_syntax_error_opens_the_fabric(working, rules):
    reload_master(working, rules)
    assert working.host("node3").pkeys() == [0xFFFF]
    assert "PARSE ERROR" in working.host("node1").read("/var/log/opensm.log")


def test_a_packet_must_fit_its_partition(working):
    assert working.reaches("node3", "10.20.0.1", mtu=2044)
    assert not working.reaches("node3", "10.20.0.1", mtu=2045)


def test_the_probes_find_a_second_holder_and_a_silent_peer(working):
    working.host("node2").run(["ip", "address", "add", "10.20.0.3/16", "dev", "ib0"])
    working.pull_cable("node1")
    tests = [
        {"test": "duplicate", "address": "10.20.0.3", "interface": "ib0"},
        {"test": "ping", "address": "10.20.0.1"},
    ]
    duplicate, ping = working.host("node3").execute("link_test", {"tests": tests})["tests"]
    assert duplicate["holders"] == [models.guid(2)]
    assert ping["status"] == "failed"


def test_failures_come_at_their_execution(bare):
    host = bare.host("node1")
    bare.fail("node1", "error", at=2)
    bare.fail("node1", "crash", at="memlock")
    bare.fail("node1", "unreachable", at=5)
    assert host.execute("drift_info")["facts"]["adapters"][0]["product"] == "ConnectX-6"
    with pytest.raises(AnsibleError, match="Missing sudo password"):
        host.execute("drift_info")
    assert "Traceback" in host.execute("memlock")["module_stderr"]
    assert host.execute("memlock")["changed"]
    for _attempt in range(2):
        with pytest.raises(AnsibleConnectionFailure):
            host.execute("ping")
    bare.mend("node1")
    assert host.execute("ping") == {"ping": "pong"}


def test_ansible_meets_the_failures_and_does_not_wait_for_a_lost_reboot(tmp_path):
    cluster = Cluster(tmp_path, dict.fromkeys(["gpu 1", "fd00::2", "node3", "node4"], catalogue.SERVER))
    cluster.fail("fd00::2", "power_off", at="reboot")
    cluster.fail("node3", "error")
    cluster.fail("node4", "unreachable", at=2)
    tasks = [{"ping": None}, {"raw": "touch /etc/drained"}, {"reboot": None}]
    (tmp_path / "own.yml").write_text(yaml.safe_dump([{"hosts": "all", "become": True, "tasks": tasks}]))
    cluster.play(tmp_path / "own.yml", {}).refused("Timed out waiting", "Missing sudo password", "UNREACHABLE")
    assert [cluster.host(name).exists("/etc/drained") for name in cluster.names] == [True, True, False, False]
    assert cluster.host("gpu 1").boots() == 2


def test_what_is_not_simulated_fails_the_test_and_not_only_the_task(bare, tmp_path):
    tasks = [{"command": "ip -brief neighbour", "ignore_errors": True}]
    (tmp_path / "own.yml").write_text(yaml.safe_dump([{"hosts": "node1", "gather_facts": False, "tasks": tasks}]))
    with pytest.raises(Unsimulated, match="ip -brief neighbour"):
        bare.play(tmp_path / "own.yml", {})


def test_the_fence_stops_a_process_and_a_write_through_a_link(tmp_path):
    (tmp_path / "root").mkdir()
    (tmp_path / "root/link").symlink_to(tmp_path / "outside")
    with pytest.raises(Unsimulated, match="outside the fake root"), fence.around(tmp_path / "root"):
        (tmp_path / "root/link").write_text("")
    with pytest.raises(Unsimulated, match="real machine"), fence.around(tmp_path / "root"):
        subprocess.run(["touch", tmp_path / "outside"], check=False)
    assert not (tmp_path / "outside").exists()


def test_the_short_way_for_large_clusters_ends_where_site_does(working, tmp_path):
    other = Cluster(tmp_path / "other", 3)
    provisioning.run_modules(other, models.WITH_STANDBY, {})
    assert other.snapshot() == working.snapshot()
