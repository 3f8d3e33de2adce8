"""Options of the sriov module."""

from __future__ import annotations

from ..._core.options import DISRUPTION, STATE
from ..._core.types import Json
from ..._core.values import Problems, integer
from ..._host.facts.functions import adapter_name

ADAPTER: Json = {
    "count": {"type": "int", "required": True},
    "adapter": {"type": "raw"},
    "link_policy": {"type": "str", "choices": ["auto", "enable", "disable"], "default": "auto"},
    "join_partitions": {"type": "bool", "default": False},
}
OPTIONS: Json = {
    "adapters": {"type": "list", "elements": "dict", "default": [], "options": ADAPTER},
    **STATE,
    **DISRUPTION,
}


def read_options(options: Json, problems: Problems, prefix: str = "") -> Json:
    adapters = [
        {
            **raw,
            "adapter": problems.read(f"{prefix}adapters[{index}].adapter", raw["adapter"], adapter_name),
            "count": problems.read(f"{prefix}adapters[{index}].count", raw["count"], integer(0, 4096)),
        }
        for index, raw in enumerate(options["adapters"])
    ]
    return {**options, "adapters": adapters}
