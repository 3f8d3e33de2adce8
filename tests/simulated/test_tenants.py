import shutil

import pytest
from fleet import steps
from fleet.cluster import Cluster
from fleet.models import MODEL, WITH_STANDBY, guid
from fleet.tenancy import on_ufm, serving_ufm, tenant_network
from scenario.playbooks import with_networks
from stand_ins.ufm import WRITES

RED = {"name": "red", "pkey": 0x8010, "subnet": "10.30.0.0/16", "tenant": "node2,node3"}
FIRST = {"partition_flags": {"indx0": 1}}


def test_a_tenant_takes_index_0_and_leaves_it_only_with_consent(working):
    node3, model = working.host("node3"), with_networks(WITH_STANDBY, {**RED, **FIRST})
    before = node3.addresses()
    run = working.play("site", model).passed()
    assert "would take index 0" in run.pending("disruption")
    assert ("tenant_not_isolated", None) in run.findings("warning")
    assert (working.events("deactivation", "carrier_lost"), working.host("node3").pkeys()[0]) == ([], 0xFFFF)
    assert working.reaches("node3", "10.30.0.2")

    working.play("site", model, allow_disruption=True).passed()
    assert working.host("node3").addresses() == {
        "ib0": ["10.30.0.3/16"],
        "ib0.8002": ["10.21.0.3/16"],
        "ib0.ffff": ["10.20.0.3/16"],
    }
    assert all(working.reaches("node3", address) for address in ("10.20.0.1", "10.21.0.1", "10.30.0.2"))
    assert working.play("verify", {}, verify="quick").passed().findings() == set()

    working.forget_events()
    assert "red" in working.play("site", WITH_STANDBY).unchanged().pending("disruption")
    assert working.disruptions() == []
    working.play("site", WITH_STANDBY, allow_disruption=True).passed()
    assert working.host("node3").addresses() == before


def test_no_fabric_is_built_in_which_two_tenants_meet(working):
    blue = {"name": "blue", "pkey": 0x8011, "tenant": "node3"}
    model = with_networks(MODEL, {**RED, "tenant": "node2"}, blue)
    working.play("site", model).refused("the default partition of plane default is open", "No host was changed")
    assert working.events("execution") == []
    assert ("tenant_not_isolated", None) in steps.verify(working, model).findings("error")


def test_tenants_reach_the_shared_hosts_and_not_each_other(tmp_path):
    cluster = Cluster(tmp_path, 4)
    networks = [
        {"name": "default", "pkey": "0x7fff", "subnet": "10.20.0.0/16"},
        {**RED, **FIRST},
        {"name": "blue", "pkey": 0x8011, "tenant": "node4"},
    ]
    run = cluster.play("site", {**MODEL, "fabric_networks": networks}).passed()
    assert (run.findings("error", "warning"), run.report["pending"]) == (set(), [])
    assert cluster.host("node2").pkeys() == [0x8010, 0x7FFF]
    assert all(cluster.reaches(name, "10.20.0.1") for name in ("node2", "node4"))
    assert cluster.reaches("node2", "10.30.0.3")
    assert not cluster.reaches("node2", "10.20.0.4")


def test_a_host_keeps_its_old_tenant_while_the_managers_are_outside_the_run(bare):
    blue = {"name": "blue", "pkey": 0x8011, "subnet": "10.31.0.0/16", "tenant": "node1"}
    meeting = {**MODEL, "fabric_verify": {"waivers": ["tenant_not_isolated"]}}
    bare.provision(with_networks(meeting, RED, blue))
    moved = with_networks(meeting, {**RED, "tenant": "node2"}, {**blue, "tenant": "node1,node3"})
    run = bare.play("site", moved, "--limit", "node3", allow_disruption=True).refused()
    assert bare.reaches("node3", "10.30.0.2")
    assert "node3 keeps its interface on red until it can join blue" in run.pending("attention")
    bare.play("site", moved, allow_disruption=True).passed()
    assert (bare.reaches("node3", "10.30.0.2"), bare.reaches("node3", "10.31.0.1")) == (False, True)


SHARED = {"name": "default", "pkey": "0x7fff", "subnet": "10.20.0.0/16"}
BEFORE = {"red": ["node2", "node3"], "blue": ["node4"]}
MOVED = {"red": ["node2"], "blue": ["node3", "node4"]}


def two_tenants(groups, managed_by=None):
    networks = [tenant_network("red"), tenant_network("blue")]
    if not managed_by:
        return {**MODEL, "fabric_networks": [SHARED, *networks], "groups": groups}
    ports = {"name": "ports", "pkey": "0x7fff", "limited_members": "all"}
    model = {"fabric_host_number": "name", "fabric_networks": [ports, *networks], "fabric_hosts": "all:!node1"}
    return {**model, **on_ufm(managed_by), "groups": groups}


@pytest.fixture
def four(tmp_path):
    return Cluster(tmp_path, 4)


@pytest.fixture
def tenanted(four):
    steps.site(four, two_tenants(BEFORE)).passed()
    return four


def test_a_move_waits_as_a_whole_and_is_not_verified_until_it_is_made(tenanted):
    run = tenanted.play("site", two_tenants(MOVED)).unchanged()
    assert "site NOT VERIFIED" in run.text and "node3: it waits to join blue" in run.text
    assert run.findings("warning") == {("pkey_not_in_model", "node3")}
    tenanted.play("site", two_tenants(MOVED), "--tags", "ipoib", allow_disruption=True)
    assert (tenanted.host("node3").pkeys(), tenanted.reaches("node3", "10.30.0.2")) == ([0x7FFF, 0x8010], True)
    assert tenanted.play("site", two_tenants(MOVED), allow_disruption=True).passed().findings("warning") == set()
    assert (tenanted.host("node3").pkeys(), tenanted.reaches("node3", "10.31.0.4")) == ([0x7FFF, 0x8011], True)


def test_a_first_key_waits_in_a_run_that_skips_the_interfaces(working):
    model = with_networks(WITH_STANDBY, {**RED, **FIRST})
    run = working.play("site", model, "--skip-tags", "ipoib,verify", allow_disruption=True).passed()
    assert "does not skip the tag ipoib" in run.pending("attention")
    assert working.reaches("node3", "10.20.0.1")


def test_verify_names_a_member_that_is_not_in_the_run(tenanted):
    model = {**two_tenants({**BEFORE, "red": ["node2"]}), "machines": {n: n for n in ("node1", "node2", "node4")}}
    (entry,) = tenanted.verify(model, verify="quick").passed().report["findings"]
    assert (entry["code"], f"{guid(3)} (of node3)" in entry["evidence"]) == ("member_not_in_model", True)


def test_the_run_that_was_overtaken_changes_nothing_and_says_what_to_do(four):
    without_node4 = {**two_tenants({**BEFORE, "blue": []}), "machines": {name: name for name in four.names[:3]}}
    steps.site(four, without_node4).passed()
    moved = {"groups": {"red": ["node2"], "blue": ["node3"]}, "fabric_allow_disruption": True}
    slower = steps.Steps(four, {**without_node4, **moved})
    rest_of_it = slower.site()
    next(rest_of_it)
    steps.site(four, two_tenants(BEFORE)).passed()
    list(rest_of_it)
    slower.report().refused("bring your inventory up to date")
    assert (four.host("node4").pkeys(), four.reaches("node3", "10.30.0.2")) == ([0x7FFF, 0x8011], True)


@pytest.mark.parametrize("limit", [None, ["node2"]], ids=["whole", "the standby alone"])
def test_an_empty_list_stops_no_manager_until_another_answers(working, limit):
    model = {**WITH_STANDBY, "fabric_subnet_managers": []}
    run = steps.site(working, model, limit, allow_disruption=True)
    assert ("no other answers" in run.pending("attention"), working.managers()) == (True, ["node1", "node2"])
    working.start_switch_manager()
    steps.site(working, model, allow_disruption=True)
    assert working.managers() == ["switch"]


def test_on_ufm_each_job_may_start_with_an_empty_folder(four):
    def job(playbook, groups, **consent):
        shutil.rmtree(four.output, ignore_errors=True)
        return four.play(playbook, two_tenants(groups, ufm), **consent)

    with serving_ufm(four) as ufm:
        steps.site(four, two_tenants(BEFORE, ufm)).passed()
        ufm.fail(503, WRITES)
        job("site", MOVED, allow_disruption=True).refused("HTTP 503")
        assert four.reaches("node3", "10.30.0.2")
        ufm.faults.clear()

        four.power_off("node3")
        assert job("site", MOVED, allow_disruption=True).findings() >= {("host_unreachable", "node3")}
        four.power_on("node3")
        assert four.host("node3").pkeys() == [0x7FFF]
        job("site", MOVED, allow_disruption=True).passed()

        ufm.add(0x11, "0x0002c90300000001")
        ufm.add(0x99, guid(2))
        ufm.on_change(ufm)
        named = {("member_not_in_model", None), ("pkey_not_in_model", "node2")}
        assert job("drift", MOVED).passed().findings("warning") == named
        assert four.verify(two_tenants(MOVED, ufm), verify="quick").findings("warning") == named

        job("teardown", MOVED, allow_disruption=True).passed()
        assert {key: list(ufm.members(key)) for key in ufm.partitions} == {
            0x11: ["0x0002c90300000001"],
            0x99: [guid(2)],
        }
        assert four.host("node2").read("/var/lib/fabricops-rdma/ufm-ledger.json") is None


@pytest.mark.parametrize("qos", [{"mtu": 4092}, {"rate_gbps": 100}], ids=["mtu", "rate"])
def test_a_new_qos_on_ufm_is_pending_until_the_fabric_shows_it(four, qos):
    with serving_ufm(four) as ufm:
        steps.site(four, two_tenants(BEFORE, ufm)).passed()
        wide = with_networks(two_tenants(BEFORE, ufm), {"name": "red", **qos})
        for _run in range(2):
            shutil.rmtree(four.output)
            assert "until UFM restarts" in steps.site(four, wide, allow_disruption=True).pending("attention")
        assert four.reaches("node2", "10.30.0.3", mtu=2044)
        ufm.restart()
        assert steps.site(four, wide).report["pending"] == []
        assert four.reaches("node2", "10.30.0.3", mtu=qos.get("mtu", 2044))


def test_a_tenants_host_that_was_left_a_full_member_fails_site(four):
    def served_by(members):
        return with_networks(two_tenants(BEFORE), {"name": "default", "members": members, "limited_members": "all"})

    steps.site(four, served_by("node1,node3"), verify={"waivers": ["tenant_not_isolated"]})
    assert steps.site(four, served_by("node1")).findings() == {("pkey_membership_wrong", "node3")}
    steps.site(four, served_by("node1"), allow_disruption=True).passed()
