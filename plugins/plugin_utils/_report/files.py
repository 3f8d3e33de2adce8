"""Writing to fabric_output_dir."""

from __future__ import annotations

import json
import os

from ...module_utils._core.errors import FabricError

REMEDY = "Set fabric_output_dir to a folder on the controller that you can write to."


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
    temporary = f"{path}.{os.getpid()}"
    try:
        with open(temporary, "w", encoding="utf-8", errors="replace") as file:
            file.write(text)
        os.replace(temporary, path)
    except OSError as error:
        raise FabricError(f"Cannot write {path}: {error.strerror}. {REMEDY}") from error
    return path


def write_json(folder: str, name: str, content: object) -> str:
    compact = json.dumps(content)
    # Indenting takes Python's slow encoder, and nobody reads a large file by eye.
    return write(folder, name, (compact if len(compact) > 2**20 else json.dumps(content, indent=2)) + "\n")
