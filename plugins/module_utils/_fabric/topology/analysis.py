"""All that a topology shows about its cables. Pure; the controller uses it too."""

from __future__ import annotations

from typing import Union

from ..._core.errors import FabricError
from ..._core.shapes import Cabling, Finding, Topology
from ..catalogue import finding
from . import planned_nodes, rails, rates, recabling, uplinks
from .cable_plan import CablePlan
from .graph import Graph, a_few, all_ends
from .rates import ExpectedRates

Baseline = Union[Topology, CablePlan]
NO_EXPECTATION = ExpectedRates()


def require_overlap(what: str, expected: Graph, theirs: list[str], graph: Graph, ours: list[str]) -> None:
    if set(ours).isdisjoint(theirs):
        planned, found = list(map(expected.node_name, theirs[:2])), list(map(graph.node_name, ours[:2]))
        raise FabricError(
            f"no {what} of the baseline is in the fabric. It has {a_few(planned)}, and the fabric has {a_few(found)}"
        )


def against_a_topology(graph: Graph, baseline: Topology) -> tuple[Graph, list[Finding]]:
    expected = Graph(recabling.with_replacements(baseline, graph))
    require_overlap("node", expected, list(expected.nodes), graph, list(graph.nodes))
    return expected, recabling.Recabling(graph, expected).findings()


def against_a_plan(graph: Graph, plan: CablePlan) -> tuple[Graph, list[Finding]]:
    cabling, conflicts = planned_nodes.as_cabling(plan, graph)
    expected = Graph(cabling)
    require_overlap("node", expected, list(expected.nodes), graph, list(graph.nodes))
    theirs, ours = expected.switches(), graph.switches()
    if theirs and ours:  # Unmanaged switches all have the factory's description, whatever the plan calls them.
        require_overlap("switch", expected, theirs, graph, ours)
    comparison = recabling.Recabling(graph, expected)
    found = comparison.findings() + comparison.unplanned()
    if conflicts:
        found.append(finding("baseline_not_compared", None, None, f"in the plan, {a_few(conflicts)}"))
    return expected, found


def of_the_design(graph: Graph, expected: Graph | None, changes: list[Finding]) -> list[Finding]:
    """Wrong rails and missing uplinks, but not for the cables of which a baseline says more exactly what is wrong."""
    moved: set[str | None] = set()
    for entry in changes:
        for ends in entry.get("cables", []):
            moved.update(end["port_guid"] for end in ends)
    miscabled = [entry for entry in rails.miscabled_rails(graph) if entry["ends"][1]["port_guid"] not in moved]
    trunks = [link for link in expected.links if not expected.adapter_of(link)] if expected else []
    return miscabled + uplinks.missing_uplinks(graph, {end["node"] for end in all_ends(trunks)})


def gaps(topology: Topology) -> list[Finding]:
    signs = topology["messages"][:3]
    if topology["undescribed"]:
        signs = [f"{len(topology['undescribed'])} nodes appear only as the far end of a link", *signs]
    return [finding("topology_incomplete", None, None, "; ".join(signs))] if signs else []


def compare(cabling: Cabling, baseline: Baseline) -> tuple[Graph | None, list[Finding]]:
    """Give the baseline as a graph, or None if it could not be compared."""
    graph = Graph(cabling)
    try:
        if isinstance(baseline, CablePlan):
            return against_a_plan(graph, baseline)
        return against_a_topology(graph, baseline)
    except FabricError as error:
        return None, [finding("baseline_not_compared", None, None, str(error))]


def judge(topology: Topology, expected: Graph | None, changes: list[Finding], rate: ExpectedRates) -> list[Finding]:
    """What `compare` leaves to say."""
    graph = Graph(topology)
    if topology["undescribed"]:  # Cables that a cut-off capture lacks are not known to be missing.
        return rates.degraded_links(graph, rate, expected) + gaps(topology)
    return rates.degraded_links(graph, rate, expected) + of_the_design(graph, expected, changes) + gaps(topology)


def analyse(
    topology: Topology, baseline: Baseline | None = None, rate: ExpectedRates = NO_EXPECTATION
) -> list[Finding]:
    expected, changes = compare(topology, baseline) if baseline else (None, [])
    if expected and topology["undescribed"]:
        changes = [finding("baseline_not_compared", None, None, "the topology is cut off, so its cables are not known")]
    return changes + judge(topology, expected, changes, rate)


def actions_in(findings: list[Finding]) -> list[str]:
    """The list for the person at the rack."""
    actions: list[str] = []
    for entry in findings:
        actions += entry.get("actions", [])
    return actions
