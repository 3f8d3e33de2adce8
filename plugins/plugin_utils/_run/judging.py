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
from .._verify import (
    accounting,
    isolation_checks,
    manager_checks,
    path_checks,
    performance_checks,
    traffic_checks,
    verdict,
)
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
    ports: list[accounting.PortAccount] = field(default_factory=list)


def not_run(test: str, plane: str, host: str | None, detail: str) -> TestResult:
    return TestResult(
        id=f"{test}-{plane}", test=test, network=plane, rail=0, host=host, peer=None, status="not_run", detail=detail
    )


def with_outcome(test: TestResult, results: HostResults | None) -> TestResult:
    if not results or test["id"] not in results.outcomes:
        return test
    measured = {key: value for key, value in results.outcomes[test["id"]].items() if key not in ("test", "role")}
    result = cast("TestResult", {**test, **measured})
    if test["id"] in results.faults_of:
        result["fault_of"] = results.faults_of[test["id"]]
    if test["id"] in results.closed_by and result["status"] == "failed":
        result["closed_by"] = results.closed_by[test["id"]]
    if result.get("outside") and result["status"] == "failed":
        result["status"], result["lacks_partner"] = "not_run", True
        result["detail"] += ", but it is outside this run and may be off"
    return result


def judge_managers(
    judgement: Judgement, state: RunState, subnets: list[manager_checks.Subnet], stale: set[str]
) -> None:
    surveys, results = dict(state.surveys), dict(state.results)
    for subnet in subnets:
        answered = None
        for probe in subnet.places:
            reading = results[probe.host].asked.get(label(probe.port)) if probe.host in results else None
            if reading and (answered := manager_checks.believed(reading, probe, surveys)) is None:
                detail = "the port may not ask, or a management key keeps the answer back"
                judgement.tests.append(not_run("subnet_manager", subnet.plane.name, probe.host, detail))
        check = manager_checks.ManagerCheck(state.plan, subnet, answered)
        judgement.findings += manager_checks.judge_subnet(state.plan, check, stale)
        if state.run.playbook == "verify":
            judgement.findings += check.routing(subnet.plane, surveys)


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
    detail = reading.error if reading else "no port is fit to read it"
    test = not_run("topology", plane, reading.host if reading else None, detail)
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
    readings = {host: own.paths for host, own in results.items()}
    paths = path_checks.judge_paths(plan, surveys, test_plan.endpoints, readings)
    if state.run.level != "quick":  # A short series has too few packets to show what a path can do.
        traffic_checks.mark_slow_paths(tests)
    findings = [
        *(entry for entry in test_plan.findings if entry["host"] not in without_adapter),
        *paths.findings,
        *traffic_checks.failure_findings(tests, paths),
        *isolation_checks.leak_findings(tests),
        *performance_checks.performance_findings(tests, used),
        *performance_checks.counter_findings(used, counters),
    ]
    if state.run.playbook == "verify":  # In site, a key that is to go is a pending change.
        findings += isolation_checks.key_findings(plan, used)
    judgement = Judgement(findings, tests)
    judge_managers(judgement, state, test_plan.subnets, stale)
    if state.run.level != "quick":
        for subnet in test_plan.subnets:
            judge_topology(judgement, plan, subnet.plane.name, state.topologies.get(subnet.plane.name))
    verdict.attribute_to_hosts(judgement.findings, surveys)
    return judgement


def account_for_ports(
    judgement: Judgement, state: RunState, hosts: list[str], surveys: dict[str, Survey]
) -> list[Finding]:
    """Give the findings for the ports that are left untested."""
    if not state.test_plan:
        judgement.ports = [account.entry for account in accounting.without_traffic(state.plan, hosts, surveys)]
        return []
    books = accounting.Accounting(state.plan, state.test_plan.used_ports, judgement.tests, judgement.findings)
    accounts = [account for host in hosts for account in books.of_host(host, surveys.get(host))]
    judgement.ports = [account.entry for account in accounts]
    # The first host of a new cluster has nobody to talk to. Its run is not verified, but has not failed.
    if len(state.host_names) == 1 and state.run.playbook != "verify":
        accounts = [account for account in accounts if not account.lacks_partner]
    return accounting.untested_findings(accounts, list(filter(verdict.is_error, judgement.findings)))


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
    found = [*of_steps, *of_the_run, *stale, *judgement.findings]
    judgement.findings = verdict.apply_waivers(found, waivers)
    judgement.findings = verdict.conclude(found + account_for_ports(judgement, state, hosts, surveys), waivers)
    return judgement
