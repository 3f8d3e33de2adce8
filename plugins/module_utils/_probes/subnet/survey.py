"""One call of topology_info."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TypedDict

from ..._core.errors import FabricError
from ..._core.host import Host
from ..._core.options import Spec
from ..._core.shapes import SubnetReading
from ..._core.values import Problems, checked
from ..._fabric import ports
from ..._fabric.opensm_settings import read_secrets
from ..._fabric.topology import analysis, rises, slurm, sources
from ..._fabric.topology.graph import Graph
from ..._fabric.topology.rates import ExpectedRates
from ..._host.facts.gather import read_links
from .reading import Request, read_subnet

OPTIONS: Spec = {
    "src": {"type": "path"},
    "port": {"type": "raw"},
    "baseline": {"type": "path"},
    "expected_rate_gbps": {"type": "float"},
    "counters": {"type": "bool", "default": False},
    "previous_counters": {"type": "dict"},
    "ibdiagnet": {"type": "bool", "default": False},
    "m_key": {"type": "str", "no_log": True},
    "timeout": {"type": "int", "default": 600},
}


class Options(TypedDict, total=False):
    src: str | None
    port: object
    baseline: str | None
    expected_rate_gbps: float | None
    counters: bool
    previous_counters: Mapping[str, object] | None
    ibdiagnet: bool
    m_key: str | None
    timeout: int


def from_the_fabric(host: Host, options: Options, with_counters: bool) -> SubnetReading:
    problems, facts = Problems(), read_links(host)
    m_key = read_secrets({"m_key": options["m_key"]} if options["m_key"] else {}, problems, "option").get("m_key")
    problems.raise_any()
    if options["port"] is None:
        port = ports.only_port(facts, "the discovery")
    else:
        port = ports.find_port(facts, checked("port", options["port"], ports.selector))
    reading = read_subnet(host, Request(port, m_key, with_counters, options["ibdiagnet"], options["timeout"]))
    if "error" in reading:
        raise FabricError(reading["error"])
    return reading


def from_a_file(path: str, with_counters: bool, with_ibdiagnet: bool) -> SubnetReading:
    if with_counters:
        raise FabricError("Counters are read from the fabric, and a saved topology has none. Leave out `src`.")
    reading: SubnetReading = {"topology": sources.load(path)}
    if with_ibdiagnet:
        reading["ibdiagnet"] = {"status": "not_run", "detail": "the topology is from a file"}
    return reading


def survey(host: Host, options: Options) -> dict[str, object]:
    baseline = sources.load_baseline(options["baseline"]) if options["baseline"] else None
    given = options["previous_counters"]
    previous = rises.checked_counters(given, "previous_counters") if given else None
    with_counters = bool(options["counters"] or previous)
    if options["src"]:
        reading = from_a_file(options["src"], with_counters, options["ibdiagnet"])
    else:
        reading = from_the_fabric(host, options, with_counters)
    topology, rate = reading["topology"], options["expected_rate_gbps"]
    findings = analysis.analyse(topology, baseline, ExpectedRates(rate, rate)) + reading.get("findings", [])
    graph = Graph(topology)
    tree = slurm.build_tree(graph, slurm.switches_by_host(graph, slurm.described_hosts(graph)))
    result = {**topology, "recabling": analysis.actions_in(findings), "slurm_topology": slurm.as_conf(tree)}
    if "counters" in reading:
        findings += rises.judge(graph, previous, [reading["counters"]])
        result["counters"] = reading["counters"]
    if "ibdiagnet" in reading:
        result["ibdiagnet"] = reading["ibdiagnet"]
    return {**result, "findings": findings}
