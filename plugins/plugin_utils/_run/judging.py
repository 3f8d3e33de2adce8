"""All findings of a run, from its steps, its surveys and its tests."""

from __future__ import annotations

import os

from ...module_utils._core.types import Json
from ...module_utils._topology import analysis, sources
from .._report import files
from .._verify import manager_checks, traffic_checks, verdict
from .._verify.catalogue import finding
from .._verify.host_checks import adapter_findings
from .store import Store


def differences(survey: Json) -> list[str]:
    return [f"{name}: {change}" for name, found in survey["drift"].items() for change in found["changes"]]


def step_findings(host: str, status: Json, survey: Json, run: Json) -> list[Json]:
    if status.get("unreachable"):
        return [finding("host_unreachable", host, None, status["unreachable"])]
    if status.get("no_adapter") and survey:
        return adapter_findings(host, survey["facts"], survey["health"])
    if status.get("failure"):
        return [finding("step_failed", host, None, "{step}: {message}".format(**status["failure"]))]
    if run["playbook"] == "drift":
        left = differences(survey) + [
            f"{name}: {found['error']}" for name, found in survey["drift"].items() if found["error"]
        ]
        left += [f"{name}: {text}" for name, found in survey["drift"].items() for text in found["deferred"]]
        left += [f"{name}: {entry['what']}" for name, found in survey["drift"].items() for entry in found["pending"]]
        return [finding("drift", host, None, text) for text in left]
    # Only where this run made the change: a tag or an earlier failure may have skipped it on purpose.
    tried = {name: found for name, found in survey.get("drift", {}).items() if name in status.get("tried", [])}
    left = differences({"drift": tried})
    return [finding("not_converged", host, None, "; ".join(left[:5]))] if left else []


def merge_results(tests: list[Json], results: dict[str, Json]) -> None:
    by_id = {test["id"]: test for test in tests}
    for calls in results.values():
        for outcome in (outcome for call in calls.values() for outcome in call["tests"]):
            if outcome.get("role") != "server" and outcome["id"] in by_id:
                by_id[outcome["id"]].update(
                    {key: value for key, value in outcome.items() if key not in ("test", "role")}
                )
    for test in tests:
        if test.get("outside") and test["status"] == "failed":
            test.update(status="not_run", detail=f"{test['detail']}, but it is outside this run and may be off")


def manager_findings(plan: Json, state: Json, results: dict[str, Json]) -> list[Json]:
    answers = {
        (host, port["device"], port["number"]): port["subnet_managers"]
        for host, calls in results.items()
        for port in calls.get("pings", {}).get("ports", [])
    }
    found = []
    for plane, places in state["planes"]:
        heard = (answers.get((host, port["device"], port["number"])) for host, port in places)
        answered = next((answer for answer in heard if answer is not None), None)
        found += manager_checks.judge_plane(plane, places, answered, plan)
    return found


def baseline_for(plan: Json, plane: str) -> Json | None:
    path = plan["verify"]["topology_baseline"]
    if path and os.path.isdir(path):
        path = os.path.join(path, f"topology-{plane}.json")
    return sources.load(path) if path else None


def judge_topology(plan: Json, plane: str, topology: Json, tests: list[Json]) -> list[Json]:
    entry = {"id": f"topology-{plane}", "test": "topology", "network": plane, "rail": 0, "peer": None}
    entry["host"] = topology.get("host")
    if "links" not in topology:
        tests.append({**entry, "status": "not_run", "detail": topology.get("error", "no port is fit to read it")})
        return []
    found = analysis.analyse(topology, baseline_for(plan, plane), plan["verify"]["thresholds"]["expected_rate_gbps"])
    status = "failed" if any(item["severity"] == "error" for item in found) else "passed"
    tests.append({**entry, "status": status, "detail": f"{len(topology['links'])} cables"})
    if "ibdiagnet" in topology:
        tests.append({**entry, "id": f"ibdiagnet-{plane}", "test": "ibdiagnet", **topology["ibdiagnet"]})
    saved = {key: topology[key] for key in ("version", *sources.PARTS)}
    # The baseline may be last run's file, and must not be replaced by the damage that it has just shown.
    path, baseline = os.path.join(plan["output_dir"], f"topology-{plane}.json"), plan["verify"]["topology_baseline"]
    if baseline not in (path, plan["output_dir"]):
        files.write_json(plan["output_dir"], os.path.basename(path), saved)
    return found + [item for item in topology["findings"] if item["code"] == analysis.IBDIAGNET_PROBLEM.code]


def traffic_findings(plan: Json, state: Json, results: dict[str, Json]) -> list[Json]:
    tests, used = state["tests"], state["used_ports"]
    merge_results(tests, results)
    counters = {
        host: {
            f"{port['device']}:{port['number']}": port["error_counters"]
            for call in calls.values()
            for port in call["ports"]
        }
        for host, calls in results.items()
    }
    return [
        *traffic_checks.failure_findings(tests),
        *traffic_checks.performance_findings(tests, plan["verify"]["thresholds"], used),
        *traffic_checks.counter_findings(used, counters),
        *manager_findings(plan, state, results),
    ]


def judge(store: Store, hosts: list[str], surveys: dict[str, Json]) -> Json:
    plan, run, state = store.get("plan"), store.get("run"), store.get("state")
    statuses = store.each("status", hosts)
    found = [
        item for host, status in statuses.items() for item in step_findings(host, status, surveys.get(host, {}), run)
    ]
    managers = store.get("managers")
    found += managers.get("findings", []) + store.get("upgrade").get("findings", [])
    if run["playbook"] == "drift":
        found += [finding("drift", None, None, entry["what"]) for entry in managers.get("pending", [])]
    topologies = {}
    if state:
        told = {host for host, status in statuses.items() if status.get("no_adapter")}
        found += [item for item in state["findings"] if item["host"] not in told]
        found += traffic_findings(plan, state, store.each("results", hosts))
        for plane, _places in state["planes"] if run["level"] != "quick" else []:
            topologies[plane["name"]] = store.get("topology", plane["name"])
            found += judge_topology(plan, plane["name"], topologies[plane["name"]], state["tests"])
        verdict.attribute_to_hosts(found, {host: survey["facts"] for host, survey in surveys.items()})
    return {
        "findings": verdict.settle(found, plan["verify"]["waivers"]),
        "tests": state.get("tests", []),
        "topology": {name: {part: t[part] for part in sources.PARTS} for name, t in topologies.items() if "links" in t},
    }
