"""One call of link_test."""

from __future__ import annotations

import threading
import time

from .._core import identifiers
from .._core.host import Host
from .._core.shapes import PortPlace, PortReading, TestOutcome, Verdict
from .._core.types import Json
from .._core.values import Problems, integer, matching
from .._facts.devices import DEVICES, read_error_counters
from .._ipoib.addressing import address
from .._opensm import queries
from . import arp, icmp, servers, tools

PROBES = {"ping": ("address",), "duplicate": ("address", "interface")}
PING_LIMIT_S = 5
PROBES_AT_ONCE = 32
CONNECT_ATTEMPTS = 3
device_name = matching(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}", "the name of an RDMA device")


def read_test(raw: Json, problems: Problems, where: str) -> Json:
    readers = {
        "address": address,
        "source": address,
        "guid": identifiers.guid,
        "device": device_name,
        "interface": identifiers.interface_name,
        "size": integer(68, 65520),
        "service_port": integer(1, 65535),
    }
    test = {**raw, **{key: problems.read(f"{where}.{key}", raw[key], reader) for key, reader in readers.items()}}
    needed = {**tools.NEEDED, **PROBES}[raw["test"]]
    if raw["role"] == "client" and raw["test"] not in PROBES:
        needed += ("guid",) if raw["test"] == "ibping" else ("address",)
    problems.found += [f"{where}: a {raw['test']} {raw['role']} needs `{key}`." for key in needed if raw[key] is None]
    return test


def run_probes(host: Host, tests: dict[int, Json]) -> dict[int, Verdict]:
    verdicts: dict[int, Verdict] = {}

    def probe(index: int) -> None:
        test = tests[index]
        verdicts[index] = icmp.ping(test, PING_LIMIT_S) if test["test"] == "ping" else arp.duplicate(host, test)

    threads = [threading.Thread(target=probe, args=(index,)) for index in tests]
    for first in range(0, len(threads), PROBES_AT_ONCE):
        batch = threads[first : first + PROBES_AT_ONCE]
        for thread in batch:
            thread.start()
        for thread in batch:
            thread.join()
    return verdicts


def run_client(host: Host, test: Json, options: Json) -> Verdict:
    argv, limit = tools.command(test, options["duration"]), options["time_limit"] + options["duration"]
    for _attempt in range(CONNECT_ATTEMPTS):
        result = host.run(argv, check=False, timeout=limit)
        # A listener of the RDMA connection manager cannot be seen beforehand, and may need another moment.
        if result.ok or "RDMA_CM_EVENT_REJECTED" not in result.output:
            break
        time.sleep(1)
    return tools.judge(test["test"], result)


def run_tools(host: Host, tests: dict[int, Json], options: Json, check_mode: bool) -> dict[int, Verdict]:
    verdicts: dict[int, Verdict] = {}
    runnable = {}
    for index, test in tests.items():
        program = tools.PROGRAMS[test["test"]]
        if check_mode:
            verdicts[index] = {"status": "not_run", "detail": "check mode starts no server"}
        elif not host.has(program):
            verdicts[index] = {"status": "not_run", "detail": f"{program} is not installed"}
        else:
            runnable[index] = test
    launched = {}
    for number, (index, test) in enumerate(runnable.items()):
        if test["role"] == "server":
            launched[index] = servers.launch(host, test, options, number)
    for index, (pid, log) in launched.items():
        verdicts[index] = servers.await_start(host, tests[index], pid, log)
    for index, test in runnable.items():  # One after another, so that they do not share the link.
        if test["role"] == "client":
            verdicts[index] = run_client(host, test, options)
    return verdicts


def read_port(host: Host, port: Json) -> PortReading:
    place: PortPlace = {"device": port["device"], "number": port["port"]}
    can_ask = port["subnet_managers"] and host.has("sminfo")
    return {
        **place,
        "subnet_managers": queries.subnet_managers(host, place) if can_ask else None,
        "error_counters": read_error_counters(host, f"{DEVICES}/{port['device']}/ports/{port['port']}"),
    }


def run_tests(host: Host, options: Json, check_mode: bool) -> Json:
    problems = Problems()
    tests = [read_test(raw, problems, f"tests[{index}]") for index, raw in enumerate(options["tests"])]
    problems.read_each("ports", [port["device"] for port in options["ports"]], device_name)
    problems.raise_any()
    stopped = servers.stop_all(host) if options["stop_servers"] and not check_mode else 0
    probes = {index: test for index, test in enumerate(tests) if test["test"] in PROBES}
    others = {index: test for index, test in enumerate(tests) if test["test"] not in PROBES}
    verdicts = run_probes(host, probes)
    verdicts.update(run_tools(host, others, options, check_mode))
    outcomes: list[TestOutcome] = [
        {"id": test["id"], "test": test["test"], "role": test["role"], **verdicts[index]}
        for index, test in enumerate(tests)
    ]
    failures = [f"{outcome['test']}: {outcome['detail']}" for outcome in outcomes if outcome["status"] == "failed"]
    result = {
        "tests": outcomes,
        "ports": [read_port(host, port) for port in options["ports"]],
        "stopped_servers": stopped,
    }
    return {**result, "failed": True, "msg": "; ".join(failures)} if failures else result
