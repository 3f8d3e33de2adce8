"""Whether JSON from a file is what a TypedDict or NamedTuple declares.

The annotations are read as text, since Python 3.8 cannot evaluate `list[str]` or `str | None`.
"""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import get_args

PLAIN: dict[str, type | tuple[type, ...]] = {
    "str": str,
    "int": int,
    "float": (int, float),
    "bool": bool,
    "object": object,
}


def first(places: Iterable[str | None]) -> str | None:
    return next(filter(None, places), None)


def misfit_of_value(value: object, annotation: str, module: str, where: str) -> str | None:
    """The first place at which the value is not as annotated. Names in the annotation are those of the module."""
    if annotation.endswith(" | None"):
        return None if value is None else misfit_of_value(value, annotation[: -len(" | None")], module, where)
    outer, _bracket, rest = annotation.partition("[")
    inner = rest[:-1]
    if outer == "NotRequired":
        return misfit_of_value(value, inner, module, where)
    if outer in ("list", "Sequence"):
        if not isinstance(value, list):
            return where
        return first(misfit_of_value(item, inner, module, f"{where}[{index}]") for index, item in enumerate(value))
    if outer == "dict":
        if not isinstance(value, dict):
            return where
        of_values = inner.partition(", ")[2]
        return first(misfit_of_value(item, of_values, module, f"{where}.{key}") for key, item in value.items())
    names = annotation.split(" | ")
    if names[0] in PLAIN:
        return None if any(isinstance(value, PLAIN[name]) for name in names) else where
    declared = getattr(sys.modules[module], annotation)
    if choices := get_args(declared):  # A Literal.
        return None if value in choices else where
    return misfit(value, declared, where)


def misfit(value: object, shape: type, where: str = "") -> str | None:
    """The first place at which the value lacks a key of the shape, or holds something else. Other keys are ignored."""
    if not isinstance(value, dict):
        return where
    for key, reference in shape.__annotations__.items():
        annotation, place = reference.__forward_arg__, f"{where}.{key}".lstrip(".")
        if key in value:
            if found := misfit_of_value(value[key], annotation, shape.__module__, place):
                return found
        elif is_required(shape, key, annotation):
            return place
    return None


def is_required(shape: type, key: str, annotation: str) -> bool:
    """Whether the key must be there: by a TypedDict's `total` and NotRequired, or a NamedTuple's `may_be_missing`."""
    if hasattr(shape, "may_be_missing"):
        return not shape.may_be_missing(key)
    return getattr(shape, "__total__", True) and not annotation.startswith("NotRequired[")
