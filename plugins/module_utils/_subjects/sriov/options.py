"""Options of the sriov module."""

from __future__ import annotations

from typing import Literal, TypedDict, get_args

from ..._core.options import DISRUPTION, STATE, Spec, WithDisruption, WithState
from ..._core.values import Problems, integer
from ..._host.facts.functions import ForAdapters, adapter_name

LinkPolicy = Literal["auto", "enable", "disable"]
ADAPTER: Spec = {
    "count": {"type": "int", "required": True},
    "adapter": {"type": "raw"},
    "link_policy": {"type": "str", "choices": list(get_args(LinkPolicy)), "default": "auto"},
    "join_partitions": {"type": "bool", "default": False},
}
OPTIONS: Spec = {
    "adapters": {"type": "list", "elements": "dict", "default": [], "options": ADAPTER},
    **STATE,
    **DISRUPTION,
}


class AdapterOptions(TypedDict, total=False):
    count: int
    adapter: object
    link_policy: LinkPolicy
    join_partitions: bool


class Options(WithState, WithDisruption, total=False):
    adapters: list[AdapterOptions]


class WantedAdapter(ForAdapters):
    count: int
    link_policy: LinkPolicy


def read_adapter(raw: AdapterOptions, problems: Problems, where: str) -> WantedAdapter:
    return {
        "adapter": problems.read(f"{where}.adapter", raw["adapter"], adapter_name),
        "count": problems.read(f"{where}.count", raw["count"], integer(0, 4096)) or 0,
        "link_policy": raw["link_policy"],
    }


def read_options(options: Options, problems: Problems, prefix: str = "") -> list[WantedAdapter]:
    return [read_adapter(raw, problems, f"{prefix}adapters[{index}]") for index, raw in enumerate(options["adapters"])]
