"""Findings about hosts that reach what they should not. Pure."""

from __future__ import annotations

from collections import defaultdict

from ...module_utils._core.shapes import Finding
from ...module_utils._fabric.catalogue import finding
from .evidence import TestResult, all_ends_of


def leak_findings(tests: list[TestResult]) -> list[Finding]:
    leaks = defaultdict(list)
    for test in tests:
        if test["test"] == "isolation" and test["status"] == "failed":
            leaks[test["network"]].append(test)
    found = []
    for network, failed in leaks.items():
        ends = sorted(all_ends_of(failed))
        evidence = f"{failed[0]['host']} reaches {failed[0]['peer']} on {network}, where both are limited members"
        hosts = sorted({host for host, _port in ends})
        found.append(finding("isolation_broken", None, None, evidence, network=network, hosts=hosts, ports=ends))
    return found
