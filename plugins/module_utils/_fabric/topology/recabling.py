"""How the cables differ from a baseline's, and what the person at the rack should do about it."""

from __future__ import annotations

from collections import Counter, defaultdict

from ..._core.names import counted
from ..._core.shapes import Cable, Cabling, Finding, Node
from ..catalogue import finding
from .graph import End, Graph, a_few, adapter_name, ends_of, nodes_of, short_name


def with_replacements(baseline: Cabling, graph: Graph) -> Cabling:
    """The baseline with the new GUIDs of swapped cards and switches, which have the description of the one before."""
    before = nodes_of(baseline)
    counts = [Counter(node["description"] for node in nodes.values()) for nodes in (before, graph.nodes)]
    newcomers = {node["description"]: guid for guid, node in graph.nodes.items() if guid not in before}
    successors = {
        guid: newcomers[node["description"]]
        for guid, node in before.items()
        if node["description"] in newcomers and all(count[node["description"]] == 1 for count in counts)
    }
    if not successors:
        return baseline

    def renamed(nodes: list[Node]) -> list[Node]:
        return [{**node, "guid": successors.get(node["guid"], node["guid"])} for node in nodes]

    links: list[Cable] = [
        {**link, "ends": [{**end, "node": successors.get(end["node"], end["node"])} for end in link["ends"]]}
        for link in baseline["links"]
    ]
    return {"switches": renamed(baseline["switches"]), "adapters": renamed(baseline["adapters"]), "links": links}


class Recabling:
    def __init__(self, graph: Graph, baseline: Graph) -> None:
        self.graph, self.baseline = graph, baseline
        self.claimed: set[End] = set()  # The ends of the cables that are to be moved.
        self.hosts_seen = {short_name(name.host) for name in map(adapter_name, graph.nodes.values()) if name}

    def move(self, link: Cable) -> Finding | None:
        """The move that restores this link, if one of its ends holds a cable that leads elsewhere."""
        one, other = ends_of(link)
        if one[0] not in self.graph.nodes or other[0] not in self.graph.nodes:
            return None
        # The adapter's end first: it is what a person looks for. Between switches, the shorter move.
        choices = [(stays, wanted) for stays, wanted in ((other, one), (one, other)) if stays in self.graph.peer]
        if not self.graph.is_adapter(other[0]):
            choices.sort(key=lambda choice: self.graph.peer[choice[0]][0] != choice[1][0])
        for stays, wanted in choices:
            if stays not in self.claimed:
                found, name = self.graph.peer[stays], self.graph.port_name
                self.claimed.update((stays, found))
                action = f"move the cable of {name(stays)} from {name(found)} to {name(wanted)}"
                cables = [self.graph.link_at[stays]["ends"]]
                return finding("cable_moved", None, None, action, ends=link["ends"], cables=cables, actions=[action])
        return None

    def lost_with(self, link: Cable) -> str | None:
        """The switch or the whole host whose absence explains it."""
        for guid, _port in ends_of(link):
            name = adapter_name(self.baseline.nodes[guid])
            if guid not in self.graph.nodes and not self.baseline.is_adapter(guid):
                return f"switch {self.baseline.node_name(guid)}"
            if guid not in self.graph.nodes and name and short_name(name.host) not in self.hosts_seen:
                return f"host {name.host}"
        return None

    def stranger_in(self, link: Cable) -> str | None:
        """A node that the baseline does not know, at the end of this cable: a replaced, renamed or misspelt one."""
        found = [self.graph.peer[end][0] for end in ends_of(link) if end in self.graph.peer]
        return next((self.graph.node_name(guid) for guid in found if guid not in self.baseline.nodes), None)

    def missing(self, link: Cable) -> Finding:
        news, action = "not there", f"connect {self.baseline.cable_name(link)}"
        if stranger := self.stranger_in(link):
            news, action = f"{news}. {stranger} is in its place", f"{action}, in place of {stranger}"
        return {**self.baseline.about("cable_missing", link, news), "actions": [action]}

    def absent(self, cause: str, links: list[Cable]) -> Finding:
        evidence = f"{cause} is not there, nor {'are' if len(links) > 1 else 'is'} its {counted(len(links), 'cable')}"
        action, strangers = f"switch on {cause}", list(filter(None, map(self.stranger_in, links)))
        if 2 * len(strangers) > len(links):
            evidence += f". {strangers[0]} is in its place"
            action = f"check whether {strangers[0]} is {cause}, and if so correct the baseline"
        entry = finding("cable_missing", None, None, evidence)
        entry["ends"] = links[0]["ends"] if cause.startswith("host") else []
        return {**entry, "cables": [link["ends"] for link in links], "actions": [action]}

    def findings(self) -> list[Finding]:
        found, lost = [], defaultdict(list)
        # Adapters first, so that a host's cable in an uplink's port goes back and is not made the uplink.
        for link in sorted(self.baseline.links, key=lambda link: not self.baseline.adapter_of(link)):
            one, other = ends_of(link)
            if self.graph.peer.get(one) == other:
                continue
            if moved := self.move(link):
                found.append(moved)
            elif cause := self.lost_with(link):
                lost[cause].append(link)
            else:
                found.append(self.missing(link))
        for cause, links in lost.items():  # One dead switch is one finding, not forty.
            if len(links) == 1 and cause.startswith("host"):
                found.append(self.missing(links[0]))
            else:
                found.append(self.absent(cause, links))
        return found

    def unplanned(self) -> list[Finding]:
        """The cables that the plan lacks. Call `findings` first, which claims those that are only misplaced."""
        extra = []
        for link in self.graph.links:
            one, other = ends_of(link)
            if self.baseline.peer.get(one) != other and one not in self.claimed:
                extra.append(self.graph.cable_name(link))
        return [finding("cables_unplanned", None, None, f"not in the plan: {a_few(extra)}")] if extra else []
