"""No failure skips a safety rule, and none passes."""

import re
from xml.etree import ElementTree

import pytest
import yaml
from fleet import catalogue, models
from fleet.cluster import Cluster
from fleet.models import WITH_STANDBY
from scenario.playbooks import with_networks

TENANT = {"name": "tenant", "pkey": 0x8003, "subnet": "10.22.0.0/16"}
WITH_TENANT = with_networks(WITH_STANDBY, TENANT)
NEW_OPTION = {**WITH_STANDBY, "fabric_opensm_options": {"routing_engine": "updn"}}


def own_playbook(cluster, *plays):
    path = cluster.folder / "own.yml"
    path.write_text(yaml.safe_dump(list(plays)))
    return path


@pytest.fixture
def client_first(tmp_path):
    """node3 comes first in the inventory, and has the first address."""
    return Cluster(tmp_path, dict.fromkeys(["node3", "node1", "node2"], catalogue.SERVER)).provision(WITH_STANDBY)


def assert_the_rest_of_the_run_happened(cluster, run):
    restarts = cluster.events("opensm_restart")
    assert [(event.host, event.managers_in_batch) for event in restarts] == [("node2", ()), ("node1", ())]
    assert run.findings() == {("step_failed", "node3")}
    assert {test["status"] for test in run.report["tests"]} == {"passed"}


def test_the_first_host_fails_outside_our_code(client_first):
    model = {**NEW_OPTION, "hosts": {"node3": {"ansible_python_interpreter": "{{ not_defined }}"}}}
    assert_the_rest_of_the_run_happened(client_first, client_first.play("site", model).refused("not_defined"))


def test_site_is_imported_after_a_play_that_lost_the_first_host(client_first):
    lose = {"hosts": "all", "gather_facts": False, "tasks": [{"fail": {}, "when": "inventory_hostname == 'node3'"}]}
    path = own_playbook(client_first, lose, {"import_playbook": "fabricops.rdma.site"})
    assert_the_rest_of_the_run_happened(client_first, client_first.play(path, NEW_OPTION).refused("an earlier play"))


@pytest.mark.parametrize(("playbook", "at"), [("site", "link_test"), ("verify", 3), ("drift", "drift_info")])
def test_a_host_that_fails_outside_our_code_fails_every_report(working, playbook, at):
    working.fail("node3", "error", at=at)
    run = working.play(playbook, WITH_STANDBY).refused("Missing sudo password", f"{playbook} FAILED")
    assert (run.findings(), run.report["hosts"]["node3"]["passed"]) == ({("step_failed", "node3")}, False)
    cases = ElementTree.parse(working.output / f"{playbook}.xml").findall(".//testcase[failure]")
    assert [case.get("classname") for case in cases] == ["node3"]


def test_a_report_is_written_when_every_host_fails(bare):
    run = bare.play("site", {**WITH_STANDBY, "ansible_user": "{{ not_defined }}"}).refused()
    assert run.findings() == {("step_failed", name) for name in bare.names}


def test_a_dead_host_recaps_as_unreachable(working):
    working.power_off("node3")
    run = working.play("site", WITH_STANDBY).refused()
    assert run.findings() == {("host_unreachable", "node3")}
    assert re.findall(r"^(\S+) +:.* unreachable=1 +failed=0", run.text, re.MULTILINE) == ["node3"]


def test_hosts_with_odd_names_are_provisioned_and_tested(tmp_path):
    cluster = Cluster(tmp_path, dict.fromkeys(["head 1", "fd00:1::2", "gpu,3"], catalogue.SERVER))
    run = cluster.play("site", {**WITH_STANDBY, "fabric_subnet_managers": ["head 1", "fd00:1::2"]}).passed()
    assert {test["host"] for test in run.report["tests"] if test["status"] == "passed"} == set(cluster.names)
    assert cluster.managers() == ["head 1", "fd00:1::2"]


@pytest.fixture
def new_driver(tmp_path):
    cluster = Cluster(tmp_path, dict.fromkeys(["node1", "node2", "node3"], catalogue.VENDOR_STACK))
    cluster.provision({**WITH_STANDBY, **models.DOCA})
    for name in cluster.names:
        cluster.host(name).put_new_driver_on_disk()
    return cluster


@pytest.mark.parametrize(
    ("consent", "kind", "at"),
    [
        ("allow_disruption", "unreachable", "rdma_stack"),
        ("allow_reboot", "power_off", "reboot"),
        ("allow_reboot", "error", 2),
    ],
    ids=["during its own turn", "it does not come back", "when it is asked on the master's behalf"],
)
def test_the_master_is_spared_once_the_standby_is_lost(new_driver, consent, kind, at):
    if kind == "error":  # Without work of its own, its second execution is that question.
        new_driver.reboot("node2")
        new_driver.forget_events()
    new_driver.fail("node2", kind, at=at)
    run = new_driver.play("site", {**WITH_STANDBY, **models.DOCA}, **{consent: True}).refused()
    assert {event.host for event in new_driver.events("reboot", "driver_restart")} - {"node2"} == {"node3"}
    assert {host for _code, host in run.findings()} == {"node2"}
    assert "node1 is the last subnet manager that is known to work" in run.pending("attention")


def test_with_a_working_standby_both_managers_restart_in_turn_whatever_the_tags(new_driver):
    new_driver.play("site", {**WITH_STANDBY, **models.DOCA}, "--skip-tags", "host", allow_disruption=True).passed()
    restarts = [(event.host, event.hit_last_manager) for event in new_driver.events("driver_restart")]
    assert restarts == [("node3", False), ("node2", False), ("node1", False)]


def test_upgrade_does_not_drain_the_last_working_manager(new_driver):
    new_driver.power_off("node2")
    run = new_driver.play("upgrade", {**WITH_STANDBY, **models.DOCA}, "--limit", "node1", allow_reboot=True)
    assert ("upgrade_stopped", None) in run.refused("node1 is the last subnet manager").findings()
    assert new_driver.events("reboot") == []
    assert not new_driver.host("node1").exists("/var/lib/fabricops-rdma/upgrading.json")


def upgrade_with(cluster, **hooks):
    settings = {}
    for name, tasks in hooks.items():
        settings[name] = str(cluster.folder / f"{name}.yml")
        (cluster.folder / f"{name}.yml").write_text(yaml.safe_dump(tasks))
    return cluster.play("upgrade", {**WITH_STANDBY, **models.DOCA, "fabric_upgrade": settings}, allow_reboot=True)


def test_the_verify_role_in_a_resume_task_is_a_run_of_its_own(new_driver):
    verify = {"include_role": {"name": "fabricops.rdma.rdma_verify"}, "vars": {"rdma_verify_level": "Quick"}}
    run = upgrade_with(new_driver, resume_tasks=[verify]).passed()
    assert [event.host for event in new_driver.events("reboot")] == ["node3", "node2", "node1"]
    assert (run.report["playbook"], len(run.report["hosts"]), run.text.count("verify passed: 1 host")) == (
        "upgrade",
        3,
        3,
    )


def test_an_upgrade_that_loses_a_whole_batch_in_a_drain_has_a_report(new_driver):
    new_driver.fail("node3", "unreachable", at="ping")
    run = upgrade_with(new_driver, drain_tasks=[{"ping": {}}]).refused()
    assert (run.findings(), run.report["hosts"]["node3"]["passed"]) == ({("upgrade_stopped", None)}, False)


@pytest.mark.parametrize("at", ["memlock", "opensm"])
def test_a_bare_fabric_comes_up_on_the_standby(bare, at):
    bare.fail("node1", "crash", at=at)
    run = bare.play("site", WITH_STANDBY).refused()
    assert (bare.managers(), bare.reaches("node3", "10.21.0.2", mtu=4092)) == (["node2"], True)
    assert run.findings("error", "warning") == {("step_failed", "node1")}
    bare.play("site", WITH_STANDBY).passed()
    assert bare.managers() == ["node1", "node2"]


def test_a_corrected_model_mends_hosts_that_fail_for_what_the_managers_hold(working):
    first = with_networks(WITH_STANDBY, {**TENANT, "partition_flags": {"indx0": 1}})
    working.fail("node3", "crash", at="ipoib", times=1)
    working.play("site", first, allow_disruption=True).refused()
    assert not working.reaches("node3", "10.20.0.1") or not working.reaches("node3", "10.22.0.1")
    working.play("site", WITH_TENANT, allow_disruption=True).passed()
    assert working.reaches("node3", "10.20.0.1")
    assert working.reaches("node3", "10.22.0.1")


def test_a_reboot_that_was_left_pending_is_made_once_it_is_allowed(tmp_path):
    cluster = Cluster(tmp_path, {"node1": catalogue.SERVER, "node2": catalogue.VPI_AS_ETHERNET})
    model = {**models.MODEL, "hosts": {"node2": {"fabric_hca": {"port_types": ["ib"]}}}}
    assert "LINK_TYPE_P1" in cluster.play("site", model).refused().pending("reboot")
    run = cluster.play("site", model, allow_reboot=True).passed()
    assert ([event.host for event in cluster.events("reboot")], run.report["pending"]) == (["node2"], [])
    assert cluster.reaches("node2", "10.21.0.1", mtu=4092)


def test_a_new_host_without_the_managers_gets_the_open_networks(bare):
    bare.play("site", WITH_STANDBY, "--limit", "storage").passed()
    run = bare.play("site", WITH_STANDBY, "--limit", "node3").refused("subnet managers included in --limit")
    assert (run.findings(), bare.reaches("node3", "10.20.0.1")) == ({("pkey_missing", "node3")}, True)
    assert bare.host("node3").addresses() == {"ib0": ["10.20.0.3/16"]}


def test_a_master_that_missed_a_change_does_not_take_over(working):
    working.power_off("node1")
    run = working.play("site", WITH_TENANT).refused()
    assert run.findings("error", "warning") == {("host_unreachable", "node1"), ("subnet_manager_stale", None)}
    assert not working.play("site", WITH_TENANT).changed
    working.power_on("node1")
    assert (working.managers(), working.reaches("node3", "10.22.0.2")) == (["node2", "node1"], True)
    working.forget_events()
    assert working.play("site", WITH_TENANT).passed().findings("warning") == set()
    assert [(event.kind, event.host) for event in working.disruptions()] == [
        ("opensm_reload", "node1"),
        ("opensm_reload", "node2"),
    ]
    assert working.managers() == ["node1", "node2"]


def test_the_standby_agrees_again_with_a_master_that_was_rolled_back(working):
    def configuration(name):
        paths = ("/etc/opensm/opensm.conf", "/etc/opensm/partitions.conf")
        return [working.host(name).read(path) for path in paths]

    model, before = with_networks(NEW_OPTION, TENANT), configuration("node2")
    working.fail("node1", "command", command="systemctl restart opensm", times=1)
    run = working.play("site", model).refused("node2 had changed before it, and agrees with the master again")
    assert {code for code, _host in run.findings()} == {"step_failed", "pkey_missing"}
    assert run.report["hosts"]["node2"]["differences"]
    assert configuration("node2") == before
    restarts = [(event.host, event.hit_last_manager) for event in working.disruptions()]
    assert restarts == [("node2", False), ("node1", False), ("node2", False)]

    working.power_off("node1")
    assert (working.managers(), 0x8003 in working.host("node3").pkeys()) == (["node2"], False)
    working.power_on("node1")
    working.play("site", model).passed()
    assert working.reaches("node3", "10.22.0.2")
    assert "routing_engine updn" in configuration("node2")[0]


def test_a_standby_that_took_over_from_a_failed_master_is_left_running(working):
    working.fail("node1", "power_off", at="opensm")
    working.play("site", NEW_OPTION, "--tags", "subnet_manager").refused("node2 changed before it, and keeps the new")
    assert ([event.host for event in working.events("opensm_restart")], working.managers()) == (["node2"], ["node2"])


def test_a_plane_under_a_new_name_does_not_lose_its_ledger(working):
    model = {
        **WITH_STANDBY,
        "fabric_subnet_managers": None,
        "fabric_planes": [{"name": "a", "subnet_managers": "node3"}],
    }
    working.play("site", model).refused("that the ledger has as default")
    assert working.disruptions() == []
