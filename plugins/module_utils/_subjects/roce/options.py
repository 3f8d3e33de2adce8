"""Options of the roce module."""

from __future__ import annotations

from typing import Literal, TypedDict

from ..._core.options import DISRUPTION, STATE, Spec, WithDisruption, WithState
from ..._core.values import Problems, choice, integer
from ..._fabric.ports import selector

PORT: Spec = {
    "port": {"type": "raw"},
    "lossless": {"type": "bool", "default": False},
    "version": {"type": "str"},
    "tos": {"type": "int"},
    "pfc": {"type": "list", "elements": "int"},
    "trust": {"type": "str", "choices": ["pcp", "dscp"]},
    "ecn": {"type": "list", "elements": "int"},
}
OPTIONS: Spec = {"ports": {"type": "list", "elements": "dict", "default": [], "options": PORT}, **STATE, **DISRUPTION}
LOSSLESS_PRIORITY = 3
LOSSLESS_TOS = 106  # DSCP 26, which is priority 3, with ECN.


class PortSettings(TypedDict, total=False):
    lossless: bool
    version: str | None
    tos: int | None
    pfc: list[int] | None
    trust: Literal["pcp", "dscp"] | None
    ecn: list[int] | None


class PortOptions(PortSettings, total=False):
    port: object


class Options(WithState, WithDisruption, total=False):
    ports: list[PortOptions]


class WantedPort(PortSettings):
    """With what `lossless` stands for filled in. A setting that is None is left as it is."""

    port: str | int | None  # None for all.


def version(raw: object) -> str:
    return choice("v1", "v2")("v" + str(raw).lower().replace("roce", "").strip(" v"))


def read_priorities(raw: list[int] | None, problems: Problems, where: str) -> list[int] | None:
    return None if raw is None else sorted(set(problems.read_each(where, raw, integer(0, 7))))


def made_lossless(port: WantedPort) -> WantedPort:
    return {
        **port,
        "version": port["version"] or "v2",
        "tos": LOSSLESS_TOS if port["tos"] is None else port["tos"],
        "pfc": [LOSSLESS_PRIORITY] if port["pfc"] is None else port["pfc"],
        "trust": port["trust"] or "dscp",
    }


def read_port(raw: PortOptions, problems: Problems, where: str) -> WantedPort:
    port: WantedPort = {
        **raw,
        "port": problems.read(f"{where}.port", raw["port"], selector),
        "version": problems.read(f"{where}.version", raw["version"], version),
        "tos": problems.read(f"{where}.tos", raw["tos"], integer(0, 255)),
        "pfc": read_priorities(raw["pfc"], problems, f"{where}.pfc"),
        "ecn": read_priorities(raw["ecn"], problems, f"{where}.ecn"),
    }
    if port["lossless"]:
        port = made_lossless(port)
    if port["trust"] == "dscp" and port["pfc"] and port["tos"] is not None and port["tos"] >> 5 not in port["pfc"]:
        cause = f"it puts RoCE on priority {port['tos'] >> 5}, which pfc does not protect. Change one of the two"
        problems.add(f"{where}.tos", port["tos"], cause)
    return port


def read_options(options: Options, problems: Problems, prefix: str = "") -> list[WantedPort]:
    return [read_port(raw, problems, f"{prefix}ports[{index}]") for index, raw in enumerate(options["ports"])]
