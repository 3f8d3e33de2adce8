"""What the model says of one kind of host: its ports' names, its back end, and its modules' options."""

from __future__ import annotations

import itertools
import json
from dataclasses import dataclass
from typing import cast

from ...module_utils._core.types import ModuleName
from ...module_utils._core.values import Problems, choice
from ...module_utils._subjects.ipoib.options import PROVIDERS, read_boot_wait
from ...module_utils._subjects.table import SUBJECTS, options_of
from .causes import Causes, HostProblems, on_hosts
from .host_ports import NamedPorts, own_ports, read_ports
from .inventory import HostVariables
from .modules import AnyOptions, Modules
from .network import Network, PortName
from .reading import is_switched_off, structured
from .subject_options import read_options
from .thresholds import Limits, read_host_limits
from .variables import HOST_SETTINGS

OTHER_PROVIDER_NAMES = {
    "nm": "networkmanager",
    "nmcli": "networkmanager",
    "systemd-networkd": "networkd",
    "ifupdown2": "ifupdown",
}


@dataclass(frozen=True)
class HostSettings:
    ports: NamedPorts
    provider: str
    boot_wait: int | None
    modules: Modules
    thresholds: dict[str, Limits]  # By the name of a plane or network.

    def ports_in(self, network: Network) -> dict[int, PortName]:
        return own_ports(network, self.ports)

    def rails_in(self, network: Network) -> list[int]:
        """The numbers of the host's rails. A network without rails counts as rail 0."""
        return list(self.ports_in(network)) if network.rails else [0]


def provider_name(raw: object) -> str:
    return choice("auto", *PROVIDERS)(OTHER_PROVIDER_NAMES.get(str(raw).strip().lower(), raw))


def read_stack_name(raw: object, problems: Problems, where: str) -> str | None:
    if is_switched_off(raw):
        return "keep"
    return problems.read(where, raw or None, choice(*options_of("rdma_stack")["stack"]["choices"]))


def read_settings(variables: HostVariables, places: list[str], problems: Problems) -> HostSettings:
    ports = read_ports(variables.get("fabric_ports"), problems, on_hosts("fabric_ports"))
    raw_provider = variables.get("fabric_ipoib_provider") or "auto"
    provider = problems.read(on_hosts("fabric_ipoib_provider"), raw_provider, provider_name) or "auto"
    boot_wait = problems.read(on_hosts("fabric_boot_wait"), variables.get("fabric_boot_wait"), read_boot_wait)
    stack_name = read_stack_name(variables.get("fabric_stack"), problems, on_hosts("fabric_stack"))
    modules: dict[ModuleName, AnyOptions] = {}
    for subject in SUBJECTS.values():
        if not subject.variable:
            continue
        raw = structured(variables.get(subject.variable))
        if raw == "":
            raw = None
        if subject.module == "rdma_stack" and stack_name and isinstance(given := raw or {}, dict):
            raw = {**given, "stack": stack_name}
        if (raw is not None or subject.always) and not is_switched_off(raw):
            options = read_options(subject, raw, ports, problems, on_hosts(subject.variable))
            modules[subject.module] = cast("AnyOptions", options)  # Its argument spec has checked it.
    limits = read_host_limits(variables.get("fabric_thresholds"), places, problems, on_hosts("fabric_thresholds"))
    return HostSettings(ports, provider, boot_wait, modules, limits)


class SettingsReader:
    """Most hosts share their settings, so each distinct set is checked once."""

    def __init__(self, places: list[str], causes: Causes) -> None:
        self.places, self.causes = places, causes  # The names of the planes and networks.
        self.distinct: list[HostSettings] = []
        self.problems: list[HostProblems] = []
        self.indexes: dict[str, int] = {}
        self.with_known_ports: list[HostSettings] = []

    def index_for(self, host: str, variables: HostVariables) -> int:
        key = json.dumps([variables.get(name) for name in HOST_SETTINGS], default=str, skipkeys=True)
        if key not in self.indexes:
            self.indexes[key] = len(self.distinct)
            self.problems.append(HostProblems())
            self.distinct.append(read_settings(variables, self.places, self.problems[-1]))
            if isinstance(structured(variables.get("fabric_ports")) or {}, dict):
                self.with_known_ports.append(self.distinct[-1])
        self.causes.take(host, self.problems[self.indexes[key]])
        return self.indexes[key]

    def mark_lacking_ports(self, networks: list[Network]) -> None:
        """Note as null each port that only other hosts define, or it would be taken for an interface's name."""
        defined = set[str]().union(*(settings.ports for settings in self.distinct))
        for network in networks:
            used = [str(name) for name in network.port_names if name in defined]
            for settings, name in itertools.product(self.with_known_ports, used):
                settings.ports.setdefault(name, None)
