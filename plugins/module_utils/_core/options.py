"""Options that several modules share."""

from __future__ import annotations

from .types import Json

STATE: Json = {"state": {"type": "str", "choices": ["present", "absent"], "default": "present"}}
DISRUPTION: Json = {"allow_disruption": {"type": "bool", "default": False}}
ADOPT: Json = {"adopt": {"type": "bool", "default": False}}
CACHE_DIR: Json = {"cache_dir": {"type": "str", "default": "~/.ansible/fabricops-rdma"}}
