"""fabric_max_down. node1 is master and node2 standby."""

import json
import shutil

import pytest
from fleet import own_plays, steps
from fleet.cluster import Cluster
from fleet.models import MODEL, WITH_STANDBY

pytestmark = pytest.mark.long

ONE = {**WITH_STANDBY, "fabric_max_down": 1}
WARNED = {("hosts_down", None)}


@pytest.fixture
def five(tmp_path):
    return Cluster(tmp_path, 5).provision(WITH_STANDBY)


def excused(run):
    """The hosts of the one warning, in a run that has nothing else to complain of."""
    assert run.passed().findings("error", "warning") == WARNED
    (entry,) = [entry for entry in run.report["findings"] if entry["code"] == "hosts_down"]
    assert [host for host, found in run.report["hosts"].items() if not found["passed"]] == entry["hosts"]
    assert run.report["passed"] and not run.report["test_counts"].get("failed")
    return entry["hosts"]


def lost(*names):
    return {("host_unreachable", name) for name in names}


@pytest.mark.parametrize("playbook", ["site", "verify", "drift"])
def test_a_playbook_exits_with_0_while_a_host_is_down(working, playbook):
    working.power_off("node3")
    assert excused(working.play(playbook, WITH_STANDBY, "-e", "fabric_max_down=1").unchanged()) == ["node3"]


def test_beyond_the_limit_each_host_is_an_error_and_the_limit_is_named(five):
    five.power_off("node3")
    five.power_off("node4")
    run = five.play("verify", WITH_STANDBY, max_down="39%")
    run.refused("2 hosts are down, and fabric_max_down allows 1 (39% of 5)")
    assert (run.code, run.findings("error", "warning")) == (4, lost("node3", "node4"))
    run = five.verify(WITH_STANDBY, max_down="40%")
    assert excused(run) == ["node3", "node4"]
    assert run.report["port_counts"] == {"proven": 3, "failed": 0, "untested": 2}
    assert five.verify(WITH_STANDBY).findings("error", "warning") == lost("node3", "node4")


def test_under_a_limit_the_share_is_of_the_runs_hosts(five):
    five.power_off("node5")
    limit = ["node3", "node4", "node5"]
    assert steps.site(five, WITH_STANDBY, limit, max_down="20%").findings() == lost("node5")
    assert excused(steps.site(five, WITH_STANDBY, limit, max_down="34%")) == ["node5"]


def test_a_run_in_which_no_host_answers_fails(five):
    five.power_off("node5")
    run = steps.site(five, WITH_STANDBY, ["node5"], max_down="100%").refused("No host answers")
    assert lost("node5") <= run.findings()


@pytest.mark.parametrize("manager", ["node1", "node2"])
def test_one_of_two_managers_may_be_down(five, manager):
    five.power_off(manager)
    assert excused(five.verify(ONE)) == excused(steps.site(five, ONE)) == [manager]


def test_all_of_a_planes_managers_may_not_be_down_though_their_opensm_runs(five):
    five.fail("node1", "unreachable")
    five.fail("node2", "unreachable")
    run = five.verify(WITH_STANDBY, max_down=3).refused("Every subnet manager of plane default is down")
    assert run.findings() == lost("node1", "node2")


def test_a_host_that_was_down_from_the_first_site_is_no_drift_and_joins_later(bare):
    bare.power_off("node3")
    assert excused(bare.play("site", ONE)) == excused(bare.play("drift", ONE)) == ["node3"]
    bare.mend("node3")
    assert steps.site(bare, ONE).passed().findings("warning") == set()
    assert bare.reaches("node3", "10.21.0.1")


def with_members(members):
    default, storage = MODEL["fabric_networks"]
    return {**ONE, "fabric_networks": [default, {**storage, "members": members}]}


def test_an_excused_host_keeps_its_partition_and_loses_it_with_consent(tmp_path):
    cluster = Cluster(tmp_path, 4).provision(with_members("node1,node2,node3,node4"))
    cluster.power_off("node3")
    cluster.power_off("node4")
    run = steps.site(cluster, with_members("node1,node2,node3"), max_down=2, allow_disruption=True)
    assert excused(run) == ["node3", "node4"]
    cluster.mend("node3")
    cluster.mend("node4")
    assert (cluster.reaches("node3", "10.21.0.1"), cluster.reaches("node4", "10.21.0.1")) == (True, False)


def test_a_host_that_is_lost_while_this_run_changes_it_is_never_excused(bare):
    bare.fail("node3", "power_off", at="ipoib")
    run = steps.site(bare, ONE).refused("since this run had begun to change it")
    assert run.findings("error", "warning") == lost("node3")


@pytest.mark.parametrize("execution", [2, 3, 4])
def test_a_host_that_goes_down_during_the_tests_fails_neither_its_link_nor_its_partners(five, execution):
    five.fail("node4", "power_off", at=execution)
    run = five.verify(ONE)
    assert excused(run) == ["node4"]
    assert run.report["port_counts"] == {"proven": 4, "failed": 0, "untested": 1}


@pytest.mark.parametrize(("execution", "code"), [(2, "topology_unread"), (4, "counters_unread")])
def test_what_a_lost_host_was_to_read_of_the_switches_is_a_finding(five, execution, code):
    five.fail("node1", "power_off", at=execution)
    run = five.verify(ONE).passed()
    assert run.findings("error", "warning") == {*WARNED, (code, None)}
    assert "node1 was to read it, and was lost during the run" in run.text


def saved_topology(cluster):
    cluster.verify(WITH_STANDBY).passed()
    return shutil.copy(cluster.output / "topology-default.json", cluster.folder)


def cable_plan(cluster):
    rows = [f"{name},{name} ibp65s0,leaf1,Port {port}" for port, name in enumerate(cluster.names, 1)]
    (cluster.folder / "plan.csv").write_text("\n".join(["StartDevice,StartPort,EndDevice,EndPort", *rows]))
    return str(cluster.folder / "plan.csv")


@pytest.mark.parametrize("baseline", [saved_topology, cable_plan])
def test_a_down_hosts_cable_is_not_missing_but_anothers_is(five, baseline):
    verify = {"topology_baseline": baseline(five)}
    five.power_off("node4")
    assert excused(five.verify(ONE, verify=verify)) == ["node4"]
    assert not (five.output / "recabling.txt").exists()
    five.pull_cable("node5")
    run = five.verify(ONE, verify=verify).refused()
    for_the_rack = (five.output / "recabling.txt").read_text()
    assert ("node4" in for_the_rack, "node5" in for_the_rack) == (False, True)
    assert not any("node4" in entry["evidence"] for entry in run.report["findings"] if entry["severity"] == "error")
    assert any(test["test"] == "topology" and test["status"] == "failed" for test in run.report["tests"])


def test_a_down_hosts_cable_is_known_by_the_ledger_where_its_card_bears_another_name(tmp_path):
    cluster = Cluster(tmp_path, 3)
    model = {**ONE, "machines": {"node1": "node1", "node2": "node2", "alias": "node3"}}
    steps.site(cluster, model).passed()
    cluster.verify(model).passed()
    baseline = shutil.copy(cluster.output / "topology-default.json", tmp_path)
    cluster.power_off("node3")
    assert excused(cluster.verify(model, verify={"topology_baseline": baseline})) == ["alias"]


@pytest.mark.parametrize("at", [None, 2])
def test_a_port_whose_only_partner_is_down_is_untested_and_no_error(tmp_path, at):
    networks = [
        {"name": name, "pkey": 0x8010 + number, "subnet": f"10.3{number}.0.0/16", "members": members}
        for number, (name, members) in enumerate([("red", "node1,node2"), ("blue", "node3,node4")])
    ]
    model = {**ONE, "fabric_networks": networks}
    cluster = Cluster(tmp_path, 4).provision(model)
    cluster.fail("node4", "power_off", at=at)
    run = cluster.verify(model)
    assert (run.findings("error", "warning"), run.report["verdict"]) == (WARNED, "not_verified")
    assert [port["host"] for port in run.report["ports"] if port["status"] == "untested"] == ["node3", "node4"]


def test_without_a_model_the_role_goes_on_and_counts_the_hosts_port(working):
    working.power_off("node3")
    play = {"hosts": "all", "gather_facts": False, "become": True, "roles": ["fabricops.rdma.rdma_verify"]}
    run = own_plays.play(working, json.dumps([play]), rdma_verify_level="quick", rdma_verify_max_down="50 %")
    assert excused(run) == ["node3"]
    assert run.report["port_counts"] == {"proven": 2, "failed": 0, "untested": 1}


def merged(cluster, slices, max_down, **variables):
    """Give each slice's exit code, and the merge."""
    model, codes = {**WITH_STANDBY, "fabric_max_down": max_down, **variables}, []
    for names in slices:
        own = {"fabric_partial_inventory": True, "fabric_output_dir": str(cluster.folder / f"slice-{names[0]}")}
        codes.append(cluster.verify({**model, **own, "machines": {name: name for name in names}}).code)
    return codes, cluster.play("merge", model, merge_reports=str(cluster.folder / "slice-*/verify.json"))


@pytest.fixture
def six(tmp_path):
    return Cluster(tmp_path, 6).provision(WITH_STANDBY)


SLICES = (["node1", "node3", "node5"], ["node2", "node4", "node6"])


def test_merge_fails_a_job_whose_slices_are_each_within_the_limit_and_together_beyond_it(six):
    six.power_off("node5")
    six.power_off("node6")
    codes, run = merged(six, SLICES, 1)
    assert (codes, run.refused("2 hosts are down").findings("error", "warning")) == ([0, 0], lost("node5", "node6"))


def test_merge_passes_a_job_that_is_within_its_share_though_one_slice_is_not(six):
    six.power_off("node5")
    codes, run = merged(six, SLICES, "20%")
    assert (codes, excused(run)) == ([2, 0], ["node5"])


def test_only_merge_sees_that_a_planes_managers_are_all_down(six):
    six.fail("node1", "unreachable")
    six.fail("node2", "unreachable")
    codes, run = merged(six, SLICES, 2)
    assert (codes, run.refused("Every subnet manager").findings()) == ([0, 0], lost("node1", "node2"))


def test_a_cable_is_excused_with_its_host_though_its_slice_had_more_than_its_share(six):
    verify = {"topology_baseline": saved_topology(six)}
    six.power_off("node5")
    codes, run = merged(six, SLICES, "20%", fabric_verify=verify)
    assert (codes, run.passed().report["test_counts"].get("failed")) == ([2, 0], None)


@pytest.mark.parametrize("max_down", [1, "20%"])
def test_a_slice_whose_one_host_has_lost_its_partner_does_not_fail_the_job(six, max_down):
    six.power_off("node5")
    codes, run = merged(six, (six.names[:4], six.names[4:]), max_down)
    assert (codes, run.passed().findings("error", "warning")) == ([0, 2], WARNED)
    assert (run.report["verdict"], run.report["hosts"]["node6"]["verdict"]) == ("not_verified", "not_verified")


def test_a_job_in_which_no_slice_proved_a_port_fails(tmp_path):
    cluster = Cluster(tmp_path, 4).provision(WITH_STANDBY)
    cluster.power_off("node3")
    cluster.power_off("node4")
    run = merged(cluster, (["node1", "node3"], ["node2", "node4"]), 2)[1]
    assert run.refused().findings() == {("nothing_tested", None)}
