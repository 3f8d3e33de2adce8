"""fabric_verify."""

from __future__ import annotations

import math
import os
from typing import Any

from ...module_utils._core.types import Json
from ...module_utils._core.values import Problems, boolean, choice, integer, matching
from .._verify.catalogue import KINDS
from .networks import Match
from .reading import Fields, structured, words

LEVELS = ("quick", "standard", "full")
KEYS = ("level", "all_pairs", "waivers", "thresholds", "duration", "topology_baseline", "ibdiagnet")
THRESHOLDS = {
    "min_bandwidth_gbps": None,
    "max_latency_us": None,
    "expected_rate_gbps": None,
    "min_bandwidth_of_median": 0.75,
    "max_latency_of_median": 2.0,
    "min_memlock_kib": 2**20,
}


def positive_number(raw: object) -> float:
    try:
        value = float(str(raw))
    except ValueError:
        value = 0
    if not 0 < value < math.inf:
        raise ValueError("expected a number above 0")
    return value


def read_waiver(raw: Any, match: Match, problems: Problems, where: str) -> Json:
    fields = Fields(raw if isinstance(raw, dict) else {"code": raw}, ("code", "hosts", "reason"), problems, where)
    if fields.raw("code") is None:
        problems.add(where, raw, "a waiver needs the code of a finding")
    return {
        "code": fields.read("code", choice(*KINDS)),
        "hosts": match(fields.raw("hosts"), f"{where}.hosts") if fields.raw("hosts") else None,
        "reason": fields.read("reason", str, ""),
    }


def read_verification(raw: Any, overrides: Json, match: Match, problems: Problems) -> Json:
    value, where = structured(raw), "fabric_verify"
    fields = Fields({"level": value} if isinstance(value, str) else value, KEYS, problems, where)
    fields.values.update(overrides)
    limits = Fields(fields.raw("thresholds"), THRESHOLDS, problems, f"{where}.thresholds")
    baseline = fields.read("topology_baseline", matching(r"[^\0\n]{1,4000}", "a path"))
    if baseline and not os.path.exists(os.path.expanduser(baseline)):
        fields.reject("topology_baseline", "there is no such file or folder on the controller")
    waivers = fields.raw("waivers")
    return {
        "level": fields.read("level", choice(*LEVELS), "standard"),
        "all_pairs": fields.read("all_pairs", boolean, False),
        "duration": fields.read("duration", integer(1, 600), 5),
        "ibdiagnet": fields.read("ibdiagnet", boolean, False),
        "topology_baseline": os.path.abspath(os.path.expanduser(baseline)) if baseline else None,
        "thresholds": {name: limits.read(name, positive_number, default) for name, default in THRESHOLDS.items()},
        "waivers": [
            read_waiver(entry, match, problems, f"{where}.waivers[{index}]")
            for index, entry in enumerate(words(waivers))
        ],
    }
