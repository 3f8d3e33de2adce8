"""Unix sockets that join the guests' NICs to the switches and to their shared Ethernet segment."""

from __future__ import annotations

import asyncio
import contextlib
import functools
from collections.abc import AsyncIterator, Callable
from pathlib import Path

from . import places
from .layouts import Guest
from .switch import Port, Switch

ETHERNET_SOCKET = places.RUN / "ethernet.sock"


def cable_socket(cable: str) -> Path:
    return places.RUN / f"{cable}.sock"


async def packets(reader: asyncio.StreamReader) -> AsyncIterator[bytes]:
    """Read QEMU's stream framing: a length, then the packet."""
    with contextlib.suppress(asyncio.IncompleteReadError, ConnectionError):
        while True:
            yield await reader.readexactly(int.from_bytes(await reader.readexactly(4), "big"))


def transmitter(writer: asyncio.StreamWriter) -> Callable[[bytes], None]:
    return lambda packet: writer.write(len(packet).to_bytes(4, "big") + packet)


class Wiring:
    def __init__(self) -> None:
        self.switches: dict[int, Switch] = {}
        self.ports: dict[str, Port] = {}
        self.stations: dict[Callable[[bytes], None], bytes] = {}

    async def lay(self, guests: tuple[Guest, ...]) -> None:
        await asyncio.start_unix_server(self.join_ethernet, ETHERNET_SOCKET)
        for guest in guests:
            for index, adapter in enumerate(guest.adapters):
                switch = self.switches.setdefault(adapter.switch, Switch(adapter.switch))
                number = guest.number + 4 * index
                self.ports[guest.cable(index)] = switch.ports[number]
                plug = functools.partial(self.plug, switch, number)
                await asyncio.start_unix_server(plug, cable_socket(guest.cable(index)))

    @staticmethod
    async def plug(switch: Switch, number: int, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        switch.ports[number].transmit = transmitter(writer)
        async for packet in packets(reader):
            switch.receive(number, packet)
        switch.ports[number].transmit = None

    async def join_ethernet(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        own = transmitter(writer)
        self.stations[own] = b""
        async for packet in packets(reader):
            self.stations[own] = packet[6:12]
            addressed = [station for station, address in self.stations.items() if address == packet[:6]]
            for station in addressed or self.stations:
                if station is not own:
                    station(packet)
        del self.stations[own]
