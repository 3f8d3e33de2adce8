"""A run's tests, and each host's part in them."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from ...module_utils._core.shapes import PathQuestion
from ...module_utils._fabric.addressing import version
from ...module_utils._fabric.checks.endpoint import Endpoint
from ...module_utils._fabric.ports import label
from ...module_utils._probes.traffic.options import TestJob
from .._model.addresses import bare
from .evidence import TestResult


class Client(NamedTuple):
    test_id: str
    job: TestJob
    peer: str
    server: str  # Its id on that host.


@dataclass
class HostJobs:
    pings: list[TestJob] = field(default_factory=list)
    paths: list[PathQuestion] = field(default_factory=list)
    servers: list[TestJob] = field(default_factory=list)
    clients: list[Client] = field(default_factory=list)


def first_address(addresses: list[str], ip_version: int) -> str | None:
    return next((bare(address) for address in addresses if version(address) == ip_version), None)


class TestList:
    def __init__(self) -> None:
        self.entries: list[TestResult] = []
        self.jobs: dict[str, HostJobs] = defaultdict(HostJobs)

    def add(self, test: str, network: str, host: str, skipped: str | None) -> TestResult:
        entry = TestResult(
            id=str(len(self.entries)),
            test=test,
            network=network,
            rail=0,
            host=host,
            peer=None,
            status="not_run",
            detail=skipped or "the host did not report a result",
        )
        self.entries.append(entry)
        return entry

    def record(self, test: str, client: Endpoint, peer: str | None, skipped: str | None = None) -> TestResult:
        entry = self.add(test, client.network, client.host, skipped)
        entry["rail"], entry["peer"], entry["port"] = client.rail, peer, label(client.port)
        return entry
