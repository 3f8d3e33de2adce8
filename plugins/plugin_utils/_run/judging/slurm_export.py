"""Slurm's topology files, beside verify's reports."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping

from ....module_utils._core.shapes import Cabling, Survey
from ....module_utils._fabric.ports import managed_ports
from ....module_utils._fabric.topology import slurm
from ....module_utils._fabric.topology.graph import Graph
from ..._files import output
from ..._model.consumers import job_networks
from ..._model.plan import Plan

CONF, YAML = "topology.conf", "topology.yaml"


def jobs_plane(plan: Plan, topologies: Mapping[str, Cabling]) -> str:
    """Slurm takes one tree: that of fabric_jobs' network, or else that of the plane with the most adapters."""
    named = {name for settings in plan.settings for name in job_networks(settings)}
    planes = Counter(network.plane for network in plan.networks if network.name in named)
    return max(topologies, key=lambda plane: (planes[plane], len(topologies[plane]["adapters"])))


def tree_of(plan: Plan, plane: str, cabling: Cabling, surveys: Mapping[str, Survey]) -> list[slurm.Switch]:
    """A host that this run has not seen is found by its description, and is there even if it is off."""
    graph, names = Graph(cabling), slurm.node_names(plan.hosts)
    unseen = {name for host, name in names.items() if host not in surveys}
    owners = {guid: name for guid, name in slurm.described_hosts(graph).items() if name in unseen}
    by_port = {port["guid"]: host for host, survey in surveys.items() for port in managed_ports(survey["facts"])}
    for end in (end for link in graph.links for end in link["ends"]):
        if (host := by_port.get(end["port_guid"] or "")) in names:
            owners[end["node"]] = names[host]
    switches = slurm.switches_by_host(graph, owners)
    for network in plan.networks:
        for host in network.members if network.plane == plane else ():
            if host in names:
                switches.setdefault(names[host], [])
    return slurm.build_tree(graph, switches)


def export(plan: Plan, topologies: Mapping[str, Cabling], surveys: Mapping[str, Survey]) -> None:
    if not topologies or plan.partial_inventory:  # A slice does not know the other hosts.
        return
    plane = jobs_plane(plan, topologies)
    if tree := tree_of(plan, plane, topologies[plane], surveys):
        output.write(plan.output_dir, CONF, slurm.as_conf(tree))
        output.write(plan.output_dir, YAML, slurm.as_yaml(tree))
