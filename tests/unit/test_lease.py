"""A listener stays while its run lives, and no longer. Its sockets and servers are real, and on loopback."""

import contextlib
import os
import socket
import subprocess
import sys
import threading
import time
from types import SimpleNamespace

import pytest
from lab.places import PROJECT

from plugins.module_utils._probes.traffic import dispatcher, heartbeat, lease, reception, servers
from plugins.module_utils._probes.traffic.options import OPTIONS, TEST
from plugins.module_utils._probes.traffic.pairs import Pairs

TOKEN, IDLE_S, PATIENCE_S = "a" * 32, 480, 60


def with_defaults(spec, **given):
    return {name: entry.get("default") for name, entry in spec.items()} | given


def until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0)
    for file in (lease, reception):
        monkeypatch.setattr(file, "time", SimpleNamespace(monotonic=lambda: clock.now))
    return clock


@pytest.fixture
def site(host, clock, monkeypatch):
    """A host whose listeners are threads, with one server on demand and one that runs all the time."""
    threads = []

    def detach(work, kept):
        listeners = [listener.dup() for listener in work.args[2]]
        threads.append(threading.Thread(target=dispatcher.take_requests, args=(*work.args[:2], listeners), daemon=True))
        threads[-1].start()

    def call(token=TOKEN):
        tests = [with_defaults(TEST, **tcp, id="s", on_demand=True), with_defaults(TEST, **tcp, service_port=port + 70)]
        options = with_defaults(OPTIONS, token=token, idle_limit=IDLE_S, server_time_limit=3600)
        return [verdict["status"] for verdict in Pairs(host, options).run(dict(enumerate(tests)), False).values()]

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    tcp = {"test": "tcp", "role": "server", "address": "127.0.0.1"}
    os.symlink("/proc", f"{host.root}/proc")
    monkeypatch.setattr(dispatcher, "PORT", port)
    monkeypatch.setattr(dispatcher, "LOOK_S", 0.005)
    monkeypatch.setattr(dispatcher, "detach", detach)
    assert call() == ["listening"] * 2
    yield SimpleNamespace(call=call, listeners=threads, port=port)
    clock.now = float("inf")
    threads[-1].join(PATIENCE_S)


def is_served(host, tmp_path):
    """By a client on another host."""
    other = type(host)(tmp_path / "other")
    os.makedirs(other.root, exist_ok=True)
    test = with_defaults(TEST, test="tcp", address="127.0.0.1", server="s")
    return (
        Pairs(other, with_defaults(OPTIONS, token=TOKEN, turn_limit=PATIENCE_S)).ask_and_run(test)["status"] == "passed"
    )


def test_without_a_sign_of_life_all_servers_end_and_a_later_call_brings_them_back(host, site, clock, tmp_path):
    (server,) = servers.noted(host)
    clock.now = IDLE_S + 1
    site.listeners[0].join(PATIENCE_S)
    assert (servers.birth(host, server), is_served(host, tmp_path)) == (None, False)
    assert site.call() == ["listening"] * 2
    assert is_served(host, tmp_path)


def test_the_same_call_again_only_renews(host, site, clock, tmp_path):
    started = servers.noted(host)
    clock.now = IDLE_S - 1
    assert site.call() == ["listening"] * 2
    clock.now = IDLE_S + 1
    assert (lease.end_if_due(host, None), len(site.listeners), servers.noted(host)) == (False, 1, started)
    assert site.call(token="b" * 32) == ["failed"] * 2
    assert is_served(host, tmp_path)


def test_only_the_runs_own_clients_keep_it_up(host, site, clock, monkeypatch):
    clock.now = 100
    with socket.create_connection(("127.0.0.1", site.port)) as stranger:
        stranger.sendall(dispatcher.sign_of_life("b" * 32))
        assert stranger.recv(99) == dispatcher.NOT_OURS
    assert float(host.value(lease.PATH)) == IDLE_S
    monkeypatch.setattr(heartbeat, "BEAT_S", 0.005)
    monkeypatch.setattr(Pairs, "ask_and_run", lambda *_: until(lambda: float(host.value(lease.PATH)) == 100 + IDLE_S))
    slow_test = with_defaults(TEST, test="tcp", address="127.0.0.1", server="s")
    Pairs(host, with_defaults(OPTIONS, token=TOKEN, idle_limit=IDLE_S)).run({0: slow_test}, False)


def test_a_client_knows_that_its_run_is_cut_off():
    script = "from plugins.module_utils._probes.traffic.heartbeat import *; print(is_connected(), flush=True)"
    argv = [sys.executable, "-c", f"{script}; input(); print(is_connected())"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(argv, cwd=PROJECT, text=True, **pipes) as module:
        assert module.stdout.readline() == "True\n"
        module.stderr.close()
        module.stdin.write("\n")
        module.stdin.flush()
        assert module.stdout.readline() == "False\n"


def test_silent_strangers_hold_up_no_test(host, site, tmp_path, monkeypatch):
    """The clock stands still, so none of them is dismissed for its silence."""
    monkeypatch.setattr(reception, "MOST_UNREAD", 10)
    with contextlib.ExitStack() as held:
        strangers = [held.enter_context(socket.create_connection(("127.0.0.1", site.port))) for _n in range(30)]
        assert is_served(host, tmp_path)
        assert strangers[0].recv(1) == b""
