"""Options of the lnet module."""

from __future__ import annotations

import re
from typing import TypedDict

from ..._core import identifiers
from ..._core.options import DISRUPTION, STATE, Spec, WithDisruption, WithState
from ..._core.values import Problems
from ..._fabric.addressing import subnet

NET: Spec = {
    "network": {"type": "str"},
    "net": {"type": "str", "default": "o2ib0"},
    "interfaces": {"type": "list", "elements": "str", "default": []},
    "subnets": {"type": "list", "elements": "str", "default": []},
}
OPTIONS: Spec = {"nets": {"type": "list", "elements": "dict", "default": [], "options": NET}, **STATE, **DISRUPTION}


class NetOptions(TypedDict, total=False):
    network: str | None
    net: str
    interfaces: list[str]
    subnets: list[str]


class Options(WithState, WithDisruption, total=False):
    nets: list[NetOptions]


def net_name(raw: object) -> str:
    """As lnetctl shows it: o2ib0 is o2ib."""
    match = re.fullmatch(r"(o2ib|tcp)(\d{0,4})", str(raw).strip().lower())
    if not match:
        raise ValueError("expected the servers' LNet network, such as o2ib0 or o2ib1")
    return f"{match[1]}{int(match[2] or 0) or ''}"


def read_options(options: Options, problems: Problems, prefix: str = "") -> Options:
    nets: list[NetOptions] = []
    for index, raw in enumerate(options["nets"]):
        where = f"{prefix}nets[{index}]"
        name = problems.read(f"{where}.net", raw["net"], net_name) or ""
        if not (raw["network"] or raw["interfaces"] or raw["subnets"]):
            problems.add(where, raw["net"], "say which `network`, `interfaces` or `subnets` it is on")
        if name and any(name == other["net"] for other in nets):
            problems.add(f"{where}.net", raw["net"], "it is there twice. Give each the number that its servers have")
        interfaces = problems.read_each(f"{where}.interfaces", raw["interfaces"], identifiers.interface_name)
        subnets = problems.read_each(f"{where}.subnets", raw["subnets"], subnet)
        nets.append({**raw, "net": name, "interfaces": interfaces, "subnets": subnets})
    return {**options, "nets": nets}
