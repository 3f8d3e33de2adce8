"""perftest's results. The table is read, since its JSON is missing or invalid before 24.01."""

from __future__ import annotations

import re

from .._core.types import Json

TESTS = tuple(f"{verb}_{measure}" for measure in ("bw", "lat") for verb in ("write", "read", "send"))
# perftest's "MB" has always been 2**20 bytes.
GBPS_PER_UNIT = {"Gb/sec": 1.0, "MB/sec": 2**20 * 8 / 1e9, "MiB/sec": 2**20 * 8 / 1e9}
ROW = re.compile(r"\s*\d+\s+\d+(\s+\d+(\.\d+)?){1,9}\s*")


def parse_rows(text: str) -> list[Json]:
    """Give every row of every table, with its size in bytes and its bandwidth or latency."""
    rows, columns = [], []
    for line in text.splitlines():
        if line.lstrip().startswith("#bytes"):
            columns = re.findall(r"#\w+|[A-Za-z0-9][^\[\]#]*\[[^\]]*\]", line)
        elif columns and ROW.fullmatch(line):
            values = dict(zip(columns, map(float, line.split())))
            row: Json = {"bytes": int(values["#bytes"])}
            for column, value in values.items():
                name, _bracket, unit = column.rstrip("]").partition("[")
                if name == "BW average" and unit in GBPS_PER_UNIT:
                    row["bandwidth_gbps"] = round(value * GBPS_PER_UNIT[unit], 4)
                elif name in ("t_typical", "t_avg"):
                    row.setdefault("latency_us", value)
            if len(row) > 1:
                rows.append(row)
    return rows


def measurement(text: str) -> Json | None:
    rows = parse_rows(text)
    return {key: value for key, value in rows[-1].items() if key != "bytes"} if rows else None
