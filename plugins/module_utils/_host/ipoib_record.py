"""The record of the interfaces that the ipoib module has set up."""

from __future__ import annotations

from typing import NamedTuple, TypedDict, cast

from .._core import stored
from .._core.host import Host
from .._core.types import Json
from .._fabric.interface import Interface, in_order

RECORD = "ipoib"


class Stored(TypedDict, total=False):
    provider: str
    interfaces: list[Interface]  # Each as a JSON object.


class Recorded(NamedTuple):
    provider: str | None
    interfaces: dict[str, Interface]  # By name.


def read_recorded(host: Host) -> Recorded:
    record, interfaces = stored.read_record(host, RECORD, Stored), {}
    for entry in cast("list[Json]", record.get("interfaces", [])):
        interfaces[entry["name"]] = Interface(**{key: entry[key] for key in Interface._fields if key in entry})
    return Recorded(record.get("provider"), interfaces)


def record_of(provider: str, interfaces: dict[str, Interface]) -> Json | None:
    entries = [entry._asdict() for entry in in_order(list(interfaces.values()))]
    for entry in entries:
        if not entry["zone"]:  # So that a record from before there were zones stays as it is.
            del entry["zone"]
    return {"provider": provider, "interfaces": entries} if entries else None
