"""Ports that are named by what they are: model=ConnectX-7,rate=400,port=3/8 is the third of eight such ports."""

from __future__ import annotations

import re
from typing import NamedTuple

from .._core.shapes import Device, Port

SPELLING = re.compile(
    r"(?:model=([A-Za-z0-9][\w .-]{0,63}),)?(?:rate=([0-9]{1,4}(?:\.[0-9])?),)?port=([0-9]{1,2})/([0-9]{1,2})", re.ASCII
)


class PortOfKind(NamedTuple):
    model: str | None  # A product, or a board id.
    rate_gbps: float | None
    position: int  # From 1, in PCI order.
    total: int  # With any other number of such ports, a position would mean another port than it should.

    def spell(self) -> str:
        model = f"model={self.model}," if self.model else ""
        rate = f"rate={self.rate_gbps:g}," if self.rate_gbps else ""
        return f"{model}{rate}port={self.position}/{self.total}"


def port_of_kind(name: object) -> PortOfKind | None:
    match = SPELLING.fullmatch(str(name).strip())
    if not match or not (match[1] or match[2]) or not 1 <= int(match[3]) <= int(match[4]):
        return None
    return PortOfKind(match[1], float(match[2]) if match[2] else None, int(match[3]), int(match[4]))


def plain_model(name: str | None) -> str:
    return re.sub(r"[ _-]", "", name or "").lower()


def pci_order(port: Port) -> tuple[int, str, int]:
    address = port["pci_address"] or port["device"]
    return len(address), address, port["number"]  # A PCI domain may have more than four digits.


def ports_of_kind(kind: PortOfKind, devices: list[Device], candidates: list[Port]) -> list[Port]:
    """Those of the kind, in PCI order. One that is down or slow keeps its place, by the best rate of like boards."""
    cards = {device["name"]: device for device in devices if not device["virtual_function"]}

    def board(port: Port) -> tuple[str | None, str | None]:
        return cards[port["device"]]["product"], cards[port["device"]]["board_id"]

    of_model = [
        port
        for port in sorted(candidates, key=pci_order)
        if port["device"] in cards and (not kind.model or plain_model(kind.model) in map(plain_model, board(port)))
    ]

    def best_rate(port: Port) -> float:
        return max(other["rate_gbps"] or 0 for other in of_model if board(other) == board(port))

    by_board = [port for port in of_model if kind.rate_gbps in (None, best_rate(port))]
    by_link = [port for port in of_model if port["rate_gbps"] and kind.rate_gbps in (None, port["rate_gbps"])]
    return by_link if len(by_link) == kind.total != len(by_board) else by_board
