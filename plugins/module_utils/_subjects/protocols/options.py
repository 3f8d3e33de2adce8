"""Options of the protocols module."""

from __future__ import annotations

from ..._core.options import STATE
from ..._core.types import Json
from ..._core.values import Problems, matching
from .catalogue import PROTOCOLS

OPTIONS: Json = {
    **{
        side: {"type": "list", "elements": "str", "choices": list(protocols), "default": []}
        for side, protocols in PROTOCOLS.items()
    },
    "node_description": {"type": "str"},
    "firmware": {"type": "bool", "default": True},
    **STATE,
}


def read_options(options: Json, problems: Problems, prefix: str = "") -> Json:
    description = matching(r"([A-Za-z0-9 _.:/-]|%[hd]){1,63}", "up to 63 letters, digits, spaces, _ . : / -, %h and %d")
    problems.read(f"{prefix}node_description", options["node_description"], description)
    return options
