"""Every host's fabric_ variables, as a task of that host would see them, with as little templating as is safe."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Mapping

from ansible.errors import AnsibleError

from .._model.inventory import HostVariables
from .._model.variables import FABRIC_WIDE, KNOWN, PREFIX, SLICE_PREFIX, Unresolved
from .literals import as_written

Untemplated = Mapping[str, object]  # All variables of a host.


def plain(value: object) -> object:
    """Drop Ansible's wrappers; vaulted text is decrypted on the way."""
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, Mapping):
        return {plain(key): plain(as_written(key, item)) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        raise AnsibleError("it holds .inf or .nan, which no setting takes. Write a number, or leave the key out")
    if isinstance(value, (int, float)):
        return int(value) if isinstance(value, int) else float(value)
    if type(value).__name__.endswith("Undefined"):
        raise AnsibleError("it uses an undefined variable")
    return "".join(str(value))  # Joining makes a new string, without the tags of the old one.


def template_words(value: object) -> set[str]:
    """The names that a value's templates may refer to. Empty if it has no template."""
    if isinstance(value, str):
        return {"{{", *re.findall(r"[A-Za-z_]\w*", value)} if "{{" in value or "{%" in value else set()
    if isinstance(value, Mapping):
        value = list(value.values())
    return set().union(*map(template_words, value)) if isinstance(value, list) else set()


class VariableReader:
    """Hosts share the objects of their groups' files, so work is remembered by object."""

    def __init__(
        self,
        untemplated: Callable[[str], Untemplated],
        template: Callable[[Untemplated, object], object],
        overrides: Mapping[str, object],
    ) -> None:
        self.untemplated, self.template, self.overrides = untemplated, template, overrides
        self.words: dict[int, tuple[object, set[str]]] = {}  # Holding the object keeps its id from being reused.
        self.values: dict[object, object] = {}

    def words_of(self, value: object) -> set[str]:
        if id(value) not in self.words:
            self.words[id(value)] = value, template_words(value)
        return self.words[id(value)][1]

    def inputs(self, name: str, variables: Untemplated) -> object:
        """Identify everything that a value depends on."""
        seen, waiting = {}, [name]
        while waiting:
            word = waiting.pop()
            if word in variables and word not in seen:
                seen[word] = id(variables[word])
                if word not in ("hostvars", "groups"):  # They are the same for all, and as large as the fleet.
                    waiting += self.words_of(variables[word])
        return name, frozenset(seen.items())

    def resolve(self, name: str, variables: Untemplated) -> object:
        value = variables[name]
        try:
            return plain(self.template(variables, value) if self.words_of(value) else as_written(name, value))
        except AnsibleError as error:
            return Unresolved(error.message)

    def value(self, name: str, variables: Untemplated) -> object:
        if name.startswith(SLICE_PREFIX):
            return variables[name]
        if name not in KNOWN and name != "ansible_host":
            return None  # A site's own. Only its name is checked.
        if (self.words_of(variables[name]) or name == "fabric_host_number") and name not in FABRIC_WIDE:
            return self.resolve(name, variables)
        key = self.inputs(name, variables)
        if key not in self.values:
            self.values[key] = self.resolve(name, variables)
        return self.values[key]

    def readable_value(self, name: str, variables: Untemplated) -> object:
        try:
            return self.value(name, variables)
        except RecursionError:
            return Unresolved("it contains itself. Look for a YAML alias inside its own anchor")

    def variables_of(self, host: str) -> HostVariables:
        variables = self.untemplated(host)
        names = [name for name in variables if name.startswith(PREFIX) or name == "ansible_host"]
        return {
            **{name: self.readable_value(name, variables) for name in names if name not in self.overrides},
            **self.overrides,
        }
