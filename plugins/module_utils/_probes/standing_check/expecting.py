"""What to expect of the host now. The model may be ahead of its interfaces, or behind them.

A change waits for consent, a reboot or a partition, or tags keep a run from telling the check. So where a network is
not as the check was told, it may be as the ipoib module last left it.
"""

from __future__ import annotations

import contextlib
from typing import NamedTuple

from ..._core.codes import Code
from ..._core.errors import FabricError
from ..._core.host import Host
from ..._core.identifiers import DEFAULT_PKEY
from ..._core.shapes import Finding, Hardware
from ..._fabric.checks.tracing import Tracer
from ..._fabric.interface import Interface
from ..._fabric.network import ExpectedNetwork
from ..._fabric.ports import all_ports
from ..._host.ipoib_record import read_recorded
from .faults import OF_THE_CONFIGURATION, OF_THE_SUBNET_MANAGER
from .records import Memory

# By name, since mypy does not check a string that is looked up in a set.
NOT_FOUND: Code = "port_not_found"
WITHOUT_A_PORT: set[Code] = {NOT_FOUND, "no_link"}


class Expected(NamedTuple):
    networks: list[ExpectedNetwork]
    excused: dict[str, tuple[Code, ...]]  # By network: the findings that a change under way explains.


def trace(networks: list[ExpectedNetwork], hardware: Hardware, with_membership: bool = False) -> Tracer:
    tracer = Tracer("", hardware, set(), set())
    for network in networks:
        expected: ExpectedNetwork = network if with_membership else {**network, "membership": None}
        tracer.trace(expected, network, list(range(len(network["rails"]))))
    return tracer


def membership_warnings(networks: list[ExpectedNetwork], hardware: Hardware) -> list[Finding]:
    """Wrong memberships, as warnings: a run that reaches only the subnet managers changes one, and tells no check."""
    found = trace(networks, hardware, with_membership=True).findings
    return [{**entry, "severity": "warning"} for entry in found if entry["code"] == "pkey_membership_wrong"]


def problems_of(network: ExpectedNetwork, hardware: Hardware) -> set[Code]:
    """The codes of the findings that this expectation gives."""
    return {entry["code"] for entry in trace([network], hardware).findings}


def recorded_interfaces(host: Host) -> dict[str, list[Interface]]:
    """Those that the ipoib module has set up, by network. With a damaged record, none."""
    by_network: dict[str, list[Interface]] = {}
    with contextlib.suppress(FabricError):
        for interface in read_recorded(host).interfaces.values():
            if interface.network:
                by_network.setdefault(interface.network, []).append(interface)
    return by_network


def as_set_up(network: ExpectedNetwork, interfaces: list[Interface], hardware: Hardware) -> ExpectedNetwork:
    """The network as these interfaces make it."""
    guids = {port["guid"] for port in all_ports(hardware)}

    def port_of(link: Interface) -> str:
        """The port's GUID, or else its interface's name, which a card that replaces another keeps."""
        return link.port_guid if link.port_guid and link.port_guid in guids else link.parent or link.name

    links = [interface for interface in interfaces if interface.kind != "bond"]
    bond = next((interface for interface in interfaces if interface.kind == "bond"), None)
    top = bond or interfaces[0]
    actual: ExpectedNetwork = {
        **network,
        "has_interface": True,
        "mtu": top.mtu,
        "dhcp": top.dhcp,
        "mode": links[0].mode if links else None,
        "port": None,
        "bond": [],
        "rails": [],
        "addresses": [],
    }
    if bond:
        actual.update({"bond": [port_of(link) for link in links], "addresses": list(bond.addresses)})
    else:
        actual["rails"] = [{"port": port_of(link), "addresses": list(link.addresses)} for link in links]
    if top.pkey != (network["pkey"] or DEFAULT_PKEY):
        actual.update({"pkey": None if top.pkey == DEFAULT_PKEY else top.pkey, "membership": None})
    return actual


def network_in_effect(
    told: ExpectedNetwork, interfaces: list[Interface], hardware: Hardware, memory: Memory
) -> ExpectedNetwork:
    """The one that the check was told of, unless the host still has, or already has, another of that name."""
    problems = problems_of(told, hardware)
    if not problems & WITHOUT_A_PORT:
        memory["former"].pop(told["name"], None)
    if problems and interfaces and told["type"] == "ipoib":
        actual = as_set_up(told, interfaces, hardware)
        if NOT_FOUND not in problems_of(actual, hardware):
            return actual
    former = memory["former"].get(told["name"])
    return former if former and NOT_FOUND in problems else told


def has_arrived(told: ExpectedNetwork, in_effect: ExpectedNetwork, hardware: Hardware) -> bool:
    """Whether the network works, with all that it needs of the subnet manager. A port without a link hides that."""
    has_its_partition = (told["pkey"], told["mtu"]) == (in_effect["pkey"], in_effect["mtu"])
    is_on_its_ports = NOT_FOUND not in problems_of(told, hardware)
    return has_its_partition and is_on_its_ports and not problems_of(in_effect, hardware)


def expect(host: Host, told: list[ExpectedNetwork], hardware: Hardware, memory: Memory) -> Expected:
    """What the host is to be judged by. It brings the memory up to date."""
    recorded, expected, awaited = recorded_interfaces(host), Expected([], {}), []
    for network in told:
        name = network["name"]
        in_effect = network_in_effect(network, recorded.get(name, []), hardware, memory)
        expected.networks.append(in_effect)
        was_taken_down = name in memory["set_up"] and name not in recorded
        if (name in memory["awaited"] or was_taken_down) and not has_arrived(network, in_effect, hardware):
            awaited.append(name)
            expected.excused[name] = OF_THE_SUBNET_MANAGER if name in recorded else OF_THE_CONFIGURATION
        if name in memory["former"] and not memory["former"][name]:
            expected.excused[name] = (*OF_THE_CONFIGURATION, NOT_FOUND)
    memory["awaited"], memory["set_up"] = awaited, sorted(recorded)
    return expected


def predecessor(network: ExpectedNetwork, earlier: list[ExpectedNetwork]) -> ExpectedNetwork | None:
    """The earlier one of its name, or else one that differs in nothing but its name."""
    namesakes = [other for other in earlier if other["name"] == network["name"]]
    renamed = [other for other in earlier if {**other, "name": network["name"]} == network]
    return next(iter(namesakes + renamed), None)


def note_change(
    earlier: list[ExpectedNetwork] | None, told: list[ExpectedNetwork], hardware: Hardware, memory: Memory
) -> None:
    """Remember what the host lacks only because the model has changed. What it lacked before still counts."""
    awaited, former = [], {}
    for network in told:
        name, problems = network["name"], problems_of(network, hardware)
        before = predecessor(network, earlier or [])
        old_problems = problems_of(before, hardware) if before else set()
        is_an_old_fault = before == network or bool(problems & old_problems & set(OF_THE_CONFIGURATION))
        if problems and (name in memory["awaited"] or not is_an_old_fault):
            awaited.append(name)
        if name in memory["former"]:
            former[name] = memory["former"][name]
        elif earlier is not None and NOT_FOUND in problems - old_problems:  # A reboot may bring that name.
            former[name] = before
    memory["awaited"], memory["former"] = awaited, former
