"""The reports of a sliced job: how one travels as an AWX artifact, and how all become one. Pure."""

from __future__ import annotations

import base64
import hashlib
import json
import zlib
from collections import Counter
from collections.abc import Iterable
from datetime import datetime, timedelta
from itertools import chain
from typing import TypeVar, cast

from ...module_utils._core.errors import FabricError
from ...module_utils._core.names import name_a_few
from ...module_utils._fabric.catalogue import finding
from .._model.variables import SLICE_PREFIX
from .._verify.verdict import in_order
from .content import FORMAT, PortCounts, Report

T = TypeVar("T")
OLDEST = timedelta(hours=12)  # So that last night's report does not stand in for a slice that did not run.
LISTS = ("changes", "subnet_managers", "pending", "deferred", "notes", "findings", "ports", "tests")


def as_artifact(report: Report) -> dict[str, str]:
    """The report, cut down and encoded. AWX joins artifacts by key, and Ansible would template them as variables."""
    reduced = {
        **report,
        "tests": [test for test in report["tests"] if test["status"] != "passed"],
        "ports": [port for port in report["ports"] if port["status"] != "proven"],
        "topology": {},
    }
    key = hashlib.sha256(repr(list(report["hosts"])).encode()).hexdigest()[:12]
    return {f"{SLICE_PREFIX}{key}": base64.b64encode(zlib.compress(json.dumps(reduced).encode())).decode()}


def parse(text: str, source: str, is_artifact: bool = False) -> Report:
    """A saved report, with the keys filled in that release 1.0.0's lack."""
    try:
        saved = json.loads(zlib.decompress(base64.b64decode(text)) if is_artifact else text)
        if saved["version"] != FORMAT:
            raise FabricError(f"{source} has format {saved['version']}, which this release does not know.")
        report = {
            "port_counts": PortCounts(proven=0, failed=0, untested=0),
            "test_counts": dict(Counter(test["status"] for test in saved["tests"])),
            **saved,
            **{key: list(saved.get(key, [])) for key in LISTS},
            "hosts": dict(saved["hosts"]),
        }
        started_at(cast("Report", report))
    except (ValueError, KeyError, TypeError, zlib.error) as error:
        raise FabricError(f"{source} is cut off, or is no report of this collection ({error!r}).") from error
    return cast("Report", report)


def started_at(report: Report) -> datetime:
    return datetime.fromisoformat(report["started"].rstrip("Z"))


def of_the_latest_job(reports: list[Report], now: datetime) -> list[Report]:
    """The latest report of each slice, oldest first. A workflow hands on the artifacts of its earlier jobs too."""
    recent = sorted((report for report in reports if now - started_at(report) <= OLDEST), key=started_at, reverse=True)
    kept: list[Report] = []
    for report in recent:
        is_alike = all(report[key] == recent[0][key] for key in ("playbook", "check_mode"))
        if is_alike and all(report["hosts"].keys().isdisjoint(other["hosts"]) for other in kept):
            kept.append(report)
    return kept[::-1]


def chained(lists: Iterable[list[T]]) -> list[T]:
    return list(chain.from_iterable(lists))


def merged(reports: list[Report], hosts: list[str], now: datetime) -> Report:
    parts = of_the_latest_job(reports, now)
    entries, topology = {}, {}
    for part in parts:
        entries.update(part["hosts"])
        topology.update(part["topology"])
    findings = chained(part["findings"] for part in parts)
    if missing := [host for host in hosts if host not in entries]:
        given = f"{len(parts)} of the {len(reports)} reports given are of the latest job"
        evidence = f"{given}, and none has {name_a_few(missing)}"
        findings.append({**finding("slice_missing", None, None, evidence, hosts=missing), "waived": False})
        entries.update({host: {"stack": None, "ports": [], "differences": [], "passed": False} for host in missing})
    levels = [part["level"] for part in parts]
    return Report(
        version=FORMAT,
        playbook=parts[0]["playbook"] if parts else "merge",
        started=parts[0]["started"] if parts else f"{now:%Y-%m-%dT%H:%M:%SZ}",
        check_mode=any(part["check_mode"] for part in parts),
        level=levels[0] if levels and all(levels) else None,
        passed=not missing and all(part["passed"] for part in parts),
        hosts=entries,
        changes=chained(part["changes"] for part in parts),
        subnet_managers=chained(part["subnet_managers"] for part in parts),
        pending=chained(part["pending"] for part in parts),
        deferred=chained(part["deferred"] for part in parts),
        notes=chained(part["notes"] for part in parts),
        findings=in_order(list({json.dumps(entry, sort_keys=True): entry for entry in findings}.values())),
        ports=chained(part["ports"] for part in parts),
        port_counts=PortCounts(
            proven=sum(part["port_counts"]["proven"] for part in parts),
            failed=sum(part["port_counts"]["failed"] for part in parts),
            untested=sum(part["port_counts"]["untested"] for part in parts),
        ),
        tests=chained(part["tests"] for part in parts),
        test_counts=dict(sum((Counter(part["test_counts"]) for part in parts), Counter[str]())),
        topology=topology,
    )
