"""fabric_upgrade."""

from __future__ import annotations

import os
from typing import Any

from ...module_utils._core.types import Json
from ...module_utils._core.values import Problems, integer
from .reading import Fields

KEYS = ("batches", "drain_tasks", "resume_tasks")
DEFAULT_BATCHES = ["1", "10%"]


def batch_size(raw: object) -> str:
    text = str(raw).strip()
    return f"{integer(1, 100)(text[:-1])}%" if text.endswith("%") else str(integer(1, 2**16)(text))


def task_file(raw: object) -> str:
    path = os.path.abspath(os.path.expanduser(str(raw)))
    if not os.path.isfile(path):
        raise ValueError(f"there is no file {path} on the controller")
    return path


def read_upgrade(raw: Any, problems: Problems) -> Json:
    fields = Fields(raw, KEYS, problems, "fabric_upgrade")
    files = {key: fields.read(key, task_file) for key in KEYS[1:]}
    return {"batches": fields.each("batches", batch_size) or DEFAULT_BATCHES, **files}
