"""Findings from the tests' results. A bad host is blamed, and not its partners."""

from __future__ import annotations

import statistics
from collections import Counter, defaultdict

from ...module_utils._core.types import Json
from .catalogue import finding
from .fleet_checks import UsedPorts

PINGS = ("ping", "ping6")
SATURATED = {"symbol_error": 0xFFFF, "port_rcv_errors": 0xFFFF, "link_error_recovery": 0xFF}


def code_for(failures: list[Json]) -> str:
    if failures[0]["test"] not in PINGS:
        return "rdma_test_failed"
    return "large_packets_lost" if all(test.get("small_packets_pass") for test in failures) else "ping_failed"


def describe(test: Json) -> str:
    return f"{test['test']} from {test['host']} to {test['peer']} on {test['network']}: {test['detail']}"


def blame(tests: list[Json]) -> list[Json]:
    """For the results of one kind of test on one network."""
    failures = [test for test in tests if test["status"] == "failed"]
    cleared = {host for test in tests if test["status"] == "passed" for host in (test["host"], test["peer"])}
    answered = {test["peer"] for test in tests if test["status"] == "passed"}
    callers = Counter(test["peer"] for test in failures)
    # A firewall works one way: the host reaches everyone, and nobody reaches it.
    cleared -= {host for host, count in callers.items() if count > 1 and host not in answered}
    suspects, found = defaultdict(list), []
    for test in failures:
        for host, partner in ((test["host"], test["peer"]), (test["peer"], test["host"])):
            if host not in cleared and (partner in cleared or test.get("fault_of") == host):
                suspects[host].append(test)
    for host, own in suspects.items():
        port = own[0].get("port" if own[0]["host"] == host else "peer_port")
        evidence = f"it failed with every partner. {describe(own[0])}"
        found.append(finding(code_for(own), host, port, evidence, network=own[0]["network"]))
    rest = [test for test in failures if test["host"] not in suspects and test["peer"] not in suspects]
    if rest:
        hosts = sorted({host for test in rest for host in (test["host"], test["peer"])})
        evidence = f"{len(rest)} of {len(tests)} pairs failed, and no single host explains it. {describe(rest[0])}"
        found.append(finding(code_for(rest), None, None, evidence, network=rest[0]["network"], hosts=hosts))
    return found


def failure_findings(tests: list[Json]) -> list[Json]:
    groups = defaultdict(list)
    for test in tests:
        if test["peer"] and test["status"] != "not_run" and not test.get("outside"):
            groups[test["test"], test["network"], test["rail"]].append(test)
    found: list[Json] = []
    explained: set[str] = set()
    # Pings first: where they fail, everything above them fails too.
    for key in sorted(groups, key=lambda key: key[0] not in PINGS):
        own = [t for t in groups[key] if t["status"] == "passed" or not explained & {t["host"], t["peer"]}]
        for entry in blame(own):
            found.append(entry)
            explained.update(entry.get("hosts") or [entry["host"]])
    return found + [
        finding("duplicate_address", test["host"], test["port"], test["detail"], network=test["network"])
        for test in tests
        if test["test"] == "duplicate" and test["status"] == "failed"
    ]


def performance_findings(tests: list[Json], thresholds: Json, used: UsedPorts) -> list[Json]:
    """A host is judged by its best result, since any result is limited by the slower partner."""
    best: dict[tuple[str, str, object], dict[tuple[str, str], float]] = defaultdict(dict)
    for test in (test for test in tests if test["status"] == "passed" and test["test"] not in PINGS):
        for measure, better in (("bandwidth_gbps", max), ("latency_us", min)):
            for host, port in ((test["host"], test.get("port")), (test["peer"], test.get("peer_port"))):
                if measure in test and port:
                    kind = tuple(used[host][port][1][key] for key in ("transport", "rate_gbps"))
                    values = best[measure, test["test"], kind]
                    value = float(test[measure])
                    values[host, port] = better(value, values.get((host, port), value))
    found: dict[tuple[str, str, str], Json] = {}
    for (measure, name, _kind), values in best.items():
        median, is_bandwidth = statistics.median(values.values()), measure == "bandwidth_gbps"
        unit, sign = ("Gb/s", 1) if is_bandwidth else ("us", -1)
        limit = thresholds["min_bandwidth_gbps" if is_bandwidth else "max_latency_us"]
        share = thresholds["min_bandwidth_of_median" if is_bandwidth else "max_latency_of_median"]
        for (host, port), value in values.items():
            if limit and sign * value < sign * limit:
                code, norm = "bandwidth_low" if is_bandwidth else "latency_high", f"the limit is {limit:g}"
            elif len(values) > 2 and sign * value < sign * median * share:
                code, norm = "performance_outlier", f"the median is {median:g}"
            else:
                continue
            found.setdefault((code, host, port), finding(code, host, port, f"{name}: at best {value:g} {unit}; {norm}"))
    return list(found.values())


def counter_findings(used: UsedPorts, after: dict[str, dict[str, Json]]) -> list[Json]:
    found = []
    for host, entries in used.items():
        for name, (_plane, port) in entries.items():
            before, now = port["error_counters"], after.get(host, {}).get(name, {})
            signs = [f"{key} rose by {now[key] - before[key]}" for key in now if now[key] > before.get(key, now[key])]
            signs += [f"{key} is stuck at its maximum" for key, top in SATURATED.items() if now.get(key) == top]
            if signs:
                found.append(finding("error_counters_rising", host, name, f"during the test, {', '.join(signs)}"))
    return found
