"""Options of the health_check module."""

from __future__ import annotations

from ..._core import identifiers
from ..._core.options import STATE
from ..._core.types import Json
from ..._core.values import Problems, absolute_path, choice, integer, matching
from ..._fabric.addressing import address_with_prefix, subnet
from ..._fabric.catalogue import KINDS
from ..._fabric.ports import selector

RAIL: Json = {
    "port": {"type": "raw", "required": True},
    "addresses": {"type": "list", "elements": "str", "default": []},
}
NETWORK: Json = {
    "name": {"type": "str", "required": True},
    "type": {"type": "str", "choices": ["ipoib", "roce", "iwarp"], "default": "ipoib"},
    "plane": {"type": "str", "default": "default"},
    "port": {"type": "raw"},
    "bond": {"type": "list", "elements": "raw", "default": []},
    "rails": {"type": "list", "elements": "dict", "default": [], "options": RAIL},
    "pkey": {"type": "raw", "no_log": False},
    "membership": {"type": "str", "choices": ["full", "limited"]},
    "has_interface": {"type": "bool", "default": True},
    "addresses": {"type": "list", "elements": "str", "default": []},
    "subnets": {"type": "list", "elements": "str", "default": []},
    "dhcp": {"type": "bool", "default": False},
    "mode": {"type": "str", "choices": ["datagram", "connected"]},
    "mtu": {"type": "int"},
    "expected_rate_gbps": {"type": "float"},
}
OPTIONS: Json = {
    "run_from": {"type": "list", "elements": "str", "choices": ["timer", "slurm", "nhc"], "default": ["timer"]},
    "interval": {"type": "int", "default": 60},
    "drain": {"type": "bool", "default": False},
    "slurm_node": {"type": "str"},
    "slurm_bin": {"type": "path"},
    "boot_grace": {"type": "int", "default": 300},
    "metrics_dir": {"type": "path"},
    "switches": {"type": "bool", "default": False},
    "ignore": {"type": "list", "elements": "str", "default": []},
    "networks": {"type": "list", "elements": "dict", "default": [], "options": NETWORK},
    **STATE,
}
# One node, and never a list or a range, which scontrol would take too.
node_name = matching(r"(?!(?i:all)$)[A-Za-z0-9][A-Za-z0-9_.-]{0,63}", "the name of one Slurm node")


def read_network(raw: Json, problems: Problems, where: str) -> Json:
    rails = [
        {
            "port": problems.read(f"{where}.rails", rail["port"], selector),
            "addresses": problems.read_each(f"{where}.rails", rail["addresses"], address_with_prefix),
        }
        for rail in raw["rails"]
    ]
    return {
        **raw,
        "port": problems.read(f"{where}.port", raw["port"], selector),
        "bond": problems.read_each(f"{where}.bond", raw["bond"], selector),
        "rails": rails,
        "pkey": problems.read(f"{where}.pkey", raw["pkey"], identifiers.pkey),
        "addresses": problems.read_each(f"{where}.addresses", raw["addresses"], address_with_prefix),
        "subnets": problems.read_each(f"{where}.subnets", raw["subnets"], subnet),
    }


def read_options(options: Json, problems: Problems, prefix: str = "") -> Json:
    readers = {
        "interval": integer(5, 86400),
        "boot_grace": integer(0, 86400),
        "slurm_node": node_name,
        "slurm_bin": absolute_path,
        "metrics_dir": absolute_path,
    }
    return {
        **options,
        **{key: problems.read(f"{prefix}{key}", options[key], reader) for key, reader in readers.items()},
        "ignore": problems.read_each(f"{prefix}ignore", options["ignore"], choice(*KINDS)),
        "networks": [
            read_network(raw, problems, f"{prefix}networks[{n}]") for n, raw in enumerate(options["networks"])
        ],
    }
