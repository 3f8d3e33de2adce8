"""Options of the boot_image module."""

from __future__ import annotations

from ..._core import identifiers
from ..._core.options import STATE
from ..._core.types import Json
from ..._core.values import Problems, integer, matching
from ..._fabric import addressing
from ..._fabric.network import read_mtu
from ..._fabric.ports import selector
from ..._host.modprobe import kernel_name

OPTIONS: Json = {
    **{name: {"type": "str"} for name in ("network", "address", "gateway", "kernel")},
    "port": {"type": "raw"},
    "pkey": {"type": "raw", "no_log": False},
    "mtu": {"type": "int"},
    "modules": {"type": "list", "elements": "str", "default": []},
    "generator": {"type": "str", "choices": ["auto", "dracut", "initramfs-tools"], "default": "auto"},
    "link_timeout": {"type": "int", "default": 120},
    "write_boot_loader": {"type": "bool", "default": False},
    **STATE,
}


def ipv4_address(raw: object) -> str:
    if raw == "dhcp":
        return "dhcp"
    address = addressing.address_with_prefix(raw)
    if addressing.version(address) != 4:
        raise ValueError("early boot takes an IPv4 address, or dhcp")
    return address


def read_options(options: Json, problems: Problems, prefix: str = "") -> Json:
    readers = {
        "network": identifiers.plain_name,
        "address": ipv4_address,
        "gateway": addressing.address,
        "port": selector,
        "pkey": identifiers.pkey,
        "mtu": read_mtu,
        "link_timeout": integer(1, 3600),
        "kernel": matching(r"[0-9][A-Za-z0-9._+-]{0,99}", "a kernel's release, as `uname -r` prints it"),
    }
    read = {key: problems.read(prefix + key, options[key], reader) for key, reader in readers.items()}
    return {**options, **read, "modules": problems.read_each(f"{prefix}modules", options["modules"], kernel_name)}
