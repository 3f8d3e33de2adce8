"""Finding a cable plan's switches and hosts in a topology, so that the plan can serve as a baseline."""

from __future__ import annotations

import re
from collections import defaultdict

from ..._core.errors import FabricError
from ..._core.shapes import Cable, CableEnd, Cabling, Node
from ..._core.values import shown
from .cable_plan import CablePlan, PlannedCable, PlannedPort, part_key
from .graph import MANAGED_SWITCH, End, Graph, adapter_name, short_name, switch_name
from .ibnetdiscover import LANE_GBPS, blank_node

CHIP = re.compile(r"([LS]\d+/)?U\d+", re.IGNORECASE)
MOST_PORTS_OF_A_CARD = 2


def names_of(node: Node) -> tuple[set[str], str]:
    """What a plan may call the system that it is in, and which part of that it is."""
    digits = node["guid"][2:]
    names = {node["guid"], f"0x{digits.lstrip('0')}", f"s{digits}", f"s-{digits}", f"h-{digits}", node["description"]}
    if adapter := adapter_name(node):
        return names | {adapter.host, short_name(adapter.host)}, adapter.device
    managed = MANAGED_SWITCH.fullmatch(node["description"])
    return names | {switch_name(node), node["description"].rpartition("/")[0]}, (managed[2] or "") if managed else ""


class Finder:
    def __init__(self, graph: Graph, plan: CablePlan) -> None:
        self.graph = graph
        self.systems: dict[str, list[tuple[str, Node]]] = defaultdict(list)
        for node in graph.nodes.values():
            names, part = names_of(node)
            for name in {name.lower() for name in names}:
                self.systems[name].append((part_key(part), node))
        self.nodes: dict[str, Node] = {}
        self.planned_switches: set[str] = set()
        for cable in plan.cables:
            for port in cable.ends:
                if (port.number or 0) > MOST_PORTS_OF_A_CARD:
                    self.planned_switches.add(port.system.lower())

    def candidates(self, port: PlannedPort, line: int) -> list[Node]:
        name, wanted = port.system.lower(), part_key(port.part)
        parts = self.systems.get(name) or self.systems.get(short_name(name), [])
        # ibdm calls a host's n-th card U<n>.
        spellings = (wanted, re.sub(r"^u(?=\d)", "hca-", wanted or "u1"))
        found = [node for part, node in parts if part in spellings] or [node for _part, node in parts if not wanted]
        is_a_switch = parts and all(node["kind"] == "switch" for _part, node in parts)
        if is_a_switch and (port.number is None or not (found or CHIP.fullmatch(port.part))):
            raise FabricError(f"line {line} of the plan has {shown(port.text)}, but a switch's port must be a number")
        return found

    def node(self, port: PlannedPort, line: int) -> str:
        """Give its GUID. A node that is not in the fabric has its name instead."""
        found = self.candidates(port, line)
        if len(found) > 1:
            raise FabricError(
                f"{port.text} of the plan fits {len(found)} nodes, such as {self.graph.node_name(found[0]['guid'])}. "
                "Name the adapter or the GUID in the plan"
            )
        if found:
            node = found[0]
        else:
            kind = "switch" if port.key.system in self.planned_switches else "adapter"
            node = blank_node(f"{port.key.system} {port.key.part}", kind, f"{port.system} {port.part}".strip())
        self.nodes.setdefault(node["guid"], node)
        return node["guid"]

    def as_cabled(self, cable: PlannedCable, guids: list[str]) -> list[End] | None:
        """The cable's ends, if it is there. A description names a card and not its port, so either port will do."""
        one, other = cable.ends
        numbers = [one.number] if one.number else range(1, MOST_PORTS_OF_A_CARD + 1)
        for number in numbers:
            far = self.graph.peer.get((guids[0], number))
            if far and far[0] == guids[1] and other.number in (None, far[1]):
                return [(guids[0], number), far]
        return None

    def spare_port(self, guid: str, taken: set[End]) -> int:
        numbers = range(1, (self.nodes[guid]["port_count"] or MOST_PORTS_OF_A_CARD) + 1)
        return min(numbers, key=lambda number: ((guid, number) in taken, (guid, number) not in self.graph.peer))

    def ends(self, plan: CablePlan) -> dict[PlannedCable, list[End]]:
        guids = {cable: [self.node(port, cable.line) for port in cable.ends] for cable in plan.cables}
        ends = {cable: self.as_cabled(cable, nodes) or [] for cable, nodes in guids.items()}
        taken: set[End] = set().union(*ends.values())
        for cable, nodes in guids.items():
            if ends[cable]:
                continue
            for guid, port in zip(nodes, cable.ends):
                ends[cable].append((guid, port.number or self.spare_port(guid, taken)))
            taken.update(ends[cable])
        return ends

    def cable_end(self, end: End) -> CableEnd:
        if end in self.graph.link_at:
            return self.graph.cable_end(end)
        return {"node": end[0], "port": end[1], "port_guid": None}


def without_conflicts(ends: dict[PlannedCable, list[End]]) -> tuple[list[PlannedCable], list[str]]:
    """The plan's distinct cables, and its conflicts. Two cables that claim one port are both set aside."""
    distinct: dict[frozenset[End], PlannedCable] = {}
    for cable, pair in ends.items():  # One may be there twice, in two spellings.
        distinct.setdefault(frozenset(pair), cable)
    by_port: dict[End, list[PlannedCable]] = defaultdict(list)
    for cable in distinct.values():
        for end in ends[cable]:
            by_port[end].append(cable)
    conflicts, doubtful = [], set()
    for end, cables in by_port.items():
        if len(cables) > 1:
            name = cables[0].ends[ends[cables[0]].index(end)].text
            conflicts.append(f"lines {cables[0].line} and {cables[1].line} both plug a cable into {name}")
            doubtful.update(cables)
    return [cable for cable in distinct.values() if cable not in doubtful], conflicts


def as_cabling(plan: CablePlan, graph: Graph) -> tuple[Cabling, list[str]]:
    """Give the plan's cables, and where it contradicts itself."""
    finder = Finder(graph, plan)
    ends = finder.ends(plan)
    cables, conflicts = without_conflicts(ends)
    links: list[Cable] = []
    for cable in cables:
        pair = sorted(
            map(finder.cable_end, ends[cable]), key=lambda end: finder.nodes[end["node"]]["kind"] == "adapter"
        )
        rate = cable.width * LANE_GBPS[cable.speed] if cable.width and cable.speed else None
        links.append({"ends": pair, "width": cable.width, "speed": cable.speed, "rate_gbps": rate})
    switches = [node for node in finder.nodes.values() if node["kind"] != "adapter"]
    adapters = [node for node in finder.nodes.values() if node["kind"] == "adapter"]
    return {"switches": switches, "adapters": adapters, "links": links}, conflicts
