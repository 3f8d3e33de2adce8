"""What on a UFM is the collection's. UFM has no place for that, so it is a file on the controller."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from pathlib import Path

from ...module_utils._core.errors import FabricError
from ...module_utils._core.identifiers import pkey_text
from .._report import files

FORMAT = 1


@dataclass(frozen=True)
class UfmLedger:
    members: dict[int, list[str]] = field(default_factory=dict)  # By key.
    hosts: dict[str, list[str]] = field(default_factory=dict)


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
        return UfmLedger({int(key, 16): guids for key, guids in stored["members"].items()}, dict(stored["hosts"]))
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise FabricError(f"Cannot read the ledger {path}: {error}. Restore it, or remove it.") from error


def save(folder: str, plane: str, url: str, ledger: UfmLedger) -> None:
    members = {pkey_text(pkey): guids for pkey, guids in ledger.members.items()}
    files.write_json(
        folder, file_name(plane), {"version": FORMAT, "url": url, "members": members, "hosts": ledger.hosts}
    )
