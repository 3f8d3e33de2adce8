"""Leaves with fewer cables to the spines than like leaves have."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import NamedTuple

from ..._core.shapes import Finding
from ..catalogue import finding
from .graph import Graph, a_few, adapter_name, family

FEWEST_BUILT_ALIKE = 3


class Leaf(NamedTuple):
    guid: str
    hosts: int  # Cables to adapters.
    spines: Counter[str]  # Cables to each.

    @property
    def uplinks(self) -> int:
        return sum(self.spines.values())

    def is_as_full_as(self, other: Leaf) -> bool:
        return max(self.hosts, other.hosts) <= 2 * min(self.hosts, other.hosts)


def served_family(graph: Graph, guid: str) -> str:
    names = (adapter_name(graph.nodes[far]) for far in graph.neighbours[guid])
    families = Counter(family(name.host) for name in names if name)
    return families.most_common(1)[0][0] if families else ""


def leaves_with_rates(graph: Graph) -> tuple[dict[str, Leaf], dict[str, float]]:
    """The switches that have hosts, by GUID, and the best uplink's rate of those that have one."""
    hosts = {guid: sum(map(graph.is_adapter, graph.neighbours[guid])) for guid in graph.nodes}
    loaded = {guid: Leaf(guid, hosts[guid], Counter()) for guid in graph.switches() if hosts[guid]}

    def is_above(far: str, guid: str) -> bool:
        """A cable to another leaf is no uplink. A spine may have hosts too, but far fewer than its fullest leaf."""
        return 2 * hosts[far] < hosts[guid]

    spines: set[str] = set()
    for guid in loaded:
        spines.update(far for far in graph.neighbours[guid] if is_above(far, guid))
    rates: dict[str, float] = defaultdict(float)
    for (guid, port), (far, _port) in graph.peer.items():
        if guid not in loaded or graph.is_adapter(far):
            continue
        if is_above(far, guid) or (far in spines and guid not in spines):
            loaded[guid].spines[far] += 1
            rates[guid] = max(rates[guid], graph.link_at[guid, port]["rate_gbps"] or 0)
    return loaded, rates


def leaves_by_design(graph: Graph) -> list[list[Leaf]]:
    """The leaves by model, the rate of their uplinks, and what kind of host they serve."""
    loaded, rates = leaves_with_rates(graph)
    served = {guid: served_family(graph, guid) for guid in rates}
    shared = {name for name, count in Counter(served.values()).items() if count > 1}
    # Hosts may be named after their rack. Then most leaves have a kind of their own, and yet are built alike.
    singles = Counter(loaded[guid].uplinks for guid in rates if served[guid] not in shared)
    is_named_by_rack = 2 * max(singles.values(), default=0) > len(rates)
    designs = defaultdict(list)
    for guid, rate in rates.items():
        node = graph.nodes[guid]
        role = None if is_named_by_rack and served[guid] not in shared else served[guid]
        designs[node["device_id"], node["port_count"], rate, role].append(loaded[guid])
    return list(designs.values())


def is_built_so(leaf: Leaf, model: Leaf, twins: int) -> bool:
    """Whether the leaf was meant to have fewer uplinks than the model.

    They are then clearly fewer and evenly spread, and either in proportion to its hosts or as on several others.
    """
    is_regular = len(set(leaf.spines.values())) == 1 and leaf.uplinks <= model.uplinks * 3 / 4
    return is_regular and (twins >= FEWEST_BUILT_ALIKE or leaf.hosts * model.uplinks <= model.hosts * leaf.uplinks)


def model_for(leaf: Leaf, leaves: list[Leaf]) -> Leaf:
    """A like leaf with the usual number of uplinks, if possible under the same spines."""
    alike = [other for other in leaves if other.is_as_full_as(leaf)]
    counts = Counter(other.uplinks for other in alike)
    usual = max(counts, key=lambda count: (counts[count], count))
    whole = [other for other in alike if other.uplinks == usual]
    return max(whole, key=lambda other: (len(other.spines & leaf.spines), other.hosts))


def shortage(graph: Graph, leaves: list[Leaf], model: Leaf) -> Finding:
    first = leaves[0]
    evidence = (
        f"{a_few([graph.node_name(leaf.guid) for leaf in leaves])}{' each' if len(leaves) > 1 else ''} has "
        f"{first.uplinks} uplink{'s' if first.uplinks > 1 else ''}; like leaves have {model.uplinks}"
    )
    lacking = model.spines - first.spines
    if sum(lacking.values()) == model.uplinks - first.uplinks:  # The model is under the same spines.
        evidence += f". Missing: {a_few([f'{n} to {graph.node_name(spine)}' for spine, n in sorted(lacking.items())])}"
    entry = finding("uplinks_missing", None, None, evidence, switches=[leaf.guid for leaf in leaves])
    return {**entry, "severity": "error"} if 2 * first.uplinks < model.uplinks else entry


def missing_uplinks(graph: Graph, accepted: set[str]) -> list[Finding]:
    """`accepted` are the switches of which a baseline says what cables they should have."""
    findings = []
    for leaves in leaves_by_design(graph):
        most, short = max(leaf.uplinks for leaf in leaves), defaultdict(list)
        for leaf in leaves:
            if leaf.uplinks < most and leaf.guid not in accepted and leaf.uplinks < model_for(leaf, leaves).uplinks:
                short[frozenset(leaf.spines.items())].append(leaf)
        for twins in short.values():  # They lack the same cables, as when a spine is off.
            leaf = max(twins, key=lambda twin: twin.hosts)
            model = model_for(leaf, leaves)
            if is_built_so(leaf, model, len(twins)):
                continue
            together = [twins] if len(twins) >= FEWEST_BUILT_ALIKE else [[twin] for twin in twins]
            findings += [shortage(graph, group, model) for group in together]
    return findings
