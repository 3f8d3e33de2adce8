"""Options of the roce module."""

from __future__ import annotations

from ..._core.options import DISRUPTION, STATE
from ..._core.types import Json
from ..._core.values import Problems, choice, integer
from ..._fabric.ports import selector

PORT: Json = {
    "port": {"type": "raw"},
    "lossless": {"type": "bool", "default": False},
    "version": {"type": "str"},
    "tos": {"type": "int"},
    "pfc": {"type": "list", "elements": "int"},
    "trust": {"type": "str", "choices": ["pcp", "dscp"]},
    "ecn": {"type": "list", "elements": "int"},
}
OPTIONS: Json = {"ports": {"type": "list", "elements": "dict", "default": [], "options": PORT}, **STATE, **DISRUPTION}
# DSCP 26, which is priority 3, with ECN.
LOSSLESS: Json = {"version": "v2", "tos": 106, "pfc": [3], "trust": "dscp"}
LOSSLESS_PRIORITY = 3


def version(raw: object) -> str:
    return choice("v1", "v2")("v" + str(raw).lower().replace("roce", "").strip(" v"))


def read_port(raw: Json, problems: Problems, where: str) -> Json:
    port = {
        **raw,
        "port": problems.read(f"{where}.port", raw["port"], selector),
        "version": problems.read(f"{where}.version", raw["version"], version),
        "tos": problems.read(f"{where}.tos", raw["tos"], integer(0, 255)),
    }
    for key in ("pfc", "ecn"):
        if raw[key] is not None:
            port[key] = sorted(set(problems.read_each(f"{where}.{key}", raw[key], integer(0, 7))))
    port.update({key: value for key, value in LOSSLESS.items() if raw["lossless"] and port[key] is None})
    if port["trust"] == "dscp" and port["pfc"] and port["tos"] is not None and port["tos"] >> 5 not in port["pfc"]:
        cause = f"it puts RoCE on priority {port['tos'] >> 5}, which pfc does not protect. Change one of the two"
        problems.add(f"{where}.tos", port["tos"], cause)
    return port


def read_options(options: Json, problems: Problems, prefix: str = "") -> Json:
    ports = [read_port(raw, problems, f"{prefix}ports[{index}]") for index, raw in enumerate(options["ports"])]
    return {**options, "ports": ports}
