"""Every host's fabric_ variables, with as little templating as is safe."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from ansible.errors import AnsibleError

from ...module_utils._core.types import Json
from .._model.inventory import Inventory
from .._model.variables import FABRIC_WIDE, KNOWN, Unresolved
from .call import Call


def plain(value: Any) -> Any:
    """Drop Ansible's wrappers; vaulted text is decrypted on the way."""
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, Mapping):
        return {plain(key): plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    if isinstance(value, (int, float)):
        return int(value) if isinstance(value, int) else float(value)
    if type(value).__name__.endswith("Undefined"):
        raise AnsibleError("it uses an undefined variable")
    return "".join(str(value))


def template_words(value: Any) -> set[str]:
    """The names that a value's templates may refer to. Empty if it has no template."""
    if isinstance(value, str):
        return {"{{", *re.findall(r"[A-Za-z_]\w*", value)} if "{{" in value or "{%" in value else set()
    items = value.values() if isinstance(value, Mapping) else value if isinstance(value, list) else ()
    return set().union(*map(template_words, items))


class Reader:
    """Hosts share the objects of their groups' files, so work is remembered by object."""

    def __init__(self, hostvars: Any, overrides: Json) -> None:
        self.hostvars, self.overrides = hostvars, overrides
        self.words: dict[int, tuple[Any, set[str]]] = {}  # Holding the object keeps its id from being reused.
        self.values: dict[object, Any] = {}

    def words_of(self, value: Any) -> set[str]:
        if id(value) not in self.words:
            self.words[id(value)] = value, template_words(value)
        return self.words[id(value)][1]

    def inputs(self, name: str, raw: Json) -> object:
        """Identify everything that a value depends on."""
        seen, waiting = {}, [name]
        while waiting:
            word = waiting.pop()
            if word in raw and word not in seen:
                seen[word] = id(raw[word])
                waiting += self.words_of(raw[word])
        return frozenset(seen.items())

    def resolve(self, host: str, name: str, raw: Json) -> Any:
        try:
            return plain(self.hostvars[host][name] if self.words_of(raw[name]) else raw[name])
        except AnsibleError as error:
            return Unresolved(error.message)

    def value(self, host: str, name: str, raw: Json) -> Any:
        if name not in KNOWN and name != "ansible_host":
            return None  # A site's own helper. Only its name is checked.
        if self.words_of(raw[name]) and name not in FABRIC_WIDE:
            return self.resolve(host, name, raw)
        key = self.inputs(name, raw)
        if key not in self.values:
            self.values[key] = self.resolve(host, name, raw)
        return self.values[key]

    def variables_of(self, host: str) -> Json:
        raw = self.hostvars.raw_get(host)
        names = [name for name in raw if name.startswith("fabric_") or name == "ansible_host"]
        return {**{name: self.value(host, name, raw) for name in names if name not in self.overrides}, **self.overrides}


def play_overrides(call: Call) -> Json:
    """Variables that the calling playbook sets, which hostvars does not show."""
    raw, overrides = call.variables["hostvars"].raw_get(call.host), {}
    for name in call.variables:
        if name.startswith("fabric_") and (name not in raw or raw[name] != call.variables[name]):
            try:
                overrides[name] = plain(call.template(call.variables[name])) if name in KNOWN else None
            except AnsibleError as error:
                overrides[name] = Unresolved(error.message)
    return overrides


def read_inventory(call: Call, overrides: Json) -> Inventory:
    reader = Reader(call.variables["hostvars"], {**play_overrides(call), **overrides})
    return Inventory(plain(call.variables["groups"]), reader.variables_of)
