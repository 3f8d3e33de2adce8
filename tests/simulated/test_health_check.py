"""The standing check, as site installs it. Scenario `watch` has the real Slurm, timer and node_exporter."""

import re
import subprocess
import sys
from functools import partial

import pytest
from fleet import standing_check, steps
from fleet.models import WITH_STANDBY
from scenario.playbooks import with_networks

from plugins.module_utils._subjects.health_check import program

pytestmark = pytest.mark.long

METRICS = "/var/lib/node_exporter/fabric_rdma.prom"
MODEL = {**WITH_STANDBY, "fabric_health_check": {"drain": True, "metrics_dir": "/var/lib/node_exporter"}}
NARROW = "100 Gb/sec (2X HDR)"


@pytest.fixture
def slurm():
    return standing_check.Slurm()


@pytest.fixture
def cluster(bare):
    return bare.provision(MODEL)


@pytest.fixture
def check_on(slurm):
    return partial(standing_check.check, slurm=slurm)


@pytest.fixture
def check(cluster, check_on):
    return partial(check_on, cluster)


def metrics(cluster, name="node3", path=METRICS):
    lines = cluster.host(name).read(path).splitlines()
    return dict(line.removeprefix("fabric_rdma_").rsplit(" ", 1) for line in lines if line[0] != "#")


def test_a_sound_node_asks_slurm_once_and_says_what_it_should_have(cluster, check, slurm):
    assert [check("node1"), check("node1")] == [(0, "sound: 1 in use\n")] * 2
    assert (slurm.calls, slurm.drained) == (1, {})
    published = metrics(cluster, "node1")
    assert published["healthy"] == published['subnet_manager_master{plane="default"}'] == "1"
    assert published['interface_expected_mtu_bytes{interface="ib0.8002",network="storage"}'] == "4092"


def lose_address(cluster):
    cluster.host("node3").run(["ip", "address", "del", "10.21.0.3/16", "dev", "ib0.8002"])


FAULTS = {
    "no_link": lambda cluster: cluster.pull_cable("node3"),
    "link_width_degraded": lambda cluster: cluster.set_port("node3", 1, rate=NARROW),
    "pcie_link_too_slow": lambda cluster: cluster.set_port("node3", 1, pcie_width=4),
    "error_counters_rising": lambda cluster: cluster.set_port("node3", 1, counters={"counters/symbol_error": 900}),
    "link_flapping": lambda cluster: cluster.set_port("node3", 1, counters={"counters/link_downed": 3}),
    "address_missing": lose_address,
    "no_adapter": lambda cluster: cluster.remove_card("node3", 1),
}


@pytest.mark.parametrize("code", FAULTS)
def test_a_fault_drains_the_node_with_the_finding_as_the_reason(cluster, check, slurm, code):
    check()
    FAULTS[code](cluster)
    assert check()[0] == 1
    assert list(slurm.drained) == ["node3"] and slurm.drained["node3"].startswith(f"fabricops.rdma: {code} on ")
    assert re.findall(r'finding\{code="(\w+)"', cluster.host("node3").read(METRICS)) == [code]


@pytest.mark.parametrize(("reason", "left"), [("none", {}), ("a bad fan", {"node3": "a bad fan"})])
def test_only_what_the_check_drained_is_resumed(cluster, check, slurm, reason, left):
    check()
    slurm.reasons["node3"] = reason
    cluster.set_port("node3", 1, rate=NARROW)
    assert (check()[0], len(slurm.drained)) == (1, 1)
    cluster.set_port("node3", 1, rate=None)
    assert (check()[0], slurm.drained) == (0, left)


def test_after_a_boot_the_last_verdict_stands_until_the_ports_have_had_time(cluster, check, slurm):
    cluster.pull_cable("node3")
    assert (check(uptime=40)[0], slurm.drained) == (0, {})
    assert check()[0] == 1
    cluster.reboot("node3")
    assert (check(uptime=40)[0], len(slurm.drained)) == (1, 1)
    cluster.plug_cable("node3")
    assert (check(uptime=50)[0], slurm.drained) == (0, {})


def test_no_node_is_drained_because_the_subnet_manager_is_away(cluster, check, slurm):
    check()
    for name in ("node1", "node2"):
        cluster.power_off(name)
    cluster.reboot("node3")
    code, printed = check()
    assert (code, slurm.drained, metrics(cluster)["undecided"]) == (0, {}, "1")
    assert "no subnet manager is known to answer" in printed


def test_a_fault_that_may_be_everywhere_drains_a_tenth_at_most(cluster, check, slurm):
    check()
    slurm.reasons.update(dict.fromkeys(["node7", "node8"], "fabricops.rdma: pkey_missing on mlx5_0:1"))
    lose_address(cluster)
    assert "has drained 2 of 20 nodes already" in check()[1]
    assert "node3" not in slurm.drained


def test_a_change_that_waits_for_consent_drains_nobody_until_the_host_has_had_it(cluster, check, slurm):
    model = with_networks(MODEL, {"name": "storage", "subnet": "10.22.0.0/16"})
    assert cluster.play("site", model).passed().pending("disruption")
    assert (check()[0], slurm.drained) == (0, {})
    cluster.play("site", model, allow_disruption=True).passed()
    assert check() == (0, "sound: 1 in use\n")
    cluster.host("node3").run(["ip", "address", "del", "10.22.0.3/16", "dev", "ib0.8002"])
    assert check()[0] == 1


def test_a_network_whose_change_waits_is_watched_as_it_is(cluster, check, slurm):
    cluster.play("site", with_networks(MODEL, {"name": "storage", "subnet": "10.22.0.0/16"}), "--tags", "host")
    assert check() == (0, "sound: 1 in use\n")
    lose_address(cluster)
    check()
    assert "lacks 10.21.0.3/16" in slurm.drained["node3"]


def test_interfaces_that_a_run_changes_without_telling_the_check_drain_nobody(cluster, check, slurm):
    check()
    model = {**MODEL, "fabric_networks": [{"name": "default", "subnet": "10.22.0.0/16"}]}
    cluster.play("site", model, "--tags", "ipoib", allow_disruption=True)
    assert cluster.host("node3").addresses() == {"ib0": ["10.22.0.3/16"]}
    assert (check()[0], check()[0], slurm.drained) == (0, 0, {})
    cluster.host("node3").run(["ip", "address", "del", "10.22.0.3/16", "dev", "ib0"])
    assert check()[0] == 1


def test_a_host_is_not_drained_at_any_step_of_a_move_to_another_tenant(bare, check_on, slurm):
    def tenants(red, blue):
        first = {"partition_flags": {"indx0": 1}}
        networks = [
            {"name": "default", "pkey": "0x7fff", "subnet": "10.20.0.0/16"},
            {"name": "red", "pkey": 0x8010, "subnet": "10.30.0.0/16", "tenant": red, **first},
            {"name": "blue", "pkey": 0x8011, "subnet": "10.31.0.0/16", "tenant": blue, **first},
        ]
        return {**MODEL, "fabric_subnet_managers": ["node1"], "fabric_networks": networks}

    bare.provision(tenants("node3", "node2"))
    assert check_on(bare, "node3")[0] == 0
    for arguments, consent in (([], False), (["--skip-tags", "ipoib,verify"], True), ([], True)):
        bare.play("site", tenants("node2", "node3"), *arguments, allow_disruption=consent)
        assert (check_on(bare, "node3")[0], slurm.drained) == (0, {})
    assert check_on(bare, "node3") == (0, "sound: 1 in use\n")
    assert bare.host("node3").addresses()["ib0"] == ["10.31.0.3/16"]


def test_the_shared_network_is_found_on_its_child_while_index_0_goes_back_to_it(cluster, check):
    red = {"name": "red", "pkey": 0x8010, "subnet": "10.30.0.0/16", "tenant": "node3", "partition_flags": {"indx0": 1}}
    cluster.play("site", with_networks(MODEL, red), allow_disruption=True)
    assert "ib0.ffff" in cluster.host("node3").addresses()
    for _step in steps.Steps(cluster, {**MODEL, "fabric_allow_disruption": True}).site():
        if cluster.host("node3").pkeys()[0] == 0xFFFF:
            break  # The run is killed before the interfaces follow.
    assert (cluster.host("node3").pkeys()[0], check()) == (0xFFFF, (0, "sound: 1 in use\n"))


def test_the_master_alone_writes_the_switches_ports(cluster, check):
    cluster.set_port("node3", 1, switch_counters={"PortRcvErrors": 7})
    path = METRICS.replace(".prom", "_switches.prom")
    assert (check("node1", "--switches")[0], check("node2", "--switches")[0]) == (0, 0)
    place = 'plane="default",guid="0x0002c90300a00000",port="3"'
    published = metrics(cluster, "node1", path)
    assert published[f'switch_port_errors_total{{{place},counter="PortRcvErrors"}}'] == "7"
    assert f'switch_port_info{{{place},switch="leaf1",peer="node3 ibp65s0",peer_port="1"}}' in published
    assert list(metrics(cluster, "node2", path)) == ["switches_timestamp_seconds"]


def test_drift_sees_edits_and_teardown_leaves_nothing(cluster, check):
    check("node1")
    host = cluster.host("node3")
    host.write(host.glob(f"{program.LIBRARY}/*/*/_fabric/checks/rates.py")[0], "")
    cluster.host("node2").run(["systemctl", "stop", "fabricops-rdma-check.timer"])
    assert cluster.play("drift", MODEL).refused().findings() == {("drift", "node2"), ("drift", "node3")}
    cluster.forget_events()
    cluster.play("teardown", MODEL, allow_disruption=True).passed()
    changes = [event.name for event in cluster.events("execution") if event.name in ("health_check", "ipoib")]
    assert changes == ["health_check"] * 3 + ["ipoib"] * 3
    left = [path for name in cluster.names for path in cluster.host(name).files()]
    assert [path for path in left if re.search("check|switches|prom$", path)] == []


def test_the_installed_code_needs_nothing_but_python(cluster):
    host = cluster.host("node3")
    (folder,) = host.glob(f"{program.LIBRARY}/check-*")
    names = [path.removesuffix(".py").replace("/", ".") for path in program.sources()]
    script = f"import sys; sys.path.insert(0, {host.root + folder!r}); import {', '.join(names)}"
    assert subprocess.run([sys.executable, "-ISBc", script], check=False).returncode == 0
