"""A step that fails is rolled back and reported on its host, and the other hosts finish."""

import pytest
import yaml
from fleet.models import WITH_STANDBY
from scenario.playbooks import with_networks

WITH_TENANT = with_networks(WITH_STANDBY, {"name": "tenant", "pkey": 0x8003, "subnet": "10.22.0.0/16"})


def test_in_the_host_stage(working):
    before = working.host("node3").snapshot()
    working.fail("node3", "command", command="systemctl daemon-reload")
    run = working.play("site", {**WITH_STANDBY, "fabric_memlock": 4194304}).refused("Input/output error")
    assert run.findings() == {("step_failed", "node3")}
    assert working.host("node3").snapshot() == before
    assert [working.host(name).snapshot()["memlock"] for name in ("node1", "node2")] == [str(2**32)] * 2


def test_in_the_subnet_manager_stage(working):
    before = working.host("node1").files("/etc/opensm")
    working.fail("node1", "command", command="systemctl reload opensm", times=1)
    run = working.play("site", {**WITH_STANDBY, "fabric_opensm_options": {"sweep_interval": 30}}).refused()
    assert run.findings() == {("step_failed", "node1")}
    assert working.host("node1").files("/etc/opensm") == before
    assert "sweep_interval 30" not in working.host("node2").read("/etc/opensm/opensm.conf")
    assert working.managers() == ["node1", "node2"]
    assert working.reaches("node3", "10.21.0.1", mtu=4092)


def test_in_the_ipoib_stage(working):
    before = working.host("node3").snapshot()
    working.fail("node3", "command", command="nmcli connection reload", times=1)
    run = working.play("site", WITH_TENANT).refused("Input/output error")
    assert run.findings() == {("step_failed", "node3")}
    assert working.host("node3").snapshot() == before
    assert working.reaches("node2", "10.22.0.1")
    assert working.reaches("node3", "10.21.0.1", mtu=4092)


@pytest.mark.parametrize("at", [1, 3], ids=["in the survey", "in its turn"])
def test_any_errors_fatal_in_ones_own_play_leaves_a_report_that_blames_the_host(working, at):
    working.fail("node2", "error", at=at)
    play = {"hosts": "all", "gather_facts": False, "any_errors_fatal": True, "roles": ["fabricops.rdma.rdma_verify"]}
    (working.folder / "own.yml").write_text(yaml.safe_dump([play]))
    run = working.play(working.folder / "own.yml", WITH_STANDBY).refused("Missing sudo password")
    assert run.findings() == {("step_failed", "node2")}
