"""Reading a cable plan: ibdm's .topo, or an NDT table as a spreadsheet saves it."""

from __future__ import annotations

import csv
import re
from typing import NamedTuple

from ..._core.errors import FabricError
from ..._core.text import ENCODING_ADVICE, UNREADABLE
from ..._core.values import shown
from .graph import AGGREGATION_NODE
from .ibnetdiscover import LANE_GBPS

NDT_COLUMNS = ("startdevice", "startport", "enddevice", "endport")
TOPO_LINK = re.compile(r"(\S+)\s+-(?:(\d+)[xX]-)?(?:([\d.]+G|[A-Za-z]+\d*)-)?>\s+\S+\s+(\S+)\s+(\S+)")
TOPO_SECTION = re.compile(r"[^\s>]+\s+([^\s>-][^\s>]*)(?:\s+CFG\s*:.*)?")
NUMBERED_PORT = re.compile(r"(?:(.+)(?:/P|:)|P|Port\s*|)0*(\d{1,3})", re.IGNORECASE)
BLADE_PORT = re.compile(r"Blade\s*(\d{1,3})_Port\s*(\d{1,3})/(\d{1,3})", re.IGNORECASE)
PANEL_LABEL = re.compile(r"(?:Port\s*|P|sw|IB|.*/P)?\d+(?:[/sp]\d+)+|\d+[-.].*", re.IGNORECASE)
MOST_CABLES = 200_000


def part_key(part: str) -> str:
    """A box with one chip, or a card, may or may not say U1."""
    return re.sub(r"(^|/)u1$", "", re.sub(r"(?<=[lsu])0+(?=\d)", "", part.lower()))


class PlannedPort(NamedTuple):
    system: str  # A switch or a host.
    part: str  # A switch's chip, or a host's adapter. Empty if the plan names none.
    number: int | None

    @property
    def key(self) -> PlannedPort:
        return PlannedPort(self.system.lower(), part_key(self.part), self.number)

    @property
    def text(self) -> str:
        return " ".join(filter(None, [self.system, self.part, f"port {self.number}" if self.number else ""]))


class PlannedCable(NamedTuple):
    ends: tuple[PlannedPort, PlannedPort]
    line: int
    width: int | None = None
    speed: str | None = None


class CablePlan(NamedTuple):
    cables: list[PlannedCable]


def read_port(system: str, label: str, where: str) -> PlannedPort:
    if UNREADABLE in system + label:
        raise FabricError(f"{where}: {shown(system)} cannot be read. {ENCODING_ADVICE}")
    if blade := BLADE_PORT.fullmatch(label):
        return PlannedPort(system, f"L{int(blade[1])}/U{int(blade[2])}", int(blade[3]))
    if numbered := NUMBERED_PORT.fullmatch(label):
        return PlannedPort(system, numbered[1] or "", int(numbered[2]))
    if label.lower() == system.lower():  # Some hosts describe a card by their name alone.
        return PlannedPort(system, "", None)
    if PANEL_LABEL.fullmatch(label) and label.split()[0].lower() != system.lower():
        raise FabricError(
            f"{where}: port {shown(label)} of {shown(system)} is a panel's label, or a date that a spreadsheet made of "
            "one. Labels do not map to port numbers alike on all switches. Write the number that ibnetdiscover shows."
        )
    return PlannedPort(system, label.split()[-1], None)  # In NDT, a host's port is its node description.


def read_speed(text: str | None) -> str | None:
    by_lane = {f"{gbps:g}G": name for name, gbps in reversed(list(LANE_GBPS.items()))}
    return by_lane.get(text or "") or (text.upper() if text and text.upper() in LANE_GBPS else None)


def read_topo(lines: list[str], path: str) -> list[PlannedCable]:
    cables, system = [], None
    for number, raw in enumerate(lines, 1):
        line, where = raw.partition("#")[0].strip(), f"{path}, line {number}"
        if (link := TOPO_LINK.fullmatch(line)) and system:
            ends = read_port(system, link[1], where), read_port(link[4], link[5], where)
            cables.append(PlannedCable(ends, number, int(link[2]) if link[2] else None, read_speed(link[3])))
        elif section := TOPO_SECTION.fullmatch(line):
            system = section[1]
        elif line:
            raise FabricError(
                f"{where}: {shown(line)} is neither `<type> <name>` nor, below that, `<port> -> <type> <name> <port>`. "
                "The file may be cut off."
            )
    return cables


def column_name(cell: str) -> str:
    return re.sub(r"^#?(fields:)?|[\s_]", "", cell.strip().lower())


def ndt_heading(lines: list[str]) -> tuple[int, str] | None:
    """Its line's index, and the delimiter, which a spreadsheet takes from its locale."""
    for index, line in enumerate(lines[:50]):
        if heading := re.search(r'(?:Start|End)[ _]?Device[" ]*([,;\t])', line, re.IGNORECASE):
            return index, heading[1]
    return None


def read_ndt(lines: list[str], first: int, delimiter: str, path: str) -> list[PlannedCable]:
    rows = csv.reader(lines[first:], delimiter=delimiter, skipinitialspace=True)
    names = list(map(column_name, next(rows)))
    if any(names.count(name) != 1 for name in NDT_COLUMNS):
        raise FabricError(
            f"{path}, line {first + 1}: it needs StartDevice, StartPort, EndDevice and EndPort once each."
        )
    cables = []
    for row in rows:
        number = first + rows.line_num
        where, by_name = f"{path}, line {number}", dict(zip(names, row))
        cells = [" ".join(by_name.get(name, "").split()) for name in NDT_COLUMNS]
        if not any(cells) or column_name(cells[0]) == NDT_COLUMNS[0]:  # Joined files repeat the heading.
            continue
        if any(cell.endswith(AGGREGATION_NODE) for cell in cells):
            continue
        if not all(cells):
            raise FabricError(f"{where}: a cable needs a device and a port at each end. The file may be cut off.")
        cables.append(
            PlannedCable((read_port(cells[0], cells[1], where), read_port(cells[2], cells[3], where)), number)
        )
    return cables


def each_once(cables: list[PlannedCable]) -> CablePlan:
    """A plan may list a cable from both of its ends."""
    distinct = {frozenset(end.key for end in cable.ends): cable for cable in reversed(cables)}
    return CablePlan(sorted(distinct.values(), key=lambda cable: cable.line))


def parse(text: str, path: str) -> CablePlan | None:
    """None if the text is no cable plan."""
    lines = text.splitlines()
    if heading := ndt_heading(lines):
        try:
            cables = read_ndt(lines, *heading, path)
        except csv.Error as error:
            raise FabricError(f"{path} is not a table that can be read: {error}.") from error
    elif any(TOPO_LINK.match(line.strip()[:1000]) for line in lines[:1000]) and '"S-' not in text:
        cables = read_topo(lines, path)
    else:
        return None
    if not 0 < len(cables) <= MOST_CABLES:
        raise FabricError(f"{path} has {len(cables):,} cables. A plan needs from 1 to {MOST_CABLES:,}.")
    return each_once(cables)
