"""fabric_upgrade."""

from __future__ import annotations

import os
from dataclasses import dataclass, fields

from ...module_utils._core.values import Problems, integer
from .reading import Fields

DEFAULT_BATCHES = ["1", "10%"]


@dataclass(frozen=True)
class UpgradeSettings:
    batches: list[str]
    drain_tasks: str | None
    resume_tasks: str | None
    update_tasks: str | None = None


KEYS = tuple(field.name for field in fields(UpgradeSettings))


def batch_size(raw: object) -> str:
    text = str(raw).strip()
    return f"{integer(1, 100)(text[:-1])}%" if text.endswith("%") else str(integer(1, 2**16)(text))


def task_file(raw: object) -> str:
    path = os.path.abspath(os.path.expanduser(str(raw)))
    if not os.path.isfile(path):
        raise ValueError(f"there is no file {path} on the controller")
    return path


def read_upgrade(raw: object, problems: Problems) -> UpgradeSettings:
    given = Fields(raw, KEYS, problems, "fabric_upgrade")
    return UpgradeSettings(
        batches=given.each("batches", batch_size) or DEFAULT_BATCHES,
        drain_tasks=given.read("drain_tasks", task_file),
        resume_tasks=given.read("resume_tasks", task_file),
        update_tasks=given.read("update_tasks", task_file),
    )
