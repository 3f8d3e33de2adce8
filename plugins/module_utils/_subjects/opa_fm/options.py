"""Options of the opa_fm module."""

from __future__ import annotations

from ..._core.options import ADOPT, DISRUPTION, STATE
from ..._core.types import Json
from ..._core.values import Problems, integer, matching
from ..._fabric.ports import selector

OPTIONS: Json = {
    "port": {"type": "raw"},
    "priority": {"type": "int", "default": 14},
    "settings": {"type": "dict", "default": {}},
    "timeout": {"type": "int", "default": 180},
    **STATE,
    **DISRUPTION,
    **ADOPT,
}


def read_options(options: Json, problems: Problems, prefix: str = "") -> Json:
    path = matching(r"(Common|Fm)(/[A-Za-z_][A-Za-z0-9_]*)+", "a path of elements such as Common/Sm/SweepInterval")
    text = matching(r"[A-Za-z0-9_.,:/ -]{1,200}", "a number or a word")
    settings = {}
    for name, given in options["settings"].items():
        element = problems.read(f"{prefix}settings", name, path)
        value = int(given) if isinstance(given, bool) else given
        settings[element] = problems.read(f"{prefix}settings.{name}", value, text)
    return {
        **options,
        "port": problems.read(f"{prefix}port", options["port"], selector),
        "priority": problems.read(f"{prefix}priority", options["priority"], integer(0, 15)),
        "settings": settings,
    }
