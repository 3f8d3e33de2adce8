"""Data over TCP, from a socket that is bound to no interface: as an application would send it."""

from __future__ import annotations

import contextlib
import socket
import sys
import time
from collections.abc import Iterator

from ..._core.shapes import Verdict
from .options import Test

# The server outlives the module, whose files are gone by then. It echoes, and so tries both directions.
SERVER = """
import socket, sys
family = socket.AF_INET6 if ":" in sys.argv[1] else socket.AF_INET
peer = socket.create_server((sys.argv[1], int(sys.argv[2])), family=family).accept()[0]
peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
for data in iter(lambda: peer.recv(2**16), b""):
    peer.sendall(data)
"""
BLOCK = bytes(range(256)) * 256
BLOCKS_IN_A_TURN = 4
TURNS = 8
LONGEST_S = 3
SILENCE_S = 10


def server_command(test: Test) -> list[str]:
    return [sys.executable, "-I", "-S", "-c", SERVER, test["address"], str(test["service_port"])]


def exchange(channel: socket.socket) -> None:
    channel.sendall(BLOCK)
    received = b""
    while len(received) < len(BLOCK):
        data = channel.recv(len(BLOCK))
        if not data:
            raise ConnectionError("the server has closed the connection")
        received += data
    if received != BLOCK:
        raise ConnectionError("the data came back changed")


def best_rate(channel: socket.socket) -> float:
    """In Gb/s. The best turn counts, so that a busy moment does not."""
    began, shortest = time.monotonic(), float("inf")
    for _turn in range(TURNS):
        started = time.monotonic()
        for _block in range(BLOCKS_IN_A_TURN):
            exchange(channel)
        shortest = min(shortest, time.monotonic() - started)
        if time.monotonic() - began > LONGEST_S:
            break
    return 2 * BLOCKS_IN_A_TURN * len(BLOCK) * 8 / shortest / 1e9


def family_of(address: str) -> socket.AddressFamily:
    return socket.AF_INET6 if ":" in address else socket.AF_INET


@contextlib.contextmanager
def connected(source: str | None, address: str, port: int) -> Iterator[socket.socket]:
    with socket.socket(family_of(address)) as channel:
        channel.settimeout(SILENCE_S)
        channel.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if source:
            channel.bind((source, 0))
        channel.connect((address, port))
        yield channel


def client(test: Test) -> Verdict:
    place, doing = f"{test['address']} port {test['service_port']}", "connecting to"
    try:
        with connected(test["source"], test["address"], test["service_port"]) as channel:
            doing = "sending to"
            rate = best_rate(channel)
    except OSError as error:
        return {"status": "failed", "detail": f"{doing} {place}: {error.strerror or error}"}
    return {"status": "passed", "detail": "data checked in both directions", "echo_gbps": round(rate, 6)}
