"""All findings of a run, from its steps, its surveys and its tests."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from typing import cast

from ...module_utils._core.shapes import Cabling, Finding, Survey, Topology
from ...module_utils._facts.ports import label
from ...module_utils._topology import analysis, sources
from .._model.plan import Plan
from .._model.planes import Plane
from .._report import files
from .._verify import manager_checks, traffic_checks, verdict
from .._verify.catalogue import hosts_of
from .._verify.evidence import TestResult
from . import gate, step_findings
from .state import HostResults, RunState, TestPlan, TopologyReading

PORT_FAULTS = ("no_link", "port_not_active", "pkey_missing")


@dataclass
class Judgement:
    findings: list[Finding] = field(default_factory=list)
    tests: list[TestResult] = field(default_factory=list)
    topology: dict[str, Cabling] = field(default_factory=dict)


def with_outcome(test: TestResult, results: HostResults | None) -> TestResult:
    if not results or test["id"] not in results.outcomes:
        return test
    measured = {key: value for key, value in results.outcomes[test["id"]].items() if key not in ("test", "role")}
    result = cast("TestResult", {**test, **measured})
    if test["id"] in results.faults_of:
        result["fault_of"] = results.faults_of[test["id"]]
    if result.get("outside") and result["status"] == "failed":
        result["status"] = "not_run"
        result["detail"] += ", but it is outside this run and may be off"
    return result


def manager_findings(
    plan: Plan, test_plan: TestPlan, results: dict[str, HostResults], stale: set[str]
) -> list[Finding]:
    found = []
    for subnet in test_plan.subnets:
        answers = (results[host].managers.get(label(port)) for host, port in subnet.places if host in results)
        answered = next((answer for answer in answers if answer is not None), None)
        found += manager_checks.judge_subnet(plan, subnet, answered, stale)
    return found


def baseline_for(plan: Plan, plane: str) -> Topology | None:
    path = plan.verify.topology_baseline
    if path and os.path.isdir(path):
        path = os.path.join(path, f"topology-{plane}.json")
    return sources.load(path) if path else None


def save_topology(plan: Plan, plane: str, version: int, cabling: Cabling) -> None:
    """The baseline may be last run's file, and must not be replaced by the damage that it has just shown."""
    name = f"topology-{plane}.json"
    if plan.verify.topology_baseline not in (os.path.join(plan.output_dir, name), plan.output_dir):
        files.write_json(plan.output_dir, name, {"version": version, **cabling})


def expected_rates(plan: Plan, name: str) -> analysis.ExpectedRates:
    """A cable may lead to any kind of host, so it is held to the least of theirs. The hosts are judged on their own."""
    plane = next((plane for plane in plan.planes if plane.name == name), Plane(name))
    trunks = plane.thresholds.get("expected_rate_gbps", plan.verify.thresholds.expected_rate_gbps)
    of_hosts = {
        plan.thresholds_for(host, [network]).expected_rate_gbps or 0
        for network in plan.networks_on(plane)
        for host in {plan.hosts[host].settings: host for host in network.members}.values()
    }
    return analysis.ExpectedRates(trunks, min(of_hosts, default=trunks or 0) or None)


def judge_topology(judgement: Judgement, plan: Plan, plane: str, reading: TopologyReading | None) -> None:
    test = TestResult(
        id=f"topology-{plane}",
        test="topology",
        network=plane,
        rail=0,
        host=reading.host if reading else None,
        peer=None,
        status="not_run",
        detail=reading.error if reading else "no port is fit to read it",
    )
    judgement.tests.append(test)
    if not reading or not (topology := reading.topology):
        return
    found = analysis.analyse(topology, baseline_for(plan, plane), expected_rates(plan, plane))
    test["status"] = "failed" if any(entry["severity"] == "error" for entry in found) else "passed"
    test["detail"] = f"{len(topology['links'])} cables"
    if reading.ibdiagnet:
        status, detail = reading.ibdiagnet["status"], reading.ibdiagnet["detail"]
        judgement.tests.append(
            {**test, "id": f"ibdiagnet-{plane}", "test": "ibdiagnet", "status": status, "detail": detail}
        )
    judgement.findings += found + reading.findings
    judgement.topology[plane] = Cabling(
        switches=topology["switches"], adapters=topology["adapters"], links=topology["links"]
    )
    save_topology(plan, plane, topology["version"], judgement.topology[plane])


def judge_tests(state: RunState, test_plan: TestPlan, surveys: dict[str, Survey], stale: set[str]) -> Judgement:
    plan, results, used = state.plan, dict(state.results), test_plan.used_ports
    tests = [with_outcome(test, results.get(test["host"] or "")) for test in test_plan.tests]
    counters = {(host, port): own.counters[port] for host, own in results.items() for port in own.counters}
    without_adapter = {host for host in surveys if gate.has_no_adapter(state, "host", state.hosts[host])}
    findings = [
        *(entry for entry in test_plan.findings if entry["host"] not in without_adapter),
        *traffic_checks.failure_findings(tests),
        *traffic_checks.performance_findings(tests, used),
        *traffic_checks.counter_findings(used, counters),
        *manager_findings(plan, test_plan, results, stale),
    ]
    judgement = Judgement(findings, tests)
    if state.run.level != "quick":
        for subnet in test_plan.subnets:
            judge_topology(judgement, plan, subnet.plane.name, state.topologies.get(subnet.plane.name))
    verdict.attribute_to_hosts(judgement.findings, surveys)
    return judgement


def judge(state: RunState, hosts: list[str], of_the_run: list[Finding]) -> Judgement:
    surveys = {host: state.surveys[host] for host in hosts if host in state.surveys}
    stale = manager_checks.stale_managers(state.plan, surveys)
    judgement = Judgement()
    if state.test_plan:
        judgement = judge_tests(state, state.test_plan, surveys, {host for entry in stale for host in hosts_of(entry)})
    waivers = state.plan.verify.waivers
    faults = [entry for entry in verdict.apply_waivers(judgement.findings, waivers) if entry["code"] in PORT_FAULTS]
    with_a_port_fault = {host for entry in faults if not entry["waived"] for host in hosts_of(entry)}
    of_steps = [
        entry
        for host in hosts
        for entry in step_findings.host_findings(state, state.hosts[host], host in with_a_port_fault)
    ]
    judgement.findings = verdict.conclude([*of_steps, *of_the_run, *stale, *judgement.findings], waivers)
    return judgement
