"""Reading loosely typed input while collecting every problem."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any, Callable, TypeVar

from .errors import FabricError, refuse
from .secrets import without_secrets
from .types import OptionsT

T = TypeVar("T")
Word = TypeVar("Word", bound=str)
LONGEST_SEARCHED = 4000
SWITCH_WORDS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def shown(value: object) -> str:
    text = without_secrets(str(value)[:LONGEST_SEARCHED])
    if isinstance(value, str):
        text = repr(text)
    return text if len(text) <= 80 else f"{text[:77]}..."


def suggestion(word: object, known: Iterable[str]) -> str:
    import difflib  # Only errors need it, and every import costs each host time.

    choices = sorted(known)
    spelt = {known_word.lower(): known_word for known_word in choices}
    close = difflib.get_close_matches(str(word).lower(), spelt, n=1, cutoff=0.7)
    if close:
        return f"Did you mean '{spelt[close[0]]}'?"
    if not choices:
        return ""
    more = ", ..." if len(choices) > 40 else ""
    return f"Known: {', '.join(choices[:40])}{more}."


class Problems:
    def __init__(self) -> None:
        self.found: list[str] = []

    def add(self, where: str, value: object, cause: str) -> None:
        ending = "" if cause.rstrip().endswith((".", "?")) else "."
        self.found.append(f"{where} = {shown(value)}: {cause.rstrip()}{ending}")

    def read(self, where: str, value: Any, reader: Callable[[Any], T]) -> T | None:
        """Apply a reader. None stays None; a bad value is noted and becomes None."""
        if value is None:
            return None
        try:
            return reader(value)
        except ValueError as error:
            self.add(where, value, str(error))
            return None

    def read_each(self, where: str, values: object, reader: Callable[[Any], T]) -> list[T]:
        items = [self.read(f"{where}[{index}]", value, reader) for index, value in enumerate(listed(values))]
        return [item for item in items if item is not None]

    def raise_any(self) -> None:
        refuse(self.found)


def read_with(reader: Callable[[OptionsT, Problems], T], options: OptionsT) -> T:
    problems = Problems()
    read = reader(options, problems)
    problems.raise_any()
    return read


def checked(where: str, value: Any, reader: Callable[[Any], T]) -> T:
    try:
        return reader(value)
    except ValueError as error:
        raise FabricError(f"{where} = {shown(value)}: {error}.") from error


def listed(value: object) -> list[Any]:
    """A single item stands for a list of one."""
    if value is None:
        return []
    return list(value) if isinstance(value, (list, tuple)) else [value]


def integer(lowest: int, highest: int) -> Callable[[object], int]:
    def read(raw: object) -> int:
        text = str(raw).strip().lower()
        if isinstance(raw, bool) or not re.fullmatch(r"-?[0-9]{1,20}(\.0)?|0x[0-9a-f]{1,16}", text):
            raise ValueError(f"not a whole number. Give one from {lowest} to {highest}")
        value = int(text, 16) if text.startswith("0x") else int(text.split(".", maxsplit=1)[0])
        if not lowest <= value <= highest:
            raise ValueError(f"out of range. Give a number from {lowest} to {highest}")
        return value

    return read


def as_switch(raw: object) -> bool | None:
    """What a word such as yes or off means, or None for anything else. 1 and 0 may be counts, so they are no words."""
    return SWITCH_WORDS.get(str(raw).strip().lower())


def boolean(raw: object) -> bool:
    meaning = {"1": True, "0": False}.get(str(raw).strip(), as_switch(raw))
    if meaning is None:
        raise ValueError("neither true nor false")
    return meaning


def choice(*choices: Word) -> Callable[[object], Word]:
    def read(raw: object) -> Word:
        text = str(raw).strip().lower()
        if text not in choices:
            raise ValueError(f"not a choice here. {suggestion(text, choices)}")
        return text

    return read


def matching(pattern: str, expected: str) -> Callable[[object], str]:
    def read(raw: object) -> str:
        if isinstance(raw, (dict, list)) or not re.fullmatch(pattern, str(raw)):
            raise ValueError(f"expected {expected}")
        return str(raw)

    return read


absolute_path = matching(r"/[^\0\n]{0,1000}", "an absolute path")
