"""Sending traffic: the schedule on the controller, and each host's calls."""

from __future__ import annotations

import math

from ...module_utils._core.types import Json
from ...module_utils._facts.ports import label
from .._verify import manager_checks
from .._verify.schedule import PINGS, Schedule
from .._verify.state import State, judge_state
from .call import Call
from .store import Store
from .survey import failure_text, note_failure

LAST_CALL = "finish"
CLIENT_LIMIT_S = 30
CALL_OVERHEAD_S = 20


def planes_of(plan: Json, state: State, facts: dict[str, Json]) -> list[tuple[Json, manager_checks.Places]]:
    modelled = {plane["name"]: plane for plane in plan["planes"]}
    places = manager_checks.plane_ports(plan, state.used_ports, facts)
    return [(modelled.get(name, {"name": name, "subnet_managers": []}), own) for name, own in places.items()]


def prepare(store: Store, hosts: list[str], active: set[str], forks: int) -> None:
    """Judge the hosts' state and give the active ones their tests."""
    plan, run, surveys = store.get("plan"), store.get("run"), store.each("survey", hosts)
    facts = {host: survey["facts"] for host, survey in surveys.items()}
    state = judge_state(plan, surveys, set(store.get("managers").get("held", [])))
    schedule = Schedule(plan, state, facts, run["level"])
    loaded = {host: survey["health"]["loaded_modules"] for host, survey in surveys.items()}
    planes, probes = planes_of(plan, state, facts), {}
    for plane, places in planes:
        probe = manager_checks.choose_probe(plane, [place for place in places if place[0] in active], loaded)
        if probe:
            probes[probe[0], label(probe[1])] = plane
    tested = [host for host in facts if host in active and state.used_ports.get(host)]
    most_jobs = max(
        (len(jobs) for own in schedule.jobs.values() for name, jobs in own.items() if name != PINGS), default=0
    )
    # A server must outlast the wait for its client's turn, and only `forks` hosts have theirs at once.
    turn = most_jobs * (CLIENT_LIMIT_S + plan["verify"]["duration"]) + 2 * CALL_OVERHEAD_S
    limits = {"duration": plan["verify"]["duration"], "time_limit": CLIENT_LIMIT_S}
    limits["server_time_limit"] = turn * math.ceil(len(tested) / forks)
    peers = {test["id"]: test["peer"] for test in schedule.tests}
    for host in tested:
        ports = [
            {
                "device": port["device"],
                "port": port["number"],
                "plane": (plane or {}).get("name"),
                "keyed": bool((plane or {}).get("keys")),
            }
            for name, (_plane, port) in state.used_ports[host].items()
            for plane in [probes.get((host, name))]
        ]
        calls = schedule.jobs.get(host, {})
        own_peers = {job["id"]: peers[job["id"]] for jobs in calls.values() for job in jobs}
        store.put(
            "jobs",
            {
                "calls": calls,
                "peers": own_peers,
                "ports": ports,
                "limits": limits,
                "ibdiagnet": plan["verify"]["ibdiagnet"],
            },
            host,
        )
        store.drop("results", host)
    store.put("rounds", {"count": schedule.round_count})
    store.put("schedule", {"hosts": tested})
    tests = [test for test in schedule.tests if test["host"] in active]
    store.put("state", {"findings": state.findings, "used_ports": state.used_ports, "planes": planes, "tests": tests})


def schedule_tests(call: Call) -> Json:
    store, run = call.store, call.store.get("run")
    # What check mode would have changed is not there to be tested.
    if not (call.check_mode and run["playbook"] != "verify") and not store.get("halt").get("everything"):
        prepare(store, store.hosts, set(store.hosts), call.variables["ansible_forks"])
    return {"tests": len(store.get("state").get("tests", []))}


def is_cut_off(results: Json) -> bool:
    pings = [test["status"] for test in results.get(PINGS, {}).get("tests", []) if test["test"] == "ping"]
    return bool(pings) and "passed" not in pings


def obstacle(store: Store, host: str, peer: str, job: Json, number: str) -> Json | None:
    """The outcome of a client that need not start."""
    theirs = store.get("results", peer)
    server = next(
        (test for test in theirs.get(f"serve-{number}", {}).get("tests", []) if test["id"] == job["id"]), None
    )
    if is_cut_off(store.get("results", host)) or is_cut_off(theirs):
        return {"status": "not_run", "detail": "pings fail already"}
    if server is None:
        return {"status": "not_run", "detail": f"{peer} did not start its server"}
    if server["status"] != "listening":
        return {"status": server["status"], "detail": f"on {peer}, {server['detail']}", "fault_of": peer}
    return None


def read_topologies(call: Call, own: Json) -> None:
    for port in (port for port in own["ports"] if port["plane"]):
        result: Json = {"msg": "the fabric has management keys"}
        if not port["keyed"]:
            result = call.execute(
                "topology_info", {"port": f"{port['device']}:{port['port']}", "ibdiagnet": own["ibdiagnet"]}
            )
        kept = ("version", "switches", "adapters", "links", "undescribed", "messages", "ibdiagnet", "findings")
        found = {key: result[key] for key in kept if key in result} or {"error": failure_text(result)}
        call.store.put("topology", {**found, "host": call.host}, port["plane"])


def run_call(call: Call) -> Json:
    store, host, name = call.store, call.host, call.arguments["call"]
    own, settled, jobs = store.get("jobs", host), [], []
    for job in own.get("calls", {}).get(name, []):
        outcome = obstacle(store, host, own["peers"][job["id"]], job, name[4:]) if name.startswith("run-") else None
        if outcome:
            settled.append({"id": job["id"], "test": job["test"], **outcome})
        else:
            jobs.append(job)
    has_rounds = any(other != PINGS for other in own.get("calls", {}))
    result: Json = {}
    if own and (jobs or name == PINGS or (name == LAST_CALL and has_rounds)):
        ports = [
            {
                "device": port["device"],
                "port": port["port"],
                "subnet_managers": name == PINGS and bool(port["plane"]) and not port["keyed"],
            }
            for port in own["ports"] * (name in (PINGS, LAST_CALL))
        ]
        stop = name == LAST_CALL or name.startswith("serve-")
        result = call.execute("link_test", {"tests": jobs, "ports": ports, "stop_servers": stop, **own["limits"]})
        if result.get("unreachable"):
            store.update("status", host, unreachable=failure_text(result))
        elif "tests" not in result:
            note_failure(store, host, "link_test", failure_text(result))
    outcomes = settled + result.get("tests", [])
    store.update("results", host, **{name: {"tests": outcomes, "ports": result.get("ports", [])}})
    if name == PINGS and "tests" in result and store.get("run")["level"] != "quick":
        read_topologies(call, own)
    return {"tests": outcomes} if result else {"skipped": True}
