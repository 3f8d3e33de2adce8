"""The command line of a guest."""

from __future__ import annotations

import os
import subprocess
from pathlib import Path

from . import places
from .layouts import Guest
from .wiring import ETHERNET_SOCKET, cable_socket

QEMU = "qemu-system-x86_64"
SSH_PORT = 22022
# An old processor model in software: emulating AVX costs more than it gives.
ACCELERATORS = {"kvm": ["-accel", "kvm", "-cpu", "host"], "tcg": ["-accel", "tcg", "-cpu", "qemu64"]}
SELINUX_ARGUMENTS = ["security=selinux", "audit=1", "sysctl.kernel.printk_ratelimit=0"]  # Every denial is logged.
BACK_END_UNITS = {
    "networkmanager": ["NetworkManager.service", "NetworkManager-wait-online.service"],
    "ifupdown": ["networking.service", "ifup@.service", "ifupdown-pre.service"],
    "networkd": ["systemd-networkd.service", "systemd-networkd.socket"],
    "netplan": ["systemd-networkd.service", "systemd-networkd.socket"],
}
BACK_END_UNITS["networkmanager_and_networkd"] = BACK_END_UNITS["networkmanager"] + BACK_END_UNITS["networkd"]


def best_accelerator(image: Path) -> str:
    """Boot a kernel to find out: some hypervisors offer a /dev/kvm on which a guest never gets far."""
    if not os.access("/dev/kvm", os.R_OK | os.W_OK):
        return "tcg"
    probe = [QEMU, *ACCELERATORS["kvm"], "-m", "256", "-nodefaults", "-display", "none", "-no-reboot"]
    probe += ["-kernel", str(image / "vmlinuz"), "-append", "panic=-1"]  # With no disk it ends by itself.
    try:
        return "tcg" if subprocess.run(probe, capture_output=True, timeout=5, check=False).returncode else "kvm"
    except subprocess.TimeoutExpired:
        return "tcg"


def console_log(guest: Guest) -> Path:
    return places.RUN / f"{guest.name}.console"


def overlay(guest: Guest) -> Path:
    return places.RUN / f"{guest.name}.qcow2"


def kernel_arguments(guest: Guest) -> list[str]:
    others = {unit for units in BACK_END_UNITS.values() for unit in units} - set(BACK_END_UNITS[guest.back_end])
    return [
        *["root=/dev/vda", "rw", "console=ttyS0", "loglevel=4", "mitigations=off", "cryptomgr.notests"],
        *(SELINUX_ARGUMENTS if guest.release == "selinux" else ["audit=0"]),
        "norandmaps",  # The emulator can then reuse what it has translated of a library.
        *["init_on_alloc=0", "no_timer_check", f"systemd.hostname={guest.name}"],
        *["systemd.service_watchdogs=0", "udev.event_timeout=3600"],  # Or a starved guest loses its devices' events.
        *[f"lab_number={guest.number}", f"lab_back_end={guest.back_end}"],
        *[f"systemd.mask={unit}" for unit in sorted(others)],
    ]


def nic(name: str, slot: int, mac: str, back_end: str) -> list[str]:
    device = f"virtio-net-pci,netdev={name},mac={mac},addr={slot:x},romfile="
    return ["-netdev", f"{back_end},id={name}", "-device", device]


def stream(socket: Path) -> str:
    return f"stream,server=off,addr.type=unix,addr.path={socket}"


def command(guest: Guest, image: Path, accelerator: str, initrd: str | None, append: str) -> list[str]:
    # restrict=on keeps every packet of the management NIC on this machine.
    management = f"user,restrict=on,hostfwd=tcp:{guest.management_address}:{SSH_PORT}-:22"
    arguments = [
        *[QEMU, *ACCELERATORS[accelerator], "-m", "1536", "-display", "none", "-nodefaults"],
        *["-serial", f"file:{console_log(guest)}"],
        *["-kernel", str(image / "vmlinuz"), "-initrd", initrd or str(image / "initrd")],
        *["-append", " ".join([*kernel_arguments(guest), append])],
        *["-drive", f"file={overlay(guest)},if=none,id=disk,cache=unsafe"],
        *["-device", "virtio-blk-pci,drive=disk,addr=2", "-device", "virtio-rng-pci,addr=a"],
        *nic("management", 3, f"02:1a:00:00:{guest.number:02x}:01", management),
        *nic("shared", 9, f"02:1c:00:00:{guest.number:02x}:01", stream(ETHERNET_SOCKET)),
    ]
    for index, adapter in enumerate(guest.adapters):
        mac = f"02:1b:{adapter.datagram_only:02x}:00:{guest.number:02x}:{index + 1:02x}"
        arguments += nic(f"cable{index}", 4 + index, mac, stream(cable_socket(guest.cable(index))))
    return arguments
