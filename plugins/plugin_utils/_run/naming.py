"""What the hosts_file module must know so that each name follows its interface. Pure."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TypedDict

from ...module_utils._fabric.name_owners import NamedHost, NamedHosts
from ...module_utils._subjects.hosts_file.options import Options
from .._model.addresses import bare
from .._model.host_names import HostNames, word_for
from .._model.plan import Plan
from .state import HeldAddress, HostState


class SetUpInterface(TypedDict):
    """A part of an item of the ipoib module's result `interfaces`."""

    name: str
    addresses: list[str]


def addresses_after_ipoib(host: HostState, interfaces: list[SetUpInterface]) -> tuple[HeldAddress, ...]:
    """The host's addresses once the ipoib module has left these. The names are written before its next survey."""
    ours = []
    for entry in interfaces:
        ours += [HeldAddress(bare(address), entry["name"], is_ours=True) for address in entry["addresses"]]
    names = {entry["name"] for entry in interfaces if entry["addresses"]}
    return (*ours, *(held for held in host.addresses if not held.is_ours and held.interface not in names))


def networks_being_renumbered(plan: Plan, seen: Mapping[str, HostState]) -> set[str]:
    """Those whose address a host lacks while it still has one of ours that the plan does not give it."""
    networks: set[str] = set()
    for name, host in seen.items():
        planned = {network: set(map(bare, given)) for network, given in plan.hosts[name].addresses.items()}
        held = {entry.address for entry in host.addresses}
        ours = {entry.address for entry in host.addresses if entry.is_ours}
        if ours.difference(*planned.values()):
            networks.update(network for network, addresses in planned.items() if addresses - held)
    return networks


def named_hosts(plan: Plan, names: HostNames, hosts: Iterable[HostState]) -> NamedHosts:
    seen = {host.name: host for host in hosts if host.sighting or host.addresses}
    doubtful = networks_being_renumbered(plan, seen)
    found: NamedHosts = {}
    for name, entry in plan.hosts.items():
        if name in seen:
            held = [found_there.address for found_there in seen[name].addresses]
        else:
            held = []
            for network, addresses in entry.addresses.items():
                if network not in doubtful:
                    held += map(bare, addresses)
        word = word_for(name)
        if word not in found or any(entry.addresses.values()):  # A host without names may share another's word.
            found[word] = NamedHost(planned=names.planned[word], held=held, seen=name in seen)
    return found


def hosts_file_options(plan: Plan, hosts: Iterable[HostState]) -> Options:
    """What is added to the survey's options for a host that is to change. `hosts` are the run's."""
    names = plan.host_names
    if not names:
        return {}
    return {
        "lines": names.hosts_lines(),
        "hosts": named_hosts(plan, names, hosts),
        "name_formats": names.name_formats(),
    }
