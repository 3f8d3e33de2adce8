"""Start, steer and stop the lab."""

from __future__ import annotations

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from typing import Any

from . import access, images, places, qemu
from .errors import LabError
from .layouts import LAYOUTS, Guest

BOOT_LIMIT_S = 400
SWEEP_LIMIT_S = 120


def order(verb: str, /, **arguments: object) -> dict[str, Any]:
    """Send an order to the supervisor; the answer is the lab's status."""
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(str(places.CONTROL_SOCKET))
        connection.sendall(json.dumps([verb, arguments]).encode() + b"\n")
        answer = connection.makefile().read()
    if not answer:
        raise LabError(f"the lab did not carry out {verb} {arguments}; see {places.RUN}/supervisor.log")
    return dict(json.loads(answer))


def is_running() -> bool:
    try:
        order("status")
    except OSError:
        return False
    return True


def guests() -> dict[str, Guest]:
    return {guest.name: guest for guest in LAYOUTS[order("status")["layout"]]}


def boot_failure(guest: Guest, problem: str) -> LabError:
    logs = (places.RUN / f"{guest.name}.qemu", qemu.console_log(guest))
    tails = [f"--- {log}\n{log.read_text(errors='replace')[-2000:]}" for log in logs if log.exists()]
    return LabError("\n".join([f"{guest.name} {problem}.", *tails]))


def wait_for_boot(guest: Guest, earlier_boot: str = "") -> None:
    started = reported = time.monotonic()
    while True:
        probe = access.ssh(guest.name, "systemctl is-system-running --wait; cat /proc/sys/kernel/random/boot_id")
        answer = probe.stdout.split()
        if answer[:1] in (["running"], ["degraded"]) and answer[-1] != earlier_boot:
            return
        if guest.name not in order("status")["running"]:
            raise boot_failure(guest, "stopped while booting")
        if "Kernel panic" in qemu.console_log(guest).read_text(errors="replace"):
            raise boot_failure(guest, "panicked")
        if time.monotonic() - started > BOOT_LIMIT_S:
            raise boot_failure(guest, f"did not answer ssh in {BOOT_LIMIT_S} s ({probe.stderr.strip()})")
        if time.monotonic() - reported > 20:
            reported = time.monotonic()
            print(f"lab: waiting for {guest.name} ({reported - started:.0f} s)", flush=True)
        time.sleep(1)


def set_width(cable: str, width: int) -> None:
    """A link that changes its width goes down, and stays so until the subnet manager's next sweep."""
    comes_back = width > 0 and cable in order("status")["active"]
    deadline = time.monotonic() + SWEEP_LIMIT_S
    order("cable", name=cable, width=width)
    while comes_back and cable not in order("status")["active"]:
        if time.monotonic() > deadline:
            raise LabError(f"no subnet manager brought {cable} up again in {SWEEP_LIMIT_S} s. Check that opensm runs.")
        time.sleep(0.5)


def start_supervisor(layout: str, accelerator: str) -> subprocess.Popen[bytes]:
    # With an owner, the lab ends when that process does, however it ends.
    owner = os.environ.get("LAB_OWNER_PID", "0")
    with (places.RUN / "supervisor.log").open("w") as log:
        return subprocess.Popen(
            [sys.executable, "-m", "lab.supervisor", layout, accelerator, owner],
            cwd=places.SOURCE.parent,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )


def up(layout: str) -> None:
    if is_running():
        raise LabError("a lab is running already. End it with: make lab-down")
    images.ensure({guest.release for guest in LAYOUTS[layout]})
    shutil.rmtree(places.RUN, ignore_errors=True)
    places.RUN.mkdir(mode=0o700)
    access.write_files(LAYOUTS[layout])
    for guest in LAYOUTS[layout]:
        disk = ["-f", "qcow2", "-F", "raw", "-b", str(images.folder(guest.release) / "root.img")]
        subprocess.run(["qemu-img", "create", "-q", *disk, qemu.overlay(guest)], check=True)
    accelerator = qemu.best_accelerator(images.folder(LAYOUTS[layout][0].release))
    print(f"lab: booting '{layout}' with {'KVM' if accelerator == 'kvm' else 'software emulation'}", flush=True)
    started = time.monotonic()
    supervisor = start_supervisor(layout, accelerator)
    try:
        while not is_running():
            if supervisor.poll() is not None:
                raise LabError("the lab did not start:\n" + (places.RUN / "supervisor.log").read_text())
            time.sleep(0.2)
        for guest in LAYOUTS[layout]:
            wait_for_boot(guest)
            print(f"lab: {guest.name} is up after {time.monotonic() - started:.0f} s", flush=True)
    except BaseException:
        supervisor.terminate()
        supervisor.wait()
        raise


def down() -> None:
    if is_running():
        order("stop")
    shutil.rmtree(places.RUN, ignore_errors=True)
