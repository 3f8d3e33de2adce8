"""Options of the job_config module."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from ..._core import identifiers
from ..._core.options import STATE, Spec, WithState
from ..._core.values import Problems, absolute_path, integer, matching
from ..._fabric.addressing import subnet
from ..._fabric.ports import selector

USUAL_UCX_CONF = "/etc/ucx/ucx.conf"
OPTIONS: Spec = {
    "network": {"type": "list", "elements": "str", "default": []},
    "libraries": {"type": "list", "elements": "str", "choices": ["nccl", "ucx"], "default": ["nccl", "ucx"]},
    "bootstrap": {"type": "str"},
    "service_level": {"type": "int"},
    "traffic_class": {"type": "int"},
    "peermem": {"type": "bool", "default": False},
    "ucx_conf": {"type": "path", "default": USUAL_UCX_CONF},
    "type": {"type": "str", "choices": ["ipoib", "roce", "iwarp"], "default": "ipoib"},
    "ports": {"type": "list", "elements": "raw", "default": []},
    "pkey": {"type": "raw", "no_log": False},
    "subnets": {"type": "list", "elements": "str", "default": []},
    "timeout": {"type": "int", "default": 60},
    **STATE,
}


class AsGiven(WithState, total=False):
    """The options that `read_options` leaves in their type."""

    network: list[str]
    libraries: list[Literal["nccl", "ucx"]]
    bootstrap: str | None
    service_level: int | None
    traffic_class: int | None
    peermem: bool
    ucx_conf: str
    type: Literal["ipoib", "roce", "iwarp"]
    subnets: list[str]
    timeout: int


class Options(AsGiven, total=False):
    ports: Sequence[object]
    pkey: object


class Wanted(AsGiven):
    ports: list[str | int]
    pkey: int | None


def bootstrap(raw: object) -> str:
    return subnet(raw) if "/" in str(raw) else matching(r"[A-Za-z][\w.-]{0,30}", "a network, subnet or interface")(raw)


def read_options(options: Options, problems: Problems, prefix: str = "") -> Wanted:
    return {
        **options,
        "bootstrap": problems.read(f"{prefix}bootstrap", options["bootstrap"], bootstrap),
        "service_level": problems.read(f"{prefix}service_level", options["service_level"], integer(0, 15)),
        "traffic_class": problems.read(f"{prefix}traffic_class", options["traffic_class"], integer(0, 255)),
        "ucx_conf": problems.read(f"{prefix}ucx_conf", options["ucx_conf"], absolute_path) or USUAL_UCX_CONF,
        "pkey": problems.read(f"{prefix}pkey", options["pkey"], identifiers.pkey),
        "ports": problems.read_each(f"{prefix}ports", options["ports"], selector),
        "subnets": problems.read_each(f"{prefix}subnets", options["subnets"], subnet),
    }
