"""Writing to fabric_output_dir."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from pathlib import Path

from ...module_utils._core.errors import FabricError

REMEDY = "Set fabric_output_dir to a folder on the controller that you can write to."
LONGEST_INDENTED = 2**20


def make_folder(folder: str) -> None:
    try:
        os.makedirs(folder, exist_ok=True)
    except OSError as error:
        raise FabricError(f"Cannot make {folder}: {error.strerror}. {REMEDY}") from error
    if not os.access(folder, os.W_OK):
        raise FabricError(f"Cannot write to {folder}. {REMEDY}")


def write(folder: str, name: str, text: str) -> str:
    path = os.path.join(folder, name)
    make_folder(os.path.dirname(path))
    temporary = Path(f"{path}.{os.getpid()}")
    try:
        temporary.write_text(text, encoding="utf-8", errors="replace")
        temporary.replace(path)
    except OSError as error:
        raise FabricError(f"Cannot write {path}: {error.strerror}. {REMEDY}") from error
    return path


def write_json(folder: str, name: str, content: object) -> str:
    text = json.dumps(content)
    if len(text) <= LONGEST_INDENTED:  # Indenting takes Python's slow encoder, and nobody reads a large file by eye.
        text = json.dumps(content, indent=2)
    return write(folder, name, text + "\n")


def discard(folder: str, names: Iterable[str]) -> None:
    for path in (Path(folder, name) for name in names):
        try:
            if path.exists():
                path.unlink(missing_ok=True)
        except OSError as error:
            raise FabricError(f"Cannot remove the last run's {path}: {error.strerror}. {REMEDY}") from error
