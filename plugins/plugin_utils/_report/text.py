"""Wording that the reports share."""

from __future__ import annotations

import re
from collections import Counter, defaultdict

from ...module_utils._core.types import Json

# Control characters steer terminals and are illegal in XML; the rest reorder or break text.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
CONSENT = {
    "reboot": "needs a reboot, or fabric_allow_reboot",
    "disruption": "needs fabric_allow_disruption",
    "adopt": "needs fabric_adopt",
    "attention": "needs you",
}


def printable(value: object) -> str:
    return UNPRINTABLE.sub(lambda match: " " if match[0].isspace() else "\ufffd", str(value))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def place(finding: Json) -> str:
    return " ".join(filter(None, (finding["host"], finding["port"]))) or "the fabric"


def rank(finding: Json) -> str:
    return "waived" if finding["waived"] else str(finding["severity"])


def by_code(findings: list[Json]) -> list[list[Json]]:
    groups = defaultdict(list)
    for finding in findings:
        groups[finding["waived"], finding["code"]].append(finding)
    return list(groups.values())


def by_text(entries: list[Json]) -> list[tuple[str, Json]]:
    """Join the hosts that have the same to say."""
    hosts: dict[str, list[str]] = defaultdict(list)
    first: dict[str, Json] = {}
    for entry in entries:
        first.setdefault(entry["what"], entry)
        hosts[entry["what"]] += [entry["host"]] * bool(entry["host"])
    return [
        (", ".join(names[:3]) + f" and {len(names) - 3:,} more" * (len(names) > 3) or "fabric", first[what])
        for what, names in hosts.items()
    ]


def not_run(report: Json) -> list[tuple[str, int]]:
    return Counter(
        f"{test['test']}: {test['detail']}" for test in report["tests"] if test["status"] == "not_run"
    ).most_common()


def headline(report: Json) -> str:
    ranks, statuses = Counter(map(rank, report["findings"])), Counter(test["status"] for test in report["tests"])
    parts = [
        counted(len(report["hosts"]), "host"),
        counted(ranks["error"], "error"),
        counted(ranks["warning"], "warning"),
    ]
    parts += [f"{len(report['pending']):,} pending"] * bool(report["pending"])
    if report["level"]:
        counts = (f"{statuses[status]:,} {status.replace('_', ' ')}" for status in ("passed", "failed", "not_run"))
        parts.append(f"{report['level']} tests: {', '.join(counts)}")
    elif report["playbook"] in ("site", "upgrade"):
        parts.append("no traffic was tested")
    title = report["playbook"] + " (check mode)" * report["check_mode"]
    return f"{title} {'passed' if report['passed'] else 'FAILED'}: {', '.join(parts)}"
