"""Reading a saved topology or a cable plan, plain or compressed."""

from __future__ import annotations

import gzip
import json
import zlib

from ..._core.errors import FabricError
from ..._core.shapes import Topology
from ..._core.text import decode
from . import cable_plan, ibnetdiscover
from .analysis import Baseline
from .graph import all_ends

LARGEST_FILE = 256 * 2**20
PARTS = ("switches", "adapters", "links")
SAVE_AGAIN = "Save it again."
PLANS = "A cable plan must be a .topo file, or have the columns StartDevice, StartPort, EndDevice and EndPort."
NUMBER, NOTHING = (int, float), type(None)
NODE = {"guid": str, "kind": str, "description": str, "port_count": (int, NOTHING), "device_id": (str, NOTHING)}
CABLE = {"ends": list, "width": (int, NOTHING), "speed": (str, NOTHING), "rate_gbps": (*NUMBER, NOTHING)}
END = {"node": str, "port": int, "port_guid": (str, NOTHING)}


def read_text(path: str) -> str:
    try:
        with open(path, "rb") as file:
            is_compressed = file.read(2) == b"\x1f\x8b"
        opener = gzip.open if is_compressed else open
        with opener(path, "rb") as file:
            data = file.read(LARGEST_FILE + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise FabricError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from error
    if len(data) > LARGEST_FILE:
        raise FabricError(f"{path} holds more than {LARGEST_FILE // 2**20} MiB, far more than any subnet's topology.")
    if data.startswith(b"PK\x03\x04"):
        raise FabricError(f"{path} is a workbook or another zip file. Save the sheet as CSV.")
    return decode(data)


def check_records(saved: Topology) -> None:
    ends = all_ends(saved["links"])
    for records, shape in ((saved["switches"] + saved["adapters"], NODE), (saved["links"], CABLE), (ends, END)):
        for key, kind in shape.items():
            if not all(isinstance(dict(record)[key], kind) for record in records):  # type: ignore[arg-type]
                raise TypeError(f"a wrong `{key}`")
    known = {node["guid"] for node in saved["switches"] + saved["adapters"]}
    if any(len(link["ends"]) != 2 for link in saved["links"]) or not known.issuperset(end["node"] for end in ends):
        raise ValueError("links to nodes that it does not list")


def from_json(text: str, path: str) -> Topology:
    try:
        saved: Topology = json.loads(text)
        if saved["version"] != ibnetdiscover.FORMAT:
            raise FabricError(
                f"{path} has format {saved['version']!r}, which this release does not know. Upgrade the collection."
            )
        check_records(saved)
        saved["undescribed"] = list(saved.get("undescribed", []))
        saved["messages"] = list(map(str, saved.get("messages", [])))
    except (json.JSONDecodeError, RecursionError) as error:
        raise FabricError(f"{path} is cut off or damaged: {error}. {SAVE_AGAIN}") from error
    except KeyError as error:
        raise FabricError(f"{path} is not a topology that this collection saved: it lacks {error}.") from error
    except (ValueError, TypeError) as error:
        raise FabricError(f"{path} is damaged: {error}. {SAVE_AGAIN}") from error
    return saved


def parse(text: str, path: str) -> Topology:
    return from_json(text, path) if text.lstrip().startswith("{") else ibnetdiscover.parse(text, path)


def load(path: str) -> Topology:
    return parse(read_text(path), path)


def load_baseline(path: str) -> Baseline:
    """A cable plan, or a topology that is whole. What a baseline lacks would never be missed."""
    text = read_text(path)
    if plan := cable_plan.parse(text, path):
        return plan
    try:
        topology = parse(text, path)
    except ibnetdiscover.NoCaptureError as error:
        raise FabricError(f"{error} {PLANS}") from error
    if topology["undescribed"]:
        count = len(topology["undescribed"])
        raise FabricError(f"{path} is cut off: {count} of its nodes appear only as the far end of a link. {SAVE_AGAIN}")
    if not topology["links"]:
        raise FabricError(f"{path} has no cable, and may be cut off. {SAVE_AGAIN}")
    return topology
