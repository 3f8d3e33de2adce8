"""Pair results of one network: by host where that fits, and otherwise by switch, the worst first."""

from __future__ import annotations

import math
from collections import Counter, defaultdict

from markupsafe import Markup

from .._verify.evidence import TestResult
from .markup import safe, tag

MOST_ROWS = 32
SHADES = 4


def pair_of(test: TestResult) -> list[str]:
    return [host for host in (test["host"], test["peer"]) if host]


def groups_of(hosts: list[str], switches: dict[str, str]) -> dict[str, str]:
    if len(hosts) <= MOST_ROWS:
        return {host: host for host in hosts}
    if switches:
        return {host: switches.get(host, "on no known switch") for host in hosts}
    size = math.ceil(len(hosts) / MOST_ROWS)
    groups: dict[str, str] = {}
    for first in range(0, len(hosts), size):
        block = hosts[first : first + size]
        groups.update(dict.fromkeys(block, f"{block[0]} to {block[-1]}"))
    return groups


def lowest_bandwidth(tests: list[TestResult]) -> float | None:
    return min(
        (test["bandwidth_gbps"] for test in tests if test["test"] == "write_bw" and "bandwidth_gbps" in test),
        default=None,
    )


def cell(tests: list[TestResult], best: float, wide: bool) -> Markup:
    if not tests:
        return tag("td")
    statuses, bandwidth = Counter(test["status"] for test in tests), lowest_bandwidth(tests)
    if statuses["failed"]:
        kind, mark = "failed", "\u2717"
    elif not statuses["passed"]:
        kind, mark = "not-run", "\u2013"
    elif bandwidth is not None and best:
        kind, mark = f"shade{min(int(bandwidth / best * SHADES), SHADES - 1)}", f"{bandwidth:.3g}" if wide else ""
    else:
        kind, mark = f"shade{SHADES - 1}", "\u2713"
    worst = min(tests, key=lambda test: (test["status"] != "failed", test.get("bandwidth_gbps", math.inf)))
    counts = ", ".join(f"{count} {status.replace('_', ' ')}" for status, count in statuses.items())
    measured = f"{worst['bandwidth_gbps']:g} Gb/s" if "bandwidth_gbps" in worst else worst["detail"]
    return tag(
        "td", mark, class_=kind, title=f"{counts}. {worst['test']} from {worst['host']} to {worst['peer']}: {measured}"
    )


def render(tests: list[TestResult], switches: dict[str, str]) -> Markup:
    hosts = sorted(set().union(*map(pair_of, tests)), key=lambda name: (len(name), name))
    group = groups_of(hosts, switches)
    pairs, involving = defaultdict(list), defaultdict(list)
    for test in tests:
        ends = tuple(group[host] for host in pair_of(test))
        pairs[ends].append(test)
        for name in set(ends):
            involving[name].append(test)
    names = everyone = list(dict.fromkeys(group.values()))

    def badness(name: str) -> tuple[int, float]:
        failures = sum(test["status"] == "failed" for test in involving[name])
        return -failures, lowest_bandwidth(involving[name]) or math.inf

    if len(everyone) > MOST_ROWS:
        names = sorted(everyone, key=badness)[:MOST_ROWS]
    best = max((lowest_bandwidth([test]) or 0 for test in tests), default=0)
    wide, has_rest = len(names) <= 12, len(names) < len(everyone)
    columns = [*names, "any partner"] if has_rest else names
    heading = tag("tr", tag("th"), (tag("th", tag("span", name)) for name in columns))
    rows = []
    for row in names:
        cells = [cell(pairs[row, column], best, wide) for column in names]
        if has_rest:
            cells.append(cell(involving[row], best, wide))
        rows.append(tag("tr", tag("th", row), cells))
    legend = "Rows send, columns answer; an empty cell is a pair that was not scheduled."
    if best:
        legend += f" Shades show the lowest write bandwidth, from 0 (pale) to {best:.3g} Gb/s."
    if has_rest:
        legend += f" These are the worst {len(names)} of {len(everyone):,} switches."
    return safe([tag("p", legend, class_="quiet"), tag("table", heading, rows, class_="heat wide" if wide else "heat")])
