"""ibnetdiscover's output, also with prompts, warnings, colours and time stamps mixed in."""

from __future__ import annotations

import re

from ..._core.errors import FabricError
from ..._core.shapes import Cable, Node, Topology
from ..._core.text import ENCODING_ADVICE, UNREADABLE, printable

FORMAT = 1
LANE_GBPS = {"SDR": 2.5, "DDR": 5, "QDR": 10, "FDR10": 10, "FDR": 14, "EDR": 25, "HDR": 50, "NDR": 100, "XDR": 200}
KINDS = {"S": "switch", "H": "adapter", "R": "router"}
TERMINAL_CODES = re.compile(r"\x1b(?:\[[0-9;?]*[A-Za-z]|\][^\x07\n]*\x07)")
_ID = r'"([SHR])-([0-9a-fA-F]{16})"'
# Between two adapters, a space comes before the far port's GUID.
_PORT = r"\[(\d{1,3})\](?:\[ext \d+\])?(?: ?\(([0-9a-fA-F]{1,16})\))?"
# A node's description is free text, so everything else is matched before the comment begins.
NODE = re.compile(rf'[^#"]*?\b(?:Switch|Ca|Rt)\s*(\d+)\s*{_ID}\s*(?:#\s*"(.*)"(.*))?')
LINK = re.compile(rf'[^#"]*?{_PORT}\s*{_ID}{_PORT}\s*(?:#(.*))?')
MODEL = re.compile(r"[^#\"]*?\b(vendid|devid)=(0x[0-9a-fA-F]+)")
RATE = re.compile(r"\b(\d+)[xX]([A-Za-z]+\d*)")
PART_OF_A_RECORD = re.compile(r'"[SHR]-[0-9a-fA-F]{8}')
WHOLE_RATE = re.compile(r"\b[1-9]\d?[xX]\S{3}")
HEADING = re.compile(r'[^"]*# Topology file: generated')
# The tools' own messages. A terminal log has other failures, such as the last failed login.
TROUBLE = re.compile(r"bad status|ibwarn|iberror|ibpanic|\w\.c:\d", re.IGNORECASE)


class NoCaptureError(FabricError):
    """The text is something else."""


def guid_of(digits: str) -> str:
    return "0x" + digits.lower().rjust(16, "0")


def blank_node(guid: str, kind: str, description: str) -> Node:
    return {
        "guid": guid,
        "kind": kind,
        "description": description,
        "port_count": None,
        "vendor_id": None,
        "device_id": None,
        "lid": None,
    }


class Reader:
    def __init__(self) -> None:
        self.nodes: dict[str, Node] = {}
        self.links: dict[tuple[tuple[str, int], ...], Cable] = {}
        self.described: set[str] = set()
        self.warnings: list[str] = []
        self.last_warnings = 0  # Where those after the last node begin.
        self.without_rate: list[str] = []  # The lines.
        self.lids: dict[tuple[str, int], int] = {}  # Of the adapters' ports.
        self.model: dict[str, str] = {}
        self.current: Node | None = None

    def node(self, kind: str, digits: str, description: str) -> Node:
        guid = guid_of(digits)
        if guid not in self.nodes:
            self.nodes[guid] = blank_node(guid, KINDS[kind], description.strip())
        return self.nodes[guid]

    def read_node(self, match: re.Match[str]) -> None:
        count, kind, digits, description, rest = match.groups("")
        self.current = self.node(kind, digits, description)
        lid = re.search(r"\blid (\d+)", rest)
        self.current["port_count"] = int(count)
        self.current["lid"] = int(lid[1]) if lid else None
        self.current["vendor_id"] = self.model.pop("vendid", None)
        self.current["device_id"] = self.model.pop("devid", None)
        self.described.add(self.current["guid"])
        self.last_warnings = len(self.warnings)

    def read_link(self, match: re.Match[str], near: Node) -> None:
        near_port, near_guid, kind, digits, far_port, far_guid, comment = match.groups("")
        quoted, _quote, tail = comment.rpartition('"')
        far = self.node(kind, digits, quoted.partition('"')[2])
        if own_lid := re.match(r"\s*lid (\d+) lmc", comment):
            self.lids[near["guid"], int(near_port)] = int(own_lid[1])
        sides = [(near, int(near_port), near_guid), (far, int(far_port), far_guid)]
        sides.sort(key=lambda side: (side[0]["kind"] != "switch", side[0]["guid"], side[1]))
        key = tuple((node["guid"], port) for node, port, _guid in sides)
        if key in self.links:
            return
        if comment and not WHOLE_RATE.search(tail):
            self.without_rate.append(match[0])
        rate = RATE.search(tail)
        width, speed = (int(rate[1]), rate[2].upper()) if rate else (None, None)
        self.links[key] = {
            "ends": [
                {"node": node["guid"], "port": port, "port_guid": guid_of(guid) if guid else None}
                for node, port, guid in sides
            ],
            "width": width,
            "speed": speed,
            "rate_gbps": width * LANE_GBPS[speed] if width and speed in LANE_GBPS else None,
        }

    def read_line(self, line: str) -> None:
        if "-" in line and (match := LINK.match(line)):
            if self.current:
                self.read_link(match, self.current)
        elif match := NODE.match(line):
            self.read_node(match)
        elif match := MODEL.match(line):
            # If the next node's own line is damaged, its links must not go to the node before.
            self.model[match[1]], self.current = match[2].lower(), None
        elif TROUBLE.search(line):
            self.warnings.append(line.strip()[:300])
        elif PART_OF_A_RECORD.search(line):
            self.warnings.append(f"this line cannot be read: {line.strip()[:300]}")
            self.current = None

    def topology(self) -> Topology:
        nodes = list(self.nodes.values())
        return {
            "version": FORMAT,
            "switches": [node for node in nodes if node["kind"] != "adapter"],
            "adapters": [node for node in nodes if node["kind"] == "adapter"],
            "links": list(self.links.values()),
            "undescribed": sorted(set(self.nodes) - self.described),
            "messages": self.warnings[:100],
        }


def runs_in(text: str) -> list[Reader]:
    """A terminal log may hold several runs. Only those that found something are given."""
    runs = [Reader()]
    for line in re.split(r"[\r\n]+", TERMINAL_CODES.sub("", text)):
        if "Topology file" in line and HEADING.match(line):
            before = runs[-1]
            runs.append(Reader())
            runs[-1].warnings = before.warnings[before.last_warnings :]  # They come before their run's heading.
        else:
            runs[-1].read_line(line[:1000])
    return [run for run in runs if run.nodes]


def read(text: str, source: str) -> Reader:
    """The last run counts."""
    runs = runs_in(text)
    if not runs:
        advice = ENCODING_ADVICE if UNREADABLE in text else "Save the whole output of `ibnetdiscover`, run as root."
        raise NoCaptureError(f"{source} has no switch or adapter in it. {advice}")
    last = runs[-1]
    if any(run.links and run.described == set(run.nodes) and run.links.keys().isdisjoint(last.links) for run in runs):
        raise FabricError(f"{source} holds runs of `ibnetdiscover` on different subnets. Save each in its own file.")
    return last


def parse(text: str, source: str) -> Topology:
    reader = read(text, source)
    topology, short = reader.topology(), reader.without_rate
    # The oldest releases print no rate at all, and a file that is cut off is reported as that.
    if short and not topology["undescribed"] and (WHOLE_RATE.search(text) or any(s.count('"') % 2 for s in short)):
        raise FabricError(
            f"{source} has lines that a terminal wrapped or cut, such as `{printable(short[0])}`. "
            "Save it with `ibnetdiscover > FILE`."
        )
    return topology
