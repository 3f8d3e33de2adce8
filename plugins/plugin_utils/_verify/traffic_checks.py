"""Findings from the tests that failed. A bad port is blamed, and not its partners. Pure."""

from __future__ import annotations

from collections import Counter, defaultdict

from ...module_utils._core.codes import Code
from ...module_utils._core.shapes import Finding, Hindrance
from ...module_utils._fabric.catalogue import finding
from .evidence import PINGS, End, TestResult, ends_of
from .path_checks import Paths

# Where one kind fails, those after it fail too.
LAYERS = (*PINGS, "query", "tcp")
# Python's own delays and a busy host can make a sound path several times slower than the best.
FAR_SLOWER = 20
NOTICEABLE_US = 1000


def mark_slow_paths(tests: list[TestResult]) -> None:
    """Against the best of their network: in a small cluster, one bad host is on most paths."""
    groups = defaultdict(list)
    for test in tests:
        if test["status"] == "passed" and test["test"] in (*PINGS, "tcp") and not test.get("outside"):
            groups[test["test"], test["network"]].append(test)
    for group in groups.values():
        latency = min(test.get("latency_us", 0) for test in group)
        rate = max(test.get("echo_gbps", 0) for test in group)
        # A round trip is the same from either end, so one that is quick clears the other.
        limit = latency * FAR_SLOWER + NOTICEABLE_US
        quick = {frozenset(ends_of(test)) for test in group if test.get("latency_us", 0) <= limit}
        for test in group:
            if frozenset(ends_of(test)) not in quick:
                detail = f"the best round trip takes {test['latency_us']:,.0f} us, and {latency:,.0f} on another path"
            elif test.get("echo_gbps", 0) < rate / FAR_SLOWER:
                detail = f"at best {test['echo_gbps'] * 1000:,.1f} Mb/s, and {rate * 1000:,.1f} on another path"
            else:
                continue
            test.update({"status": "failed", "detail": detail, "is_slow": True})


def code_for(failures: list[TestResult]) -> Code:
    kind = failures[0]["test"]
    if all(test.get("is_slow") for test in failures):
        return "path_slow"
    if kind not in PINGS:
        return "tcp_failed" if kind == "tcp" else "rdma_test_failed"
    if any(test.get("lost") for test in failures):
        return "packets_lost"
    return "large_packets_lost" if all(test.get("small_packets_pass") for test in failures) else "ping_failed"


def describe(test: TestResult) -> str:
    peer = f" to {test['peer']}" if test["peer"] else ""
    return f"{test['test']} from {test['host']}{peer} on {test['network']}: {test['detail']}"


def hindrance_at(end: End, test: TestResult, paths: Paths) -> Hindrance | None:
    if test["test"] in ("query", "ibping"):  # These pass no part of the host's IP stack.
        return None
    answers_pings = test["test"] in PINGS and test["peer"] == end[0]
    return next(
        (seen for seen in paths.hindrances.get((end, test["network"]), []) if seen["kind"] != "ping" or answers_pings),
        None,
    )


def with_cause(entry: Finding, end: End, failed: list[TestResult], paths: Paths) -> Finding:
    seen = next(filter(None, (hindrance_at(end, test, paths) for test in failed)), None)
    if not seen:
        return entry
    return {**entry, "cause": f"On {end[0]}, {seen['evidence']}.", "remedy": seen["remedy"]}


def suspects_of(failures: list[TestResult], passes: list[TestResult], paths: Paths) -> dict[End, list[TestResult]]:
    answered = {ends_of(test)[-1] for test in passes}
    callers = Counter(ends_of(test)[-1] for test in failures)
    # A filter may work one way: the host reaches everyone, and nobody reaches it.
    deaf = {end for end, count in callers.items() if count > 1 and end not in answered}
    cleared = {end for test in passes for end in ends_of(test)} - deaf
    suspects: dict[End, list[TestResult]] = defaultdict(list)
    for test in failures:
        ends = ends_of(test)
        # Most hosts have a firewall, so having one singles nobody out.
        hindered = [end for end in ends if (seen := hindrance_at(end, test, paths)) and seen["kind"] != "firewall"]
        at_fault = [end for end in ends if test.get("fault_of") == end[0]]
        alone = [end for end in ends if end not in cleared and cleared.issuperset(set(ends) - {end})]
        for end in at_fault or (hindered if len(hindered) == 1 else alone or hindered):
            suspects[end].append(test)
    # A port that loses only some packets passes now and then, but is in every pair that fails.
    rest = [test for test in failures if suspects.keys().isdisjoint(ends_of(test))]
    common = set.intersection(*(set(ends_of(test)) for test in rest)) if rest else set()
    if len(common) == 1:
        suspects[common.pop()] += rest
    return suspects


def blame(tests: list[TestResult], paths: Paths) -> list[Finding]:
    """For the results of one kind of test on one network."""
    failures, network = [test for test in tests if test["status"] == "failed"], tests[0]["network"]
    suspects = suspects_of(failures, [test for test in tests if test["status"] == "passed"], paths)
    found = [
        with_cause(finding(code_for(failed), *end, describe(failed[0]), network=network), end, failed, paths)
        for end, failed in suspects.items()
    ]
    rest = [test for test in failures if suspects.keys().isdisjoint(ends_of(test))]
    if rest:
        ends = sorted({end for test in rest for end in ends_of(test)})
        hosts = sorted({host for host, _port in ends})
        evidence = f"{len(rest)} of {len(tests)} pairs failed, and no single host explains it. {describe(rest[0])}"
        entry = finding(code_for(rest), None, None, evidence, network=network, hosts=hosts, ports=ends)
        for end in ends_of(rest[0]):
            entry = with_cause(entry, end, rest[:1], paths)
        found.append(entry)
    return found


def once_for_a_cause(findings: list[Finding]) -> list[Finding]:
    """A setting of the whole host fails all of its ports."""
    merged: dict[tuple[str, str | None, str, str | None], Finding] = {}
    for entry in findings:
        is_explained = bool(entry["host"]) and entry["cause"] != finding(entry["code"], None, None, "")["cause"]
        place = None if is_explained else f"{entry['port']} {entry['network']}"
        first = merged.setdefault((entry["code"], entry["host"], entry["cause"], place), entry)
        if first is not entry:
            first.setdefault("ports", []).append((entry["host"] or "", entry["port"] or ""))
    return list(merged.values())


def is_explained(test: TestResult, ends: set[End], paths: Paths) -> bool:
    on_network = {(end[0], test["network"]) for end in ends_of(test)}
    return not (ends.isdisjoint(ends_of(test)) and paths.explained.isdisjoint(on_network))


def closed_firewalls(closed: list[TestResult]) -> list[Finding]:
    """One finding: a firewall is mostly the same on all hosts, and so is the remedy."""
    if not closed:
        return []
    ends = sorted({ends_of(test)[-1] for test in closed})
    hosts, first = sorted({host for host, _port in ends}), closed[0]
    evidence = f"On {first['peer']}, firewalld's {first['closed_by']} does not admit the test. {describe(first)}"
    if len(hosts) == 1:
        return [finding("firewall_closed", *ends[0], evidence, network=first["network"], ports=ends)]
    return [finding("firewall_closed", None, None, evidence, network=first["network"], hosts=hosts, ports=ends)]


def failure_findings(tests: list[TestResult], paths: Paths) -> list[Finding]:
    groups = defaultdict(list)
    for test in tests:
        if test["status"] != "not_run" and test["test"] not in ("duplicate", "isolation") and not test.get("outside"):
            groups[test["test"], test["network"]].append(test)
    closed = [test for group in groups.values() for test in group if "closed_by" in test]
    behind_firewalls = {ends_of(test)[-1] for test in closed}
    found: list[Finding] = []
    explained: set[End] = set()
    for kind, network in sorted(groups, key=lambda key: LAYERS.index(key[0]) if key[0] in LAYERS else len(LAYERS)):
        open_tests = [
            test
            for test in groups[kind, network]
            if test["status"] == "passed" or not ("closed_by" in test or is_explained(test, explained, paths))
        ]
        for entry in blame(open_tests, paths) if open_tests else []:
            found.append(entry)
            explained.update(entry.get("ports") or [(entry["host"] or "", entry["port"] or "")])
        if kind == "tcp":  # Soft-RoCE and Soft-iWARP pass the firewall too.
            explained |= behind_firewalls
    return [*once_for_a_cause(found), *closed_firewalls(closed)] + [
        finding("duplicate_address", test["host"], test["port"], test["detail"], network=test["network"])
        for test in tests
        if test["test"] == "duplicate" and test["status"] == "failed"
    ]
