"""Options of the ipoib module, and every check that needs no host."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypedDict

from ..._core.options import ADOPT, DISRUPTION, STATE, Spec, WithAdopt, WithDisruption, WithState
from ..._core.values import integer
from ..._fabric.network import NETWORK, NetworkOptions

PROVIDERS = ("networkmanager", "ifupdown", "netplan", "networkd", "wicked")
BOOT_WAIT_S = 300  # A managed switch takes minutes to start its subnet manager.
read_boot_wait = integer(0, 3600)
OPTIONS: Spec = {
    "networks": {"type": "list", "elements": "dict", "options": NETWORK},
    "neighbours": {"type": "dict", "options": {"ipv4": {"type": "int"}, "ipv6": {"type": "int"}}},
    "provider": {"type": "str", "choices": ["auto", *PROVIDERS], "default": "auto"},
    "timeout": {"type": "int", "default": 45},
    "partial": {"type": "bool", "default": False},
    "revert_after": {"type": "int", "default": 90},
    "boot_wait": {"type": "int", "default": BOOT_WAIT_S},
    **STATE,
    **DISRUPTION,
    **ADOPT,
}


class Neighbours(TypedDict, total=False):
    """How many addresses the fabric has."""

    ipv4: int | None
    ipv6: int | None


class Options(WithState, WithDisruption, WithAdopt, total=False):
    networks: Sequence[NetworkOptions] | None
    neighbours: Neighbours | None
    provider: str
    timeout: int
    partial: bool
    revert_after: int
    boot_wait: int
