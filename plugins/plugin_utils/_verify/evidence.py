"""What the checks are given, beyond the hosts' surveys."""

from __future__ import annotations

import ipaddress
from dataclasses import dataclass
from typing import NamedTuple

from ...module_utils._core.identifiers import DEFAULT_PKEY, FULL_MEMBER
from ...module_utils._core.shapes import Measurements, Port, TestStatus
from ...module_utils._facts.ports import label
from .._model.thresholds import Thresholds

PINGS = ("ping", "ping6")
End = tuple[str, str]  # A host, and its port's label.


class UsedPort(NamedTuple):
    plane: str | None
    port: Port
    thresholds: Thresholds
    networks: tuple[str, ...] = ()
    is_hardware: bool = True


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
    interface: str  # Empty, as the addresses are, for a port that carries verbs alone.
    addresses: list[str]
    mtu: int
    pkey: int
    full_member: bool

    @property
    def place(self) -> End:
        return self.host, label(self.port)

    @property
    def subnets(self) -> set[str]:
        return {str(ipaddress.ip_interface(address).network) for address in self.addresses}

    @property
    def first_key(self) -> int:
        return first_key(self.port) | FULL_MEMBER

    def shares_first_key(self, other: Endpoint) -> bool:
        """Whether programs that cannot be told a key get through."""
        return self.first_key == other.first_key and bool((first_key(self.port) | first_key(other.port)) & FULL_MEMBER)


def first_key(port: Port) -> int:
    """With its bit for full membership."""
    return int(port["pkeys"][0], 16) if port["pkeys"] else DEFAULT_PKEY


class _TestDetails(Measurements, total=False):
    port: str
    peer_port: str
    outside: bool  # The peer is not in this run.
    is_slow: bool  # It passed, but far slower than on other paths.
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


def ends_of(test: TestResult) -> list[End]:
    """The client first. A peer outside the run is none."""
    ends = [(test["host"], test.get("port")), (test["peer"], test.get("peer_port"))]
    return [(host, port) for host, port in ends if host and port]
