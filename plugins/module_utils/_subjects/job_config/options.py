"""Options of the job_config module."""

from __future__ import annotations

from ..._core import identifiers
from ..._core.options import STATE
from ..._core.types import Json
from ..._core.values import Problems, absolute_path, integer, matching
from ..._fabric.addressing import subnet
from ..._fabric.ports import selector

OPTIONS: Json = {
    "network": {"type": "list", "elements": "str", "default": []},
    "libraries": {"type": "list", "elements": "str", "choices": ["nccl", "ucx"], "default": ["nccl", "ucx"]},
    "bootstrap": {"type": "str"},
    "service_level": {"type": "int"},
    "traffic_class": {"type": "int"},
    "peermem": {"type": "bool", "default": False},
    "ucx_conf": {"type": "path", "default": "/etc/ucx/ucx.conf"},
    "type": {"type": "str", "choices": ["ipoib", "roce", "iwarp"], "default": "ipoib"},
    "ports": {"type": "list", "elements": "raw", "default": []},
    "pkey": {"type": "raw", "no_log": False},
    "subnets": {"type": "list", "elements": "str", "default": []},
    "timeout": {"type": "int", "default": 60},
    **STATE,
}


def bootstrap(raw: object) -> str:
    return subnet(raw) if "/" in str(raw) else matching(r"[A-Za-z][\w.-]{0,30}", "a network, subnet or interface")(raw)


def read_options(options: Json, problems: Problems, prefix: str = "") -> Json:
    readers = {
        "bootstrap": bootstrap,
        "service_level": integer(0, 15),
        "traffic_class": integer(0, 255),
        "ucx_conf": absolute_path,
        "pkey": identifiers.pkey,
    }
    return {
        **options,
        **{key: problems.read(f"{prefix}{key}", options[key], reader) for key, reader in readers.items()},
        "ports": problems.read_each(f"{prefix}ports", options["ports"], selector),
        "subnets": problems.read_each(f"{prefix}subnets", options["subnets"], subnet),
    }
