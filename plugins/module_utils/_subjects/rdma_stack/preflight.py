"""Reasons not to begin with a new stack that can be seen without fetching it."""

from __future__ import annotations

import os
import re

from ..._core.distribution import distribution
from ..._core.errors import FabricError
from ..._core.host import Host
from ..._core.shapes import Adapter
from ..._core.versions import numbers
from ..._fabric.cards import is_passed_through
from ..._host.facts.adapters import read_adapters
from .options import Wanted
from .target import Target

DROPPED_AFTER_4_9 = ("ConnectX-2", "ConnectX-3", "ConnectX-3 Pro", "Connect-IB")
NEWER_THAN_4_9 = re.compile(r"ConnectX-([7-9]|1\d)|BlueField-[3-9]")
NEVER_SUPPORTED = ("InfiniHost", "Omni-Path", "TrueScale")
NEWER_THAN_MLNX_OFED = re.compile(r"ConnectX-([89]|1\d)|BlueField-[3-9]")
NEWER_THAN_DOCA_2_9 = re.compile(r"ConnectX-([89]|1\d)|BlueField-[4-9]")
CONNECTX_4 = ("1013", "1014")  # By device id, since the 4 Lx has the same name here and is still supported.
SECURE_BOOT = "/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
VALIDATION_OFF = "/sys/firmware/efi/efivars/MokSBStateRT-605dab50-e046-4300-abb6-3dd810dd8b23"
BUILD_KEYS = ("MODULE_SIGN_PRIV_KEY", "MODULE_SIGN_PUB_KEY")
DKMS_SETTINGS = ("/etc/dkms/framework.conf", "/etc/dkms/framework.conf.d/*.conf")
ENROLLED = re.compile(r"already (enrolled|in db|in the built-in)")  # And not "in the enrollment request".
GIB = 2**30


def card_remedy(adapter: Adapter, options: Wanted) -> str | None:
    """None if the stack supports the card."""
    product, is_doca, version = adapter["product"], options["stack"] == "doca", numbers(options["version"])
    is_old_line = not is_doca and version < (5, 1)
    if product in DROPPED_AFTER_4_9 and not is_old_line:
        return "Use the inbox stack, or MLNX_OFED 4.9"
    if product in NEVER_SUPPORTED:
        return "Use the inbox stack"
    if not is_doca and NEWER_THAN_MLNX_OFED.fullmatch(product):
        return "Use the inbox stack, or DOCA"
    if is_old_line and NEWER_THAN_4_9.fullmatch(product):
        return "Use the inbox stack, or a newer version"
    if is_doca and version < (2, 10) and NEWER_THAN_DOCA_2_9.fullmatch(product):
        return "Use the inbox stack, or a newer version"
    if is_doca and version >= (2, 10) and product == "ConnectX-4" and adapter["device_id"] in CONNECTX_4:
        return "Use the inbox stack, or DOCA 2.9"
    return None


def card_problems(host: Host, options: Wanted) -> list[str]:
    """Name each card that the stack does not support.

    The installer skips this check when it is told to leave the firmware alone.
    """
    return [
        f"{options['stack']} {options['version']} does not support the {adapter['product']} at "
        f"{adapter['pci_address']}, which could be left without a driver. {remedy}."
        for adapter in read_adapters(host)
        if not is_passed_through(adapter) and (remedy := card_remedy(adapter, options))
    ]


def dkms_certificate(host: Host, kernel: str) -> tuple[str, str]:
    """Give the one that DKMS signs with, and the command that makes it."""
    text = "\n".join(host.read(path) or "" for path in host.glob(*DKMS_SETTINGS))
    settings = dict(re.findall(r"""^[ \t]*(?:export +)?(mok_\w+)=["']?([^"'\s]*)""", text, re.MULTILINE))
    if distribution(host).name == "ubuntu" and not settings.get("mok_signing_key"):
        return "/var/lib/shim-signed/mok/MOK.der", "`update-secureboot-policy --new-key`"
    path = re.sub(r"\$\{?kernelver\}?", kernel, settings.get("mok_certificate") or "/var/lib/dkms/mok.pub")
    return path, "`dkms generate_mok` (before dkms 3.1, by building any module)"


def enforces_secure_boot(host: Host) -> bool:
    """Whether the kernel rejects unsigned modules.

    After `mokutil --disable-validation` the firmware still says that Secure Boot is on.
    """
    is_on, is_waived = ((host.read(path) or "").endswith("\x01") for path in (SECURE_BOOT, VALIDATION_OFF))
    return is_on and not (is_waived and host.value("/sys/module/module/parameters/sig_enforce") == "N")


def build_signs(host: Host) -> bool:
    """Whether a build for this kernel would sign its modules.

    An RPM build goes by the two files alone, and leaves the modules unsigned if one is missing.
    """
    paths = [os.environ.get(name) for name in BUILD_KEYS]
    is_asked = distribution(host).family != "debian" or os.environ.get("WITH_MOD_SIGN") == "1"
    return is_asked and all(path and host.exists(path) for path in paths)


def secure_boot_problems(host: Host, method: str, kernel: str) -> list[str]:
    if method == "none" or not enforces_secure_boot(host):
        return []
    if method == "dkms":
        key, command = dkms_certificate(host, kernel)
        if host.exists(key):
            accepted = bool(ENROLLED.search(host.run(["mokutil", "--test-key", key], check=False).output))
            remedy = f"Enrol DKMS's key with `mokutil --import {key}`"
        else:
            accepted = False
            remedy = f"Install dkms, make its key with {command} and enrol it with `mokutil --import {key}`"
    elif method == "build":
        accepted = build_signs(host)
        remedy = f"In the environment, set WITH_MOD_SIGN=1 and name files on the host in {' and '.join(BUILD_KEYS)}"
    else:
        enrolled = host.run(["mokutil", "--list-enrolled"], check=False).out
        accepted, remedy = bool(re.search("Mellanox|NVIDIA", enrolled)), "Enrol NVIDIA's key with `mokutil --import`"
    return [] if accepted else [f"Secure Boot is on, and would reject the new modules. {remedy}, or turn it off."]


def host_problems(host: Host, options: Wanted, target: Target, method: str) -> list[str]:
    if not host.booted:
        return []
    problems, skipped = [], options["skip_checks"]
    if "cards" not in skipped:
        problems += card_problems(host, options)
    if "secure_boot" not in skipped:
        problems += secure_boot_problems(host, method, target.kernel)
    return problems


def check_space(host: Host, options: Wanted, archive_size: int, builds: bool) -> None:
    """Refuse to begin on a disk that would fill.

    Unpacking takes about the archive's size, a build copies that twice, and the packages are compressed.
    """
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
