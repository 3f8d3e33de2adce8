"""Options of the memlock module."""

from __future__ import annotations

import re
from typing import Literal, Union

from ..._core.options import STATE, Spec, WithState
from ..._core.values import Problems
from ..._host.memlock_limits import JOB_DAEMONS

OPTIONS: Spec = {
    "limit": {"type": "raw", "default": "unlimited"},
    "daemons": {"type": "list", "elements": "str", "default": JOB_DAEMONS},
    **STATE,
}
Limit = Union[int, Literal["unlimited"]]  # A number is of KiB.
KIB_PER_UNIT = {"": 1, "k": 1, "m": 2**10, "g": 2**20, "t": 2**30}


class Options(WithState, total=False):
    limit: object
    daemons: list[str]


def limit(raw: object) -> Limit:
    text = str(raw).strip().lower()
    if text in ("unlimited", "infinity", "-1"):
        return "unlimited"
    match = re.fullmatch(r"([1-9][0-9]{0,12}) ?(?:([kmgt])(?:i?b)?)?", text)
    if not match:
        raise ValueError("expected unlimited, a number of KiB, or a size such as 64G")
    return int(match[1]) * KIB_PER_UNIT[match[2] or ""]


def read_options(options: Options, problems: Problems, prefix: str = "") -> Limit:
    return problems.read(f"{prefix}limit", options["limit"], limit) or "unlimited"
