"""A subnet as SVG: adapters at the bottom, each tier of switches above. Large ones show their switches only."""

from __future__ import annotations

import math
from collections import Counter
from typing import NamedTuple

from markupsafe import Markup

from ...module_utils._core.names import counted
from ...module_utils._core.shapes import Cabling, Node
from ...module_utils._fabric.topology.graph import Graph, ends_of, nodes_of
from .markup import safe, table, tag

WIDTH = 1040
MARGIN = 20
MOST_LABELS_IN_A_ROW = 10
MOST_ADAPTERS_DRAWN = 48
MOST_IN_A_ROW = 80
MOST_SOUND_LINES = 1500
MOST_BAD_LINES = 200
MOST_SWITCHES_LISTED = 15


class BadLink(NamedTuple):
    """The two nodes of a bad or missing link, and what is wrong with it. For a switch that lacks links, it is both."""

    one: str
    other: str
    news: str


def tiers_of(topology: Cabling, neighbours: dict[str, list[str]]) -> list[list[str]]:
    """By distance from the adapters. Within a tier, nodes stand near their neighbours below."""
    nodes = nodes_of(topology)
    by_switch = sorted(
        topology["adapters"], key=lambda a: ([nodes[n]["description"] for n in neighbours[a["guid"]]], a["description"])
    )
    tiers = [[adapter["guid"] for adapter in by_switch]]
    placed = set(tiers[0])
    while len(placed) < len(nodes):
        above: dict[str, None] = {}
        for below in tiers[-1]:
            above.update(dict.fromkeys(guid for guid in neighbours[below] if guid not in placed))
        tiers.append(list(above or (guid for guid in nodes if guid not in placed)))
        placed.update(tiers[-1])
    return [tier for tier in tiers if tier]


def lay_out(tiers: list[list[str]]) -> tuple[dict[str, tuple[int, int, int]], int]:
    """Give each node's centre and width, and the picture's height."""
    places, y = {}, 30
    for tier in reversed(tiers):
        rows = math.ceil(len(tier) / MOST_IN_A_ROW)
        columns = math.ceil(len(tier) / rows)
        step = (WIDTH - 2 * MARGIN) / columns
        for index, guid in enumerate(tier):
            places[guid] = (
                round(MARGIN + (index // rows + 0.5) * step),
                y + index % rows * 16,
                min(round(step * 0.85), 190),
            )
        y += rows * 16 + 80
    return places, y - 66


def box(node: Node, place: tuple[int, int, int], is_bad: bool) -> Markup:
    x, y, width = place
    labelled = width >= (WIDTH - 2 * MARGIN) * 0.85 / MOST_LABELS_IN_A_ROW
    height, name = 28 if labelled else 10, node["description"] or node["guid"]
    shape = tag("rect", x=x - width // 2, y=y - height // 2, width=width, height=height, rx=3)
    short = name if len(name) * 7 < width else name[: width // 7 - 1] + "\u2026"
    label = tag("text", short, x=x, y=y + 4) if labelled else None
    classes = f"{node['kind']} bad" if is_bad else node["kind"]
    return tag("g", tag("title", f"{name} ({node['guid']})"), shape, label, class_=classes)


def worst_switches(topology: Cabling, neighbours: dict[str, list[str]], faults: Counter[str]) -> Markup:
    nodes = nodes_of(topology)
    rows: list[list[object]] = [
        [nodes[guid]["description"], guid, sum(nodes[n]["kind"] == "adapter" for n in neighbours[guid]), count]
        for guid, count in faults.most_common()
        if guid in nodes and nodes[guid]["kind"] != "adapter"
    ]
    if not rows:
        return safe(None)
    return table(("Switch, worst first", "GUID", "Adapters", "Bad links"), rows, MOST_SWITCHES_LISTED)


def render(whole: Cabling, faulty: list[BadLink]) -> Markup:
    graph = Graph(whole)
    nodes, neighbours = graph.nodes, graph.neighbours
    adapters = [node for node in whole["adapters"] if node["guid"] in nodes]
    topology = Cabling(switches=whole["switches"], adapters=adapters, links=graph.links)
    tiers = tiers_of(topology, neighbours)
    faults: Counter[str] = Counter()  # How many bad links each node has.
    for link in faulty:
        faults.update([link.one] if link.one == link.other else [link.one, link.other])
    is_grouped = len(topology["adapters"]) > MOST_ADAPTERS_DRAWN and len(tiers) > 1
    bad_adapters = [guid for guid in faults if guid in nodes and graph.is_adapter(guid)]  # The worst first.
    if is_grouped:
        worst = set(bad_adapters[:MOST_ADAPTERS_DRAWN])
        tiers[0] = [guid for guid in tiers[0] if guid in worst]
    places, height = lay_out([tier for tier in tiers if tier])

    def line(one: str, other: str) -> str:
        return "M{} {}L{} {}".format(*places[one][:2], *places[other][:2]) if one in places and other in places else ""

    sound = [path for path in dict.fromkeys(line(a[0], b[0]) for a, b in map(ends_of, topology["links"])) if path]
    shown = sound[:: math.ceil(len(sound) / MOST_SOUND_LINES) or 1]
    bad = [(line(one, other), news) for one, other, news in faulty if one != other and line(one, other)]
    picture = tag(
        "svg",
        tag("path", d="".join(shown), class_="cable many" if len(sound) > 200 else "cable"),
        [tag("path", tag("title", news), d=path, class_="cable bad") for path, news in bad[:MOST_BAD_LINES]],
        [box(nodes[guid], place, bool(faults[guid])) for guid, place in places.items()],
        viewBox=f"0 0 {WIDTH} {height}",
        role="img",
        aria_label="Topology",
    )
    legend = (
        f"{counted(len(topology['switches']), 'switch', 'switches')}, {counted(len(topology['adapters']), 'adapter')}, "
    )
    legend += f"{counted(len(topology['links']), 'cable')}. Bad links are red."
    if is_grouped:
        legend += " Sound adapters are folded into their switches."
    if is_grouped and len(bad_adapters) > MOST_ADAPTERS_DRAWN:
        legend += f" Of {len(bad_adapters):,} adapters with a bad link, the worst {MOST_ADAPTERS_DRAWN} are drawn."
    if len(shown) < len(sound):
        legend += " A sample of the sound cables is drawn."
    if len(bad) > MOST_BAD_LINES:
        legend += f" The worst {MOST_BAD_LINES} of the bad ones are drawn."
    return safe(
        [
            tag("p", legend, class_="quiet"),
            picture,
            worst_switches(topology, neighbours, faults) if is_grouped else None,
        ]
    )
