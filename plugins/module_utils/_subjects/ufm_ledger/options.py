"""Options of the private __ufm_ledger module."""

from __future__ import annotations

from typing import TypedDict

from ..._core.options import Spec
from ..._core.shapes import UfmRecord

OPTIONS: Spec = {"planes": {"type": "dict", "required": True}, "surveyed": {"type": "dict", "default": {}}}


class Options(TypedDict, total=False):
    planes: dict[str, UfmRecord]
    surveyed: dict[str, UfmRecord]
