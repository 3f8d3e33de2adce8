"""Servers on demand. The sockets are real, and on loopback; no server is started."""

import contextlib
import fcntl
import queue
import socket
import threading

import pytest

from plugins.module_utils._core.commands import Result
from plugins.module_utils._core.host import Host
from plugins.module_utils._probes.traffic import dispatcher, run, servers, tcp
from plugins.module_utils._probes.traffic.options import OPTIONS, TEST
from plugins.module_utils._probes.traffic.pairs import Pairs

TOKEN, LATER_TOKEN = "a" * 32, "b" * 32
LISTENING = {"status": "listening", "detail": "", "service_port": 1}


def with_defaults(spec, **given):
    return {name: entry.get("default") for name, entry in spec.items()} | given


def client(test, **given):
    return with_defaults(TEST, test=test, device="mlx5_0", address="127.0.0.1", **given)


@pytest.fixture
def channels(monkeypatch, tmp_path):
    """Both ends of one request to another host."""
    ends, connected = [], tcp.connected

    @contextlib.contextmanager
    def noting(*arguments):
        with connected(*arguments) as channel:
            ends.append(channel)
            yield channel

    def attend():
        with listener.accept()[0] as channel:
            ends.append(channel)
            other, waiting = Host(str(tmp_path / "other")), queue.Queue()
            offer = {"token": TOKEN, "tests": {"s": client("tcp")}, "turn_limit": 60, "idle_limit": None}
            dispatcher.take_request(other, offer, waiting, channel, channel.recv(200))
            if not waiting.empty():
                dispatcher.attend(other, offer, *waiting.get(), 0)

    (tmp_path / "other").mkdir()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        monkeypatch.setattr(dispatcher, "PORT", listener.getsockname()[1])
        monkeypatch.setattr(dispatcher, "start_server", lambda *_arguments: (0, LISTENING))
        monkeypatch.setattr(tcp, "connected", noting)
        thread = threading.Thread(target=attend, daemon=True)
        thread.start()
        yield ends
        thread.join(60)


def test_both_ends_of_a_request_would_notice_a_dead_host(host, channels):
    with dispatcher.server_for(host, client("tcp", server="s"), TOKEN, 60) as answer:
        assert (answer, len(channels)) == (LISTENING, 2)
        for channel in channels:
            assert channel.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)
            assert channel.getsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT) == 60_000


@pytest.mark.usefixtures("channels")
def test_a_run_is_told_that_another_has_taken_over(host):
    verdict = Pairs(host, with_defaults(OPTIONS, token=LATER_TOKEN)).ask_and_run(client("tcp", server="s"))
    assert verdict["status"] == "failed" and "another run" in verdict["detail"]


def test_whoever_waits_for_the_host_is_not_overtaken(host, monkeypatch):
    flock, may_overtake = fcntl.flock, []

    def look_before_waiting(file, operation):
        if file.name.endswith("/lock"):
            with open(f"{host.root}{servers.FOLDER}/next", "wb") as other, contextlib.suppress(BlockingIOError):
                flock(other, fcntl.LOCK_EX | fcntl.LOCK_NB)
                may_overtake.append(True)
        flock(file, operation)

    monkeypatch.setattr(fcntl, "flock", look_before_waiting)
    with dispatcher.whole_host(host), open(f"{host.root}{servers.FOLDER}/next", "wb") as other:
        flock(other, fcntl.LOCK_EX | fcntl.LOCK_NB)  # The place in line is free again.
    assert not may_overtake


def test_a_host_that_cannot_be_asked_fails_the_first_test_of_any_kind(host, monkeypatch):
    def refuse(*_arguments):
        raise TimeoutError("timed out")

    monkeypatch.setattr(tcp, "connected", refuse)
    pairs = Pairs(host, with_defaults(OPTIONS, token=TOKEN))
    statuses = [pairs.ask_and_run(client(test, server="s"))["status"] for test in ("rping", "rping", "write_bw")]
    assert statuses == ["failed", "not_run", "failed"]


@pytest.mark.parametrize(
    ("token", "tests", "stays"),
    [(TOKEN, [], True), (LATER_TOKEN, [], False), (None, [], False), (TOKEN, [client("rping")], False)],
    ids=["an earlier run ends", "its own run ends", "no token", "a run begins"],
)
def test_a_run_that_ends_spares_a_later_ones_servers(host, monkeypatch, token, tests, stays):
    monkeypatch.setattr(dispatcher, "open_for", lambda *_arguments: {})
    server = client("tcp", role="server", id="s", on_demand=True)
    run.run_tests(host, with_defaults(OPTIONS, tests=[server], token=LATER_TOKEN), check_mode=False)
    run.run_tests(host, with_defaults(OPTIONS, tests=tests, token=token, stop_servers=True), check_mode=False)
    assert host.exists(servers.FOLDER) == stays


def test_a_server_is_not_ready_before_its_program_runs(host):
    assert servers.has_rdma_device_open(host, 7)  # This kernel cannot tell.
    host.write("/proc/7/task/7/children", "")
    assert not servers.has_rdma_device_open(host, 7)
    host.write("/proc/7/task/7/children", "8 ")
    host.symlink("/proc/8/fd/3", "/dev/infiniband/rdma_cm")
    assert servers.has_rdma_device_open(host, 7)


@pytest.mark.parametrize("refusal", ["cma event RDMA_CM_EVENT_REJECTED, error 8", "Unexpected CM event bl blka 8"])
def test_a_client_that_comes_before_the_listener_tries_again(host, monkeypatch, refusal):
    monkeypatch.setattr("time.sleep", lambda _seconds: None)
    table = " #bytes #iterations BW peak[Gb/sec] BW average[Gb/sec]\n 65536 710 0.00 9.50\n"
    replies = [Result([], 1, "", refusal), Result([], 0, table)]
    host.answers["ib_write_bw"] = lambda _argv: replies.pop(0)
    assert Pairs(host, with_defaults(OPTIONS)).run_client(client("write_bw", rdma_cm=True))["status"] == "passed"
