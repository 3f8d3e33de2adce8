"""fabric_verify."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, fields

from ...module_utils._core.codes import Code
from ...module_utils._core.values import Problems, boolean, choice, integer
from ...module_utils._fabric.catalogue import KINDS
from .inventory import Match
from .reading import Fields, path_text, structured, words
from .thresholds import NAMES, Thresholds, read_limits

LEVELS = ("quick", "standard", "full")


@dataclass(frozen=True)
class Waiver:
    code: Code | None
    hosts: list[str] | None  # None for all.
    reason: str


@dataclass(frozen=True)
class Verification:
    level: str
    all_pairs: bool
    duration: int
    ibdiagnet: bool
    topology_baseline: str | None
    thresholds: Thresholds
    waivers: list[Waiver]


KEYS = tuple(field.name for field in fields(Verification))


def read_waiver(raw: object, match: Match, problems: Problems, where: str) -> Waiver:
    given = Fields(raw if isinstance(raw, dict) else {"code": raw}, ("code", "hosts", "reason"), problems, where)
    if given.raw("code") is None:
        problems.add(where, raw, "a waiver needs the code of a finding")
    return Waiver(
        code=given.read("code", choice(*KINDS)),
        hosts=match(given.raw("hosts"), f"{where}.hosts") if given.raw("hosts") else None,
        reason=given.read_or("reason", str, ""),
    )


def existing_path(raw: object) -> str:
    path = os.path.abspath(os.path.expanduser(path_text(raw)))
    if not os.path.exists(path):
        raise ValueError("there is no such file or folder on the controller")
    return path


def read_verification(raw: object, overrides: Mapping[str, object], match: Match, problems: Problems) -> Verification:
    value, where = structured(raw), "fabric_verify"
    given = Fields({"level": value} if isinstance(value, str) else value, KEYS, problems, where)
    given.values.update(overrides)
    return Verification(
        level=given.read_or("level", choice(*LEVELS), "standard"),
        all_pairs=given.read_or("all_pairs", boolean, False),
        duration=given.read_or("duration", integer(1, 600), 5),
        ibdiagnet=given.read_or("ibdiagnet", boolean, False),
        topology_baseline=given.read("topology_baseline", existing_path),
        thresholds=Thresholds(**read_limits(given.raw("thresholds"), NAMES, problems, f"{where}.thresholds")),
        waivers=[
            read_waiver(entry, match, problems, f"{where}.waivers[{index}]")
            for index, entry in enumerate(words(given.raw("waivers")))
        ],
    )
