"""perftest's results. The table is read, since its JSON is missing or invalid before 24.01."""

from __future__ import annotations

import re
from typing import TypedDict

from ..._core.shapes import Measurements
from .options import TestKind

IN_GPU_MEMORY: TestKind = "gpu_write_bw"
TESTS: tuple[TestKind, ...] = ("write_bw", "read_bw", "send_bw", "write_lat", "read_lat", "send_lat", IN_GPU_MEMORY)
# perftest's "MB" has always been 2**20 bytes.
GBPS_PER_UNIT = {"Gb/sec": 1.0, "MB/sec": 2**20 * 8 / 1e9, "MiB/sec": 2**20 * 8 / 1e9}
ROW = re.compile(r"\s*\d+\s+\d+(\s+\d+(\.\d+)?){1,9}\s*")


class Row(TypedDict, total=False):
    bytes: int
    bandwidth_gbps: float
    latency_us: float


def parse_rows(text: str) -> list[Row]:
    """Give every row of every table, with its size in bytes and its bandwidth or latency."""
    rows, columns = [], []
    for line in text.splitlines():
        if line.lstrip().startswith("#bytes"):
            columns = re.findall(r"#\w+|[A-Za-z0-9][^\[\]#]*\[[^\]]*\]", line)
        elif columns and ROW.fullmatch(line):
            values = dict(zip(columns, map(float, line.split())))
            row: Row = {"bytes": int(values["#bytes"])}
            for column, value in values.items():
                name, _bracket, unit = column.rstrip("]").partition("[")
                if name == "BW average" and unit in GBPS_PER_UNIT:
                    row["bandwidth_gbps"] = round(value * GBPS_PER_UNIT[unit], 4)
                elif name in ("t_typical", "t_avg"):
                    row.setdefault("latency_us", value)
            if len(row) > 1:
                rows.append(row)
    return rows


def iterations(text: str) -> int:
    return max((int(line.split()[1]) for line in text.splitlines() if ROW.fullmatch(line)), default=0)


def measurement(text: str) -> Measurements | None:
    rows = parse_rows(text)
    if not rows:
        return None
    measured: Measurements = {}
    if "bandwidth_gbps" in rows[-1]:
        measured["bandwidth_gbps"] = rows[-1]["bandwidth_gbps"]
    if "latency_us" in rows[-1]:
        measured["latency_us"] = rows[-1]["latency_us"]
    return measured
