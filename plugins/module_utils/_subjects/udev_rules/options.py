"""Options of the udev_rules module."""

from __future__ import annotations

from typing import Literal, TypedDict, get_args

from ..._core import identifiers
from ..._core.options import ADOPT, DISRUPTION, STATE, Spec, WithAdopt, WithDisruption, WithState
from ..._core.values import Problems, matching
from ..._fabric.ports import selector
from ..._host.interface_names import WantedName

DeviceNaming = Literal["keep", "kernel", "pci", "guid", "onboard", "fallback"]
USUAL_UMAD_MODE = "0660"
OPTIONS: Spec = {
    "interfaces": {
        "type": "list",
        "elements": "dict",
        "default": [],
        "options": {"name": {"type": "str", "required": True}, "port": {"type": "raw"}},
    },
    "device_naming": {"type": "str", "choices": list(get_args(DeviceNaming)), "default": "keep"},
    "umad_group": {"type": "str"},
    "umad_mode": {"type": "raw", "default": USUAL_UMAD_MODE},
    **STATE,
    **DISRUPTION,
    **ADOPT,
}


class InterfaceOptions(TypedDict, total=False):
    name: str
    port: object


class Options(WithState, WithDisruption, WithAdopt, total=False):
    interfaces: list[InterfaceOptions]
    device_naming: DeviceNaming
    umad_group: str | None
    umad_mode: object


class Wanted(WithState, WithDisruption, WithAdopt):
    interfaces: list[WantedName]
    device_naming: DeviceNaming
    umad_group: str | None
    umad_mode: str


def permissions(raw: object) -> str:
    """YAML reads an unquoted 0660 as octal and 660 as decimal; for these modes the two cannot be confused."""
    for mode in ("0600", "0640", "0660", "0664", "0666"):
        if raw in (mode, mode[1:], int(mode), int(mode, 8)):
            return mode
    raise ValueError('expected "0660", or one of 0600, 0640, 0664 and 0666')


def read_interface(raw: InterfaceOptions, problems: Problems, where: str) -> WantedName:
    return WantedName(
        name=problems.read(f"{where}.name", raw["name"], identifiers.interface_name) or "",
        port=problems.read(f"{where}.port", raw["port"], selector),
    )


def read_options(options: Options, problems: Problems, prefix: str = "") -> Wanted:
    entries = enumerate(options["interfaces"])
    group = matching(r"[A-Za-z_][A-Za-z0-9_.-]{0,31}", "the name of a group")
    return {
        **options,
        "interfaces": [read_interface(raw, problems, f"{prefix}interfaces[{index}]") for index, raw in entries],
        "device_naming": options["device_naming"],
        "umad_group": problems.read(f"{prefix}umad_group", options["umad_group"], group),
        "umad_mode": problems.read(f"{prefix}umad_mode", options["umad_mode"], permissions) or USUAL_UMAD_MODE,
    }
