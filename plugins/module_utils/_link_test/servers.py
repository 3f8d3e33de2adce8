"""Test servers. They are detached, since Ansible runs no more than `forks` hosts at once, and each has a time limit."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess

from .._core import stored
from .._core.commands import environment
from .._core.host import Host
from .._core.shapes import Verdict
from .._core.types import Json
from .._core.waiting import wait_until
from . import tools

FOLDER = f"{stored.RUN_FOLDER}/link-test"
TCP_LISTENING = "0A"
START_S = 30


def birth(host: Host, pid: int) -> str | None:
    """A process's start time tells it from a later one with the same id. None once it has ended."""
    fields = (host.read(f"/proc/{pid}/stat") or "").rpartition(")")[2].split()
    return fields[19] if fields and fields[0] != "Z" else None


def is_listening(host: Host, port: int) -> bool:
    """Looked up, not tried: these servers take one connection and exit."""
    lines = [line.split() for table in ("tcp", "tcp6") for line in (host.read(f"/proc/net/{table}") or "").splitlines()]
    return any(line[1].endswith(f":{port:04X}") and line[3] == TCP_LISTENING for line in lines)


def has_rdma_device_open(host: Host, pid: int) -> bool:
    children = (host.value(f"/proc/{pid}/task/{pid}/children") or "").split()
    targets = [host.link(path) or "" for child in children for path in host.glob(f"/proc/{child}/fd/*")]
    return not children or any(target.startswith("/dev/infiniband/") for target in targets)


def launch(host: Host, test: Json, options: Json, number: int) -> tuple[int, str]:
    host.make_folder(FOLDER)
    log = f"{FOLDER}/{number}.log"
    argv = ["timeout", "--kill-after=5", str(options["server_time_limit"]), *tools.command(test, options["duration"])]
    with open(host.root + log, "wb") as output:
        process = subprocess.Popen(  # pylint: disable=ansible-bad-function
            argv,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            env=environment(),
            cwd="/",
            start_new_session=True,
        )
    host.write(f"{FOLDER}/{process.pid}.pid", birth(host, process.pid) or "")
    return process.pid, log


def await_start(host: Host, test: Json, pid: int, log: str) -> Verdict:
    def is_ready() -> bool:
        if tools.listens_on_tcp(test):
            return is_listening(host, test["service_port"])
        return has_rdma_device_open(host, pid)

    started = wait_until(lambda: not birth(host, pid) or is_ready(), START_S, interval=0.2)
    if started and birth(host, pid):
        return {"status": "listening", "detail": ""}
    return {
        "status": "failed",
        "detail": f"its server did not start: {' '.join((host.read(log) or '').split())[-300:]}",
    }


def stop_all(host: Host) -> int:
    """End the servers that this module started, and no other process."""
    noted = {int(name[:-4]): host.value(f"{FOLDER}/{name}") for name in host.names(FOLDER) if name.endswith(".pid")}
    alive = [pid for pid, born in noted.items() if born and birth(host, pid) == born]
    for pid in alive:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(pid, signal.SIGKILL)
    wait_until(lambda: not any(birth(host, pid) for pid in alive), 10, interval=0.1)
    host.remove_tree(FOLDER)
    return len(alive)
