"""One call of topology_info."""

from __future__ import annotations

import re
import tempfile

from .._core.errors import FabricError
from .._core.host import Host
from .._core.shapes import Finding, Port, Topology, Verdict
from .._core.types import Json
from .._core.values import Problems, checked
from .._facts import ports
from .._facts.gather import read_links
from .._opensm.settings import read_secrets
from . import analysis, ibnetdiscover, sources

OPTIONS: Json = {
    "src": {"type": "path"},
    "port": {"type": "raw"},
    "baseline": {"type": "path"},
    "expected_rate_gbps": {"type": "float"},
    "ibdiagnet": {"type": "bool", "default": False},
    "m_key": {"type": "str", "no_log": True},
    "timeout": {"type": "int", "default": 600},
}


def discover(host: Host, port: Port, timeout: int, m_key: str | None) -> Topology:
    if not host.has("ibnetdiscover"):
        raise FabricError("ibnetdiscover is not installed. Install infiniband-diags, or give `src`.")
    argv = ["ibnetdiscover", "-C", port["device"], "-P", str(port["number"])]
    with tempfile.TemporaryDirectory(dir=host.root or None) as folder:
        if m_key:  # On the command line, every user could read it.
            settings = f"{folder[len(host.root) :]}/ibdiag.conf"
            host.write(settings, f"m_key={m_key}\n", 0o600)
            argv += ["-z", settings]
        result = host.run(argv, timeout=timeout)
    return ibnetdiscover.parse(f"{result.err}\n{result.out}", "ibnetdiscover's output")


def run_ibdiagnet(host: Host, port: Port | None, timeout: int) -> tuple[Verdict, list[Finding]]:
    if port is None:
        return {"status": "not_run", "detail": "the topology is from a file"}, []
    if not host.has("ibdiagnet"):
        return {"status": "not_run", "detail": "ibdiagnet is not installed"}, []
    with tempfile.TemporaryDirectory() as folder:
        # NVIDIA's takes the device's name; the one in ibutils takes its position.
        modern = "--device" in host.run(["ibdiagnet", "-h"], check=False).output
        device = port["device"] if modern else str(host.names("/sys/class/infiniband").index(port["device"]) + 1)
        argv = ["ibdiagnet", "-i", device, "-p", str(port["number"]), "-o", folder]
        result = host.run(argv, check=False, timeout=timeout)
    errors = list(dict.fromkeys(re.findall(r"^-E- (.+)", result.output, re.MULTILINE)))
    if not result.ok and not errors:
        errors = [f"exit code {result.code}: {result.output[-200:]}"]
    findings = [analysis.IBDIAGNET_PROBLEM.at(None, None, error.strip()[:300]) for error in errors[:50]]
    return {"status": "failed" if errors else "passed", "detail": f"{len(errors)} errors"}, findings


def survey(host: Host, options: Json) -> dict[str, object]:
    baseline = sources.load(options["baseline"]) if options["baseline"] else None
    problems, port = Problems(), None
    m_key = read_secrets({"m_key": options["m_key"]} if options["m_key"] else {}, problems, "option").get("m_key")
    problems.raise_any()
    if options["src"]:
        topology = sources.load(options["src"])
    else:
        facts = read_links(host)
        if options["port"] is None:
            port = ports.only_port(facts, "the discovery")
        else:
            port = ports.find_port(facts, checked("port", options["port"], ports.selector))
        topology = discover(host, port, options["timeout"], m_key)
    rate = options["expected_rate_gbps"]
    findings = analysis.analyse(topology, baseline, analysis.ExpectedRates(rate, rate))
    if not options["ibdiagnet"]:
        return {**topology, "findings": findings}
    if m_key:
        detail = "it would show the management key on its command line"
        return {**topology, "findings": findings, "ibdiagnet": Verdict(status="not_run", detail=detail)}
    verdict, reported = run_ibdiagnet(host, port, options["timeout"])
    return {**topology, "findings": findings + reported, "ibdiagnet": verdict}
