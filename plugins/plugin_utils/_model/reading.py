"""Structured values as they arrive from YAML, INI files, extra variables and AWX surveys."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import TypeVar

import yaml

from ...module_utils._core.text import decode
from ...module_utils._core.values import Problems, as_switch, matching, suggestion

T = TypeVar("T")
LONGEST_TEXT = 2**20
path_text = matching(r"[^\0\n]{1,4000}", "a path")


def structured(raw: object) -> object:
    """The list or mapping that a text spells, as surveys and -e key=value deliver them. Anything else stays."""
    if not isinstance(raw, str) or len(raw) > LONGEST_TEXT:
        return raw
    text = decode(raw.encode(errors="replace")).strip()  # It may be a file's content, from a lookup.
    if not re.match(r"[\[{]|- |---|\w+:\s", text):
        return text
    try:
        # Every scalar stays text, so that identifiers keep their spelling.
        has_alias = any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(text, yaml.BaseLoader))
        return text if has_alias else yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        return text


def words(raw: object) -> list[object]:
    """A list, or its items in one text with commas or white space between."""
    value = structured(raw)
    if value is None:
        return []
    if isinstance(value, str):
        return [word for word in re.split(r"[,\s]+", value) if word]
    return list(value) if isinstance(value, list) else [value]


def is_switched_on(raw: object) -> bool:
    return as_switch(raw) is True


def is_switched_off(raw: object) -> bool:
    return as_switch(raw) is False


class Fields:
    """A mapping whose unknown keys are reported, and whose values are read by name."""

    def __init__(self, raw: object, known: Iterable[str], problems: Problems, where: str) -> None:
        self.problems, self.where = problems, where
        value = structured(raw)
        if value not in (None, "") and not isinstance(value, dict):
            problems.add(where, raw, "expected a mapping of keys and values")
        self.values: dict[str, object] = dict(value) if isinstance(value, dict) else {}
        choices = list(known)
        for key in [key for key in self.values if key not in choices]:
            problems.add(where, key, f"unknown key. {suggestion(key, choices)}")
            del self.values[key]

    def raw(self, key: str) -> object:
        value = self.values.get(key)
        return None if value == "" else value  # An unanswered survey question.

    def read(self, key: str, reader: Callable[[object], T]) -> T | None:
        return self.problems.read(f"{self.where}.{key}", self.raw(key), reader)

    def read_or(self, key: str, reader: Callable[[object], T], default: T) -> T:
        value = self.read(key, reader)
        return default if value is None else value

    def each(self, key: str, reader: Callable[[object], T]) -> list[T]:
        return self.problems.read_each(f"{self.where}.{key}", words(self.raw(key)), reader)

    def reject(self, key: str, cause: str) -> None:
        self.problems.add(f"{self.where}.{key}", self.raw(key), cause)
