"""Options of the udev_rules module."""

from __future__ import annotations

from ..._core import identifiers
from ..._core.options import ADOPT, DISRUPTION, STATE
from ..._core.types import Json
from ..._core.values import Problems, matching
from ..._fabric.ports import selector

OPTIONS: Json = {
    "interfaces": {
        "type": "list",
        "elements": "dict",
        "default": [],
        "options": {"name": {"type": "str", "required": True}, "port": {"type": "raw"}},
    },
    "device_naming": {
        "type": "str",
        "choices": ["keep", "kernel", "pci", "guid", "onboard", "fallback"],
        "default": "keep",
    },
    "umad_group": {"type": "str"},
    "umad_mode": {"type": "raw", "default": "0660"},
    **STATE,
    **DISRUPTION,
    **ADOPT,
}


def permissions(raw: object) -> str:
    """YAML reads an unquoted 0660 as octal and 660 as decimal; for these modes the two cannot be confused."""
    for mode in ("0600", "0640", "0660", "0664", "0666"):
        if raw in (mode, mode[1:], int(mode), int(mode, 8)):
            return mode
    raise ValueError('expected "0660", or one of 0600, 0640, 0664 and 0666')


def read_options(options: Json, problems: Problems, prefix: str = "") -> Json:
    interfaces = [
        {
            "name": problems.read(f"{prefix}interfaces[{index}].name", entry["name"], identifiers.interface_name),
            "port": problems.read(f"{prefix}interfaces[{index}].port", entry["port"], selector),
        }
        for index, entry in enumerate(options["interfaces"])
    ]
    group = matching(r"[A-Za-z_][A-Za-z0-9_.-]{0,31}", "the name of a group")
    return {
        **options,
        "interfaces": interfaces,
        "umad_group": problems.read(f"{prefix}umad_group", options["umad_group"], group),
        "umad_mode": problems.read(f"{prefix}umad_mode", options["umad_mode"], permissions),
    }
