"""Joining what the hosts say of their ports with what the subnet says of its cables."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from ...module_utils._core.codes import Code
from ...module_utils._core.shapes import Cabling, Finding, Survey
from ...module_utils._fabric.catalogue import kind_of
from ...module_utils._fabric.ports import label, managed_ports
from ...module_utils._fabric.topology.graph import Graph, adapter_name, ends_of, short_name


def joined(
    of_hosts: list[Finding],
    of_subnets: list[Finding],
    topologies: Iterable[Cabling],
    baselines: Iterable[Graph],
    surveys: Mapping[str, Survey],
    hosts: list[str],
) -> list[Finding]:
    """A cable's finding gets the host at its end, and a port's finding the cable's other end."""
    owners = {
        port["guid"]: (host, label(port)) for host, survey in surveys.items() for port in managed_ports(survey["facts"])
    }
    graphs = [*baselines, *map(Graph, topologies)]
    cables = {end["port_guid"]: (graph, link) for graph in graphs for link in graph.links for end in link["ends"]}
    silent = {short_name(host): host for host in hosts if host not in surveys}
    covered: set[tuple[Code, tuple[str, str] | None]] = set()
    for entry in of_subnets:
        for guid in filter(None, (end["port_guid"] for end in entry.get("ends", []))):
            graph, link = cables[guid]
            name = adapter_name(graph.nodes[link["ends"][1]["node"]])
            if guid in owners:
                entry["host"], entry["port"] = owners[guid]
            elif name and short_name(name.host) in silent:
                entry["host"] = silent[short_name(name.host)]
        for ends in entry.get("cables") or [entry.get("ends", [])]:
            covered.update((entry["code"], owners.get(end["port_guid"] or "")) for end in ends)
    guids = {place: guid for guid, place in owners.items()}
    kept: list[Finding] = []
    for entry in of_hosts:
        place = entry["host"] or "", entry["port"] or ""
        if kind_of(entry).is_seen_from_the_subnet_too and (entry["code"], place) in covered:
            continue
        if kind_of(entry).is_of_a_cable and guids.get(place, "") in cables:
            graph, link = cables[guids[place]]
            far = next(end for end, own in zip(ends_of(link), link["ends"]) if own["port_guid"] != guids[place])
            evidence = f"{entry['evidence']}. Its cable leads to {graph.port_name(far)}"
            kept.append({**entry, "evidence": evidence, "ends": link["ends"]})
        else:
            kept.append(entry)
    return kept + of_subnets
