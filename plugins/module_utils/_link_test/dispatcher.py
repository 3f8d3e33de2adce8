"""Starting a test's server when its client asks, so that any number of pairs takes two executions.

A host is in one test at a time, as client or as server, so that tests do not share a link. A pair takes its two hosts
in a fixed order, which keeps pairs from waiting for each other in a circle.
"""

from __future__ import annotations

import contextlib
import fcntl
import hmac
import json
import os
import select
import socket
import time
from collections.abc import Iterator
from functools import partial
from typing import TypedDict, cast

from .._core.detached import detach
from .._core.host import Host
from .._core.shapes import Verdict
from .._core.types import Json
from . import servers, tcp

PORT = 18515
SERVICE_PORTS = 64  # They follow PORT. A port is not always free again at once.
REQUEST_S = 10
DEAD_AFTER_S = 60
NOT_OURS = b"not of this run\n"


class Offer(TypedDict):
    token: str
    tests: dict[str, Json]  # By id.
    duration: int
    server_time_limit: int
    turn_limit: int


class Answer(Verdict):
    service_port: int


@contextlib.contextmanager
def whole_host(host: Host) -> Iterator[None]:
    """flock keeps no order. Without the second file, whoever has just had the host could take it again and again."""
    host.make_folder(servers.FOLDER)
    folder = host.root + servers.FOLDER
    with open(f"{folder}/lock", "wb") as lock:
        with open(f"{folder}/next", "wb") as next_in_line:
            fcntl.flock(next_in_line, fcntl.LOCK_EX)
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def watch_for_death(channel: socket.socket) -> None:
    """A turn may take hours to come, and a host that has lost its power or its link never hangs up."""
    channel.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    channel.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE, 10)
    channel.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPINTVL, 5)
    channel.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, DEAD_AFTER_S * 1000)


def requested_test(offer: Offer, request: bytes) -> Json | None:
    token, _space, name = request.strip().partition(b" ")
    is_ours = hmac.compare_digest(token, offer["token"].encode())
    return offer["tests"].get(name.decode(errors="replace")) if is_ours else None


def start_server(host: Host, offer: Offer, test: Json, count: int) -> tuple[int, Answer]:
    own = {**test, "service_port": PORT + 1 + count % SERVICE_PORTS}
    pid, log = servers.launch(host, own, {**offer, "server_time_limit": offer["turn_limit"]}, "asked")
    verdict = servers.await_start(host, own, pid, log)
    return pid, {"status": verdict["status"], "detail": verdict["detail"], "service_port": own["service_port"]}


def attend(host: Host, offer: Offer, client: socket.socket, count: int) -> None:
    client.settimeout(REQUEST_S)
    test = requested_test(offer, client.recv(200))
    if not test:
        client.sendall(NOT_OURS)
        return
    watch_for_death(client)
    with whole_host(host):
        pid, answer = start_server(host, offer, test, count)
        try:
            client.sendall(json.dumps(answer).encode() + b"\n")
            client.settimeout(offer["turn_limit"])
            client.recv(1)  # The client hangs up when it is done.
        finally:
            servers.stop(host, [pid])


def serve(host: Host, offer: Offer, listeners: list[socket.socket]) -> None:
    os.setpgid(0, 0)
    servers.note_process(host, os.getpid())
    deadline, count = time.monotonic() + offer["server_time_limit"], 0
    while (left := deadline - time.monotonic()) > 0:
        for listener in select.select(listeners, [], [], left)[0]:
            count += 1
            with contextlib.suppress(OSError), listener.accept()[0] as client:
                attend(host, offer, client, count)


def open_for(host: Host, offer: Offer) -> dict[str, str]:
    """Give the addresses at which it cannot listen, and why."""
    listeners, refused = [], {}
    for address in {test["address"] for test in offer["tests"].values()}:
        try:
            listeners.append(socket.create_server((address, PORT), family=tcp.family_of(address), backlog=1024))
        except OSError as error:
            refused[address] = f"it cannot listen at {address} port {PORT}: {error.strerror}"
    host.make_folder(servers.FOLDER)
    if listeners:
        detach(partial(serve, host, offer, listeners), kept=[listener.fileno() for listener in listeners])
    for listener in listeners:
        listener.close()
    return refused


@contextlib.contextmanager
def server_for(host: Host, test: Json, token: str, turn_limit: int) -> Iterator[Answer]:
    """The client's side. It raises OSError if the other host cannot be asked."""
    with contextlib.ExitStack() as held:
        if not test["server_first"]:
            held.enter_context(whole_host(host))
        channel = held.enter_context(
            tcp.connected(test["source"] if test["test"] == "tcp" else None, test["address"], PORT)
        )
        watch_for_death(channel)
        channel.sendall(f"{token} {test['server']}\n".encode())
        channel.settimeout(turn_limit)
        received = b""
        while not received.endswith(b"\n"):
            data = channel.recv(4096)
            if not data:
                raise ConnectionError("it has closed the connection")
            received += data
        if received == NOT_OURS:
            raise ConnectionError("another run has taken that host over")
        if test["server_first"]:
            held.enter_context(whole_host(host))
        try:
            answer = cast("Answer", json.loads(received))
        except ValueError as error:
            raise ConnectionError("another program answers there") from error
        yield answer
