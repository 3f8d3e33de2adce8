"""What on a UFM is the collection's, and the copy of that on the controller."""

from __future__ import annotations

import json
from dataclasses import dataclass, field, replace
from pathlib import Path

from ...module_utils._core.errors import FabricError
from ...module_utils._core.identifiers import pkey_text
from ...module_utils._core.shapes import UfmRecord
from .._files import output

FORMAT = 1


@dataclass(frozen=True)
class UfmLedger:
    members: dict[int, list[str]] = field(default_factory=dict)  # By key.
    hosts: dict[str, list[str]] = field(default_factory=dict)
    restart_due: frozenset[int] = frozenset()  # Keys whose new QoS is not known to be in force.
    hearsay: frozenset[str] = frozenset()  # Hosts whose GUIDs only a tenant's host gave, or the copies dispute.

    def owners(self) -> dict[str, str]:
        return {guid: host for host, guids in self.hosts.items() for guid in guids}

    def parts(self) -> dict[str, UfmLedger]:
        """By host, what concerns only its own ports."""
        parts = {host: UfmLedger({}, {host: guids}, self.restart_due) for host, guids in self.hosts.items()}
        owners = self.owners()
        for pkey, guids in self.members.items():
            for guid in guids:
                if guid in owners:
                    parts[owners[guid]].members.setdefault(pkey, []).append(guid)
        return parts

    def without_hearsay(self) -> UfmLedger:
        """For a copy that will be trusted."""
        return replace(self, hosts={host: guids for host, guids in self.hosts.items() if host not in self.hearsay})


def as_record(ledger: UfmLedger) -> UfmRecord:
    members = {pkey: guids for pkey, guids in ledger.members.items() if guids}
    in_partitions = {guid for guids in members.values() for guid in guids}
    hosts = {host: sorted(in_partitions.intersection(guids)) for host, guids in ledger.hosts.items()}
    record = UfmRecord(
        members={pkey_text(pkey): guids for pkey, guids in members.items()},
        hosts={host: guids for host, guids in hosts.items() if guids},
    )
    if due := ledger.restart_due.intersection(members):
        record["restart_due"] = sorted(map(pkey_text, due))
    return record


def from_record(record: UfmRecord) -> UfmLedger:
    members = {int(key, 16): list(guids) for key, guids in record["members"].items()}
    return UfmLedger(members, dict(record["hosts"]), frozenset(int(key, 16) for key in record.get("restart_due", [])))


def file_name(plane: str) -> str:
    return f"ufm-{plane}.json"


def load(folder: str, plane: str, url: str) -> UfmLedger:
    path = Path(folder, file_name(plane))
    if not path.exists():
        return UfmLedger()
    try:
        stored = json.loads(path.read_bytes())
        if stored["version"] > FORMAT:
            raise FabricError(f"{path} was written by a later release. Upgrade the collection.")
        if stored["url"] != url:
            raise FabricError(
                f"{path} is the ledger of {stored['url']}. Correct its url, or use another output folder."
            )
        return from_record(stored)
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise FabricError(f"Cannot read the ledger {path}: {error}. Restore it, or remove it.") from error


def save(folder: str, plane: str, url: str, ledger: UfmLedger) -> None:
    record = as_record(ledger.without_hearsay())
    output.write_json(folder, file_name(plane), {"version": FORMAT, "url": url, **record})
