"""The line in which a drifted file differs, in a form that is safe in a report."""

from __future__ import annotations

import itertools

from .._core.changes import Change
from .._core.shapes import DifferingLine

LONGEST_LINE = 200


def fit_to_show(line: str | None) -> str | None:
    if line is None:
        return None
    return line[:LONGEST_LINE].encode(errors="replace").decode()


def differing_lines(steps: list[Change]) -> list[DifferingLine]:
    """The first differing line of each file of ours. There is none if only its mode or a hidden secret differs."""
    lines: list[DifferingLine] = []
    for step in steps:
        if not step.diff or not step.updates_our_file:
            continue
        for found, wanted in itertools.zip_longest(step.diff["before"].splitlines(), step.diff["after"].splitlines()):
            if found != wanted:
                lines.append({"change": step.summary, "found": fit_to_show(found), "wanted": fit_to_show(wanted)})
                break
    return lines
