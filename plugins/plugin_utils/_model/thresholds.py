"""What a port is expected to do. The fabric, a plane, a network and a host may each say, and the narrowest counts."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, fields

from ...module_utils._core.values import Problems
from .reading import Fields, structured

Limits = dict[str, float]  # The thresholds that one place sets.
ON_EVERY_PORT = ""  # In a host's limits, in place of the name of a plane or network.


@dataclass(frozen=True)
class Thresholds:
    min_bandwidth_gbps: float | None = None
    max_latency_us: float | None = None
    expected_rate_gbps: float | None = None
    min_bandwidth_of_rate: float = 0.4  # Two flows that the routing puts on one uplink get half each.
    min_bandwidth_of_median: float = 0.75
    max_latency_of_median: float = 2.0
    min_memlock_kib: float = 2**20


NAMES = tuple(field.name for field in fields(Thresholds))
OF_A_PORT = tuple(name for name in NAMES if name != "min_memlock_kib")


def positive_number(raw: object) -> float:
    try:
        value = float(str(raw))
    except ValueError:
        value = 0
    if not 0 < value < math.inf:
        raise ValueError("expected a number above 0")
    return value


def read_limits(raw: object, names: Iterable[str], problems: Problems, where: str) -> Limits:
    given = Fields(raw, names, problems, where)
    return {name: value for name in given.values if (value := given.read(name, positive_number))}


def read_port_limits(given: Fields, name: str) -> Limits:
    return read_limits(given.raw(name), OF_A_PORT, given.problems, f"{given.where}.{name}")


def read_host_limits(raw: object, places: list[str], problems: Problems, where: str) -> dict[str, Limits]:
    """`places` are the names of the planes and networks."""
    given = Fields(structured(raw), [*NAMES, *places], problems, where)
    everywhere = {name: value for name, value in given.values.items() if name in NAMES}
    limits = {name: read_port_limits(given, name) for name in given.values if name not in NAMES}
    return {ON_EVERY_PORT: read_limits(everywhere, NAMES, problems, where), **limits} if everywhere else limits
