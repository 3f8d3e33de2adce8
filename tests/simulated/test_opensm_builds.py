"""NVIDIA's opensm, which raises its priority as master, and the upstream one on NDR."""

import pytest
from fleet import catalogue, models
from fleet.cluster import Cluster
from scenario.playbooks import with_networks

NAMES = ["node1", "node2", "node3"]
DOCA = {**models.WITH_STANDBY, **models.DOCA}
NDR_HOST = catalogue.Shape(cards=(catalogue.Card(**catalogue.NDR),))


@pytest.fixture
def nvidias(tmp_path):
    return Cluster(tmp_path, dict.fromkeys(NAMES, catalogue.VENDOR_STACK)).provision(DOCA)


@pytest.fixture
def fast(tmp_path):
    return Cluster(tmp_path, dict.fromkeys(NAMES, NDR_HOST))


def test_a_standby_that_has_taken_over_is_not_restarted_and_can_stand_in(nvidias):
    nvidias.power_off("node1")
    assert "priority 14 state 3" in nvidias.host("node2").run(["sminfo", "-C", "mlx5_0", "-P", "1"]).out
    nvidias.forget_events()
    assert not nvidias.play("site", DOCA).changed

    with_tenant = with_networks(DOCA, {"name": "tenant", "pkey": 0x8003, "subnet": "10.22.0.0/16"})
    nvidias.play("site", with_tenant)
    nvidias.power_on("node1")
    assert (nvidias.master(), nvidias.reaches("node3", "10.22.0.2")) == ("node2", True)
    nvidias.play("site", with_tenant).passed()
    assert [event.kind for event in nvidias.disruptions() if event.host == "node2"] == ["opensm_reload"] * 2


def test_a_bare_ndr_fabric_gets_both_managers_and_a_note(fast):
    report = fast.play("site", models.WITH_STANDBY).passed().report
    assert (fast.managers(), report["pending"]) == (["node1", "node2"], [])
    assert {note["host"] for note in report["notes"] if "runs at NDR" in note["what"]} == {"node1", "node2"}


def test_a_switch_keeps_its_ndr_fabric_until_there_is_consent(fast):
    fast.start_switch_manager()
    run = fast.play("site", models.WITH_STANDBY, "--skip-tags", "ipoib", adopt=True)
    assert (fast.managers(), "could take over" in run.pending("disruption")) == (["switch"], True)
    fast.play("site", models.WITH_STANDBY, "--skip-tags", "ipoib", adopt=True, allow_disruption=True)
    assert fast.master() == "node1"


def test_a_first_manager_that_loses_the_tie_stays_standby_and_nothing_is_restarted(tmp_path):
    model = {**DOCA, "fabric_subnet_managers": ["node2", "node1"]}
    cluster = Cluster(tmp_path, dict.fromkeys(NAMES, catalogue.VENDOR_STACK)).provision(model)
    cluster.power_off("node2")
    cluster.power_on("node2")
    cluster.play("site", model, "--skip-tags", "verify").unchanged()
    assert cluster.managers() == ["node1", "node2"]
