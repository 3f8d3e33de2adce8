"""Options of the memlock module."""

from __future__ import annotations

import re

from ..._core.options import STATE
from ..._core.types import Json
from ..._core.values import Problems
from ..._host.memlock_limits import JOB_DAEMONS

OPTIONS: Json = {
    "limit": {"type": "raw", "default": "unlimited"},
    "daemons": {"type": "list", "elements": "str", "default": JOB_DAEMONS},
    **STATE,
}
KIB_PER_UNIT = {"": 1, "k": 1, "m": 2**10, "g": 2**20, "t": 2**30}


def limit(raw: object) -> int | str:
    """Give KiB, or 'unlimited'."""
    text = str(raw).strip().lower()
    if text in ("unlimited", "infinity", "-1"):
        return "unlimited"
    match = re.fullmatch(r"([1-9][0-9]{0,12}) ?(?:([kmgt])(?:i?b)?)?", text)
    if not match:
        raise ValueError("expected unlimited, a number of KiB, or a size such as 64G")
    return int(match[1]) * KIB_PER_UNIT[match[2] or ""]


def read_options(options: Json, problems: Problems, prefix: str = "") -> Json:
    return {**options, "limit": problems.read(f"{prefix}limit", options["limit"], limit)}
