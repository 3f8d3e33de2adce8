"""The faults that the lab cannot have, written into one host's answer."""

import itertools

import pytest
from fleet.models import MODEL
from fleet.surveys import survey as survey_of
from scenario.playbooks import with_networks

from plugins.plugin_utils._model.thresholds import Thresholds
from plugins.plugin_utils._verify import pairing, performance_checks, traffic_checks
from plugins.plugin_utils._verify.assessment import assess
from plugins.plugin_utils._verify.evidence import UsedPort
from plugins.plugin_utils._verify.path_checks import Paths
from plugins.plugin_utils._verify.verdict import conclude

CARD = {"infiniband": True, "devices": [], "driver": None, "modules": ["hfi1"]}
PORT = "facts.devices.0.ports.0"
FAULTS = {
    "adapter_without_driver": {"facts.devices": [], "facts.adapters.0": CARD},
    "firmware_missing": {
        "facts.devices": [],
        "facts.adapters.0": CARD,
        "health.kernel_messages": {"0000:41:00.0": ["Direct firmware load for hfi1_dc8051.fw failed with error -2"]},
    },
    "driver_not_current": {"facts.stack": {"stale_modules": ["mlx5_core"]}},
    "mixed_stacks": {"health.mixed_packages": {"rdma-core": "2410mlnx54", "rdma-core-devel": "48.0"}},
    "dependent_module_mismatch": {
        "health.dependent_modules": [{"path": "ko2iblnd.ko", "mismatched_symbols": ["ib_x"]}]
    },
    "pcie_link_degraded": {
        "facts.adapters.0.pcie": {"width": 16, "max_width": 16, "speed_gts": 16, "max_speed_gts": 32}
    },
    "pcie_link_too_slow": {"facts.adapters.0.pcie": {"width": 8}},
    "link_speed_degraded": {PORT: {"rate_gbps": 20, "speed": "DDR"}},
    "port_not_active": {PORT: {"state": "init"}},
    "broadcast_group_not_joined": {"facts.interfaces.1": {"carrier": False}},
}


def spoilt(survey, edits):
    for path, value in edits.items():
        *way, last = (int(step) if step.isdigit() else step for step in path.split("."))
        place = survey
        for step in way:
            place = place[step]
        place[last] = {**place[last], **value} if isinstance(value, dict) else value
    return survey


def found(plan, surveys):
    findings = conclude(assess(plan, surveys, set()).findings, [])
    return [(entry["code"], entry["host"]) for entry in findings if entry["severity"] != "info"]


@pytest.mark.parametrize("code", FAULTS)
def test_a_fault_yields_one_finding(plan, code):
    surveys = {f"node{number}": survey_of(number) for number in (1, 2, 3)}
    assert found(plan(MODEL), surveys) == []
    spoilt(surveys["node2"], FAULTS[code])
    assert found(plan(MODEL), surveys) == [(code, "node2")]


def test_roce_versions_that_differ(plan):
    gids = [{"index": 0, "roce_version": "v2", "interface": "ib0", "address": None}]
    surveys = {
        f"node{number}": spoilt(
            survey_of(number),
            {PORT: {"transport": "roce", "gids": gids}, "health.roce_defaults": {"ibp65s0:1": {"version": version}}},
        )
        for number, version in enumerate(["v2", "v1", "v2"], 1)
    }
    model = with_networks({"fabric_networks": []}, {"name": "roce", "type": "roce", "subnet": "10.20.0.0/16"})
    assert found(plan(model), surveys) == [("roce_version_mismatch", "node2")]


@pytest.mark.parametrize("size", [2, 3, 4, 7, 4000])
def test_the_rounds_do_not_grow_and_nobody_is_in_two_pairs_of_one(size):
    rounds = pairing.rounds_for(range(size), [], all_pairs=False)
    assert len(rounds) <= 3
    assert all(len({host for pair in pairs for host in pair}) == 2 * len(pairs) for pairs in rounds)
    assert {host for pairs in rounds for pair in pairs for host in pair} == set(range(size))


def test_all_pairs_leave_out_only_two_limited_members():
    pairs = [frozenset(pair) for pairs in pairing.rounds_for("abcde", "xy", all_pairs=True) for pair in pairs]
    assert sorted(map(sorted, pairs)) == [
        list(pair) for pair in itertools.combinations("abcdexy", 2) if pair != ("x", "y")
    ]


def results(outcome):
    common = {"test": "write_bw", "network": "n", "rail": 0, "port": "p", "peer_port": "p", "detail": ""}
    pairs = [pair for pairs in pairing.ring_rounds("abcdefg") for pair in pairs]
    return [
        {**common, "host": host, "peer": peer, "status": "passed", **(outcome("c" in (host, peer)))}
        for host, peer in pairs
    ]


def test_a_bad_host_is_blamed_and_not_its_partners():
    failing = results(lambda bad: {"status": "failed"} if bad else {})
    assert [(entry["code"], entry["host"]) for entry in traffic_checks.failure_findings(failing, Paths())] == [
        ("rdma_test_failed", "c")
    ]


@pytest.mark.parametrize(("floor", "code"), [(None, "performance_outlier"), (100, "bandwidth_low")])
def test_a_slow_host_is_judged_by_the_median_or_the_threshold(floor, code):
    port = UsedPort(None, {"transport": "infiniband", "rate_gbps": 200}, Thresholds(min_bandwidth_gbps=floor))
    used = {host: {"p": port} for host in "abcdefg"}
    slow = results(lambda bad: {"bandwidth_gbps": 90 if bad else 190})
    assert [(entry["code"], entry["host"]) for entry in performance_checks.performance_findings(slow, used)] == [
        (code, "c")
    ]
