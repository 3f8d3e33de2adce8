"""Waiting for ports."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple, TypedDict

from ..._core import callers
from ..._core.errors import FabricError, NotYet
from ..._core.host import Host
from ..._core.options import Spec
from ..._core.shapes import Links, Port, PortChoice
from ..._core.values import Problems
from ..._core.waiting import wait_for_no_problem
from ..._fabric import ports
from ..._fabric.addressing import address_with_prefix
from ..._fabric.network import CommonOptions
from ..._host.facts.gather import read_links
from .readiness import why_not_active

OPTIONS: Spec = {
    "ports": {"type": "list", "elements": "raw", "default": []},
    "networks": {"type": "list", "elements": "dict", "default": []},
    "state": {"type": "str", "choices": ["active", "linked"], "default": "active"},
    "timeout": {"type": "int", "default": 120},
}


class Options(TypedDict, total=False):
    ports: Sequence[object]
    networks: Sequence[CommonOptions]  # Items of the ipoib module's list, which AnsibleModule has not looked into.
    state: Literal["active", "linked"]
    timeout: int


class Result(TypedDict):
    ports: list[Port]
    deferred: list[str]


class Choices(NamedTuple):
    ports: list[str | int]
    networks: list[PortChoice]


def read_choices(options: Options) -> Choices:
    problems = Problems()
    names = problems.read_each("ports", options["ports"], ports.selector)
    networks: list[PortChoice] = []
    for index, network in enumerate(options["networks"]):
        where = f"networks[{index}]"
        rails = problems.read_each(
            f"{where}.rails", [rail.get("port") for rail in network.get("rails") or []], ports.selector
        )
        networks.append(
            {
                "name": network.get("name", where),
                "addresses": problems.read_each(f"{where}.addresses", network.get("addresses"), address_with_prefix),
                "port": problems.read(f"{where}.port", network.get("port"), ports.selector),
                "bond": problems.read_each(f"{where}.bond", network.get("bond"), ports.selector),
                "rails": [{"port": name} for name in rails],
            }
        )
    problems.raise_any()
    return Choices(names, networks)


def port_groups(facts: Links, choices: Choices) -> list[list[Port]]:
    """One port of each group must be ready: a bond works with any of its members."""
    if not choices.ports and not choices.networks:
        everything = ports.managed_ports(facts) or ports.all_ports(facts)
        if not everything:
            raise NotYet(f"This host has no RDMA port. {callers.NO_DRIVER}")
        return [[port] for port in everything if ports.is_cabled(port)] or [everything]
    groups = [[ports.find_port(facts, name, ports.all_ports(facts))] for name in choices.ports]
    for network in choices.networks:
        found = ports.network_ports(facts, network)
        if network["bond"]:
            groups.append(found)
        else:
            groups += [[port] for port in found]
    return groups


def wait_for_ports(host: Host, options: Options, check_mode: bool) -> Result:
    choices = read_choices(options)
    seen: dict[str, Port] = {}

    def is_ready(port: Port) -> bool:
        return port["state"] == "active" if options["state"] == "active" else ports.is_cabled(port)

    def problem() -> str | None:
        try:
            groups = port_groups(read_links(host, with_pkeys=False), choices)
        except NotYet as missing:
            return str(missing)
        late = []
        for group in groups:
            seen.update({ports.label(port): port for port in group})
            if not any(map(is_ready, group)):
                late += group
        return " ".join(dict.fromkeys(map(why_not_active, late))) or None

    remaining = problem() if check_mode else wait_for_no_problem(problem, options["timeout"])
    for port in ports.all_ports(read_links(host)):  # Now with their keys.
        if ports.label(port) in seen:
            seen[ports.label(port)] = port
    if remaining and not check_mode:
        raise FabricError(f"After {options['timeout']} s: {remaining}", ports=list(seen.values()))
    return {"ports": list(seen.values()), "deferred": [remaining] if remaining else []}
