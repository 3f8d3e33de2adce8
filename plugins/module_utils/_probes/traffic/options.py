"""Options of the link_test module."""

from __future__ import annotations

from ..._core.types import Json
from .tools import PROGRAMS

TEST: Json = {
    "test": {"type": "str", "required": True, "choices": ["ping", "duplicate", "isolation", "query", "tcp", *PROGRAMS]},
    "role": {"type": "str", "choices": ["client", "server"], "default": "client"},
    **{name: {"type": "str"} for name in ("id", "device", "interface", "source", "address", "guid", "gpu", "server")},
    **{name: {"type": "int"} for name in ("lid", "gid_index", "traffic_class", "service_level", "size")},
    "pkey_index": {"type": "int", "no_log": False},
    "count": {"type": "int", "default": 0},
    "peer_port": {"type": "int", "default": 1},
    "is_master": {"type": "bool", "default": False},
    "port": {"type": "int", "default": 1},
    "service_port": {"type": "int", "default": 18515},
    **{name: {"type": "bool", "default": False} for name in ("rdma_cm", "gpu_by_dmabuf", "on_demand", "server_first")},
}
PORT: Json = {
    "device": {"type": "str", "required": True},
    "port": {"type": "int", "default": 1},
    "subnet_managers": {"type": "bool", "default": False},
    "manager_lids": {"type": "list", "elements": "int", "default": []},
    **{name: {"type": "bool", "default": False} for name in ("subnet", "ibdiagnet", "link_quality")},
    "m_key": {"type": "str", "no_log": True},
}
PATH: Json = {
    "interface": {"type": "str", "required": True},
    "address": {"type": "str", "required": True},
    "interfaces": {"type": "list", "elements": "str", "default": []},
    "peers": {"type": "list", "elements": "str", "default": []},
}
OPTIONS: Json = {
    "paths": {"type": "list", "elements": "dict", "default": [], "options": PATH},
    "tests": {"type": "list", "elements": "dict", "default": [], "options": TEST},
    "ports": {"type": "list", "elements": "dict", "default": [], "options": PORT},
    "stop_servers": {"type": "bool", "default": False},
    "duration": {"type": "int", "default": 5},
    "time_limit": {"type": "int", "default": 30},
    "token": {"type": "str", "no_log": True},
    "turn_limit": {"type": "int", "default": 300},
    "idle_limit": {"type": "int"},
    "server_time_limit": {"type": "int", "default": 120},
}
