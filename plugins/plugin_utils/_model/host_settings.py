"""What the model says of one kind of host: its ports' names, its back end, and its modules' options."""

from __future__ import annotations

import json
from dataclasses import dataclass

from ...module_utils._core.values import Problems, choice
from ...module_utils._drift.subjects import SUBJECTS, options_of
from ...module_utils._facts.ports import selector
from ...module_utils._ipoib.options import PROVIDERS
from .inventory import HostVariables
from .network import PortName
from .reading import is_switched_off, structured
from .subject_options import Options, read_options
from .variables import HOST_SETTINGS

OTHER_PROVIDER_NAMES = {
    "nm": "networkmanager",
    "nmcli": "networkmanager",
    "systemd-networkd": "networkd",
    "ifupdown2": "ifupdown",
}


@dataclass(frozen=True)
class HostSettings:
    ports: dict[str, PortName | None]
    provider: str | None
    modules: dict[str, Options]

    def port(self, name: PortName) -> PortName:
        """Replace a key of fabric_ports by the port that it stands for."""
        return self.ports.get(str(name)) or name


def provider_name(raw: object) -> str:
    return choice("auto", *PROVIDERS)(OTHER_PROVIDER_NAMES.get(str(raw).strip().lower(), raw))


def read_ports(raw: object, problems: Problems, where: str) -> dict[str, PortName | None]:
    given = structured(raw) or {}
    if not isinstance(given, dict):
        problems.add(where, given, 'expected a mapping such as {rail0: "0000:18:00.0"}')
        return {}
    return {str(name): problems.read(f"{where}.{name}", port, selector) for name, port in given.items()}


def read_stack_name(raw: object, problems: Problems, where: str) -> str | None:
    if is_switched_off(raw):
        return "keep"
    return problems.read(where, raw or None, choice(*options_of("rdma_stack")["stack"]["choices"]))


def read_settings(host: str, variables: HostVariables, problems: Problems) -> HostSettings:
    ports = read_ports(variables.get("fabric_ports"), problems, f"fabric_ports (on {host})")
    raw_provider = variables.get("fabric_ipoib_provider") or "auto"
    provider = problems.read(f"fabric_ipoib_provider (on {host})", raw_provider, provider_name)
    stack_name = read_stack_name(variables.get("fabric_stack"), problems, f"fabric_stack (on {host})")
    modules = {}
    for subject in SUBJECTS.values():
        if not subject.variable:
            continue
        raw = structured(variables.get(subject.variable))
        if raw == "":
            raw = None
        if subject.module == "rdma_stack" and stack_name and isinstance(given := raw or {}, dict):
            raw = {**given, "stack": stack_name}
        if (raw is not None or subject.always) and not is_switched_off(raw):
            modules[subject.module] = read_options(subject, raw, ports, problems, f"{subject.variable} (on {host})")
    return HostSettings(ports, provider, modules)


class SettingsReader:
    """Most hosts share their settings, so each distinct set is checked once."""

    def __init__(self, problems: Problems) -> None:
        self.problems = problems
        self.distinct: list[HostSettings] = []
        self.indexes: dict[str, int] = {}

    def index_for(self, host: str, variables: HostVariables) -> int:
        key = json.dumps([variables.get(name) for name in HOST_SETTINGS], default=str, skipkeys=True)
        if key not in self.indexes:
            self.indexes[key] = len(self.distinct)
            self.distinct.append(read_settings(host, variables, self.problems))
        return self.indexes[key]
