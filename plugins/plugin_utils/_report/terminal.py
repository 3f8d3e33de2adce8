"""The summaries at the end of a run. The verdict comes last, where the eye lands."""

from __future__ import annotations

from collections.abc import Sequence

from ...module_utils._core.types import Json
from . import text

MOST_ROWS = 24
MOST_PER_CODE = 8


def cut(lines: list[str], most: int, indent: str = "  ") -> list[str]:
    return lines[:most] + [f"{indent}... and {len(lines) - most:,} more"] * (len(lines) > most)


def table(heading: Sequence[str], rows: list[list[str]]) -> list[str]:
    shown = [heading, *rows[:MOST_ROWS]]
    widths = [max(len(row[column]) for row in shown) for column in range(len(heading))]
    lines = ["  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip() for row in shown]
    return lines + [f"... and {len(rows) - MOST_ROWS:,} more"] * (len(rows) > MOST_ROWS)


def joined(blocks: list[list[str]]) -> str:
    return "\n" + "\n\n".join("\n".join(map(text.printable, block)) for block in blocks if block) + "\n"


def host_rows(report: Json) -> list[list[str]]:
    rows = []
    for host, entry in sorted(report["hosts"].items(), key=lambda item: item[1]["passed"]):
        rows += [
            [
                *(host, port["name"], port["state"] or "-", f"{port['rate_gbps']:g}" if port["rate_gbps"] else "-"),
                *(port["subnet_manager"] or "-", " ".join(port["addresses"]) or "-"),
            ]
            for port in entry["ports"]
        ] or [[host, *"-----"]]
    return rows


def finding_block(group: list[Json]) -> list[str]:
    first = group[0]
    lines = cut([f"  {text.place(entry)}: {entry['evidence']}" for entry in group], MOST_PER_CODE)
    advice = [f"  Likely cause: {first['cause']}", f"  Remedy: {first['remedy']}"]
    return [f"{text.rank(first).upper()} {first['code']}", *lines, *advice * (text.rank(first) in ("error", "warning"))]


def listing(title: str, lines: list[str]) -> list[str]:
    return [title, *cut([f"  {line}" for line in lines], MOST_ROWS)] if lines else []


def summary(report: Json, paths: list[str]) -> str:
    pending = [
        f"{who}: {entry['what']} ({text.CONSENT[entry['needs']]})" for who, entry in text.by_text(report["pending"])
    ]
    return joined(
        [
            table(("HOST", "PORT", "STATE", "GB/S", "SM", "ADDRESSES"), host_rows(report)),
            listing("NOTES", [f"{who}: {entry['what']}" for who, entry in text.by_text(report["notes"])]),
            listing("DEFERRED", [f"{who}: {entry['what']}" for who, entry in text.by_text(report["deferred"])]),
            listing("NOT RUN", [f"{count} x {reason}" for reason, count in text.not_run(report)]),
            listing("PENDING", pending if report["playbook"] != "drift" else []),
            *map(finding_block, reversed(text.by_code(report["findings"]))),
            [text.headline(report), f"Report: {paths[0]} (also as .json and JUnit .xml)"],
        ]
    )


def plan_summary(plan: Json, path: str) -> str:
    names = [network["name"] for network in plan["networks"] if network["has_interface"]]
    rows = [
        [host, *(" ".join(entry["addresses"][name]) or "dhcp" if name in entry["addresses"] else "-" for name in names)]
        for host, entry in plan["hosts"].items()
    ]
    managers = [
        f"Subnet managers ({p['name']}): {', '.join(p['subnet_managers']) or 'the switch'}" for p in plan["planes"]
    ]
    return joined([table(("HOST", *names), rows), [*managers, f"Plan: {path}"]])
