"""Waiting for ports."""

from __future__ import annotations

from .._core.errors import FabricError, NotYet
from .._core.host import Host
from .._core.types import Json
from .._core.values import Problems
from .._core.waiting import wait_for_no_problem
from .._facts import ports
from .._facts.gather import read_links
from .addressing import address_with_prefix
from .readiness import why_not_active

OPTIONS: Json = {
    "ports": {"type": "list", "elements": "raw", "default": []},
    "networks": {"type": "list", "elements": "dict", "default": []},
    "state": {"type": "str", "choices": ["active", "linked"], "default": "active"},
    "timeout": {"type": "int", "default": 120},
}


def read_choices(options: Json) -> list[Json]:
    """Bring `ports` and `networks` to one shape."""
    problems = Problems()
    names = problems.read_each("ports", options["ports"], ports.selector)
    choices: list[Json] = [{"any_port": name} for name in names]
    for index, network in enumerate(options["networks"]):
        where = f"networks[{index}]"
        rails = problems.read_each(
            f"{where}.rails", [rail.get("port") for rail in network.get("rails") or []], ports.selector
        )
        choices.append(
            {
                "name": network.get("name"),
                "addresses": problems.read_each(f"{where}.addresses", network.get("addresses"), address_with_prefix),
                "port": problems.read(f"{where}.port", network.get("port"), ports.selector),
                "bond": problems.read_each(f"{where}.bond", network.get("bond"), ports.selector),
                "rails": [{"port": name} for name in rails],
            }
        )
    problems.raise_any()
    return choices


def port_groups(facts: Json, choices: list[Json]) -> list[list[Json]]:
    """One port of each group must be ready: a bond works with any of its members."""
    if not choices:
        everything = ports.managed_ports(facts) or ports.all_ports(facts)
        if not everything:
            raise NotYet("This host has no RDMA port. Is its driver loaded?")
        return [[port] for port in everything if ports.is_cabled(port)] or [everything]
    groups = []
    for choice in choices:
        if "any_port" in choice:
            found = [ports.find_port(facts, choice["any_port"], ports.all_ports(facts))]
        else:
            found = ports.network_ports(facts, choice)
        groups += [found] if choice.get("bond") else [[port] for port in found]
    return groups


def wait_for_ports(host: Host, options: Json, check_mode: bool) -> Json:
    choices, seen = read_choices(options), {}

    def is_ready(port: Json) -> bool:
        return port["state"] == "active" if options["state"] == "active" else ports.is_cabled(port)

    def problem() -> str | None:
        try:
            groups = port_groups(read_links(host), choices)
        except NotYet as missing:
            return str(missing)
        seen.update({ports.label(port): port for group in groups for port in group})
        late = [port for group in groups if not any(map(is_ready, group)) for port in group]
        return " ".join(dict.fromkeys(map(why_not_active, late))) or None

    remaining = problem() if check_mode else wait_for_no_problem(problem, options["timeout"])
    if remaining and not check_mode:
        raise FabricError(f"After {options['timeout']} s: {remaining}", ports=list(seen.values()))
    return {"ports": list(seen.values()), "deferred": [remaining] if remaining else []}
