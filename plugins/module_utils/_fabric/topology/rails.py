"""Adapters on the wrong leaf of a rail-optimized fabric, where adapter k of each host in a group goes to leaf k.

An adapter's name stands for its rail only among like hosts, so each kind of host is judged by itself.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import Dict, NamedTuple

from ..._core.shapes import Cable, Finding
from ..catalogue import finding
from .graph import Graph, adapter_name, ends_of, family

FEWEST_HOSTS = 3
Wiring = Dict[str, Cable]  # A host's cables, by adapter.
Leaves = Dict[str, str]  # Their leaves' GUIDs, likewise.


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


def like_hosts(hosts: dict[str, Wiring]) -> dict[tuple[str, frozenset[str]], list[str]]:
    """By name and adapters. A host that has lost a few of its links is like those that have them all."""
    sizes = Counter(map(family, hosts))
    own = {
        host: (family(host) if sizes[family(host)] >= FEWEST_HOSTS else "", frozenset(wiring))
        for host, wiring in hosts.items()
    }
    counts = Counter(own.values())
    joined = {}
    for name, rails in counts:
        fuller = [kind for kind in counts if kind[0] == name and rails <= kind[1] and len(kind[1]) < 2 * len(rails)]
        joined[name, rails] = max(fuller, key=lambda kind: counts[kind])
    groups = defaultdict(list)
    for host, kind in own.items():
        groups[joined[kind]].append(host)
    return groups


def rails_by_leaf(leaves: dict[str, Leaves], rail_count: int) -> dict[str, set[str]]:
    """A small fabric has several rails on each leaf. A leaf with most of them is no rail's."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for own in leaves.values():
        for rail, leaf in own.items():
            counts[leaf][rail] += 1
    common = {leaf: {rail for rail, n in own.items() if 2 * n > max(own.values())} for leaf, own in counts.items()}
    return {leaf: rails for leaf, rails in common.items() if 2 * len(rails) <= rail_count}


def strays_among(hosts: dict[str, Wiring], rail_count: int) -> list[Stray]:
    leaves = {host: {rail: link["ends"][0]["node"] for rail, link in own.items()} for host, own in hosts.items()}
    homes = rails_by_leaf(leaves, rail_count)
    tidy = [own for own in leaves.values() if all(rail in homes.get(leaf, ()) for rail, leaf in own.items())]
    groups = Counter(frozenset(own.items()) for own in tidy)
    in_a_group = sum(size for size in groups.values() if size > 1)
    if in_a_group < max(FEWEST_HOSTS, len(hosts) * 2 / 3):  # The capture shows no rails.
        return []
    strays = []
    for host, own in leaves.items():
        if groups[frozenset(own.items())] > 1:
            continue
        used = set(own.values())
        nearest = dict(
            max(
                (group for group, size in groups.items() if size > 1),
                key=lambda group: (
                    sum(leaf in used for _rail, leaf in group),
                    len(group.intersection(own.items())),
                    len(group),
                    groups[group],
                ),
            )
        )
        telling = {leaf for rail, leaf in own.items() if rail in homes.get(leaf, ())} or used
        is_of_that_group = any(2 * len(some.intersection(nearest.values())) > len(some) for some in (used, telling))
        for rail, leaf in sorted(own.items()):
            right = nearest.get(rail) if is_of_that_group else None
            if (right and right != leaf) or (leaf in homes and rail not in homes[leaf]):
                strays.append(Stray(host, rail, hosts[host][rail], right))
    return strays


def by_cause(strays: list[Stray]) -> list[list[Stray]]:
    """One finding for a host, and one for two hosts that each have the other's place."""
    by_host = defaultdict(list)
    for stray in strays:
        by_host[stray.host].append(stray)
    causes: list[list[Stray]] = []
    unpaired: dict[tuple[str | None, str | None], list[Stray]] = {}
    for own in by_host.values():
        if len(own) == 1 and (partner := unpaired.pop((own[0].right_leaf, own[0].leaf), None)):
            partner += own
            continue
        causes.append(own)
        if len(own) == 1:
            unpaired[own[0].leaf, own[0].right_leaf] = own
    return causes


def miscabling(graph: Graph, strays: list[Stray]) -> Finding:
    first = strays[0]
    places = [f"{s.host} {s.adapter} is on {graph.port_name(ends_of(s.link)[0])}" for s in strays]
    if len(strays) == 2 and (first.leaf, first.right_leaf) == (strays[1].right_leaf, strays[1].leaf):
        actions = [f"swap the cables of {' and '.join(f'{stray.host} {stray.adapter}' for stray in strays)}"]
    else:
        actions = [
            f"move the cable of {stray.host} {stray.adapter} to "
            + (graph.node_name(stray.right_leaf) if stray.right_leaf else "a leaf of its own rail")
            for stray in strays
        ]
    evidence = f"{', and '.join(places)}, unlike on like hosts: {'; '.join(actions)}"
    cables = [stray.link["ends"] for stray in strays]
    return finding("rail_miscabled", None, None, evidence, ends=cables[0], cables=cables, actions=actions)


def miscabled_rails(graph: Graph) -> list[Finding]:
    hosts, strays = wiring_by_host(graph), []
    for (_family, rails), names in like_hosts(hosts).items():
        strays += strays_among({host: hosts[host] for host in names}, len(rails))
    return [miscabling(graph, cause) for cause in by_cause(strays)]
