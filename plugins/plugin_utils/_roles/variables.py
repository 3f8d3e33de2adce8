"""What a role's variables ask of the modules."""

from __future__ import annotations

from ...module_utils._core.values import Problems
from ...module_utils._subjects.table import subject_named
from .._model.reading import is_switched_off, is_switched_on, structured
from .._model.subject_options import Options, is_bare, read_options


def role_options(module: str, raw: object, variable: str) -> Options | None:
    """What a role's variable asks of a module. None leaves that module's subject alone."""
    subject, value, problems = subject_named(module), structured(raw), Problems()
    if value in (None, "") or is_switched_off(value):
        return None
    if is_switched_on(value):
        return {}
    if is_bare(subject, value):
        value = read_options(subject, value, {}, problems, variable)
    if not isinstance(value, dict):
        problems.add(variable, "(not shown)", f"expected true, false, or a mapping of the options of {module}")
        value = {}
    problems.raise_any()
    return value
