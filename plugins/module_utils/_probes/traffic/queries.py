"""Packets that a port answers by itself, so that one without an address can be tried with no server."""

from __future__ import annotations

import re

from ..._core.host import Host
from ..._core.shapes import PortPlace, Verdict
from ..._host.opensm.queries import run_tool
from .options import Test

TOOLS = ("perfquery", "smpquery", "saquery")


def query(host: Host, test: Test) -> Verdict:
    """A management key, or a virtual function, silences some kinds of query. Any answer will do."""
    if missing := [tool for tool in TOOLS if not host.has(tool)]:
        return {"status": "not_run", "detail": f"{missing[0]} is not installed"}
    port: PortPlace = {"device": test["device"], "number": test["port"]}
    if test["lid"]:
        target = f"LID {test['lid']}"
        attempts = [["perfquery", str(test["lid"]), str(test["peer_port"])], ["smpquery", "nodeinfo", str(test["lid"])]]
    else:
        target = "the subnet"
        attempts = [["saquery", "-c"], ["smpquery", "-D", "nodeinfo", f"0,{test['port']}"]]
        if test["is_master"]:  # Its own answer would never leave the host.
            del attempts[0]
    failures = []
    for tool, *arguments in attempts:
        result = run_tool(host, tool, port, *arguments)
        if result.ok:
            return {"status": "passed", "detail": f"{target} answers {tool}"}
        failures.append(result.output)
    if all(re.search(r"Failed to open|can't open UMAD", text) for text in failures):
        return {"status": "not_run", "detail": "the port cannot send management packets"}
    return {"status": "failed", "detail": f"{target} answers no query"}
