"""Ordering version strings."""

from __future__ import annotations

import re


def numbers(version: str) -> tuple[int, ...]:
    return tuple(int(digits) for digits in re.findall(r"\d+", version))


def newest_first(versions: list[str]) -> list[str]:
    return sorted(set(versions), key=numbers, reverse=True)


def is_release_of(version: str, wanted: str) -> bool:
    """Whether 3.2.0-125000 is a build of 3.2.0, or of 3.2."""
    without_epoch, beginning = numbers(version.rpartition(":")[2]), numbers(wanted)
    return without_epoch[: len(beginning)] == beginning
