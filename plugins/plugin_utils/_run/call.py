"""What a step of a playbook is given."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from ...module_utils._core.types import Json
from .store import Store


@dataclass
class Call:
    store: Store
    arguments: Json
    variables: Mapping[str, Any]  # The task's.
    check_mode: bool
    execute: Callable[[str, Json], Json]  # Runs one of the collection's modules on the task's host.
    template: Callable[[Any], Any]
    show: Callable[[str], None]

    @property
    def host(self) -> str:
        return str(self.variables["inventory_hostname"])

    @property
    def batch(self) -> list[str]:
        return list(self.variables["ansible_play_batch"])
