"""Unfragmented pings, sent from here: no ping program is needed, and no process is started."""

from __future__ import annotations

import os
import select
import socket
import struct
import time

from .._core.shapes import Verdict
from .._core.types import Json

# For each family: protocol, request type, reply type, header bytes, and the option that forbids fragments.
IPV4 = (socket.IPPROTO_ICMP, 8, 0, 28, (socket.IPPROTO_IP, 10))
IPV6 = (socket.IPPROTO_ICMPV6, 128, 129, 48, (socket.IPPROTO_IPV6, 23))
PMTUDISC_PROBE = 3  # Never fragment, and ignore a path MTU learnt earlier.
SMALL_PACKET = 84
RESEND_S = 0.5


def checksum(packet: bytes) -> int:
    total = int.from_bytes(packet + b"\0" * (len(packet) % 2), "big") % 0xFFFF
    return 0xFFFF - total if total else 0


def echo(test: Json, size: int, limit: float) -> float | None:
    """Give the round trip in milliseconds. Requests are repeated: the first may be lost while a path is set up."""
    is_ipv6 = ":" in test["address"]
    protocol, request, reply, overhead, no_fragments = IPV6 if is_ipv6 else IPV4
    token = os.urandom(8)
    payload = (token + bytes(range(256)) * 257)[: size - overhead]
    with socket.socket(socket.AF_INET6 if is_ipv6 else socket.AF_INET, socket.SOCK_RAW, protocol) as channel:
        channel.setsockopt(*no_fragments, PMTUDISC_PROBE)
        channel.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 2**20)
        if test["interface"]:
            channel.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, test["interface"].encode())
        if test["source"]:
            channel.bind((test["source"], 0))
        sent: list[float] = []
        deadline = time.monotonic() + limit
        while (now := time.monotonic()) < deadline:
            if not sent or now - sent[-1] >= RESEND_S:
                body = token[:2] + struct.pack("!H", len(sent)) + payload
                packet = struct.pack("!BBH", request, 0, checksum(bytes([request, 0]) + body)) + body
                channel.sendto(packet, (test["address"], 0))
                sent.append(now)
            if select.select([channel], [], [], 0.1)[0]:
                packet = channel.recv(2**17)
                message = packet if is_ipv6 else packet[(packet[0] & 15) * 4 :]
                if message[0] == reply and message[8:] == payload:
                    return (time.monotonic() - sent[int.from_bytes(message[6:8], "big")]) * 1000
    return None


def ping(test: Json, limit: float) -> Verdict:
    size = test["size"] or SMALL_PACKET
    try:
        round_trip = echo(test, size, limit)
        small_passes = round_trip is None and size > SMALL_PACKET and echo(test, SMALL_PACKET, limit) is not None
        if small_passes:  # The path may only just have come up.
            round_trip = echo(test, size, limit / 2)
        if round_trip is not None:
            return {"status": "passed", "latency_us": round(round_trip * 1000), "detail": f"{size} bytes, unfragmented"}
    except PermissionError:
        return {"status": "not_run", "detail": "pings need root"}
    except OSError as error:
        return {"status": "failed", "detail": f"cannot send {size} bytes to {test['address']}: {error.strerror}"}
    detail = f"{test['address']} does not answer"
    if small_passes:
        detail = f"{test['address']} answers {SMALL_PACKET} bytes but not {size}"
    return {"status": "failed", "small_packets_pass": small_passes, "detail": detail}
