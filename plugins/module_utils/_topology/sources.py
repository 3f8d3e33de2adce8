"""Reading a saved topology: ibnetdiscover's output or the collection's JSON, plain or compressed."""

from __future__ import annotations

import codecs
import gzip
import json
import zlib

from .._core.errors import FabricError
from .._core.shapes import Topology
from . import ibnetdiscover

LARGEST_FILE = 256 * 2**20
PARTS = ("switches", "adapters", "links")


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
    is_wide = data[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)  # As PowerShell saves it.
    return data.decode("utf-16" if is_wide else "utf-8-sig", errors="replace")


def load(path: str) -> Topology:
    text = read_text(path)
    if not text.lstrip().startswith("{"):
        return ibnetdiscover.parse(text, path)
    try:
        saved = json.loads(text)
        version, topology = saved["version"], {part: list(saved[part]) for part in PARTS}
        known = {node["guid"] for node in topology["switches"] + topology["adapters"] if node["kind"]}
        whole = all(end["node"] in known and end["port"] >= 0 for link in topology["links"] for end in link["ends"])
    except (ValueError, KeyError, TypeError) as error:
        raise FabricError(f"{path} is not a topology that this collection saved ({error!r}).") from error
    if not whole:
        raise FabricError(f"{path} has links to nodes that it does not list. Save the baseline again.")
    if version != ibnetdiscover.FORMAT:
        raise FabricError(f"{path} has format {version}, which this release does not know. Upgrade the collection.")
    saved.setdefault("undescribed", [])
    saved.setdefault("messages", [])
    loaded: Topology = saved
    return loaded
