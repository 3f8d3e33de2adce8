"""One ledger for a plane, from those of its subnet managers."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from ...module_utils._core.shapes import Partition, Survey
from ...module_utils._opensm.retention import union
from .._model.planes import Plane


@dataclass
class JoinedLedger:
    partitions: list[Partition] = field(default_factory=list)
    hosts: dict[str, list[str]] = field(default_factory=dict)
    # A file that no daemon uses may be a stock or stale one: it adds to what is known, but vouches for nothing.
    is_current: bool = False


def joined_ledger(plane: Plane, surveys: Mapping[str, Survey]) -> JoinedLedger:
    """The named managers' ledgers; failing those, the one of a manager that is being replaced."""
    by_host = {
        host: survey["ledgers"][plane.name] for host, survey in surveys.items() if plane.name in survey["ledgers"]
    }
    of_named = [by_host[host] for host in plane.subnet_managers if host in by_host]
    sources = [ledger for ledger in of_named if ledger["recorded"]]
    if not sources:
        sources = [ledger for ledger in by_host.values() if ledger["recorded"]]
        sources += [ledger for survey in surveys.values() for ledger in survey["ledgers"].values() if ledger["in_use"]]
        sources += of_named
    joined = JoinedLedger()
    for ledger in sources:
        joined.partitions = union(joined.partitions, ledger["partitions"])
        for host, guids in ledger["hosts"].items():
            joined.hosts[host] = sorted({*joined.hosts.get(host, []), *guids})
        if ledger["recorded"] or ledger["in_use"]:
            joined.is_current = True
    return joined
