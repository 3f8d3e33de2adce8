"""The roles in a play of one's own."""

import pytest
import yaml
from fleet import catalogue
from fleet.models import WITH_STANDBY
from fleet.own_plays import converge, play, said, with_a_manager, with_addresses, with_drivers

from plugins.module_utils._host.packages.choice import package_manager


def play_role(cluster, hosts, role, *arguments):
    path = cluster.folder / "own.yml"
    path.write_text(yaml.safe_dump([{"hosts": hosts, "gather_facts": False, "roles": [role]}]))
    return cluster.play(path, WITH_STANDBY, *arguments)


def own(*roles, tasks=(), variables=None, **keywords):
    named = [role if isinstance(role, dict) else f"fabricops.rdma.{role}" for role in roles]
    content = {"hosts": "all", "gather_facts": False, "roles": named, "tasks": list(tasks), "vars": variables or {}}
    return yaml.safe_dump([{**content, **keywords}])


def holds(*conditions):
    return {"assert": {"that": list(conditions)}}


def test_the_hosts_subjects_share_one_execution_and_follow_the_command_line(working):
    extra = ["-e", "rdma_host_memlock=false rdma_host_protocols=true", "-e", "{rdma_host_udev_rules: null}"]
    play_role(working, "node3", "fabricops.rdma.rdma_host", *extra).passed()
    (execution,) = working.events("execution")
    assert list(execution.options["modules"]) == ["kernel_modules", "protocols"]


def test_the_verify_role_tests_the_plays_hosts_and_fails_one_that_it_cannot_read(working):
    working.fail("node1", "error")
    run = play_role(working, "all:!node2", {"role": "fabricops.rdma.rdma_verify", "rdma_verify_level": "quick"})
    assert (list(run.refused().report["hosts"]), run.findings()) == (["node1", "node3"], {("step_failed", "node1")})


QUEUES = {"options": {"ib_ipoib": {"send_queue_size": 256}}}


def test_each_modules_result_is_registered_across_the_reboot_and_where_the_role_is_skipped(tmp_path):
    cluster = with_drivers(tmp_path, 3)
    role = {"role": "fabricops.rdma.rdma_host", "when": "inventory_hostname != 'node3'"}
    variables = {
        "rdma_host_kernel_modules": QUEUES,
        "rdma_host_memlock": {"limit": "{{ unset | default(omit) }}"},
        "rdma_host_allow_reboot": "{{ inventory_hostname == 'node1' }}",
    }
    check = holds(
        "rdma_host_sriov_result is skipped",
        "(rdma_host_memlock_result is skipped) == (inventory_hostname == 'node3')",
        "(rdma_host_memlock_result is changed) == (inventory_hostname != 'node3')",
        "(rdma_host_kernel_modules_result is changed) == (inventory_hostname != 'node3')",
        "rdma_host_kernel_modules_result.reboot_required | default(false) == (inventory_hostname == 'node2')",
        "'rdma_host_memlock_result' not in ansible_facts",
    )
    run = play(cluster, own(role, tasks=[check], variables=variables)).passed()
    assert [event.host for event in cluster.events("reboot")] == ["node1"]
    assert said(run).count("is pending") == 1
    assert "node2: rdma_host_kernel_modules is pending: ib_ipoib runs without" in said(run)
    assert "set rdma_host_allow_reboot: true" in said(run)


def test_check_mode_shows_the_difference_and_changes_nothing(tmp_path):
    cluster = with_drivers(tmp_path, 1)
    before = cluster.snapshot()
    variables = {"rdma_host_kernel_modules": QUEUES, "rdma_host_allow_reboot": True}
    run = play(cluster, own("rdma_host", variables=variables), "--check", "--diff").passed()
    assert ("+options ib_ipoib send_queue_size=256" in run.text, "+* - memlock unlimited" in run.text) == (True, True)
    assert (run.changed, "is pending" in run.text, cluster.snapshot()) == ({"node1"}, False, before)


def test_a_failure_names_the_variable_and_a_rescue_has_the_results(tmp_path):
    cluster = with_drivers(tmp_path, 1)
    rescue = [holds("rdma_host_memlock_result is changed", "rdma_host_soft_rdma_result is failed")]
    task = {"block": [{"include_role": {"name": "fabricops.rdma.rdma_host"}}], "rescue": rescue}
    run = play(cluster, own(tasks=[task], variables={"rdma_host_soft_rdma": "eth9"})).passed()
    assert '"msg": "rdma_host_soft_rdma: ' in run.text


def test_a_pkey_is_read_as_it_is_written(tmp_path):
    cluster = with_a_manager(tmp_path, 1)
    text = own("ipoib", variables={"ipoib_options": False, "ipoib_job_config": {"pkey": "KEY"}})
    play(cluster, text.replace("KEY", "0x2000"), "--check").passed()  # As a number it is 8192, which is ambiguous.
    assert cluster.events("execution")[-1].options["modules"] == {"job_config": {"pkey": "0x2000"}}


def test_a_module_warns_for_each_host_and_a_role_names_its_variable(tmp_path):
    cluster = with_addresses(tmp_path, prefix="10.9.9")
    options = {"networks": []}
    text = own("ipoib", tasks=[{"fabricops.rdma.ipoib": options}], variables={"ipoib_options": options})
    text = said(play(cluster, text, "--check").unchanged())
    for name in cluster.names:
        assert f"[WARNING]: {name}: fabricops.rdma.ipoib is pending: ib0" in text
        assert f"[WARNING]: {name}: ipoib_options is pending: ib0" in text
    assert [text.count(f"set {option}allow_disruption to true") for option in ("", "ipoib_options.")] == [2, 2]


def test_the_playbooks_keep_what_is_pending_for_their_summary(working):
    run = working.play("site", {**WITH_STANDBY, "fabric_networks": WITH_STANDBY["fabric_networks"][:1]}).passed()
    assert (bool(run.pending("disruption")), "is pending:" in said(run)) == (True, False)


@pytest.mark.parametrize(("managers", "times"), [([], 1), (["node1"], 0), (["node3"], 0)])
def test_the_role_says_once_that_no_host_runs_a_manager(tmp_path, managers, times):
    cluster = with_drivers(tmp_path, 3)
    role = {"role": "fabricops.rdma.subnet_manager", "subnet_manager_opensm": "{{ inventory_hostname in managers }}"}
    run = play(cluster, own(role, serial=2), managers=managers).passed()
    assert (run.text.count("No host of this play sets subnet_manager_opensm"), cluster.managers()) == (times, managers)


def test_a_standby_joins_the_plays_own_master_wherever_that_is_in_the_order(tmp_path):
    cluster = with_drivers(tmp_path)
    converge(cluster, "node2", "opensm", {"instances": [{}]})
    play(cluster, own("subnet_manager"), subnet_manager_opensm=True).passed()
    assert sorted(cluster.managers()) == ["node1", "node2"]


def test_true_takes_no_fabric_from_a_switch(tmp_path):
    cluster = with_drivers(tmp_path)
    cluster.start_switch_manager()
    run = play(cluster, own("subnet_manager"), subnet_manager_opensm=True).unchanged()
    assert (cluster.managers(), said(run).count("set subnet_manager_opensm.adopt to true")) == (["switch"], 2)


def test_true_leaves_someone_elses_opensm_alone_on_every_host(tmp_path):
    cluster = with_drivers(tmp_path)
    host = cluster.host("node2")
    with host.awake():
        package_manager(host).install(["opensm"])  # Debian's starts by itself.
    assert cluster.managers() == ["node2"]
    run = play(cluster, own("subnet_manager"), subnet_manager_opensm=True).unchanged()
    assert (cluster.managers(), "was not started by the collection" in said(run)) == (["node2"], True)


def test_of_two_cabled_ports_one_must_be_named(tmp_path):
    cluster = with_drivers(tmp_path, {"node1": catalogue.TWO_SUBNETS})
    play(cluster, own("subnet_manager"), subnet_manager_opensm={}).refused("subnet_manager_opensm: No port", "`port`")
    play(cluster, own("subnet_manager"), subnet_manager_opensm={"port": "0000:81:00.0"}).passed()
    assert (cluster.managers(), cluster.managers("storage")) == ([], ["node1"])


def test_a_key_whose_digits_are_in_a_guid_does_not_spoil_the_peers(tmp_path):
    cluster = with_drivers(tmp_path)
    options = {"keys": {"default": {"sm_key": 1}}, "partitions": [{"name": "a", "pkey": "KEY", "members": ["ALL"]}]}
    play(cluster, own("subnet_manager", variables={"subnet_manager_opensm": options}).replace("KEY", "0x2000")).passed()
    assert cluster.managers() == ["node1", "node2"]
    assert "sm_key 0x0000000000000001" in cluster.host("node2").text("/etc/opensm/opensm.conf")


def test_true_does_not_drop_the_partitions_of_the_plays_own_master(tmp_path):
    cluster = with_drivers(tmp_path)
    storage = {"partitions": [{"name": "storage", "pkey": "0x8002", "members": ["ALL"]}]}
    converge(cluster, "node2", "opensm", {"instances": [storage]})
    value = "{{ first if inventory_hostname == 'node1' else true }}"
    text = own("subnet_manager", variables={"subnet_manager_opensm": value})
    run = play(cluster, text, first=True).unchanged()  # node1 has the lower GUID, and so would be master.
    assert (cluster.managers(), "its partitions would be replaced" in said(run)) == (["node2"], True)
    play(cluster, text, first=storage).passed()
    assert cluster.managers() == ["node1", "node2"]
