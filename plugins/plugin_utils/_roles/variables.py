"""Which role runs which subject, and what its variables ask of the modules. It all follows from the subjects' table."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Literal

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from ...module_utils._core.errors import refuse
from ...module_utils._core.options import Spec
from ...module_utils._core.secrets import without_logins
from ...module_utils._core.types import ModuleName
from ...module_utils._core.values import Problems, suggestion
from ...module_utils._subjects.table import SUBJECTS, Subject, options_of, reader_of, subject_named
from .._model.reading import is_switched_off, is_switched_on, structured
from .._model.subject_options import Options, is_bare, read_options

Role = Literal["rdma_stack", "rdma_host", "subnet_manager", "ipoib"]
ROLE_OF_STAGE: dict[str, Role] = {
    "host": "rdma_host",
    "subnet_manager": "subnet_manager",
    "ipoib": "ipoib",
    "consumers": "ipoib",
}


def role_of(subject: Subject) -> Role:
    return "rdma_stack" if subject.module == "rdma_stack" else ROLE_OF_STAGE[subject.stage]


def variable_of(subject: Subject) -> str:
    role = role_of(subject)
    return f"{role}_options" if role == subject.module else f"{role}_{subject.module}"


def run_together(role: str) -> list[Subject]:
    """The role's subjects that share one execution, in the table's order."""
    return [subject for subject in SUBJECTS.values() if role_of(subject) == role and not subject.has_its_own_task]


def note_unknown_keys(given: object, spec: Spec, problems: Problems, where: str) -> None:
    if isinstance(given, list):
        for index, entry in enumerate(given):
            note_unknown_keys(entry, spec, problems, f"{where}[{index}]")
    if not isinstance(given, dict):
        return
    for key, value in given.items():
        if key not in spec:
            problems.add(where, key, f"unknown key. {suggestion(key, spec)}")
        elif "options" in spec[key]:
            note_unknown_keys(value, spec[key]["options"], problems, f"{where}.{key}")


def with_one_instance(given: Options, peers: list[str] | None, problems: Problems, variable: str) -> Options:
    """opensm's options, for a variable that has no `instances`. It may have the keys of its one instance itself."""
    spec = options_of("opensm")
    of_an_instance = spec["instances"]["options"]
    note_unknown_keys(given, {**spec, **of_an_instance}, problems, variable)
    instance = {key: value for key, value in given.items() if key in of_an_instance}
    if peers is not None:  # With them, opensm leaves a fabric to the master that it has.
        instance.setdefault("peers", peers)
    return {**{key: value for key, value in given.items() if key in spec}, "instances": [instance]}


def role_options(module: str, raw: object, variable: str, peers: list[str] | None = None) -> Options | None:
    """What a role's variable asks of a module. None leaves that module's subject alone."""
    subject, value, problems = subject_named(module), structured(raw), Problems()
    if value in (None, "") or is_switched_off(value):
        return None
    if is_switched_on(value):
        value = {}
    if is_bare(subject, value):
        value = read_options(subject, value, {}, problems, variable)
    if not isinstance(value, dict):
        problems.add(variable, "(not shown)", f"expected true, false, or a mapping of the options of {module}")
        value = {}
    if module == "opensm" and "instances" not in value:
        value = with_one_instance(value, peers, problems, variable)
    else:
        note_unknown_keys(value, options_of(subject.module), problems, variable)
    problems.raise_any()
    return value


def check_values(subject: Subject, options: Options) -> None:
    """Refuse what the module would, but before the subjects ahead of it have changed the host."""
    variable, problems = variable_of(subject), Problems()
    validated = ArgumentSpecValidator(options_of(subject.module)).validate(options)
    refuse([f"{variable}: {without_logins(message)}." for message in validated.error_messages])
    if subject.variable:
        reader_of(subject.module)(validated.validated_parameters, problems, f"{variable}.")
    problems.raise_any()


def modules_to_run(role: str, value_of: Callable[[str], object]) -> Mapping[ModuleName, Options]:
    """The options of each subject in `run_together` that its variable switches on."""
    modules = {}
    for subject in run_together(role):
        variable = variable_of(subject)
        options = role_options(subject.module, value_of(variable), variable)
        if options is not None:
            check_values(subject, options)
            modules[subject.module] = options
    return modules
