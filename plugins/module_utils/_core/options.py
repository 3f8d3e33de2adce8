"""Argument specs, and the options that several modules share.

Each shared option stands here twice: as a part of a spec, and as a base of the module's `Options`.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Dict, Literal, TypedDict

Kind = Literal["str", "path", "int", "float", "bool", "list", "dict", "raw"]


class Argument(TypedDict, total=False):
    """One option, as AnsibleModule is told about it."""

    type: Kind
    elements: Kind
    options: dict[str, Argument]
    choices: Sequence[str]
    default: object
    required: bool
    no_log: bool


Spec = Dict[str, Argument]

STATE: Spec = {"state": {"type": "str", "choices": ["present", "absent"], "default": "present"}}
DISRUPTION: Spec = {"allow_disruption": {"type": "bool", "default": False}}
ADOPT: Spec = {"adopt": {"type": "bool", "default": False}}
CACHE_DIR: Spec = {"cache_dir": {"type": "str", "default": "~/.ansible/fabricops-rdma"}}


class WithState(TypedDict, total=False):
    state: Literal["present", "absent"]


class WithDisruption(TypedDict, total=False):
    allow_disruption: bool


class WithAdopt(TypedDict, total=False):
    adopt: bool


class WithCacheDir(TypedDict, total=False):
    cache_dir: str
