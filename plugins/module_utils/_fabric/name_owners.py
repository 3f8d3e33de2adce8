"""Whose a name is. Pure, so that controller and host agree."""

from __future__ import annotations

import re
from typing import Dict, NamedTuple, TypedDict


class NamedHost(TypedDict):
    planned: list[str]  # The addresses that the model gives it.
    held: list[str]  # Those that it has now. If it was not seen, those that it may be taken to have.
    seen: bool


NamedHosts = Dict[str, NamedHost]  # By the word that stands for the host in its names.


class Line(NamedTuple):
    address: str
    names: tuple[str, ...]

    @property
    def lookups(self) -> list[tuple[str, bool]]:
        """What it answers: each name, and whether for IPv6."""
        return [(name, ":" in self.address) for name in self.names]


def parse_line(text: str) -> Line | None:
    """None for one that gives no name."""
    words = text.partition("#")[0].split()
    return Line(words[0], tuple(words[1:])) if len(words) > 1 else None


class Owners:
    def __init__(self, hosts: NamedHosts, name_formats: list[str]) -> None:
        self.hosts, self.formats = hosts, list(map(re.compile, name_formats))
        self.planned_for = {address: name for name, host in hosts.items() for address in host["planned"]}

    def of(self, line: Line) -> str | None:
        """The host that the line names. None if that is not known to be one of `hosts`."""
        name, planned_for = line.names[-1], self.planned_for.get(line.address)
        if planned_for and re.search(rf"{re.escape(planned_for)}(?!\d)", name):  # In any format, also an earlier one.
            return planned_for
        for name_format in self.formats:
            if match := name_format.fullmatch(name):
                return match["host"] if match["host"] in self.hosts else None
        return None
