"""Asking a live subnet for its topology and counters."""

from __future__ import annotations

import contextlib
import re
import tempfile
from collections.abc import Iterator
from typing import NamedTuple

from ..._core import callers
from ..._core.errors import FabricError
from ..._core.host import Host
from ..._core.shapes import Finding, PortPlace, SubnetReading, Verdict
from ..._fabric.catalogue import finding
from ..._fabric.topology import ibnetdiscover
from ..._fabric.topology.graph import Graph
from .counters import CounterReader


class Request(NamedTuple):
    port: PortPlace
    m_key: str | None = None
    counters: bool = False
    ibdiagnet: bool = False
    timeout: int = 600


@contextlib.contextmanager
def tool_options(host: Host, request: Request) -> Iterator[list[str]]:
    options = ["-C", request.port["device"], "-P", str(request.port["number"])]
    with tempfile.TemporaryDirectory(dir=host.root or None) as folder:
        if request.m_key:  # On the command line, every user could read it.
            settings = f"{folder[len(host.root) :]}/ibdiag.conf"
            host.write(settings, f"m_key={request.m_key}\n", 0o600)
            options += ["-z", settings]
        yield options


def run_ibdiagnet(host: Host, request: Request) -> tuple[Verdict, list[Finding]]:
    if not host.has("ibdiagnet"):
        return {"status": "not_run", "detail": "ibdiagnet is not installed"}, []
    if request.m_key:
        return {"status": "not_run", "detail": "it would show the management key on its command line"}, []
    with tempfile.TemporaryDirectory() as folder:
        # NVIDIA's takes the device's name; the one in ibutils takes its position.
        device = request.port["device"]
        if "--device" not in host.run(["ibdiagnet", "-h"], check=False).output:
            device = str(host.names("/sys/class/infiniband").index(device) + 1)
        argv = ["ibdiagnet", "-i", device, "-p", str(request.port["number"]), "-o", folder]
        result = host.run(argv, check=False, timeout=request.timeout)
    errors = list(dict.fromkeys(re.findall(r"^-E- (.+)", result.output, re.MULTILINE)))
    if not result.ok and not errors:
        errors = [f"exit code {result.code}: {result.output[-200:]}"]
    findings = [finding("ibdiagnet_problem", None, None, error.strip()[:300]) for error in errors[:50]]
    return {"status": "failed" if errors else "passed", "detail": f"{len(errors)} errors"}, findings


def read_subnet(host: Host, request: Request) -> SubnetReading:
    """With an error it still gives what was read until then."""
    if not host.has("ibnetdiscover"):
        return {"error": f"ibnetdiscover is not installed. {callers.NO_TOOLS}"}
    reading: SubnetReading = {}
    try:
        with tool_options(host, request) as options:
            result = host.run(["ibnetdiscover", *options], timeout=request.timeout)
            reader = ibnetdiscover.read(f"{result.err}\n{result.out}", "ibnetdiscover's output")
            reading["topology"] = reader.topology()
            if request.counters:
                graph = Graph(reading["topology"])
                reading["counters"] = CounterReader(host, options, graph, reader.lids, request.timeout).read()
    except FabricError as error:
        reading["error"] = str(error)
    if request.ibdiagnet and "topology" in reading:
        reading["ibdiagnet"], reading["findings"] = run_ibdiagnet(host, request)
    return reading
