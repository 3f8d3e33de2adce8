"""One fault in a sound cluster, judged as a whole run would be: it gives its own finding, and no other."""

from dataclasses import replace

import pytest
from fleet.models import MODEL, WITH_STANDBY, guid
from fleet.surveys import survey, surveyed_run
from scenario.playbooks import with_networks

from plugins.plugin_utils._run.judging.judgement import judge
from plugins.plugin_utils._run.state import HostResults
from plugins.plugin_utils._run.steps.testing import prepare

LIMITED = {"name": "storage", "pkey": 0x8002, "subnet": "10.21.0.0/16", "mtu": 4092}
LIMITED |= {"members": "node1", "limited_members": "node2,node3"}


class Fabric:
    """Three hosts whose every test passes, until their answers or `outcomes` are changed."""

    def __init__(self, folder, plan):
        self.folder, self.plan = folder, plan
        self.surveys = {f"node{number}": survey(number) for number in (1, 2, 3)}
        self.results = {host: HostResults() for host in self.surveys}
        self.outcomes = {}  # Of the tests that node2 takes part in, by kind.

    def device(self, host="node2"):
        return self.surveys[host]["facts"]["devices"][0]

    def port(self, host="node2"):
        return self.device(host)["ports"][0]

    def interface(self, index, host="node2"):
        return self.surveys[host]["facts"]["interfaces"][index]

    def managers_answer(self, *states):
        """For node1, node2 and so on: master, standby or None."""
        answers = []
        for number, state in enumerate(states, 1):
            self.port(f"node{number}")["runs_subnet_manager"] = bool(state)
            if state:
                answers.append({"lid": number, "guid": guid(number), "priority": 15 - number, "state": state})
        self.results["node1"].asked["ibp65s0:1"] = {"subnet_managers": answers, "is_silent": not answers}

    def kernel_says(self, **reading):
        blank = {"interface": "ib0", "address": "10.20.0.2/16", "detours": [], "fixed_neighbours": {}, "hindrances": []}
        self.results["node2"].paths.append(blank | reading)

    def judge(self, model=MODEL, silent=(), level="standard"):
        surveys = {host: answer for host, answer in self.surveys.items() if host not in silent}
        state = surveyed_run(self.folder, self.plan(model), surveys, "verify", silent)
        state.run = replace(state.run, level=level)
        for host in silent:
            state.hosts[host] = replace(state.hosts[host], unreachable="no route to host")
        prepare(state, surveys, set(surveys), forks=5)
        for test in state.test_plan.tests:
            outcome = self.outcomes.get(test["test"], {}) if "node2" in (test["host"], test["peer"]) else {}
            if test["peer"] or test["test"] == "duplicate":
                self.results[test["host"]].outcomes[test["id"]] = {"status": "passed", "detail": "so it is"} | outcome
        for host in surveys:
            state.results[host] = self.results[host]
        return judge(state, list(self.surveys), [])

    def findings(self, *arguments, **options):
        """All but notes."""
        found = self.judge(*arguments, **options).findings
        return [(entry["code"], entry["host"]) for entry in found if entry["severity"] != "info"]


@pytest.fixture
def fabric(tmp_path, plan):
    return Fabric(tmp_path, plan)


def test_a_sound_cluster_has_no_finding_and_every_port_proven(fabric):
    judgement = fabric.judge()
    assert [entry for entry in judgement.findings if entry["severity"] != "info"] == []
    assert [account["status"] for account in judgement.ports] == ["proven"] * 3


def test_a_ping_alone_does_not_prove_a_port_whose_rdma_tests_could_not_run(fabric):
    fabric.outcomes = {kind: {"status": "not_run", "detail": "no tool"} for kind in ("ibping", "rping", "rc_pingpong")}
    judgement = fabric.judge()
    untested = [(account["host"], account["reason"]) for account in judgement.ports if account["status"] != "proven"]
    assert untested == [("node2", "no RDMA test could run: no tool")]
    assert [entry["host"] for entry in judgement.findings if entry["code"] == "port_untested"] == ["node2"]


def test_at_the_quick_level_a_ping_is_all_that_is_asked(fabric):
    assert {(port["status"], port["reason"]) for port in fabric.judge(level="quick").ports} == {("proven", "ping")}


@pytest.mark.parametrize(
    ("code", "change"),
    [
        ("mtu_mismatch", {"mtu": 1500}),
        ("mtu_capped", {"mtu": 2044}),
        ("mode_mismatch", {"mode": "connected"}),
        ("interface_down", {"up": False}),
        ("address_missing", {"addresses": ["10.21.0.99/16"]}),
    ],
)
def test_an_interface_that_differs_from_the_model(fabric, code, change):
    fabric.interface(1).update(change)
    assert fabric.findings() == [(code, "node2")]


FAULTS = {
    "interface_missing": lambda fabric: fabric.surveys["node2"]["facts"]["interfaces"].pop(),
    "module_not_loaded": lambda fabric: fabric.surveys["node2"]["health"]["loaded_modules"].remove("rdma_ucm"),
    "memlock_too_low": lambda fabric: fabric.surveys["node2"]["health"].update(memlock_kib={"slurmd (pid 7)": 64}),
    "no_verbs_provider": lambda fabric: fabric.device().update(verbs=False),
    "firmware_mismatch": lambda fabric: fabric.device().update(firmware="1.0.0"),
    "pkey_missing": lambda fabric: fabric.port()["pkeys"].remove("0x8002"),
    "pkey_unexpected": lambda fabric: fabric.port()["pkeys"].append("0x8099"),
    "duplicate_address": lambda fabric: fabric.interface(0)["addresses"].append("10.20.0.3/16"),
    "route_wrong": lambda fabric: fabric.kernel_says(detours=[{"to": "10.20.0.3", "evidence": "it leads to eth0"}]),
    "neighbour_wrong": lambda fabric: fabric.kernel_says(fixed_neighbours={"10.20.0.3": ":".join(["00"] * 20)}),
    "traffic_shaped": lambda fabric: fabric.kernel_says(hindrances=[{"kind": "shaping", "evidence": "", "remedy": ""}]),
    "unexpected_subnet_manager": lambda fabric: fabric.managers_answer("master", "standby"),
}


@pytest.mark.parametrize("code", FAULTS)
def test_a_fault_of_one_host(fabric, code):
    FAULTS[code](fabric)
    assert fabric.findings() == [(code, "node2")]


@pytest.mark.parametrize(
    ("code", "test", "outcome"),
    [
        ("packets_lost", "ping", {"lost": 9}),
        ("large_packets_lost", "ping", {"small_packets_pass": True}),
        ("tcp_failed", "tcp", {}),
    ],
)
def test_a_host_that_fails_with_every_partner(fabric, code, test, outcome):
    fabric.outcomes[test] = {"status": "failed", **outcome}
    assert set(fabric.findings()) == {(code, "node2")}


def test_a_host_that_is_slower_than_the_limit(fabric):
    fabric.outcomes["write_lat"] = {"latency_us": 9.0}
    model = {**MODEL, "fabric_verify": {"thresholds": {"max_latency_us": 3}}}
    assert ("latency_high", "node2") in fabric.findings(model, level="full")


def test_limited_members_that_reach_each_other(fabric):
    for host in ("node2", "node3"):
        fabric.port(host)["pkeys"] = [key.replace("0x8002", "0x0002") for key in fabric.port(host)["pkeys"]]
    model = with_networks({**MODEL, "fabric_networks": MODEL["fabric_networks"][:1]}, LIMITED)
    assert fabric.findings(model) == []
    fabric.outcomes["isolation"] = {"status": "failed"}
    assert fabric.findings(model) == [("isolation_broken", None)]


@pytest.mark.parametrize(
    ("states", "found"),
    [
        (("master", "standby"), []),
        (("master", None), [("subnet_manager_down", "node2")]),
        (("standby", "master"), [("wrong_master", "node2")]),
        ((None, None), [("no_subnet_manager", "node1")]),
    ],
)
def test_the_subnet_managers_are_held_to_the_model(fabric, states, found):
    fabric.managers_answer(*states)
    assert fabric.findings(WITH_STANDBY) == found


def test_a_manager_that_holds_its_port_and_does_not_answer(fabric):
    fabric.managers_answer("master", None)
    fabric.port()["runs_subnet_manager"] = True
    assert fabric.findings(WITH_STANDBY) == [("subnet_manager_silent", "node2")]


def test_a_manager_that_has_missed_a_change(fabric):
    fabric.managers_answer("standby", "master")
    fabric.surveys["node2"]["health"]["stands_in_for"] = {"default": ["node1"]}
    assert fabric.findings(WITH_STANDBY) == [("subnet_manager_stale", None)]


def test_a_master_that_fell_back_to_another_routing_engine(fabric):
    fabric.surveys["node1"]["health"]["routing_engines"] = {"default": "minhop"}
    model = {**MODEL, "fabric_opensm_options": {"routing_engine": "ftree"}}
    assert fabric.findings(model) == [("routing_engine_not_used", "node1")]


def test_a_host_that_is_off(fabric):
    assert fabric.findings(silent=["node2"]) == [("host_unreachable", "node2")]


def test_a_host_without_a_card(fabric):
    fabric.surveys["node2"]["facts"].update(devices=[], adapters=[], interfaces=[])
    assert fabric.findings() == [("no_adapter", "node2")]


def test_a_device_without_verbs_is_only_noted(fabric):
    fabric.device()["verbs_offered"] = False
    assert [(entry["code"], entry["severity"]) for entry in fabric.judge().findings] == [("verbs_not_offered", "info")]
