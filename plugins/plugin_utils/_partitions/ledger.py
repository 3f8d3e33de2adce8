"""One ledger for a plane, from those of its subnet managers."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from ...module_utils._core.shapes import Partition, Survey, SurveyedLedger
from ...module_utils._fabric.ports import is_master, managed_ports
from ...module_utils._fabric.retention import joined
from .._model.planes import Plane


@dataclass
class JoinedLedger:
    partitions: list[Partition] = field(default_factory=list)
    hosts: dict[str, list[str]] = field(default_factory=dict)
    # A file that no daemon uses may be a stock or stale one: it adds to what is known, but vouches for nothing.
    is_current: bool = False
    hearsay: frozenset[str] = frozenset()  # Hosts whose GUIDs are known only from a source that may not give access.


def is_master_of(plane: str, survey: Survey) -> bool:
    opensm = survey["drift"].get("opensm")
    instances = opensm["result"].get("instances", []) if opensm else []
    elsewhere = {instance["guid"] for instance in instances if instance["plane"] != plane}
    return any(
        port["runs_subnet_manager"] and port["state"] == "active" and is_master(port) and port["guid"] not in elsewhere
        for port in managed_ports(survey["facts"])
    )


def ledger_in_force(plane: Plane, surveys: Mapping[str, Survey], recorded: list[str]) -> SurveyedLedger | None:
    """A stand-in's, or else the master's. Another may be older, and would bring back access that was taken away."""
    standing_in = [host for host in recorded if surveys[host]["ledgers"][plane.name].get("stand_in_for")]
    masters = [host for host in recorded if is_master_of(plane.name, surveys[host])]
    leading = [host for host in standing_in if host in masters] or standing_in or masters
    return surveys[leading[0]]["ledgers"][plane.name] if leading else None


def joined_ledger(plane: Plane, surveys: Mapping[str, Survey]) -> JoinedLedger:
    """The named managers' ledgers; failing those, the one of a manager that is being replaced."""
    by_host = {
        host: survey["ledgers"][plane.name] for host, survey in surveys.items() if plane.name in survey["ledgers"]
    }
    named = [host for host in plane.subnet_managers if host in by_host]
    recorded = [host for host in named if by_host[host]["recorded"]]
    is_replaced = not recorded  # Otherwise one that the model no longer names may have missed any change.
    if is_replaced:
        recorded = [host for host in by_host if by_host[host]["recorded"]]
    sources, in_force = [by_host[host] for host in recorded], ledger_in_force(plane, surveys, recorded)
    if is_replaced:
        sources += [ledger for survey in surveys.values() for ledger in survey["ledgers"].values() if ledger["in_use"]]
        sources += [by_host[host] for host in named]
    result = JoinedLedger(is_current=any(ledger["recorded"] or ledger["in_use"] for ledger in sources))
    trusted = [in_force] if in_force else sources
    for ledger in trusted:
        result.partitions = joined(result.partitions, ledger["partitions"], in_force=result.partitions)
    for ledger in filter(None, [in_force, *sources]):
        owned = {guid for guids in result.hosts.values() for guid in guids}
        for host, guids in ledger["hosts"].items():
            if host not in result.hosts and owned.isdisjoint(guids):
                result.hosts[host] = sorted(guids)
    return result
