"""Options of the rdma_stack module."""

from __future__ import annotations

from .._core.options import DISRUPTION, STATE
from .._core.types import Json
from .._core.values import Problems
from .components import COMPONENTS, DEFAULT_COMPONENTS

OPTIONS: Json = {
    "stack": {"type": "str", "choices": ["auto", "inbox", "keep"], "default": "auto"},
    "components": {"type": "list", "elements": "str", "choices": COMPONENTS, "default": DEFAULT_COMPONENTS},
    **STATE,
    **DISRUPTION,
}


def read_options(options: Json, problems: Problems, prefix: str = "") -> Json:
    return options
