"""The HTML report: one file, no script, nothing loaded from elsewhere."""

from __future__ import annotations

from collections import defaultdict
from pathlib import Path

from markupsafe import Markup

from ...module_utils._core.types import Json
from ...module_utils._topology.analysis import nodes_of
from . import heat_map, text, topology_picture
from .markup import safe, table, tag
from .terminal import host_rows

MOST_PER_CODE = 20
MOST_ROWS = 50
ABOUT_A_CABLE = ("link_width_degraded", "link_speed_degraded", "error_counters_rising", "large_packets_lost")


def section(title: str, *content: object) -> Markup:
    return tag("section", tag("h2", title), content) if any(content) else safe(None)


def finding_card(group: list[Json]) -> Markup:
    first, rank = group[0], text.rank(group[0])
    title = tag(
        "h3", tag("span", rank, class_="badge"), " ", first["code"], f" \u00d7 {len(group):,}" * (len(group) > 1)
    )
    rows: list[list[object]] = [[text.place(entry), entry["evidence"]] for entry in group]
    advice = [
        tag("p", tag("b", f"{name} "), first[key]) for name, key in (("Likely cause:", "cause"), ("Remedy:", "remedy"))
    ]
    reason = tag("p", tag("b", "Waived: "), first["waiver_reason"]) if first.get("waiver_reason") else None
    return tag("article", title, table((), rows, MOST_PER_CODE), advice, reason, class_=rank)


def cables_by_port(report: Json) -> dict[tuple[str, str], tuple[str, str, str]]:
    """For a host's port: the two nodes of its cable, and the description of the far one."""
    cables = {}
    for topology in report["topology"].values():
        nodes = nodes_of(topology)
        for link in topology["links"]:
            for near, far in (link["ends"], link["ends"][::-1]):
                cables[near["port_guid"]] = near["node"], far["node"], nodes[far["node"]]["description"] or far["node"]
    return {
        (host, port["name"]): cables[port["guid"]]
        for host, entry in report["hosts"].items()
        for port in entry["ports"]
        if port["guid"] and port["guid"] in cables
    }


def faulty_links(report: Json, cables: dict[tuple[str, str], tuple[str, str, str]]) -> list[tuple[str, str, str]]:
    faulty = []
    for finding in report["findings"]:
        nodes = [end["node"] for end in finding.get("ends", [])]
        if finding["code"] in ABOUT_A_CABLE:
            nodes = list(cables.get((finding["host"], finding["port"]), ())[:2])
        if nodes:
            faulty.append((nodes[0], nodes[1], f"{finding['code']}: {finding['evidence']}"))
    return faulty


def pair_sections(report: Json, switches: dict[str, str]) -> list[Markup]:
    networks = defaultdict(list)
    for test in report["tests"]:
        if test["peer"]:
            networks[test["network"]].append(test)
    return [section(f"Pairs on {name}", heat_map.render(tests, switches)) for name, tests in networks.items()]


def listing(heading: tuple[str, ...], rows: list[list[object]]) -> Markup | None:
    return table(heading, rows, MOST_ROWS) if rows else None


def render(report: Json) -> str:
    cables, title = cables_by_port(report), text.headline(report)
    faulty = faulty_links(report, cables)
    verdict, _colon, counts = title.partition(": ")
    pending: list[list[object]] = [
        [who, e["what"], text.CONSENT[e["needs"]]] for who, e in text.by_text(report["pending"])
    ]
    remarks: list[list[object]] = [
        [who, entry["what"]] for who, entry in text.by_text(report["notes"] + report["deferred"])
    ]
    body = [
        tag(
            "header",
            tag("h1", verdict),
            tag("p", f"{counts}. {report['started']}"),
            class_="passed" if report["passed"] else "failed",
        ),
        section("Findings", [finding_card(group) for group in text.by_code(report["findings"])] or tag("p", "None.")),
        section("Pending", listing(("Host", "What", ""), pending)),
        [
            section(f"Topology of plane {name}", topology_picture.render(t, faulty))
            for name, t in report["topology"].items()
        ],
        pair_sections(report, {host: cable[2] for (host, _port), cable in reversed(cables.items())}),
        section("Not run", listing(("Tests", "Reason"), [[count, reason] for reason, count in text.not_run(report)])),
        section("Notes", listing(("Host", "What"), remarks)),
        section(
            "Hosts", listing(("Host", "Port", "State", "Gb/s", "SM", "Addresses"), list(map(list, host_rows(report))))
        ),
    ]
    style = Path(__file__).with_name("page.css").read_text()
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"""
        f"{tag('title', title)}<style>{style}</style></head>{tag('body', body)}</html>\n"
    )
