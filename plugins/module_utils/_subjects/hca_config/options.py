"""Options of the hca_config module."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal, TypedDict, get_args

from ..._core.options import DISRUPTION, STATE, Spec, WithDisruption, WithState
from ..._core.values import Problems, choice, integer, matching
from ..._host.facts.functions import ForAdapters, adapter_name

BootRom = Literal["uefi", "legacy", "both", "none"]
ADAPTER: Spec = {
    "adapter": {"type": "raw"},
    "port_types": {"type": "list", "elements": "str", "default": []},
    "virtual_functions": {"type": "int"},
    "boot_rom": {"type": "str", "choices": list(get_args(BootRom))},
    "settings": {"type": "dict", "default": {}},
}
OPTIONS: Spec = {
    "adapters": {"type": "list", "elements": "dict", "default": [], "options": ADAPTER},
    **STATE,
    **DISRUPTION,
}
PORT_TYPES = {"infiniband": "ib", "ib": "ib", "ethernet": "eth", "eth": "eth"}

key_name = matching(r"[A-Za-z][A-Za-z0-9_]{0,99}(\[\d{1,4}\])?", "a key such as ROCE_CC_PRIO_MASK_P1")
key_value = matching(r"[A-Za-z0-9_][A-Za-z0-9_.:-]{0,99}", "a number, or a name such as ETH")


class AdapterOptions(TypedDict, total=False):
    adapter: object
    port_types: list[str]
    virtual_functions: int | None
    boot_rom: BootRom | None
    settings: Mapping[str, object]


class Options(WithState, WithDisruption, total=False):
    adapters: list[AdapterOptions]


class WantedAdapter(ForAdapters):
    port_types: list[str]  # Each is ib or eth.
    virtual_functions: int | None
    boot_rom: BootRom | None
    settings: dict[str, str]


def read_adapter(raw: AdapterOptions, problems: Problems, where: str) -> WantedAdapter:
    kinds = problems.read_each(f"{where}.port_types", raw["port_types"], choice(*PORT_TYPES))
    settings = {}
    for key, given in raw["settings"].items():
        name = problems.read(f"{where}.settings", key, key_name) or ""
        value = int(given) if isinstance(given, bool) else given
        settings[name] = problems.read(f"{where}.settings.{key}", "" if value is None else value, key_value) or ""
    return {
        "adapter": problems.read(f"{where}.adapter", raw["adapter"], adapter_name),
        "port_types": [PORT_TYPES[kind] for kind in kinds],
        "virtual_functions": problems.read(f"{where}.virtual_functions", raw["virtual_functions"], integer(0, 4096)),
        "boot_rom": raw["boot_rom"],
        "settings": settings,
    }


def read_options(options: Options, problems: Problems, prefix: str = "") -> list[WantedAdapter]:
    return [read_adapter(raw, problems, f"{prefix}adapters[{index}]") for index, raw in enumerate(options["adapters"])]
