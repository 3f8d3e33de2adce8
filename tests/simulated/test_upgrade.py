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
