"""What the host's record of its stack holds."""

from __future__ import annotations

from typing import TypedDict


class Managers(TypedDict, total=False):
    """The subnet managers that were there before an install. What 1.0.0 wrote has only the first three."""

    own: list[str]  # The collection's units.
    packaged: bool  # Whether the packaged unit or init script is enabled.
    running: bool
    packaged_running: bool
    others_running: list[str]  # The site's own units. A daemon that was started by hand has an empty name.


class FollowUp(TypedDict):
    """What must be put back after an install."""

    managers: Managers
    dependents: dict[str, str | None]


class Record(TypedDict, total=False):
    installed: dict[str, object]  # The options by which one install is told from another.
    packages: list[str]
    brought: list[str]
    firmware: str | None  # The version of the stack whose firmware the cards have.
    unfinished: object  # The stack is not whole, if this is true.
    in_place: dict[str, object] | None
    follow_up: FollowUp
