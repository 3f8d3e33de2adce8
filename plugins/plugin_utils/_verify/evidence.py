"""What the checks are given, beyond the hosts' surveys."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from ...module_utils._core.shapes import Measurements, Port, TestStatus
from .._model.thresholds import Thresholds


class UsedPort(NamedTuple):
    plane: str | None
    port: Port
    thresholds: Thresholds


UsedPorts = dict[str, dict[str, UsedPort]]  # By host, and then by the port's label.


class Place(NamedTuple):
    host: str
    port: Port


@dataclass
class Endpoint:
    """A host's end of a network, or of one of its rails, that is fit to be tested."""

    host: str
    network: str
    rail: int
    port: Port
    interface: str
    addresses: list[str]
    mtu: int
    full_member: bool = True


class _TestDetails(Measurements, total=False):
    port: str
    peer_port: str
    outside: bool  # The peer is not in this run.
    fault_of: str  # The host whose server did not start.


class TestResult(_TestDetails):
    """An item of a report's `tests`."""

    id: str
    test: str
    network: str
    rail: int
    host: str | None
    peer: str | None
    status: TestStatus
    detail: str
