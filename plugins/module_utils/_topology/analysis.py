"""Findings about cables. Pure; the controller uses it too."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import NamedTuple, Tuple

from .._core.findings import Kind
from .._core.shapes import Cable, Cabling, Finding, Node, Topology

LINK_DEGRADED = Kind(
    "link_degraded",
    "error",
    "A badly seated, damaged or wrong cable, or a port that is forced to a lower rate.",
    "Reseat or replace the cable; then reset the port with `ibportstate`.",
)
CABLE_MISSING = Kind(
    "cable_missing",
    "error",
    "A cable of the baseline is unplugged, or the node at one end is off.",
    "Check both ends. If the change is meant, save a new baseline.",
)
CABLE_MOVED = Kind(
    "cable_moved",
    "warning",
    "A cable was plugged into another port than in the baseline.",
    "Move it back, since routing may depend on it, or save a new baseline.",
)
TOPOLOGY_INCOMPLETE = Kind(
    "topology_incomplete",
    "warning",
    "Some nodes did not answer, or the saved output is cut off.",
    "Look at the ports that the messages name, and run the discovery again.",
)
IBDIAGNET_PROBLEM = Kind(
    "ibdiagnet_problem", "warning", "ibdiagnet reported an error.", "Run ibdiagnet by hand and read its report."
)
KINDS = (LINK_DEGRADED, CABLE_MISSING, CABLE_MOVED, TOPOLOGY_INCOMPLETE, IBDIAGNET_PROBLEM)
End = Tuple[str, int]


def nodes_of(topology: Cabling) -> dict[str, Node]:
    return {node["guid"]: node for node in topology["switches"] + topology["adapters"]}


def ends_of(link: Cable) -> tuple[End, End]:
    first, second = link["ends"]
    return (first["node"], first["port"]), (second["node"], second["port"])


def name_of(end: End, nodes: dict[str, Node]) -> str:
    return f'"{nodes[end[0]]["description"]}" ({end[0]}) port {end[1]}'


def about(kind: Kind, link: Cable, nodes: dict[str, Node], news: str) -> Finding:
    first, second = ends_of(link)
    return kind.at(None, None, f"{name_of(first, nodes)} to {name_of(second, nodes)}: {news}", {"ends": link["ends"]})


def links_by_models(topology: Cabling) -> list[list[tuple[float, Cable]]]:
    """Group the links that have a rate, each with that rate, by the two models that they join."""
    nodes = nodes_of(topology)
    groups = defaultdict(list)
    for link in topology["links"]:
        if link["rate_gbps"]:
            models = frozenset((nodes[guid]["kind"], nodes[guid]["device_id"]) for guid, _port in ends_of(link))
            groups[models].append((link["rate_gbps"], link))
    return list(groups.values())


class ExpectedRates(NamedTuple):
    between_switches: float | None = None
    to_adapters: float | None = None


NO_EXPECTATION = ExpectedRates()


def degraded_links(topology: Cabling, expected: ExpectedRates, baseline: Cabling | None) -> list[Finding]:
    """A link is judged against those between the same two models, so that a mixed fabric is not blamed for its age."""
    nodes, findings = nodes_of(topology), []
    before = {ends_of(link): link for link in baseline["links"]} if baseline else {}
    for group in links_by_models(topology):
        counts = Counter((rate, link["width"], link["speed"]) for rate, link in group)
        usual_rate, usual_width, usual_speed = max(counts, key=lambda kind: (counts[kind], kind))
        for rate, link in group:
            earlier = before.get(ends_of(link))
            has_adapter = any(nodes[guid]["kind"] == "adapter" for guid, _port in ends_of(link))
            if expected_rate := expected.to_adapters if has_adapter else expected.between_switches:
                reason = f"{expected_rate:g} Gb/s is expected" if rate < expected_rate else None
            elif rate < usual_rate:
                reason = f"like links run at {usual_width}x {usual_speed}"
            elif earlier and rate < (earlier["rate_gbps"] or 0):
                reason = f"the baseline has {earlier['width']}x {earlier['speed']}"
            else:
                reason = "that is one lane of four" if link["width"] == 1 and link["speed"] != "XDR" else None
            if reason:
                news = f"{link['width']}x {link['speed']} ({rate:g} Gb/s), but {reason}"
                findings.append(about(LINK_DEGRADED, link, nodes, news))
    return findings


def changed_cables(topology: Cabling, baseline: Cabling) -> list[Finding]:
    nodes = {**nodes_of(baseline), **nodes_of(topology)}
    now, then = ({ends_of(link) for link in source["links"]} for source in (topology, baseline))
    new_peers = {near: far for pair in now - then for near, far in (pair, pair[::-1])}
    present = nodes_of(topology)
    findings = []
    lost_with: dict[str, list[Cable]] = defaultdict(list)
    for link in baseline["links"]:
        pair = ends_of(link)
        if pair in now:
            continue
        # The adapter's end first: it is what a person looks for.
        stayed = next((end for end in reversed(pair) if end in new_peers), None)
        absent = next((guid for guid, _port in pair if guid not in present and nodes[guid]["kind"] != "adapter"), None)
        if stayed and (stayed == pair[1] or pair[1][0] in present):
            news = f"{name_of(stayed, nodes)} now leads to {name_of(new_peers[stayed], nodes)}"
            findings.append(about(CABLE_MOVED, link, nodes, news))
        elif absent:
            lost_with[absent].append(link)
        else:
            findings.append(about(CABLE_MISSING, link, nodes, "no longer there"))
    for guid, links in lost_with.items():  # One dead switch is one finding, not forty.
        evidence = f'switch "{nodes[guid]["description"]}" ({guid}) is gone, and {len(links)} cables with it'
        findings.append(CABLE_MISSING.at(None, None, evidence, {"ends": []}))
    return findings


def analyse(
    topology: Topology, baseline: Topology | None = None, expected: ExpectedRates = NO_EXPECTATION
) -> list[Finding]:
    findings = degraded_links(topology, expected, baseline)
    if baseline:
        findings += changed_cables(topology, baseline)
    signs = topology["messages"][:3]
    if topology["undescribed"]:
        signs = [f"{len(topology['undescribed'])} nodes appear only as the far end of a link", *signs]
    if signs:
        findings.append(TOPOLOGY_INCOMPLETE.at(None, None, "; ".join(signs)))
    return findings
