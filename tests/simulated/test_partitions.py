import pytest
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


def tenant_partitions(red, blue, **of_blue):
    return [
        {"name": "Default", "pkey": "0x7fff", "members": [models.guid(1)], "limited_members": ["ALL"]},
        {"name": "red", "pkey": "0x8010", "members": [models.guid(number) for number in red]},
        {"name": "blue", "pkey": "0x8011", "members": [models.guid(number) for number in blue], **of_blue},
    ]


@pytest.fixture
def opensm(working):
    """The module alone, on the master. node3 is in red."""

    def run(partitions, allow_disruption=False, **instance):
        options = {"instances": [{"partitions": partitions, **instance}], "allow_disruption": allow_disruption}
        return working.host("node1").execute("opensm", options)

    assert not run(tenant_partitions([3], []), allow_disruption=True).get("failed")
    return run


def test_the_module_alone_moves_a_port_that_is_kept_apart_only_as_a_whole(working, opensm):
    assert len(opensm(tenant_partitions([], [2, 3]))["pending"]) == 2
    assert [working.host(name).pkeys() for name in ("node2", "node3")] == [[0x7FFF, 0x8011], [0x7FFF, 0x8010]]


def test_the_module_alone_moves_a_first_key_only_with_consent(working, opensm):
    opensm(tenant_partitions([3], [], flags={"indx0": 1}), allow_disruption=True)
    assert "takes index 0" in opensm(tenant_partitions([3], [2], flags={"indx0": 1}))["pending"][0]["what"]
    assert working.host("node2").pkeys() == [0x7FFF]


def test_a_manager_takes_only_partitions_that_were_worked_out_from_its_ledger(working, opensm):
    def checksum():
        return working.host("node1").execute("drift_info")["ledgers"]["default"]["checksum"]

    earlier = checksum()
    opensm(tenant_partitions([2, 3], []))
    assert "have changed here" in opensm(tenant_partitions([], [3]), True, ledger_checksum=earlier)["msg"]
    assert working.host("node2").pkeys() == [0x7FFF, 0x8010]
    assert opensm(tenant_partitions([2], [3]), ledger_checksum=checksum())["pending"] == []
    assert working.host("node3").pkeys() == [0x7FFF, 0x8011]


def test_a_port_that_was_moved_by_hand_is_not_put_in_both(working, opensm):
    master, path = working.host("node1"), "/etc/opensm/partitions.conf"
    master.write(path, master.read(path).replace("red=0x8010", "x=0x8011").replace("blue=0x8011", "red=0x8010"))
    master.run(["systemctl", "reload", "opensm"])
    opensm(None)
    assert working.host("node3").pkeys() == [0x7FFF, 0x8011]
