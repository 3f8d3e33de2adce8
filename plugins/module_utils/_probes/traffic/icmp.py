"""Unfragmented pings, sent from here: no ping program is needed, and no process is started."""

from __future__ import annotations

import contextlib
import os
import select
import socket
import struct
import time
from collections.abc import Iterator

from ..._core.shapes import Verdict
from .options import Test

# For each family: protocol, request type, reply type, header bytes, and the option that forbids fragments.
IPV4 = (socket.IPPROTO_ICMP, 8, 0, 28, (socket.IPPROTO_IP, 10))
IPV6 = (socket.IPPROTO_ICMPV6, 128, 129, 48, (socket.IPPROTO_IPV6, 23))
PMTUDISC_PROBE = 3  # Never fragment, and ignore a path MTU learnt earlier.
SO_RCVBUFFORCE = 33
SMALL_PACKET = 84
RESEND_S = 0.5
PACE_S = 0.02
STRAGGLERS_S = 2
TIMING_S = 0.3


def checksum(packet: bytes) -> int:
    total = int.from_bytes(packet + b"\0" * (len(packet) % 2), "big") % 0xFFFF
    return 0xFFFF - total if total else 0


class Echoes:
    """Requests of one size to one address."""

    def __init__(self, channel: socket.socket, address: str, size: int) -> None:
        self.channel, self.address = channel, address
        _protocol, self.request, self.reply, overhead, _option = IPV6 if ":" in address else IPV4
        self.payload = (os.urandom(8) + bytes(range(256)) * 257)[: size - overhead]
        self.sent: list[float] = []
        self.round_trips: dict[int, float] = {}  # In seconds, by the request's number.

    def send(self) -> None:
        body = self.payload[:2] + struct.pack("!H", len(self.sent)) + self.payload
        packet = struct.pack("!BBH", self.request, 0, checksum(bytes([self.request, 0]) + body)) + body
        self.sent.append(time.monotonic())
        self.channel.sendto(packet, (self.address, 0))

    def listen(self, limit: float, enough: int) -> None:
        deadline = time.monotonic() + limit
        while len(self.round_trips) < enough and (left := deadline - time.monotonic()) > 0:
            if not select.select([self.channel], [], [], left)[0]:
                return
            packet = self.channel.recv(2**17)
            message = packet if ":" in self.address else packet[(packet[0] & 15) * 4 :]
            if message[0] == self.reply and message[8:] == self.payload:
                number = int.from_bytes(message[6:8], "big")
                self.round_trips.setdefault(number, time.monotonic() - self.sent[number])


@contextlib.contextmanager
def echoes(test: Test, size: int) -> Iterator[Echoes]:
    is_ipv6 = ":" in test["address"]
    protocol, _request, _reply, _overhead, no_fragments = IPV6 if is_ipv6 else IPV4
    with socket.socket(socket.AF_INET6 if is_ipv6 else socket.AF_INET, socket.SOCK_RAW, protocol) as channel:
        channel.setsockopt(*no_fragments, PMTUDISC_PROBE)
        channel.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 2**20)
        # A raw socket gets every other test's packets too, and what overflows it would count as lost.
        with contextlib.suppress(PermissionError):
            channel.setsockopt(socket.SOL_SOCKET, SO_RCVBUFFORCE, 2**25)
        if test["interface"]:
            channel.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, test["interface"].encode())
        if test["source"]:
            channel.bind((test["source"], 0))
        yield Echoes(channel, test["address"], size)


def first_echo(test: Test, size: int, limit: float) -> float | None:
    """Give the round trip. Requests are repeated: the first may be lost while a path is set up."""
    with echoes(test, size) as probe:
        while not probe.round_trips and len(probe.sent) < limit / RESEND_S:
            probe.send()
            probe.listen(RESEND_S, 1)
    return min(probe.round_trips.values(), default=None)


def series(test: Test, size: int) -> int:
    """Give how many requests were answered. One follows the other, so that no queue overflows."""
    with echoes(test, size) as probe:
        for _number in range(test["count"]):
            answered = len(probe.round_trips)
            with contextlib.suppress(PermissionError):  # The host's own filter has dropped it.
                probe.send()
            probe.listen(PACE_S, answered + 1)
        probe.listen(STRAGGLERS_S, test["count"])
    return len(probe.round_trips)


def measure(test: Test, size: int, first_round_trip: float) -> Verdict:
    """One lost packet may be chance, so a series that loses any is repeated."""
    count, answered = test["count"], series(test, size)
    if answered == count or (answered_again := series(test, size)) == count:
        return {
            "status": "passed",
            "latency_us": round(first_round_trip * 1e6),
            "detail": f"{size} bytes, unfragmented",
        }
    lost = 2 * count - answered - answered_again
    return {"status": "failed", "lost": lost, "detail": f"{lost} of {2 * count} pings to {test['address']} were lost"}


def ping(test: Test, limit: float) -> Verdict:
    size = test["size"] or SMALL_PACKET
    try:
        round_trip = first_echo(test, size, limit)
        small_passes = round_trip is None and size > SMALL_PACKET and first_echo(test, SMALL_PACKET, limit) is not None
        if small_passes:  # The path may only just have come up.
            round_trip = first_echo(test, size, limit / 2)
        if round_trip is not None:
            return measure(test, size, round_trip)
    except OSError as error:
        if isinstance(error, PermissionError) and os.geteuid() != 0:
            return {"status": "not_run", "detail": "pings need root"}
        return {"status": "failed", "detail": f"cannot send {size} bytes to {test['address']}: {error.strerror}"}
    detail = f"{test['address']} does not answer"
    if small_passes:
        detail = f"{test['address']} answers {SMALL_PACKET} bytes but not {size}"
    return {"status": "failed", "small_packets_pass": small_passes, "detail": detail}


def best_latency_us(test: Test, known: float) -> float:
    """For when the other tests are done, since beside them a round trip measures this process more than the path."""
    with contextlib.suppress(OSError), echoes(test, SMALL_PACKET) as probe:
        deadline = time.monotonic() + TIMING_S
        while len(probe.sent) < test["count"] and time.monotonic() < deadline:
            probe.send()
            probe.listen(RESEND_S, len(probe.sent))
        return min([known, *(round(seconds * 1e6) for seconds in probe.round_trips.values())])
    return known


def isolation(test: Test, limit: float) -> Verdict:
    """It passes if nothing answers."""
    try:
        is_reached = first_echo(test, SMALL_PACKET, limit) is not None
    except OSError as error:
        return {"status": "not_run", "detail": f"cannot send to {test['address']}: {error.strerror}"}
    if is_reached:
        return {"status": "failed", "detail": f"{test['address']} answers"}
    return {"status": "passed", "detail": f"{test['address']} does not answer"}
