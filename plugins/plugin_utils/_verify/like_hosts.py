"""What like hosts have, as the expectation for a host of which no model says more. Pure."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from typing import NamedTuple

from ...module_utils._core.shapes import Port, Survey
from ...module_utils._fabric.port_kinds import pci_order
from ...module_utils._fabric.ports import all_ports
from .fleet_checks import device_named, usual

Cards = tuple[str, ...]  # The card of each of a host's ports, sorted.
IsInUse = Callable[[str, Port], bool]


class Position(NamedTuple):
    pci_address: str
    number: int
    card: str


class Slot(NamedTuple):
    position: Position  # As most like hosts have it.
    port: Port | None  # None if this host lacks it.


def physical_ports(survey: Survey) -> list[Port]:
    """The host's ports in PCI order. A virtual function counts only if the host has no other port of its kind."""
    functions = {device["name"] for device in survey["facts"]["devices"] if device["virtual_function"]}
    ports = sorted(all_ports(survey["facts"]), key=pci_order)
    has_physical = {port["transport"] for port in ports if port["device"] not in functions}
    return [port for port in ports if port["device"] not in functions or port["transport"] not in has_physical]


def positions_of(survey: Survey) -> dict[Position, Port]:
    positions = {}
    for port in physical_ports(survey):
        device = device_named(survey["facts"], port["device"])
        card = device["product"] or device["driver"] or "RDMA"
        positions[Position(port["pci_address"] or port["device"], port["number"], card)] = port
    return positions


def families(surveys: Mapping[str, Survey]) -> list[list[str]]:
    """Hosts of one make whose names differ only from the first digit on."""
    stems = {host: re.split(r"[0-9.]", host)[0] for host in surveys}
    counts, found = Counter(stems.values()), defaultdict(list)
    for host, survey in surveys.items():
        found[survey["health"].get("machine"), stems[host] if counts[stems[host]] > 1 else ""].append(host)
    return list(found.values())


def whole_set(fitted: Cards, counts: Counter[Cards]) -> Cards:
    """The cards that a host would have if it had lost none. Many hosts with the same few were built so."""
    for cards, count in counts.most_common():
        is_rare = counts[fitted] == 1 or (counts[fitted] <= max(2, count // 20) and counts[fitted] < count)
        has_most = 2 * len(fitted) > len(cards) or (2 * len(fitted) == len(cards) and count > counts[fitted])
        if cards != fitted and not Counter(fitted) - Counter(cards) and is_rare and has_most:
            return cards
    return fitted


def slots_of(ports: dict[Position, Port], reference: tuple[Position, ...]) -> list[Slot]:
    """The host's port for each usual position: by address, or else by order, as in a virtual machine."""
    if set(ports) <= set(reference):
        return [Slot(position, ports.get(position)) for position in reference]
    left = list(ports)
    slots = []
    for position in reference:
        match = next((candidate for candidate in left if candidate.card == position.card), None)
        if match:
            left.remove(match)
        slots.append(Slot(position, ports[match] if match else None))
    return slots


class LikeHosts:
    def __init__(self, surveys: Mapping[str, Survey]) -> None:
        self.kinds: list[list[str]] = []
        self.slots: dict[str, list[Slot]] = {}
        for family in families({host: survey for host, survey in surveys.items() if survey["facts"]["devices"]}):
            positions = {host: positions_of(surveys[host]) for host in family}
            cards = {host: tuple(sorted(position.card for position in positions[host])) for host in family}
            counts, kinds = Counter(cards.values()), defaultdict(list)
            whole = {fitted: whole_set(fitted, counts) for fitted in counts}
            for host in family:
                kinds[whole[cards[host]]].append(host)
            for wanted, hosts in kinds.items():
                complete = [tuple(positions[host]) for host in family if cards[host] == wanted]
                reference = usual(complete)
                self.kinds.append(hosts)
                self.slots.update({host: slots_of(positions[host], reference) for host in hosts})

    def used_slots(self, host: str, is_in_use: IsInUse) -> set[int]:
        return {number for number, slot in enumerate(self.slots[host]) if slot.port and is_in_use(host, slot.port)}

    def expected(self, is_in_use: IsInUse, among: Callable[[str], bool] = bool) -> dict[str, set[int]]:
        """By host: the numbers of the slots that most like hosts use. Of two hosts, one is enough."""
        found = {}
        for kind in self.kinds:
            hosts = list(filter(among, kind))
            users: Counter[int] = Counter()
            for host in hosts:
                users.update(self.used_slots(host, is_in_use))
            numbers = {number for number, count in users.items() if 2 * count > len(hosts) or len(hosts) == 2}
            found.update(dict.fromkeys(hosts, numbers))
        return found

    def usual_values(self, value_of: Callable[[Port], str | None]) -> dict[str, dict[int, str]]:
        """By host and slot: what most like hosts have there, of those that have anything."""
        found = {}
        for hosts in self.kinds:
            values = defaultdict(list)
            for host in hosts:
                for number, slot in enumerate(self.slots[host]):
                    if slot.port and (value := value_of(slot.port)):
                        values[number].append(value)
            common = {number: usual(seen) for number, seen in values.items()}
            found.update(dict.fromkeys(hosts, common))
        return found
