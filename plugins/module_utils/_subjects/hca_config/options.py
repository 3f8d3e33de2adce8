"""Options of the hca_config module."""

from __future__ import annotations

from ..._core.options import DISRUPTION, STATE
from ..._core.types import Json
from ..._core.values import Problems, choice, integer, matching
from ..._host.facts.functions import adapter_name

ADAPTER: Json = {
    "adapter": {"type": "raw"},
    "port_types": {"type": "list", "elements": "str", "default": []},
    "virtual_functions": {"type": "int"},
    "boot_rom": {"type": "str", "choices": ["uefi", "legacy", "both", "none"]},
    "settings": {"type": "dict", "default": {}},
}
OPTIONS: Json = {
    "adapters": {"type": "list", "elements": "dict", "default": [], "options": ADAPTER},
    **STATE,
    **DISRUPTION,
}
PORT_TYPES = {"infiniband": "ib", "ib": "ib", "ethernet": "eth", "eth": "eth"}

key_name = matching(r"[A-Za-z][A-Za-z0-9_]{0,99}(\[\d{1,4}\])?", "a key such as ROCE_CC_PRIO_MASK_P1")
key_value = matching(r"[A-Za-z0-9_][A-Za-z0-9_.:-]{0,99}", "a number, or a name such as ETH")


def read_adapter(raw: Json, problems: Problems, where: str) -> Json:
    kinds = problems.read_each(f"{where}.port_types", raw["port_types"], choice(*PORT_TYPES))
    settings = {}
    for key, given in raw["settings"].items():
        name = problems.read(f"{where}.settings", key, key_name)
        value = int(given) if isinstance(given, bool) else given
        settings[name] = problems.read(f"{where}.settings.{key}", "" if value is None else value, key_value)
    return {
        **raw,
        "adapter": problems.read(f"{where}.adapter", raw["adapter"], adapter_name),
        "port_types": [PORT_TYPES[kind] for kind in kinds],
        "virtual_functions": problems.read(f"{where}.virtual_functions", raw["virtual_functions"], integer(0, 4096)),
        "settings": settings,
    }


def read_options(options: Json, problems: Problems, prefix: str = "") -> Json:
    entries = enumerate(options["adapters"])
    return {
        **options,
        "adapters": [read_adapter(raw, problems, f"{prefix}adapters[{index}]") for index, raw in entries],
    }
