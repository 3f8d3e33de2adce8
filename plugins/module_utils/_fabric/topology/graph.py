"""A topology, indexed: what is at the other end of a port, and what to call it."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple, Tuple

from ..._core.codes import Code
from ..._core.shapes import Cable, CableEnd, Cabling, Finding, Node
from ..catalogue import finding

End = Tuple[str, int]  # A node's GUID, and a port's number.
MANAGED_SWITCH = re.compile(r"MF\d+;([^:]+):[^/]*(?:/(.*))?")
FACTORY_NAME = re.compile(r"MT\d+|localhost(\..*)?|\(none\)", re.IGNORECASE)
AGGREGATION_NODE = "Aggregation Node"


class AdapterName(NamedTuple):
    host: str
    device: str


def adapter_name(node: Node) -> AdapterName | None:
    """The host and device in its description, as rdma-ndd and openibd write them. A factory's names no host."""
    words = node["description"].split()
    if node["kind"] != "adapter" or len(words) != 2 or FACTORY_NAME.fullmatch(words[0]):
        return None
    return AdapterName(*words) if re.search(r"[\d_]", words[1]) else None


def switch_name(node: Node) -> str:
    managed = MANAGED_SWITCH.fullmatch(node["description"])
    return managed[1] if managed else node["description"]


def short_name(host: str) -> str:
    return host.partition(".")[0].lower()


def family(host: str) -> str:
    """What the names of like hosts have in common."""
    return re.sub(r"\d+", "", short_name(host))


def is_aggregation_node(node: Node) -> bool:
    """Whether it is SHARP's, which is inside a switch, with no cable to it."""
    return node["kind"] == "adapter" and node["description"].endswith(AGGREGATION_NODE)


def nodes_of(topology: Cabling) -> dict[str, Node]:
    return {node["guid"]: node for node in topology["switches"] + topology["adapters"]}


def ends_of(link: Cable) -> tuple[End, End]:
    first, second = link["ends"]
    return (first["node"], first["port"]), (second["node"], second["port"])


def all_ends(links: Iterable[Cable]) -> list[CableEnd]:
    ends: list[CableEnd] = []
    for link in links:
        ends += link["ends"]
    return ends


class Graph:
    """Aggregation nodes and their links are left out. In a link, a switch comes before an adapter."""

    def __init__(self, topology: Cabling) -> None:
        self.nodes = {guid: node for guid, node in nodes_of(topology).items() if not is_aggregation_node(node)}
        self.links: list[Cable] = []
        self.link_at: dict[End, Cable] = {}
        self.peer: dict[End, End] = {}
        self.neighbours: dict[str, list[str]] = defaultdict(list)  # One for each cable.
        for link in topology["links"]:
            one, other = ends_of(link)
            if one[0] in self.nodes and other[0] in self.nodes:
                self.links.append(link)
                for near, far in ((one, other), (other, one)):
                    self.link_at[near], self.peer[near] = link, far
                    self.neighbours[near[0]].append(far[0])

    def is_adapter(self, guid: str) -> bool:
        return self.nodes[guid]["kind"] == "adapter"

    def switches(self) -> list[str]:
        return [guid for guid in self.nodes if not self.is_adapter(guid)]

    def switches_beside(self, guid: str) -> list[str]:
        """One for each cable from this node to a switch."""
        return [far for far in self.neighbours[guid] if not self.is_adapter(far)]

    def cable_end(self, end: End) -> CableEnd:
        return next(side for side in self.link_at[end]["ends"] if (side["node"], side["port"]) == end)

    def adapter_of(self, link: Cable) -> Node | None:
        node = self.nodes[link["ends"][1]["node"]]
        return node if node["kind"] == "adapter" else None

    def node_name(self, guid: str) -> str:
        """A node that is only in a cable plan has no GUID."""
        description = self.nodes[guid]["description"]
        return f'"{description}" ({guid})' if guid.startswith("0x") else f'"{description}"'

    def port_name(self, end: End) -> str:
        return f"{self.node_name(end[0])} port {end[1]}"

    def cable_name(self, link: Cable) -> str:
        return " to ".join(map(self.port_name, ends_of(link)))

    def about(self, code: Code, link: Cable, news: str) -> Finding:
        return finding(code, None, None, f"{self.cable_name(link)}: {news}", ends=link["ends"])


def a_few(texts: list[str], most: int = 3) -> str:
    more = f"; and {len(texts) - most:,} more" if len(texts) > most else ""
    return "; ".join(texts[:most]) + more
