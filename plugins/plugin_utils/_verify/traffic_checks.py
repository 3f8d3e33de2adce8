"""Findings from the tests' results. A bad host is blamed, and not its partners."""

from __future__ import annotations

import statistics
from collections import Counter, defaultdict
from collections.abc import Callable
from typing import NamedTuple

from ...module_utils._core.shapes import Finding
from .._model.thresholds import Thresholds
from .catalogue import finding, hosts_of
from .evidence import TestResult, UsedPorts

PINGS = ("ping", "ping6")
SATURATED = {"symbol_error": 0xFFFF, "port_rcv_errors": 0xFFFF, "link_error_recovery": 0xFF}


def pair_of(test: TestResult) -> list[str]:
    return [host for host in (test["host"], test["peer"]) if host]


def port_of(test: TestResult, host: str) -> str | None:
    return test.get("port") if test["host"] == host else test.get("peer_port")


def code_for(failures: list[TestResult]) -> str:
    if failures[0]["test"] not in PINGS:
        return "rdma_test_failed"
    return "large_packets_lost" if all(test.get("small_packets_pass") for test in failures) else "ping_failed"


def describe(test: TestResult) -> str:
    return f"{test['test']} from {test['host']} to {test['peer']} on {test['network']}: {test['detail']}"


def blame(tests: list[TestResult]) -> list[Finding]:
    """For the results of one kind of test on one network."""
    failures = [test for test in tests if test["status"] == "failed"]
    passes = [test for test in tests if test["status"] == "passed"]
    answered, callers = {test["peer"] for test in passes}, Counter(test["peer"] for test in failures)
    # A firewall works one way: the host reaches everyone, and nobody reaches it.
    deaf = {host for host, count in callers.items() if count > 1 and host not in answered}
    cleared = {host for test in passes for host in pair_of(test)} - deaf
    suspects, found = defaultdict(list), []
    for test in failures:
        client, server = pair_of(test)
        for host, partner in ((client, server), (server, client)):
            if host not in cleared and (partner in cleared or test.get("fault_of") == host):
                suspects[host].append(test)
    for host, failed in suspects.items():
        evidence = f"it failed with every partner. {describe(failed[0])}"
        found.append(finding(code_for(failed), host, port_of(failed[0], host), evidence, network=failed[0]["network"]))
    rest = [test for test in failures if suspects.keys().isdisjoint(pair_of(test))]
    if rest:
        hosts = sorted({host for test in rest for host in pair_of(test)})
        evidence = f"{len(rest)} of {len(tests)} pairs failed, and no single host explains it. {describe(rest[0])}"
        found.append(finding(code_for(rest), None, None, evidence, network=rest[0]["network"], hosts=hosts))
    return found


def failure_findings(tests: list[TestResult]) -> list[Finding]:
    groups = defaultdict(list)
    for test in tests:
        if test["peer"] and test["status"] != "not_run" and not test.get("outside"):
            groups[test["test"], test["network"], test["rail"]].append(test)
    found: list[Finding] = []
    explained: set[str] = set()
    # Pings first: where they fail, everything above them fails too.
    for group in sorted(groups.values(), key=lambda group: group[0]["test"] not in PINGS):
        for entry in blame(
            [test for test in group if test["status"] == "passed" or explained.isdisjoint(pair_of(test))]
        ):
            found.append(entry)
            explained.update(hosts_of(entry))
    return found + [
        finding("duplicate_address", test["host"], test["port"], test["detail"], network=test["network"])
        for test in tests
        if test["test"] == "duplicate" and test["status"] == "failed"
    ]


class Measure(NamedTuple):
    read: Callable[[TestResult], float | None]
    unit: str
    more_is_better: bool
    limit: Callable[[Thresholds], float | None]
    code: str  # For a host that is beyond the limit.
    share_of_median: Callable[[Thresholds], float]

    def is_worse(self, value: float, norm: float) -> bool:
        return value < norm if self.more_is_better else value > norm


def best_results(
    tests: list[TestResult], measure: Measure, used: UsedPorts
) -> dict[object, dict[tuple[str, str], float]]:
    """By kind of port, and then by host and port. A result with a slower partner says nothing of a port."""
    best: dict[object, dict[tuple[str, str], float]] = defaultdict(dict)
    for test in tests:
        value = measure.read(test)
        if value is None:
            continue
        ends = {(host, name): used[host][name].port for host in pair_of(test) if (name := port_of(test, host))}
        slowest = min((port["rate_gbps"] or 0 for port in ends.values()), default=0)
        for end, port in ends.items():
            if 0 < slowest < (port["rate_gbps"] or 0):
                continue
            values = best[port["transport"], port["rate_gbps"]]
            if end not in values or measure.is_worse(values[end], value):
                values[end] = value
    return best


def slow_hosts(name: str, values: dict[tuple[str, str], float], measure: Measure, used: UsedPorts) -> list[Finding]:
    median, found = statistics.median(values.values()), []
    for (host, port), value in values.items():
        result = f"{name}: at best {value:g} {measure.unit}"
        thresholds = used[host][port].thresholds
        limit = measure.limit(thresholds)
        if limit and measure.is_worse(value, limit):
            found.append(finding(measure.code, host, port, f"{result}; the limit is {limit:g}"))
        elif len(values) > 2 and measure.is_worse(value, median * measure.share_of_median(thresholds)):
            found.append(finding("performance_outlier", host, port, f"{result}; the median is {median:g}"))
    return found


def performance_findings(tests: list[TestResult], used: UsedPorts) -> list[Finding]:
    bandwidth = Measure(
        read=lambda test: test.get("bandwidth_gbps"),
        unit="Gb/s",
        more_is_better=True,
        limit=lambda thresholds: thresholds.min_bandwidth_gbps,
        code="bandwidth_low",
        share_of_median=lambda thresholds: thresholds.min_bandwidth_of_median,
    )
    latency = Measure(
        read=lambda test: test.get("latency_us"),
        unit="us",
        more_is_better=False,
        limit=lambda thresholds: thresholds.max_latency_us,
        code="latency_high",
        share_of_median=lambda thresholds: thresholds.max_latency_of_median,
    )
    by_name = defaultdict(list)
    for test in tests:
        if test["status"] == "passed" and test["test"] not in PINGS:
            by_name[test["test"]].append(test)
    found: dict[tuple[str, str | None, str | None], Finding] = {}
    for name, passes in by_name.items():
        for measure in (bandwidth, latency):
            for values in best_results(passes, measure, used).values():
                for entry in slow_hosts(name, values, measure, used):
                    found.setdefault((entry["code"], entry["host"], entry["port"]), entry)
    return list(found.values())


def counter_findings(used: UsedPorts, after: dict[tuple[str, str], dict[str, int]]) -> list[Finding]:
    """`after` has the counters by host and port."""
    found = []
    for host, entries in used.items():
        for name, entry in entries.items():
            before, now = entry.port["error_counters"], after.get((host, name), {})
            signs = [f"{key} rose by {now[key] - before[key]}" for key in now if now[key] > before.get(key, now[key])]
            signs += [f"{key} is stuck at its maximum" for key, top in SATURATED.items() if now.get(key) == top]
            if signs:
                found.append(finding("error_counters_rising", host, name, f"during the test, {', '.join(signs)}"))
    return found
