"""A variable that holds a module's options, in any of the spellings that the model takes."""

from __future__ import annotations

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from ...module_utils._core.types import Json
from ...module_utils._core.values import Problems, choice
from ...module_utils._subjects.table import Subject, options_of, reader_of
from .host_ports import NamedPorts
from .reading import Fields, is_switched_on, structured, words

Options = dict[str, object]  # A module's options as a user wrote them. modules.py has the types of checked ones.
SET_FABRIC_WIDE = ("allow_disruption", "allow_flash", "adopt")


def tidy(raw: object, spec: Json, ports: NamedPorts, problems: Problems, where: str) -> Options:
    """Name unknown keys, forgive spellings, and replace the names of fabric_ports."""
    values = Fields(raw, [key for key in spec if key not in SET_FABRIC_WIDE], problems, where).values
    tidied: Options = {}
    for key, given in values.items():
        option = spec[key]
        value = given if option["type"] in ("str", "path", "raw") else structured(given)
        if value in (None, ""):
            continue
        if "options" in option:
            first = next(iter(option["options"]))
            entries = [entry if isinstance(entry, dict) else {first: entry} for entry in words(value)]
            value = [tidy(e, option["options"], ports, problems, f"{where}.{key}[{n}]") for n, e in enumerate(entries)]
        elif "choices" in option and option["type"] == "list":
            value = problems.read_each(f"{where}.{key}", words(value), choice(*option["choices"]))
        elif "choices" in option:
            value = problems.read(f"{where}.{key}", value, choice(*option["choices"]))
        elif option["type"] == "list":
            value = words(value)
        elif key in ("port", "adapter") and isinstance(value, str):
            value = ports.get(value, value)
            if isinstance(value, list):
                problems.add(f"{where}.{key}", given, "in fabric_ports it is several ports. Name one")
        if value is not None:
            tidied[key] = value
    return tidied


def without_nulls(value: object) -> object:
    if isinstance(value, dict):
        return {key: without_nulls(item) for key, item in value.items() if item is not None}
    return list(map(without_nulls, value)) if isinstance(value, list) else value


def is_bare(subject: Subject, value: object) -> bool:
    """Whether it is the value of the subject's main option, or one item of that, in place of all the options."""
    if not subject.shorthand or value is None:
        return False
    if not isinstance(value, dict):
        return True
    spec = options_of(subject.module)
    item_keys = spec[subject.shorthand].get("options", ())
    return any(key in item_keys for key in value) and not set(value) <= set(spec)


def read_options(subject: Subject, raw: object, ports: NamedPorts, problems: Problems, where: str) -> Options:
    value, spec = structured(raw), options_of(subject.module)
    if is_switched_on(value):
        value = {}
    if is_bare(subject, value):
        value = {subject.shorthand: value}
    problems_before = len(problems.found)
    given = tidy(value, spec, ports, problems, where)
    try:
        validated = ArgumentSpecValidator(spec).validate(given)
    except OverflowError:
        problems.add(where, "(not shown)", "one of its numbers is infinite")
        return {}
    problems.found += [f"{where}: {message}." for message in validated.error_messages]
    if len(problems.found) == problems_before:
        reader_of(subject.module)(validated.validated_parameters, problems, f"{where}.")
    return {key: without_nulls(validated.validated_parameters.get(key)) for key in given}
