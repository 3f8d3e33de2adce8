"""Options of the link_test module."""

from __future__ import annotations

from .._core.types import Json
from .tools import PROGRAMS

TEST: Json = {
    "test": {"type": "str", "required": True, "choices": ["ping", "duplicate", *PROGRAMS]},
    "role": {"type": "str", "choices": ["client", "server"], "default": "client"},
    **{name: {"type": "str"} for name in ("id", "device", "interface", "source", "address", "guid")},
    **{name: {"type": "int"} for name in ("gid_index", "size")},
    "port": {"type": "int", "default": 1},
    "service_port": {"type": "int", "default": 18515},
    "rdma_cm": {"type": "bool", "default": False},
}
PORT: Json = {
    "device": {"type": "str", "required": True},
    "port": {"type": "int", "default": 1},
    "subnet_managers": {"type": "bool", "default": False},
}
OPTIONS: Json = {
    "tests": {"type": "list", "elements": "dict", "default": [], "options": TEST},
    "ports": {"type": "list", "elements": "dict", "default": [], "options": PORT},
    "stop_servers": {"type": "bool", "default": False},
    "duration": {"type": "int", "default": 5},
    "time_limit": {"type": "int", "default": 30},
    "server_time_limit": {"type": "int", "default": 120},
}
