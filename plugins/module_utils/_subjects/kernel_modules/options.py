"""Options of the kernel_modules module."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from ..._core.options import DISRUPTION, STATE, Spec, WithDisruption, WithState
from ..._core.values import Problems, listed, matching
from ..._host.modprobe import kernel_name

OPTIONS: Spec = {
    "modules": {"type": "list", "elements": "str", "default": []},
    "options": {"type": "dict", "default": {}},
    "detect": {"type": "bool", "default": True},
    **STATE,
    **DISRUPTION,
}
_value = matching(r"[A-Za-z0-9_.,:;+/=-]{1,1024}", "a number, word or comma-separated list, with no space or quote")


class Options(WithState, WithDisruption, total=False):
    modules: list[str]
    options: Mapping[str, object]
    detect: bool


class Wanted(NamedTuple):
    """With every name as the kernel spells it."""

    modules: list[str]
    parameters: dict[str, dict[str, str]]  # By module.


def item_text(item: object) -> str:
    return str(int(item) if isinstance(item, bool) else item)


def parameter_value(raw: object) -> str:
    return _value(",".join(map(item_text, listed(raw))))


def read_options(options: Options, problems: Problems, prefix: str = "") -> Wanted:
    settings: dict[str, dict[str, str]] = {}
    for module, parameters in options["options"].items():
        where = f"{prefix}options.{module}"
        if not isinstance(parameters, dict):
            problems.add(where, parameters, "not a mapping. Write it as {parameter: value}")
            continue
        values = settings.setdefault(problems.read(f"{prefix}options", module, kernel_name) or "", {})
        for name, value in parameters.items():
            text = problems.read(f"{where}.{name}", "" if value is None else value, parameter_value)
            values[problems.read(where, name, kernel_name) or ""] = text or ""
    return Wanted(problems.read_each(f"{prefix}modules", options["modules"], kernel_name), settings)
