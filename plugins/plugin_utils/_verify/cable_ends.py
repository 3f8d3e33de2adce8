"""Joining what the hosts say of their ports with what the subnet says of its cables."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from ...module_utils._core.codes import Code
from ...module_utils._core.shapes import Cable, Cabling, Finding, Survey
from ...module_utils._fabric.catalogue import kind_of
from ...module_utils._fabric.ports import label, managed_ports
from ...module_utils._fabric.topology.graph import Graph, adapter_name, short_name
from .evidence import End

Owners = dict[str, End]  # The host and label of each port, by its GUID.
Cables = dict[str | None, tuple[Graph, Cable]]  # By the GUID of a port at either end.


def owners_of(surveys: Mapping[str, Survey]) -> Owners:
    owners = {}
    for host, survey in surveys.items():
        for port in managed_ports(survey["facts"]):
            owners[port["guid"]] = host, label(port)
    return owners


def cables_of(graphs: list[Graph]) -> Cables:
    cables = {}
    for graph in graphs:
        for link in graph.links:
            for end in link["ends"]:
                cables[end["port_guid"]] = graph, link
    return cables


def name_its_host(entry: Finding, cables: Cables, owners: Owners, silent: Mapping[str, str]) -> None:
    """Give a cable's finding the host at its end. `silent` has those that did not answer, by their short name."""
    for end in entry.get("ends", []):
        guid = end["port_guid"]
        if not guid:
            continue
        graph, link = cables[guid]
        name = adapter_name(graph.nodes[link["ends"][1]["node"]])
        if guid in owners:
            entry["host"], entry["port"] = owners[guid]
        elif name and short_name(name.host) in silent:
            entry["host"] = silent[short_name(name.host)]


def seen_from_the_subnet(of_subnets: list[Finding], owners: Owners) -> set[tuple[Code, End | None]]:
    """What the subnets' findings say of the hosts' ports."""
    seen: set[tuple[Code, End | None]] = set()
    for entry in of_subnets:
        for ends in entry.get("cables") or [entry.get("ends", [])]:
            seen.update((entry["code"], owners.get(end["port_guid"] or "")) for end in ends)
    return seen


def with_far_end(entry: Finding, guid: str, graph: Graph, link: Cable) -> Finding:
    far = next(end for end in link["ends"] if end["port_guid"] != guid)
    evidence = f"{entry['evidence']}. Its cable leads to {graph.port_name((far['node'], far['port']))}"
    return {**entry, "evidence": evidence, "ends": link["ends"]}


def joined(
    of_hosts: list[Finding],
    of_subnets: list[Finding],
    topologies: Iterable[Cabling],
    baselines: Iterable[Graph],
    surveys: Mapping[str, Survey],
    hosts: list[str],
) -> list[Finding]:
    """Both lists as one. A cable's finding gets the host at its end, and a port's finding the cable's other end."""
    owners, cables = owners_of(surveys), cables_of([*baselines, *map(Graph, topologies)])
    silent = {short_name(host): host for host in hosts if host not in surveys}
    for entry in of_subnets:
        name_its_host(entry, cables, owners, silent)
    seen = seen_from_the_subnet(of_subnets, owners)
    guids = {place: guid for guid, place in owners.items()}
    kept: list[Finding] = []
    for entry in of_hosts:
        place = entry["host"] or "", entry["port"] or ""
        if kind_of(entry).is_seen_from_the_subnet_too and (entry["code"], place) in seen:
            continue
        guid = guids.get(place, "")
        if kind_of(entry).is_of_a_cable and guid in cables:
            kept.append(with_far_end(entry, guid, *cables[guid]))
        else:
            kept.append(entry)
    return kept + of_subnets
