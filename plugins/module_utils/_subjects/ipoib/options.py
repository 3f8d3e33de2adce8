"""Options of the ipoib module, and every check that needs no host."""

from __future__ import annotations

from ..._core.options import ADOPT, DISRUPTION, STATE
from ..._core.types import Json
from ..._fabric.network import NETWORK

PROVIDERS = ("networkmanager", "ifupdown", "netplan", "networkd", "wicked")
OPTIONS: Json = {
    "networks": {"type": "list", "elements": "dict", "options": NETWORK},
    "neighbours": {"type": "dict", "options": {"ipv4": {"type": "int"}, "ipv6": {"type": "int"}}},
    "provider": {"type": "str", "choices": ["auto", *PROVIDERS], "default": "auto"},
    "timeout": {"type": "int", "default": 45},
    "partial": {"type": "bool", "default": False},
    "revert_after": {"type": "int", "default": 90},
    **STATE,
    **DISRUPTION,
    **ADOPT,
}
