"""A subnet as Slurm's tree: each host under one leaf, and every leaf under one root."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ..._core.names import host_list
from ..._core.shapes import Node
from .graph import FACTORY_NAME, Graph, adapter_name

NODE_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,252}")
DEVICE_NAME = re.compile(r"HCA-\d+|mlx\d_\w+|mthca\d+|hfi1_\d+|qib\d+|ibp\d\w*")
UNPLACED, ROOT = "unplaced", "root"


class Switch(NamedTuple):
    name: str
    nodes: list[str]
    children: list[str]


def described_host(node: Node) -> str | None:
    """The host that an adapter's description names. Some, Windows for one, write their name alone."""
    name = adapter_name(node)
    host = name.host if name else node["description"]
    is_a_name = NODE_NAME.fullmatch(host) and not FACTORY_NAME.fullmatch(host) and not DEVICE_NAME.fullmatch(host)
    return host if is_a_name else None


def node_names(hosts: Iterable[str]) -> dict[str, str]:
    """Slurm's name of each host: without its domain, unless two would be alike."""
    by_short = defaultdict(list)
    for host in hosts:
        by_short[host if re.fullmatch(r"[\d.]+", host) else host.partition(".")[0]].append(host)
    names = {}
    for short, alike in by_short.items():
        for host in alike:
            names[host] = short if len(alike) == 1 else host
    return {host: name for host, name in names.items() if NODE_NAME.fullmatch(name)}


def switches_by_host(graph: Graph, owners: Mapping[str, str]) -> dict[str, list[str]]:
    """`owners` has the host of each adapter, by its node GUID."""
    switches: dict[str, list[str]] = defaultdict(list)
    for guid, host in owners.items():
        switches[host] += graph.switches_beside(guid)
    return switches


def described_hosts(graph: Graph) -> dict[str, str]:
    """By the adapter's node GUID. One host's adapters may have its name with and without the domain."""
    hosts = {guid: described_host(node) for guid, node in graph.nodes.items() if graph.is_adapter(guid)}
    return {guid: host.partition(".")[0] for guid, host in hosts.items() if host}


class Groups:
    """Switches that have been joined. The lowest GUID stands for its group."""

    def __init__(self) -> None:
        self.parent: dict[str, str] = {}

    def of(self, guid: str) -> str:
        while self.parent.setdefault(guid, guid) != guid:
            self.parent[guid] = self.parent[self.parent[guid]]
            guid = self.parent[guid]
        return guid

    def join(self, one: str, other: str) -> None:
        first, second = sorted((self.of(one), self.of(other)))
        self.parent[second] = first


def hosts_by_leaf(switches: Mapping[str, list[str]], groups: Groups) -> dict[str, list[str]]:
    """It joins the switches that share a host."""
    for of_host in switches.values():
        for guid in of_host:
            groups.join(of_host[0], guid)
    hosts = defaultdict(list)
    for host, of_host in switches.items():
        hosts[groups.of(of_host[0]) if of_host else UNPLACED].append(host)
    return hosts


def join_next_tier(graph: Graph, tier: set[str], groups: Groups) -> set[str]:
    """Join the tier's switches with all that they are cabled to, and give those of them that are new."""
    known = set(groups.parent)
    for guid in tier:
        for far in graph.switches_beside(guid):
            groups.join(guid, far)
    return set(groups.parent) - known


def build_tree(graph: Graph, switches: Mapping[str, list[str]]) -> list[Switch]:
    """The tree, leaves first. Leaves that share a host are one. Each further tier joins what its switches connect."""
    groups = Groups()
    hosts = hosts_by_leaf(switches, groups)
    tops = {guid: f"leaf-{guid[2:]}" for guid in sorted(hosts) if guid != UNPLACED}
    tree = [Switch(name, hosts[guid], []) for guid, name in tops.items()]
    tier, number = set(groups.parent), 1
    while tier and len(tops) > 1:
        tier, number = join_next_tier(graph, tier, groups), number + 1
        below = defaultdict(list)
        for guid, name in tops.items():
            below[groups.of(guid)].append(name)
        tops = {}
        for guid, children in sorted(below.items()):
            if len(children) == 1:
                tops[guid] = children[0]
                continue
            tops[guid] = f"tier{number}-{guid[2:]}"
            tree.append(Switch(tops[guid], [], children))
    roots = list(tops.values())
    if UNPLACED in hosts:  # A node that is left out could not share a job with the others.
        tree.append(Switch(UNPLACED, hosts[UNPLACED], []))
        roots.append(UNPLACED)
    return [*tree, Switch(ROOT, [], roots)] if len(roots) > 1 else tree


def as_conf(tree: list[Switch]) -> str:
    lines = []
    for name, nodes, children in tree:
        below = f"Nodes={host_list(nodes)}" if nodes else f"Switches={','.join(children)}"
        lines.append(f"SwitchName={name} {below}\n")
    return "".join(lines)


def as_yaml(tree: list[Switch]) -> str:
    lines = ["---", "- topology: fabric", "  cluster_default: true", "  tree:", "    switches:"]
    for name, nodes, children in tree:
        below = f"nodes: {json.dumps(host_list(nodes))}" if nodes else f"children: {','.join(children)}"
        lines += [f"      - switch: {name}", f"        {below}"]
    return "".join(f"{line}\n" for line in lines)
