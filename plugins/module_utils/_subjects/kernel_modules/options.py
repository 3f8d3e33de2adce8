"""Options of the kernel_modules module."""

from __future__ import annotations

from ..._core.options import DISRUPTION, STATE
from ..._core.types import Json
from ..._core.values import Problems, listed, matching
from ..._host.modprobe import kernel_name

OPTIONS: Json = {
    "modules": {"type": "list", "elements": "str", "default": []},
    "options": {"type": "dict", "default": {}},
    "detect": {"type": "bool", "default": True},
    **STATE,
    **DISRUPTION,
}
_value = matching(r"[A-Za-z0-9_.,:;+/=-]{1,1024}", "a number, word or comma-separated list, with no space or quote")


def parameter_value(raw: object) -> str:
    return _value(",".join(str(int(item) if isinstance(item, bool) else item) for item in listed(raw)))


def read_options(options: Json, problems: Problems, prefix: str = "") -> Json:
    settings: Json = {}
    for module, parameters in options["options"].items():
        where = f"{prefix}options.{module}"
        if not isinstance(parameters, dict):
            problems.add(where, parameters, "not a mapping. Write it as {parameter: value}")
            continue
        values = settings.setdefault(problems.read(f"{prefix}options", module, kernel_name) or "", {})
        for name, value in parameters.items():
            text = problems.read(f"{where}.{name}", "" if value is None else value, parameter_value)
            values[problems.read(where, name, kernel_name)] = text
    modules = problems.read_each(f"{prefix}modules", options["modules"], kernel_name)
    return {**options, "modules": modules, "options": settings}
