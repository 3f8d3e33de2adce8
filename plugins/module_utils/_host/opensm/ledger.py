"""What a subnet manager's host knows about partitions and whose ports are in them."""

from __future__ import annotations

import hashlib
import json
from typing import TypedDict

from ..._core import stored
from ..._core.errors import FabricError
from ..._core.host import Host
from ..._core.shapes import Ledger, Partition
from ..._fabric import partitions_file
from ..._fabric.partitions import completed
from ..._fabric.retention import joined, union
from . import foreign
from .launch import launch_of
from .layout import layout_of

RECORD = "opensm-ledger"


class Record(TypedDict, total=False):
    planes: dict[str, Ledger]


def recorded_planes(host: Host) -> dict[str, Ledger]:
    return stored.read_record(host, RECORD, Record).get("planes", {})


def stand_ins(host: Host) -> dict[str, list[str]]:
    """By plane, the higher subnet managers that this host's stands in for."""
    return {plane: entry["stand_in_for"] for plane, entry in recorded_planes(host).items() if entry.get("stand_in_for")}


def partitions_in_file(host: Host, plane: str) -> list[Partition] | None:
    """The partitions in a plane's partitions.conf.

    None if there is no file, or if the collection's own is damaged: the record then tells what it held.
    """
    path = layout_of(host, plane).partitions
    text = host.text(path)
    try:
        return None if text is None else completed(partitions_file.parse(text, path))
    except FabricError:
        if stored.is_ours(path, text) or plane in recorded_planes(host):
            return None
        raise


def foreign_partitions(host: Host) -> list[Partition]:
    """What the subnet managers that the collection did not start hold, wherever their files are."""
    found: list[Partition] = []
    for process in foreign.daemons(host):
        path = launch_of(host, process.pid).partitions_path
        text = host.text(path)
        in_file = [] if text is None else partitions_file.parse(text, path)
        found = union(found, completed(in_file))
    return found


def read_ledger(host: Host, plane: str) -> Ledger | None:
    """What the host knows of a plane's partitions, or None if nothing.

    It joins the record and the file, so that neither a hand's addition nor its deletion loses a member.
    """
    record = recorded_planes(host).get(plane)
    theirs = [] if record else foreign_partitions(host)  # Until the collection has a record, these are in force.
    in_file = theirs or partitions_in_file(host, plane)
    if record is None and in_file is None:
        return None
    record, in_file = record or {"partitions": [], "hosts": {}}, in_file or []
    partitions = joined(record["partitions"], in_file, in_force=in_file)
    known: Ledger = {"partitions": completed(partitions), "hosts": record["hosts"]}
    if record.get("stand_in_for"):
        known["stand_in_for"] = record["stand_in_for"]
    return known


def checksum(known: Ledger | None) -> str:
    content = [known["partitions"], known["hosts"]] if known else None
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
