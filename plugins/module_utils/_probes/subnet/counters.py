"""Reading the error counters of every cabled port in a subnet. None is ever cleared."""

from __future__ import annotations

import re
import time

from ..._core.errors import FabricError
from ..._core.host import Host
from ..._core.shapes import SubnetCounters
from ..._fabric.topology.graph import End, Graph
from ..._fabric.topology.readings import BITS, FORMAT, key_of

ROW = re.compile(r"^\s*GUID 0x([0-9a-f]+) port (\d+|ALL):(.*)", re.MULTILINE)
# A 64-bit counter is followed by its value in thousands or millions.
VALUE = re.compile(r"\[(\w+) == (\d+)( \()?")
FAILURE = re.compile(r"query failed on .*, Lid (\d+).* port (\d+)$", re.MULTILINE)


class CounterReader:
    def __init__(self, host: Host, place: list[str], graph: Graph, lids: dict[End, int], timeout: float) -> None:
        """`place` are the options that tell a tool which port to ask through."""
        self.host, self.place, self.graph, self.lids = host, place, graph, lids
        self.deadline = time.monotonic() + timeout
        self.reading: SubnetCounters = {"version": FORMAT, "read_at": time.time(), "ports": {}, "full": {}}
        self.has_wide_counters: dict[str | None, bool] = {}  # By model.

    def run(self, tool: str, *arguments: str) -> tuple[str, str]:
        left = self.deadline - time.monotonic()
        if left <= 0:
            return "", ""
        result = self.host.run([tool, *self.place, *arguments], check=False, timeout=left)
        return result.out, result.err

    def take(self, end: End, values: dict[str, int], is_wide: bool) -> None:
        counted = {name: value for name, value in values.items() if name in BITS and value}
        self.reading["ports"][key_of(end)] = counted
        if full := [name for name, value in counted.items() if not is_wide and value == 2 ** BITS[name] - 1]:
            self.reading["full"][key_of(end)] = full

    def lid_of(self, end: End) -> int | None:
        return self.lids.get(end) or self.graph.nodes[end[0]]["lid"]

    def sweep(self) -> set[str]:
        """Give the switches whose ports ibqueryerrors may have passed over."""
        # It needs no subnet manager with --skip-sl, and a site's thresholds would hide small values.
        out, err = self.run("ibqueryerrors", "--skip-sl", "--threshold-file", "/dev/null")
        if "## Summary:" not in out:
            raise FabricError(f"ibqueryerrors gave no result: {' '.join(f'{err} {out}'.split())[-200:]}")
        failures = [(int(lid), int(port)) for lid, port in FAILURE.findall(err)]
        counted = re.search(r"(\d+) PMA query failures", out)
        if counted and int(counted[1]) > len(failures):
            raise FabricError(f"ibqueryerrors does not say which of {counted[1]} queries failed")
        rows, listed = {}, set()
        for digits, port, text in ROW.findall(out):
            listed.add(int(digits, 16))
            rows[int(digits, 16), port] = VALUE.findall(text)
        troubled, passed_over = {lid for lid, _port in failures}, set()
        for end in self.graph.link_at:
            port_guid = self.graph.cable_end(end)["port_guid"]
            guid, lid = int(port_guid or end[0], 16), self.lid_of(end)
            # It reads a switch's ports only if their total shows an error, and that total can omit errors.
            if not self.graph.is_adapter(end[0]) and (guid not in listed or lid in troubled):
                passed_over.add(end[0])
            elif lid and lid not in troubled:
                found = rows.get((guid, str(end[1])), [])
                self.take(end, {name: int(value) for name, value, _wide in found}, any(wide for *_row, wide in found))
        return passed_over

    def ask(self, lid: int, ports: list[int], is_wide: bool) -> dict[int, dict[str, int]]:
        out, _err = self.run("perfquery", *(["-x"] if is_wide else []), str(lid), ",".join(map(str, ports)), "-l")
        blocks = re.split(r"(?m)^# Port .*counters: Lid \d+ port (\d+).*", out)
        return {
            int(port): {name: int(value) for name, value in re.findall(r"(?m)^(\w+):\.+(\d+)$", text)}
            for port, text in zip(blocks[1::2], blocks[2::2])
        }

    def read_switch(self, guid: str, ports: list[int]) -> None:
        """With the set of counters that ibqueryerrors would choose, since the two are cleared separately."""
        node = self.graph.nodes[guid]
        lid, model, answers = node["lid"], node["device_id"], {}
        if not lid:
            return
        if self.has_wide_counters.get(model, True):
            answers = self.ask(lid, ports, is_wide=True)
        is_wide = any("SymbolErrorCounter" in values for values in answers.values())
        if not is_wide:
            answers = self.ask(lid, ports, is_wide=False)
        if answers:
            self.has_wide_counters[model] = is_wide
        for port, values in answers.items():
            self.take((guid, port), values, is_wide)
        # perfquery ends at the first port that does not answer. A switch that answers for none is left alone.
        rest = [port for port in ports if port not in answers][1:]
        if rest and (answers or self.ask(lid, rest[:1], is_wide=False)):
            self.read_switch(guid, rest)

    def read(self) -> SubnetCounters:
        ports: dict[str, list[int]] = {guid: [] for guid in self.sweep()}
        for guid, port in sorted(self.graph.link_at):
            if guid in ports:
                ports[guid].append(port)
        for guid, numbers in ports.items():
            self.read_switch(guid, numbers)
        return self.reading
