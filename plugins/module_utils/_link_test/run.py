"""One call of link_test."""

from __future__ import annotations

import threading
import time

from .._core import identifiers
from .._core.host import Host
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


def run_probes(host: Host, tests: list[Json]) -> None:
    def probe(test: Json) -> None:
        test.update(icmp.ping(test, PING_LIMIT_S) if test["test"] == "ping" else arp.duplicate(host, test))

    for first in range(0, len(tests), PROBES_AT_ONCE):
        threads = [threading.Thread(target=probe, args=(test,)) for test in tests[first : first + PROBES_AT_ONCE]]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()


def run_client(host: Host, test: Json, options: Json) -> Json:
    argv, limit = tools.command(test, options["duration"]), options["time_limit"] + options["duration"]
    for _attempt in range(CONNECT_ATTEMPTS):
        result = host.run(argv, check=False, timeout=limit)
        # A listener of the RDMA connection manager cannot be seen beforehand, and may need another moment.
        if result.ok or "RDMA_CM_EVENT_REJECTED" not in result.output:
            break
        time.sleep(1)
    return tools.judge(test["test"], result)


def read_port(host: Host, port: Json) -> Json:
    place = {"device": port["device"], "number": port["port"]}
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
    for test in tests:
        if test["test"] not in PROBES and check_mode:
            test.update(status="not_run", detail="check mode starts no server")
        elif test["test"] not in PROBES and not host.has(tools.PROGRAMS[test["test"]]):
            test.update(status="not_run", detail=f"{tools.PROGRAMS[test['test']]} is not installed")
    run_probes(host, [test for test in tests if test["test"] in PROBES])
    waiting = [test for test in tests if "status" not in test and test["test"] not in PROBES]
    launched = [(t, servers.launch(host, t, options, n)) for n, t in enumerate(waiting) if t["role"] == "server"]
    for test, (pid, log) in launched:
        test.update(servers.await_start(host, test, pid, log))
    for test in waiting:  # One after another, so that they do not share the link.
        if test["role"] == "client":
            test.update(run_client(host, test, options))
    reported = (
        "id",
        "test",
        "role",
        "status",
        "detail",
        "bandwidth_gbps",
        "latency_us",
        "small_packets_pass",
        "holders",
    )
    outcomes = [{key: test[key] for key in reported if key in test} for test in tests]
    failures = [f"{test['test']}: {test['detail']}" for test in outcomes if test["status"] == "failed"]
    result = {
        "tests": outcomes,
        "ports": [read_port(host, port) for port in options["ports"]],
        "stopped_servers": stopped,
    }
    return {**result, "failed": True, "msg": "; ".join(failures)} if failures else result
