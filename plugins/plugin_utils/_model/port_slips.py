"""A port's name that is a slip away from one of fabric_ports, and would be taken for an interface's."""

from __future__ import annotations

import re
from collections.abc import Collection

from ...module_utils._core.values import Problems
from .host_settings import HostSettings
from .network import Network
from .planes import Plane
from .variables import is_within

SHORTEST_WITH_A_SLIP = 4


def is_a_slip(typed: str, meant: str) -> bool:
    """Whether one name is a typing slip from the other. Those that differ only in digits are not, as ib0 and ib1."""
    typed, meant = (name.lower().replace("-", "_") for name in (typed, meant))
    if typed == meant:
        return True
    letters, meant_letters = (re.sub("[0-9]", "", name) for name in (typed, meant))
    has_room = min(len(letters), len(meant_letters)) + 1 >= SHORTEST_WITH_A_SLIP <= len(meant_letters)
    return has_room and letters != meant_letters and is_within(1, typed, meant, wrong_letters=True)


def check_name(name: str, where: str, defined: Collection[str], problems: Problems) -> None:
    if meant := next((known for known in sorted(defined) if is_a_slip(name, known)), None):
        cause = f"no host has it in fabric_ports. Did you mean '{meant}'? For an interface, add `{name}: {name}` there"
        problems.add(where, name, cause)


def check_port_names(
    networks: list[Network], planes: list[Plane], settings: list[HostSettings], problems: Problems
) -> None:
    defined = set[str]().union(*(kind.ports for kind in settings))
    places = {}
    for network in networks:
        places.update({str(name): f"a port of fabric_networks[{network.name}]" for name in network.port_names})
    places.update({str(plane.port): f"fabric_planes[{plane.name}].port" for plane in planes if plane.port})
    for name, where in places.items():
        if name not in defined:
            check_name(name, where, defined, problems)
