from fleet import models
from fleet.models import WITH_STANDBY
from scenario.playbooks import with_networks

TENANT = {"name": "tenant", "pkey": 0x8003, "subnet": "10.22.0.0/16", "members": "node1", "limited_members": "all"}
WITHOUT_STORAGE = {**WITH_STANDBY, "fabric_networks": WITH_STANDBY["fabric_networks"][:1]}


def happened(cluster):
    return [(event.kind, event.host) for event in cluster.disruptions()]


def test_a_new_partition_needs_no_consent_and_reaches_the_standby_first(working):
    working.play("site", with_networks(WITH_STANDBY, TENANT)).passed()
    assert happened(working) == [("opensm_reload", "node2"), ("opensm_reload", "node1")]
    assert not any(event.managers_in_batch for event in working.disruptions())
    assert working.reaches("node3", "10.22.0.1")
    assert not working.reaches("node3", "10.22.0.2")

    working.power_off("node1")
    assert working.master() == "node2"
    assert working.host("node3").pkeys() == [0xFFFF, 0x8002, 0x0003]


def test_a_partition_stays_without_consent(working):
    run = working.play("site", WITHOUT_STORAGE).passed()
    assert "storage" in run.pending("disruption")
    assert working.reaches("node3", "10.21.0.1", mtu=4092)
    assert happened(working) == []


def test_a_partition_goes_with_consent(working):
    run = working.play("site", WITHOUT_STORAGE, allow_disruption=True).passed()
    assert run.report["pending"] == []
    assert working.host("node3").pkeys() == [0xFFFF]
    assert working.host("node3").addresses() == {"ib0": ["10.20.0.3/16"]}
    assert {event.name for event in working.events("deactivation", "carrier_lost")} == {"ib0.8002"}


def test_a_larger_mtu_waits_for_consent_and_then_restarts_the_standby_and_the_master(working):
    wide = with_networks(WITH_STANDBY, {"name": "default", "mtu": 4092})
    assert "another mtu" in working.play("site", wide).unchanged().pending("disruption")
    working.play("site", wide, allow_disruption=True).passed()
    assert happened(working) == [("opensm_restart", "node2"), ("opensm_restart", "node1")]
    assert [event.other_managers for event in working.disruptions()] == [["node1"], ["node2"]]
    assert working.reaches("node3", "10.20.0.1", mtu=4092)


def test_a_member_that_is_off_keeps_its_place(working):
    working.power_off("node3")
    run = working.play("site", with_networks(WITH_STANDBY, TENANT), allow_disruption=True).refused()
    assert run.findings() == {("host_unreachable", "node3")}
    assert working.reaches("node2", "10.22.0.1")
    assert models.guid(3) in working.host("node1").read("/etc/opensm/partitions.conf")

    working.power_on("node3")
    assert working.reaches("node3", "10.21.0.1", mtu=4092)
