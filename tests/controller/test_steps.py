"""The steps that decide which subnet managers and batches a run may touch."""

import pytest
from fleet import answers
from fleet.answers import MODEL, NO_DRIFT, guid
from plugins.plugin_utils._run.store import Store
from scenario.playbooks import with_networks

from plugins.plugin_utils._model.slices import host_slice
from plugins.plugin_utils._run import stages, survey
from plugins.plugin_utils._run.call import Call
from plugins.plugin_utils._run.steps import run_step

NEW_MASTER = {**MODEL, "fabric_subnet_managers": ["node2", "node1"]}
DUE = {**NO_DRIFT, "changes": ["install"]}


class Run:
    """node1 to node3 as the survey found them: node1 is master, and has the ledger."""

    def __init__(self, folder):
        self.store = Store(str(folder))
        self.surveys = {f"node{n}": answers.survey(n, ["rdma_stack", "opensm"], size=3) for n in (1, 2, 3)}

    def begin(self, plan, playbook="site", **drift):
        self.store.put("plan", plan)
        self.store.put("hosts", list(self.surveys))
        self.store.put("run", {"playbook": playbook, "level": "quick", **plan["consent"]})
        for host, found in self.surveys.items():
            found["drift"].update(drift)
            self.store.put("survey", found, host)
            self.store.put("slice", host_slice(plan, host), host)
            survey.take_stock(self.store, host, found, {})

    def add_standby(self):
        self.surveys["node2"]["facts"]["devices"][0]["ports"][0]["runs_subnet_manager"] = True
        self.surveys["node2"]["ledgers"] = {"default": answers.ledger(3)}

    def step(self, name, batch=("node1",), **arguments):
        failure = {"ansible_failed_task": {"action": "reboot"}, "ansible_failed_result": {"msg": "timed out"}}
        variables = {"inventory_hostname": batch[0], "ansible_play_batch": batch, **failure}
        return run_step(Call(self.store, {"step": name, **arguments}, variables, False, None, lambda x: x, print))

    def batches(self, stage):
        return stages.batches(self.store, stage)

    def pending(self):
        return " | ".join(entry["what"] for entry in self.store.get("managers")["pending"])

    def halt(self):
        return self.store.get("halt").get("reason", "")


@pytest.fixture
def run(tmp_path):
    return Run(tmp_path)


def test_a_new_master_starts_before_the_old_one_changes(run, plan):
    run.begin(plan(NEW_MASTER), opensm=DUE)
    run.step("coordinate")
    assert run.batches("subnet_manager")[:2] == [["node2"], ["node1"]]


@pytest.mark.parametrize("leftover", [None, {"recorded": False, "in_use": False, "hosts": {}}])
def test_a_new_master_does_not_start_without_the_running_partitions(run, plan, leftover):
    run.surveys = {"node2": run.surveys["node2"]}
    run.surveys["node2"]["ledgers"] = {"default": {**answers.ledger(0), **leftover}} if leftover else {}
    run.begin(plan(NEW_MASTER), opensm=DUE)
    run.step("coordinate")
    assert (run.batches("subnet_manager"), "Include node1 in the run" in run.pending()) == ([], True)


def test_a_held_plane_holds_the_planes_that_share_a_host_with_it(run, plan):
    planes = [
        {"name": "default", "port": "ibs4", "subnet_managers": ["node2", "node1"]},
        {"name": "b", "port": "ibs5", "subnet_managers": ["node2"], "subnet_prefix": "0xfe80000000000001"},
    ]
    model = with_networks(MODEL, *({"name": name, "plane": "default"} for name in ("default", "storage")))
    run.surveys["node2"]["drift"]["opensm"] = DUE
    run.begin(plan({**model, "fabric_subnet_managers": None, "fabric_planes": planes}))
    run.step("failed")
    run.step("coordinate")
    assert run.batches("subnet_manager") == []
    assert "since node1 has failed" in run.pending()
    assert "since node2 also manages plane default" in run.pending()


@pytest.mark.parametrize("change", [{"pkey": 0x8003}, {"members": "storage"}])
def test_the_partition_that_carries_ansibles_connection_stays(run, plan, change):
    run.surveys["node3"]["health"]["connected_through"] = {"pkey": "0x8002", "guids": [guid(3)]}
    run.begin(plan(with_networks(MODEL, {"name": "storage", **change}, fabric_allow_disruption=True)))
    run.step("coordinate")
    partitions = run.store.get("slice", "node1")["opensm"]["instances"][0]["partitions"]
    assert guid(3) in next(entry for entry in partitions if entry["pkey"] == "0x8002")["members"]
    assert "until Ansible no longer reaches node3" in run.pending()


def test_a_failed_manager_stops_the_others_and_names_those_that_changed(run, plan):
    run.begin(plan(NEW_MASTER), opensm=DUE)
    run.step("coordinate")
    run.step("manager_done", ["node2"], results=[{"changed": True}])
    assert run.halt() == ""
    run.step("failed")
    run.step("manager_done", results=[{"failed": True}])
    assert "on node1 failed. node2 changed before it" in run.halt()


@pytest.mark.parametrize(("host", "stops"), [("node2", True), ("node3", False)])
def test_the_master_is_not_rebooted_after_its_standby_has_failed(run, plan, host, stops):
    run.add_standby()
    run.begin(plan({**NEW_MASTER, "fabric_allow_reboot": True}), rdma_stack=DUE)
    assert run.batches("host") == [["node2"], ["node1"], ["node3"]]
    run.step("failed", [host], spare_managers=True)
    assert bool(run.halt()) == stops


@pytest.mark.parametrize(
    ("drained", "order"), [(None, ["node3", "node2", "node1"]), ("node1", ["node1", "node3", "node2"])]
)
def test_upgrade_takes_an_unfinished_host_first_and_the_managers_last_and_singly(run, plan, drained, order):
    run.add_standby()
    for host, found in run.surveys.items():
        found["health"]["upgrade_unfinished"] = host == drained
    run.begin(plan({**NEW_MASTER, "fabric_upgrade": {"batches": "100%"}}), "upgrade", rdma_stack=DUE)
    assert run.step("batches") == {"batches": [[host] for host in order]}


def test_upgrade_starts_no_new_manager(run, plan):
    run.begin(plan(NEW_MASTER), "upgrade", rdma_stack=DUE, opensm=DUE)
    assert run.step("batches") == {"batches": []}
    assert "Run site first" in run.store.get("status", "node2")["failure"]["message"]


def test_upgrade_does_not_go_on_past_a_host_that_never_came_back(run, plan):
    run.begin(plan(MODEL), "upgrade", rdma_stack=DUE)
    run.store.drop("survey", "node2")
    run.store.put("status", {"unreachable": "timed out"}, "node2")
    assert (run.step("batches"), "may have failed on node2" in run.halt()) == ({"batches": []}, True)


@pytest.mark.parametrize(
    ("step", "batch", "failed", "stops"),
    [
        ("judge_batch", ["node2", "node3"], False, False),
        ("judge_batch", ["node3"], False, True),
        ("judge_resume", ["node2", "node3"], False, False),
        ("judge_resume", ["node3"], False, True),
        ("judge_resume", ["node2", "node3"], True, True),
    ],
)
def test_upgrade_stops_at_a_batch_that_lost_a_host_or_was_not_resumed(run, plan, step, batch, failed, stops):
    run.begin(plan({**MODEL, "fabric_upgrade": {"batches": 2}}), "upgrade", rdma_stack=DUE)
    run.step("batches")
    if failed:
        run.step("failed", batch)
    run.step(step, batch)
    assert bool(run.halt()) == stops


def test_ipoib_waits_longer_on_a_host_whose_port_was_not_active(run, plan):
    run.surveys["node2"]["facts"]["devices"][0]["ports"][0]["state"] = "init"
    run.begin(plan(MODEL), ipoib=DUE)
    assert [stages.work(run.store, host)["modules"]["ipoib"].get("timeout") for host in ("node1", "node2")] == [
        None,
        120,
    ]
