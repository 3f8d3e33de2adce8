"""Options of the protocols module."""

from __future__ import annotations

from ..._core.options import STATE, Spec, WithState
from ..._core.values import Problems, matching
from .catalogue import INITIATORS, TARGETS, Protocol

OPTIONS: Spec = {
    "initiator": {"type": "list", "elements": "str", "choices": list(INITIATORS), "default": []},
    "target": {"type": "list", "elements": "str", "choices": list(TARGETS), "default": []},
    "node_description": {"type": "str"},
    "firmware": {"type": "bool", "default": True},
    **STATE,
}


class Options(WithState, total=False):
    initiator: list[Protocol]
    target: list[Protocol]
    node_description: str | None
    firmware: bool


def read_options(options: Options, problems: Problems, prefix: str = "") -> Options:
    description = matching(r"([A-Za-z0-9 _.:/-]|%[hd]){1,63}", "up to 63 letters, digits, spaces, _ . : / -, %h and %d")
    problems.read(f"{prefix}node_description", options["node_description"], description)
    return options
