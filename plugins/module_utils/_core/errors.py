"""The collection's exceptions."""

from __future__ import annotations

from typing import Any


class FabricError(Exception):
    """A problem for the user to solve. The message says what, where, why, and what to do."""

    def __init__(self, message: str, **details: Any) -> None:
        super().__init__(message)
        self.details = details


class NotYet(FabricError):
    """Something that an earlier step, or a moment's wait, may still bring. Check mode defers it."""


class Unfit(FabricError):
    """The model asks for something that this hardware or software cannot do. It stops a whole run."""


def refuse(problems: list[str], kind: type[FabricError] = FabricError) -> None:
    """Raise every problem at once, if there are any."""
    if problems:
        raise kind("\n".join(dict.fromkeys(problems)))
