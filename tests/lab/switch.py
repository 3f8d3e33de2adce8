"""A one-chip InfiniBand switch for guests that run softib: forwarding and its management agent."""

from __future__ import annotations

import itertools
import struct
import time
from collections.abc import Callable
from dataclasses import dataclass, field

ETHERNET = b"\xff" * 6 + b"\x02\x1b\x00\x00\x00\x00" + b"\x88\xb5"
FRAME = struct.Struct(">BBHHHHIIII32s")  # struct frame in softib.h
HELLO, LINK, UD, LAST = 0, 1, 2, 2
DOWN, INIT, ACTIVE = 1, 2, 4
GET, SET, GET_RESPONSE = 0x01, 0x02, 0x81
DIRECTED, PERFORMANCE = 0x81, 0x04
NODE_DESC, NODE_INFO, SWITCH_INFO, GUID_INFO, PORT_INFO, PKEY_TABLE = 0x10, 0x11, 0x12, 0x14, 0x15, 0x16
SL_TO_VL, VL_ARBITRATION, LINEAR_TABLE, MULTICAST_TABLE = 0x17, 0x18, 0x19, 0x1B
STORED_TABLES = (GUID_INFO, PKEY_TABLE, SL_TO_VL, VL_ARBITRATION, LINEAR_TABLE, MULTICAST_TABLE)
WIDTH_CODES = {0: 0, 1: 1, 4: 2}
FIRST_GUID = 0x021BFF0000000000
PORT_COUNT = 8
SILENCE_S = 15
epochs = itertools.count(int(time.time()))


@dataclass
class Cable:
    """The condition of a cable; tests spoil it."""

    width: int = 4
    largest_payload: int = 4096
    noisy: bool = False


def blank_port_info() -> bytearray:
    info = bytearray(64)
    info[8:10] = b"\xfe\x80"
    info[29:38] = bytes([3, 3, 2, 0x70 | DOWN, 0x22, 0, 0x47, 0x50, 0x10])
    info[41], info[43], info[50], info[52] = 5, 0x10, 1, 16
    return info


@dataclass
class Port:
    info: bytearray = field(default_factory=blank_port_info)
    cable: Cable = field(default_factory=Cable)
    transmit: Callable[[bytes], None] | None = None
    link: tuple[int, int] = (0, 0)  # the adapter's nonce, and the width code
    epoch: int = 0
    heard: float = 0.0
    capabilities: int = 0
    symbol_errors: int = 0

    @property
    def state(self) -> int:
        return self.info[32] & 15

    @property
    def is_active_at_its_width(self) -> bool:
        return self.state == ACTIVE and self.link[1] == WIDTH_CODES[self.cable.width]

    def set_state(self, state: int) -> None:
        self.info[32:34] = bytes([0x70 | state, 0x22 if state == DOWN else 0x52])

    def write(self, frame: bytes) -> None:
        if self.transmit and len(frame) - FRAME.size <= self.cable.largest_payload:
            self.transmit(ETHERNET + frame)


class Switch:
    def __init__(self, number: int) -> None:
        self.guid = FIRST_GUID + number
        self.description = f"lab switch {number}".encode()
        self.ports = [Port() for _number in range(PORT_COUNT + 1)]
        self.ports[0].set_state(ACTIVE)
        self.info = bytearray(64)
        struct.pack_into(">HHH", self.info, 0, 0xC000, 0, 1024)
        self.tables = {(PKEY_TABLE, 0): b"\xff\xff", (GUID_INFO, 0): self.guid.to_bytes(8, "big")}

    def ask_for_sweep(self) -> None:
        """Raise PortStateChange, which the subnet manager polls. It stands in for traps."""
        self.info[11] |= 4

    def set_link(self, port: Port, nonce: int, width: int) -> None:
        if port.link != (nonce, width):
            port.link, port.epoch = (nonce, width), next(epochs)
            port.info[31] = width or 2
            port.set_state(INIT if width else DOWN)
            self.ask_for_sweep()

    def drop_silent_links(self) -> None:
        for port in self.ports[1:]:
            if not port.transmit or time.monotonic() - port.heard > SILENCE_S:
                self.set_link(port, 0, 0)

    def hello(self, port: Port, nonce: int, capabilities: int) -> None:
        width = WIDTH_CODES[port.cable.width]
        port.heard = time.monotonic()
        port.symbol_errors += 7 * port.cable.noisy
        if port.capabilities != capabilities:
            port.capabilities = capabilities
            self.ask_for_sweep()
        self.set_link(port, nonce, width)
        port.write(FRAME.pack(LINK, width, 0, 0, 0, 0, 0, 0, port.symbol_errors, port.epoch, b""))

    def send(self, number: int, frame: bytes) -> None:
        if 0 < number < len(self.ports) and self.ports[number].state != DOWN:
            self.ports[number].write(frame)

    def receive(self, number: int, packet: bytes) -> None:
        if packet[12:14] != ETHERNET[12:]:
            return
        port, frame = self.ports[number], packet[len(ETHERNET) :]
        kind, _flags, dlid, slid, pkey, size, dqp, sqp, qkey, offset, _gids = FRAME.unpack_from(frame)
        if kind == HELLO:
            self.hello(port, offset, qkey)
        elif port.state == DOWN or size > port.cable.largest_payload:
            return
        elif dlid == 0xFFFF or dlid.to_bytes(2, "big") == self.ports[0].info[16:18]:
            mad = bytearray(frame[FRAME.size : FRAME.size + size])
            out = self.manage(number, mad)
            if mad[1] == DIRECTED:
                slid = dlid = 0xFFFF
            self.send(out, FRAME.pack(UD, LAST, slid, dlid, pkey, size, sqp, dqp, qkey, 0, b"") + mad)
        elif dlid >= 0xC000:
            for other in range(1, len(self.ports)):
                if other != number:
                    self.send(other, frame)
        else:
            self.send(self.tables.get((LINEAR_TABLE, dlid // 64), bytes(64))[dlid % 64], frame)

    def manage(self, number: int, mad: bytearray) -> int:
        """Forward or answer a management datagram in place; return the port it leaves by."""
        directed = mad[1] == DIRECTED
        if directed and mad[4] & 0x80:
            mad[6] -= 1
            return mad[192 + mad[6]]
        if directed:
            mad[192 + mad[6]] = number
            if mad[6] < mad[7]:
                mad[6] += 1
                return mad[128 + mad[6]]
        if mad[3] not in (GET, SET):
            return 0
        attribute, modifier = struct.unpack_from(">H2xI", mad, 16)
        new = bytes(mad[64:128]) if mad[3] == SET else None
        data = b"" if mad[1] == PERFORMANCE else self.attribute(number, attribute, modifier, new)
        mad[3:6] = bytes([GET_RESPONSE, 0x80 if directed else 0, 0x0C if data is None else 0])
        mad[64:128] = (data or b"").ljust(64, b"\0")
        return number

    def attribute(self, number: int, attribute: int, modifier: int, new: bytes | None) -> bytes | None:
        if attribute == NODE_DESC:
            return self.description
        if attribute == NODE_INFO:
            return struct.pack(">BBBBQQQHHIB", 1, 1, 2, PORT_COUNT, *[self.guid] * 3, 32, 0, 0, number)
        if attribute == SWITCH_INFO:
            if new:
                self.info[6:11] = new[6:11]
                self.info[11] = new[11] & 0xF8 | self.info[11] & 4 & ~new[11]
            return bytes(self.info)
        if attribute == PORT_INFO and modifier & 0xFF < len(self.ports):
            port = self.ports[modifier & 0xFF]
            if new:
                for start, end in ((8, 20), (34, 35), (36, 37), (42, 44), (51, 52), (53, 54)):
                    port.info[start:end] = new[start:end]
                if new[32] & 15 and port.state != DOWN:
                    port.set_state(max(new[32] & 15, INIT))
            port.info[28] = number
            return bytes(port.info)
        if attribute in STORED_TABLES:
            if new:
                self.tables[attribute, modifier] = new
            return self.tables.get((attribute, modifier), b"")
        return None
