"""Options of the opa_fm module."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from ..._core.options import ADOPT, DISRUPTION, STATE, Spec, WithAdopt, WithDisruption, WithState
from ..._core.values import Problems, integer, matching
from ..._fabric.ports import selector

OPTIONS: Spec = {
    "port": {"type": "raw"},
    "priority": {"type": "int", "default": 14},
    "settings": {"type": "dict", "default": {}},
    "timeout": {"type": "int", "default": 180},
    **STATE,
    **DISRUPTION,
    **ADOPT,
}


class Options(WithState, WithDisruption, WithAdopt, total=False):
    port: object
    priority: int
    settings: Mapping[str, object]
    timeout: int


class Wanted(NamedTuple):
    port: str | int | None
    priority: int
    settings: dict[str, str]  # By each element's path in opafm.xml.


def read_options(options: Options, problems: Problems, prefix: str = "") -> Wanted:
    path = matching(r"(Common|Fm)(/[A-Za-z_][A-Za-z0-9_]*)+", "a path of elements such as Common/Sm/SweepInterval")
    text = matching(r"[A-Za-z0-9_.,:/ -]{1,200}", "a number or a word")
    settings = {}
    for name, given in options["settings"].items():
        element = problems.read(f"{prefix}settings", name, path) or ""
        value = int(given) if isinstance(given, bool) else given
        settings[element] = problems.read(f"{prefix}settings.{name}", value, text) or ""
    return Wanted(
        port=problems.read(f"{prefix}port", options["port"], selector),
        priority=problems.read(f"{prefix}priority", options["priority"], integer(0, 15)) or 0,
        settings=settings,
    )
