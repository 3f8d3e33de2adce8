"""Reasons not to begin with a new stack that can be seen without fetching it."""

from __future__ import annotations

import os
import re

from .._core.errors import FabricError
from .._core.host import Host
from .._core.types import Json
from .._core.versions import numbers
from .._facts.adapters import is_passed_through, read_adapters
from .target import Target, boot_kernel

DROPPED_AFTER_4_9 = ("ConnectX-2", "ConnectX-3", "ConnectX-3 Pro", "Connect-IB")
NEWER_THAN_4_9 = re.compile(r"ConnectX-([7-9]|1\d)|BlueField-[3-9]")
NEVER_SUPPORTED = ("InfiniHost", "Omni-Path", "TrueScale")
SECURE_BOOT = "/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
DKMS_KEYS = ("/var/lib/dkms/mok.pub", "/var/lib/shim-signed/mok/MOK.der")
ENROLLED = re.compile(r"already (enrolled|in db|in the built-in)")  # And not "in the enrollment request".
GIB = 2**30


def card_problems(host: Host, options: Json) -> list[str]:
    """The installer skips this check when it is told to leave the firmware alone."""
    is_old_line = options["stack"] == "mlnx_ofed" and numbers(options["version"]) < (5, 1)
    problems = []
    for adapter in read_adapters(host):
        if is_passed_through(adapter):
            continue
        product = adapter["product"]
        if product in DROPPED_AFTER_4_9 and not is_old_line:
            remedy = "Use the inbox stack, or MLNX_OFED 4.9"
        elif product in NEVER_SUPPORTED:
            remedy = "Use the inbox stack"
        elif is_old_line and NEWER_THAN_4_9.fullmatch(product):
            remedy = "Use the inbox stack, or a newer version"
        else:
            continue
        problems.append(
            f"{options['stack']} {options['version']} does not support the {product} at {adapter['pci_address']}, "
            f"which would be left without a driver. {remedy}."
        )
    return problems


def kernel_problems(host: Host, target: Target) -> list[str]:
    booting = boot_kernel(host)
    if booting in (None, target.kernel):
        return []
    return [f"Kernel {target.kernel} runs, but {booting} will boot and would have no driver. Reboot first."]


def secure_boot_problems(host: Host, method: str) -> list[str]:
    if not (host.read(SECURE_BOOT) or "").endswith("\x01"):
        return []
    if method == "dkms":
        answers = [
            host.run(["mokutil", "--test-key", key], check=False).output for key in filter(host.exists, DKMS_KEYS)
        ]
        accepted, remedy = any(map(ENROLLED.search, answers)), "Enrol DKMS's key with `mokutil --import`"
    elif method == "build":
        accepted, remedy = bool(os.environ.get("WITH_MOD_SIGN")), "Set WITH_MOD_SIGN and its keys in the environment"
    else:
        enrolled = host.run(["mokutil", "--list-enrolled"], check=False).out
        accepted, remedy = bool(re.search("Mellanox|NVIDIA", enrolled)), "Enrol NVIDIA's key with `mokutil --import`"
    return [] if accepted else [f"Secure Boot is on, and would reject the new modules. {remedy}, or turn it off."]


def host_problems(host: Host, options: Json, target: Target, method: str) -> list[str]:
    checks = {
        "cards": lambda: card_problems(host, options),
        "boot_kernel": lambda: kernel_problems(host, target),
        "secure_boot": lambda: secure_boot_problems(host, method),
    }
    return [
        problem
        for name, check in checks.items()
        if host.booted and name not in options["skip_checks"]
        for problem in check()
    ]


def check_space(host: Host, options: Json, archive_size: int, builds: bool) -> None:
    """Unpacking takes about the archive's size, a build copies that twice, and the packages are compressed."""
    if "disk_space" in options["skip_checks"]:
        return
    needs = {
        options["work_dir"]: archive_size * 4 + GIB if builds else archive_size * 2,
        "/usr": max(archive_size * 3, GIB),
    }
    for folder, size in needs.items():
        status = os.statvfs(host.root + folder)
        free = status.f_bavail * status.f_frsize
        if free < size:
            raise FabricError(
                f"{folder} has {free / GIB:.1f} GiB free, and the install needs {size / GIB:.1f}. "
                "Make room, or set work_dir to another folder."
            )
