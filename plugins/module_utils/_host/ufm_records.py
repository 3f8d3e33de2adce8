"""What this host knows of the collection's partitions on a UFM, which has no place for that itself."""

from __future__ import annotations

from typing import TypedDict

from .._core import stored
from .._core.errors import FabricError
from .._core.host import Host
from .._core.shapes import BroadcastGroup, Links, UfmRecord
from .._fabric.ports import holds_key, managed_ports

RECORD = "ufm-ledger"


class Record(TypedDict, total=False):
    planes: dict[str, UfmRecord]


def read_ufm_records(host: Host) -> dict[str, UfmRecord]:
    try:
        return stored.read_record(host, RECORD, Record).get("planes", {})
    except FabricError:  # Other hosts have copies, and the next run writes it anew.
        return {}


def groups_in_force(host: Host, facts: Links, records: dict[str, UfmRecord]) -> dict[str, dict[str, BroadcastGroup]]:
    """By plane and key, the broadcast groups that wait for UFM's restart, as one of this host's ports sees them now."""
    if not any(record.get("restart_due") for record in records.values()):
        return {}
    from .opensm.queries import broadcast_group  # Every import costs the other hosts time.

    active = [port for port in managed_ports(facts) if port["state"] == "active"]
    found: dict[str, dict[str, BroadcastGroup]] = {}
    for plane, record in records.items():
        for key in record.get("restart_due", []):
            members = [port for port in active if port["guid"] in record["members"].get(key, [])]
            port = next((port for port in members if holds_key(port, int(key, 16))), None)
            if port and (group := broadcast_group(host, port, int(key, 16))):
                found.setdefault(plane, {})[key] = group
    return found
