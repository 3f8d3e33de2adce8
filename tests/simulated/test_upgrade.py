import pytest
import yaml
from fleet import catalogue, models
from fleet.cluster import Cluster

MODEL = {**models.WITH_STANDBY, **models.DOCA}
HOSTS = [f"node{number}" for number in range(1, 6)]
MARKER = "/var/lib/fabricops-rdma/upgrading.json"


@pytest.fixture
def cluster(tmp_path):
    """Every host has a new driver on disk, and a batch system."""
    cluster = Cluster(tmp_path, dict.fromkeys(HOSTS, catalogue.VENDOR_STACK)).provision(MODEL)
    for name in HOSTS:
        cluster.host(name).put_new_driver_on_disk()
        cluster.host(name).install("scontrol")
    return cluster


@pytest.fixture
def model(tmp_path):
    hooks = {}
    for step in ("drain", "resume"):
        path = tmp_path / f"{step}.yml"
        path.write_text(yaml.safe_dump([{"ansible.builtin.command": {"argv": ["scontrol", step]}}]))
        hooks[f"{step}_tasks"] = str(path)
    return {**MODEL, "fabric_upgrade": {"batches": [1, 2], **hooks}}


def steps(cluster):
    """Each run of drains, reboots, driver restarts or resumes, with its hosts."""
    found = []
    for event in cluster.events():
        step = event.options["argv"][1] if event.name == "command" else event.kind
        if step not in ("drain", "reboot", "driver_restart", "resume"):
            continue
        if not found or found[-1][0] != step:
            found.append((step, set()))
        found[-1][1].add(event.host)
    return found


def in_batches(load, *batches):
    return [(step, batch) for batch in batches for step in ("drain", load, "resume")]


def test_batches_go_in_order_with_the_managers_last_and_one_at_a_time(cluster, model):
    run = cluster.play("upgrade", model, allow_reboot=True).passed()
    assert steps(cluster) == in_batches("reboot", {"node3"}, {"node4", "node5"}, {"node2"}, {"node1"})
    assert not any(event.hit_last_manager or event.managers_in_batch for event in cluster.events("reboot"))
    assert run.findings("error", "warning") == set()
    assert cluster.managers() == ["node1", "node2"]
    assert not any(cluster.host(name).exists(MARKER) for name in HOSTS)


def test_a_failed_batch_stops_the_run_and_the_next_run_takes_it_first(cluster, model):
    cluster.fail("node4", "command", command="systemctl restart openibd")
    run = cluster.play("upgrade", model, "--limit", "node4,node5,node1", allow_disruption=True).refused()
    assert run.findings() == {("step_failed", "node4"), ("upgrade_stopped", None)}
    assert steps(cluster) == [("drain", {"node4"})]

    cluster.mend("node4")
    cluster.forget_events()
    cluster.play("upgrade", model, "--limit", "node3,node4,node1", allow_disruption=True).passed()
    assert steps(cluster) == in_batches("driver_restart", {"node4"}, {"node3"}, {"node1"})
    assert cluster.managers() == ["node1", "node2"]
    assert cluster.reaches("node4", "10.21.0.1", mtu=4092)


def with_one_down(cluster, model, *arguments):
    return cluster.play("upgrade", model, *arguments, allow_reboot=True, max_down=1)


def test_a_host_that_is_down_is_left_to_a_later_run(cluster, model):
    cluster.fail("node3", "unreachable")
    run = with_one_down(cluster, model, "--limit", "node3,node4,node5").passed()
    assert run.findings("error", "warning") == {("hosts_down", None)}
    assert steps(cluster) == in_batches("reboot", {"node4"}, {"node5"})
    cluster.mend("node3")
    cluster.forget_events()
    assert with_one_down(cluster, model, "--limit", "node3,node4,node5").passed().findings("warning") == set()
    assert steps(cluster) == in_batches("reboot", {"node3"})


def test_a_host_that_goes_down_before_its_batch_is_neither_drained_nor_resumed(cluster, model):
    cluster.fail("node4", "power_off", at="__upgrade_marker")
    run = with_one_down(cluster, model, "--limit", "node3,node4,node5").passed()
    assert run.findings("error", "warning") == {("hosts_down", None)}
    assert steps(cluster) == in_batches("reboot", {"node3"}, {"node5"})
    assert not cluster.host("node5").exists(MARKER)


def test_a_larger_batch_does_not_take_the_place_of_a_first_one_that_went_down(cluster, model):
    cluster.fail("node3", "power_off", at="__upgrade_marker")
    run = with_one_down(cluster, model).refused("before the change had been tried")
    assert (run.findings(), steps(cluster)) == ({("upgrade_stopped", None)}, [])


@pytest.mark.parametrize("at", ["command", "reboot"])
def test_a_host_that_is_lost_in_its_drain_or_reboot_stops_the_run(cluster, model, at):
    cluster.fail("node4", "power_off", at=at)
    batches = {**model["fabric_upgrade"], "batches": [2]}
    run = with_one_down(cluster, {**model, "fabric_upgrade": batches}, "--limit", "node3,node4,node5").refused()
    assert ("upgrade_stopped", None) in run.findings() and ("hosts_down", None) not in run.findings("warning")
    assert not any("node5" in hosts or step == "resume" for step, hosts in steps(cluster))


def test_the_master_is_left_pending_while_its_standby_is_down(cluster, model):
    cluster.power_off("node2")
    run = with_one_down(cluster, model, "--limit", "node1,node2,node3").passed()
    assert steps(cluster) == in_batches("reboot", {"node3"})
    assert "node1 is left for a later upgrade" in run.text
    assert {entry["host"] for entry in run.report["pending"]} == {"node1"}


def test_a_batch_that_is_down_as_a_whole_is_passed_over_for_one_of_its_size(cluster, model):
    cluster.fail("node3", "power_off", at="__upgrade_marker")
    model["fabric_upgrade"]["batches"] = [1]
    run = with_one_down(cluster, model, "--limit", "node3,node4").passed()
    assert (run.findings("error", "warning"), steps(cluster)) == (
        {("hosts_down", None)},
        in_batches("reboot", {"node4"}),
    )


def test_a_partner_that_has_gone_down_unnoticed_does_not_fail_the_batch(cluster, model, tmp_path):
    touch = {"ansible.builtin.command": {"argv": ["scontrol", "show"]}, "delegate_to": "node4"}
    (tmp_path / "drain.yml").write_text(yaml.safe_dump([{**touch, "ignore_unreachable": True}]))
    cluster.fail("node4", "power_off", at="command")
    run = with_one_down(cluster, model, "--limit", "node3,node4,node5")
    assert run.passed().findings("error", "warning") == {("hosts_down", None)}


def test_a_host_whose_only_partner_is_down_is_left_pending_and_stops_nobody(tmp_path, model):
    model["fabric_networks"] = [
        {"name": "red", "pkey": 0x8010, "subnet": "10.30.0.0/16", "members": "node3,node4"},
        {"name": "green", "pkey": 0x8011, "subnet": "10.31.0.0/16", "members": "node4,node5"},
        {"name": "blue", "pkey": 0x8012, "subnet": "10.32.0.0/16", "members": "node1,node2,node5"},
    ]
    cluster = Cluster(tmp_path, dict.fromkeys(HOSTS, catalogue.VENDOR_STACK)).provision(model)
    for name in ("node3", "node5"):
        cluster.host(name).put_new_driver_on_disk()
        cluster.host(name).install("scontrol")
    cluster.power_off("node4")
    run = with_one_down(cluster, model).passed()
    assert steps(cluster) == in_batches("reboot", {"node5"})
    assert "node3 is left for a later upgrade, since it could be tested only with node4" in run.text
    assert (run.report["verdict"], {entry["host"] for entry in run.report["pending"]}) == ("not_verified", {"node3"})
