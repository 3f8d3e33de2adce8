"""A host's port that runs slower than it should."""

from __future__ import annotations

from typing import NamedTuple

from ..._core.codes import Code
from ..._core.shapes import Finding, Port
from ..catalogue import finding
from ..ports import label


class LinkRate(NamedTuple):
    gbps: float
    width: int


def link_of(port: Port) -> LinkRate:
    return LinkRate(port["rate_gbps"] or 0, port["width"] or 0)


def slow_link(
    host: str | None, port: Port, usual: LinkRate, expected_gbps: float | None, whose: str = "like ports have"
) -> Finding | None:
    rate, width = link_of(port)
    is_one_of_four = width == 1 and port["speed"] != "XDR"  # There one lane can be the whole link.
    # An Ethernet port's width is made up from its speed.
    is_narrow = port["link_layer"] == "infiniband" and (is_one_of_four or width < usual.width)
    if expected_gbps:
        norm = f"{expected_gbps:g} Gb/s is expected" if rate < expected_gbps else None
    elif rate < usual.gbps:
        norm = f"{whose} {usual.gbps:g} Gb/s"
    else:
        norm = "one lane of four" if is_narrow else None
    if not norm:
        return None
    code: Code = "link_width_degraded" if is_narrow else "link_speed_degraded"
    return finding(code, host, label(port), f"{rate:g} Gb/s ({width}X {port['speed']}); {norm}")
