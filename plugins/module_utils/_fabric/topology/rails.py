"""Adapters on the wrong leaf of a rail-optimized fabric, where adapter k of each host in a group goes to leaf k.

An adapter's name stands for its rail only among like hosts, so each kind of host is judged by itself.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import Dict, FrozenSet, NamedTuple, Set, Tuple

from ..._core.shapes import Cable, Finding
from ..catalogue import finding
from .graph import Graph, adapter_name, ends_of, family

FEWEST_HOSTS = 3
Wiring = Dict[str, Cable]  # A host's cables, by adapter.
Leaves = Dict[str, str]  # Their leaves' GUIDs, likewise.
Homes = Dict[str, Set[str]]  # The adapters that belong on a leaf, by its GUID.
Group = FrozenSet[Tuple[str, str]]  # The items of the Leaves that some hosts share.


class Stray(NamedTuple):
    host: str
    adapter: str
    link: Cable
    right_leaf: str | None  # None if no other host of its group shows it.

    @property
    def leaf(self) -> str:
        return self.link["ends"][0]["node"]


def wiring_by_host(graph: Graph) -> dict[str, Wiring]:
    hosts: dict[str, Wiring] = defaultdict(dict)
    doubled = set()  # Cloned hosts that all have one name.
    for link in graph.links:
        (switch, _port), (adapter, port) = ends_of(link)
        name = adapter_name(graph.nodes[adapter])
        if name and not graph.is_adapter(switch):
            rail = name.device if port == 1 else f"{name.device} port {port}"
            if rail in hosts[name.host]:
                doubled.add(name.host)
            hosts[name.host][rail] = link
    return {host: wiring for host, wiring in hosts.items() if len(wiring) > 1 and host not in doubled}


class HostKind(NamedTuple):
    family: str  # Empty for a name that few share.
    rails: frozenset[str]

    def is_most_of(self, other: HostKind) -> bool:
        return self.family == other.family and self.rails <= other.rails and len(other.rails) < 2 * len(self.rails)


def like_hosts(hosts: dict[str, Wiring]) -> dict[HostKind, list[str]]:
    """The hosts by name and adapters. One that has lost a few of its links is like those that have them all."""
    sizes = Counter(map(family, hosts))
    kinds = {}
    for host, wiring in hosts.items():
        is_a_common_name = sizes[family(host)] >= FEWEST_HOSTS
        kinds[host] = HostKind(family(host) if is_a_common_name else "", frozenset(wiring))
    counts = Counter(kinds.values())
    whole = {kind: max(filter(kind.is_most_of, counts), key=lambda fuller: counts[fuller]) for kind in counts}
    groups = defaultdict(list)
    for host, kind in kinds.items():
        groups[whole[kind]].append(host)
    return groups


def rails_by_leaf(by_host: dict[str, Leaves], rail_count: int) -> Homes:
    """The rails that each leaf mostly serves: in a small fabric, several. A leaf with most of them is no rail's."""
    cables: dict[str, Counter[str]] = defaultdict(Counter)
    for leaves in by_host.values():
        for rail, leaf in leaves.items():
            cables[leaf][rail] += 1
    homes = {}
    for leaf, counts in cables.items():
        rails = {rail for rail, count in counts.items() if 2 * count > max(counts.values())}
        if 2 * len(rails) <= rail_count:
            homes[leaf] = rails
    return homes


def tidy_groups(by_host: dict[str, Leaves], homes: Homes) -> dict[Group, int]:
    """The wirings that several hosts share, with each adapter on a leaf of its rail, and how many hosts have each."""
    sizes: Counter[Group] = Counter()
    for leaves in by_host.values():
        if all(rail in homes.get(leaf, ()) for rail, leaf in leaves.items()):
            sizes[frozenset(leaves.items())] += 1
    return {group: size for group, size in sizes.items() if size > 1}


def right_leaves(leaves: Leaves, groups: dict[Group, int], homes: Homes) -> Leaves:
    """Those of the group that the host belongs to. Empty if it shares too few leaves with any."""
    used = set(leaves.values())

    def likeness(group: Group) -> tuple[int, ...]:
        shared_leaves = sum(leaf in used for _rail, leaf in group)
        return shared_leaves, len(group.intersection(leaves.items())), len(group), groups[group]

    nearest = dict(max(groups, key=likeness))
    telling = {leaf for rail, leaf in leaves.items() if rail in homes.get(leaf, ())} or used
    belongs = any(2 * len(some.intersection(nearest.values())) > len(some) for some in (used, telling))
    return nearest if belongs else {}


def leaves_of(wiring: Wiring) -> Leaves:
    return {rail: link["ends"][0]["node"] for rail, link in wiring.items()}


def strays_among(hosts: dict[str, Wiring], rail_count: int) -> list[Stray]:
    by_host = {host: leaves_of(wiring) for host, wiring in hosts.items()}
    homes = rails_by_leaf(by_host, rail_count)
    groups = tidy_groups(by_host, homes)
    if sum(groups.values()) < max(FEWEST_HOSTS, len(hosts) * 2 / 3):  # The capture shows no rails.
        return []
    strays = []
    for host, leaves in by_host.items():
        if frozenset(leaves.items()) in groups:
            continue
        right = right_leaves(leaves, groups, homes)
        for rail, leaf in sorted(leaves.items()):
            is_off_its_group = right.get(rail, leaf) != leaf
            is_on_another_rail = leaf in homes and rail not in homes[leaf]
            if is_off_its_group or is_on_another_rail:
                strays.append(Stray(host, rail, hosts[host][rail], right.get(rail)))
    return strays


def by_cause(strays: list[Stray]) -> list[list[Stray]]:
    """The strays of each finding: one for a host, and one for two hosts that each have the other's place."""
    by_host = defaultdict(list)
    for stray in strays:
        by_host[stray.host].append(stray)
    causes: list[list[Stray]] = []
    unpaired: dict[tuple[str | None, str | None], list[Stray]] = {}
    for of_host in by_host.values():
        first = of_host[0]
        if len(of_host) > 1:
            causes.append(of_host)
        elif partner := unpaired.pop((first.right_leaf, first.leaf), None):
            partner.append(first)
        else:
            causes.append(of_host)
            unpaired[first.leaf, first.right_leaf] = of_host
    return causes


def move_of(graph: Graph, stray: Stray) -> str:
    target = graph.node_name(stray.right_leaf) if stray.right_leaf else "a leaf of its own rail"
    return f"move the cable of {stray.host} {stray.adapter} to {target}"


def miscabling(graph: Graph, strays: list[Stray]) -> Finding:
    first = strays[0]
    places = [f"{s.host} {s.adapter} is on {graph.port_name(ends_of(s.link)[0])}" for s in strays]
    if len(strays) == 2 and (first.leaf, first.right_leaf) == (strays[1].right_leaf, strays[1].leaf):
        actions = [f"swap the cables of {' and '.join(f'{stray.host} {stray.adapter}' for stray in strays)}"]
    else:
        actions = [move_of(graph, stray) for stray in strays]
    evidence = f"{', and '.join(places)}, unlike on like hosts: {'; '.join(actions)}"
    cables = [stray.link["ends"] for stray in strays]
    return finding("rail_miscabled", None, None, evidence, ends=cables[0], cables=cables, actions=actions)


def miscabled_rails(graph: Graph) -> list[Finding]:
    hosts, strays = wiring_by_host(graph), []
    for (_family, rails), names in like_hosts(hosts).items():
        strays += strays_among({host: hosts[host] for host in names}, len(rails))
    return [miscabling(graph, cause) for cause in by_cause(strays)]
