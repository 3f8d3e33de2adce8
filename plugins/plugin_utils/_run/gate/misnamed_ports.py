"""Telling a port that the model has misnamed, which stops every host, from a card that one host has lost."""

from __future__ import annotations

import contextlib
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple, cast

from ....module_utils._core.errors import FabricError
from ....module_utils._core.shapes import Facts, Port, PortChoice
from ....module_utils._core.types import ModuleName
from ....module_utils._fabric import ports
from ..._model.modules import IPOIB
from ..._model.network import PortName
from ..state import HostState, RunState

NAMING_MODULES: tuple[ModuleName, ...] = ("ipoib", "opensm")
# What a driver, rdma-core or the model's own steps may yet make: a GUID, a PCI address, a kind, a usual name.
MAY_STILL_COME = re.compile(r"[0-9]|.*=|ib|mlx|hfi|opa|qib|mthca")
Refused = Callable[[HostState], Iterable[ModuleName]]  # The modules whose error no step of the run will cure.


class Misnamed(NamedTuple):
    name: PortName
    hosts: list[str]
    message: str


def names_for(state: RunState, host: str) -> set[PortName]:
    host_slice = state.slices[host]
    networks = cast(list[PortChoice], IPOIB.options_in(host_slice.modules).get("networks", []))
    names = {name for network in networks for name in ports.named_ports(network)}
    return names | {cast(PortName, name) for instance in host_slice.instances or [] if (name := instance.get("port"))}


def port_called(facts: Facts, name: PortName) -> Port | None:
    with contextlib.suppress(FabricError):
        return ports.find_port(facts, name)
    return None


def is_beyond_any_driver(facts: Facts, name: PortName) -> bool:
    """Whether the name cannot appear, though the run is still to install or load something."""
    present = ports.managed_ports(facts)
    is_whole = all(card["devices"] for card in facts["adapters"] if card["infiniband"])
    return (
        bool(present)
        and is_whole
        and all(port["interface"] for port in present)
        and not MAY_STILL_COME.match(str(name))
    )


def lacking_hosts(state: RunState, refused: Refused) -> dict[PortName, list[str]]:
    """By name, the hosts that have working drivers and no such port."""
    lacking = defaultdict(list)
    for host in state.hosts.values():
        drift = host.sighting.drift if host.sighting else {}
        has_an_error = any(drift[module]["error"] for module in NAMING_MODULES if module in drift)
        if not has_an_error or host.name not in state.surveys:
            continue
        facts = state.surveys[host.name]["facts"]
        is_final = bool(ports.managed_ports(facts)) and any(module in NAMING_MODULES for module in refused(host))
        for name in names_for(state, host.name):
            if not port_called(facts, name) and (is_final or is_beyond_any_driver(facts, name)):
                lacking[name].append(host.name)
    return lacking


def some_host_has(state: RunState, name: PortName) -> bool:
    return any(
        name in names_for(state, host) and port_called(state.surveys[host]["facts"], name) for host in state.surveys
    )


def may_have_lost_it(state: RunState, host: str, name: PortName) -> bool:
    """A GUID goes with its card. Otherwise a slip leaves a cabled port that no name stands for."""
    facts = state.surveys[host]["facts"]
    named = {port["guid"] for other in names_for(state, host) if (port := port_called(facts, other))}
    is_guid = isinstance(name, int) or name.startswith("0x")
    return is_guid or all(port["guid"] in named for port in ports.managed_ports(facts) if ports.is_cabled(port))


def misnamed(state: RunState, refused: Refused) -> list[Misnamed]:
    if state.run.playbook not in ("site", "upgrade"):
        return []
    found = []
    for name, hosts in lacking_hosts(state, refused).items():
        if some_host_has(state, name) or (len(hosts) == 1 and may_have_lost_it(state, hosts[0], name)):
            continue
        present = ports.catalogue(ports.all_ports(state.surveys[hosts[0]]["facts"]))
        found.append(
            Misnamed(name, hosts, f"no host has a port {name}, nor is it in fabric_ports. {hosts[0]} has {present}")
        )
    return found
