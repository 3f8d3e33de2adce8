"""Options of the boot_image module."""

from __future__ import annotations

from typing import Literal, NamedTuple

from ..._core import identifiers
from ..._core.options import STATE, Spec, WithState
from ..._core.values import Problems, integer, matching
from ..._fabric import addressing
from ..._fabric.network import read_mtu
from ..._fabric.ports import selector
from ..._host.modprobe import kernel_name

OPTIONS: Spec = {
    "network": {"type": "str"},
    "address": {"type": "str"},
    "gateway": {"type": "str"},
    "kernel": {"type": "str"},
    "port": {"type": "raw"},
    "pkey": {"type": "raw", "no_log": False},
    "mtu": {"type": "int"},
    "modules": {"type": "list", "elements": "str", "default": []},
    "generator": {"type": "str", "choices": ["auto", "dracut", "initramfs-tools"], "default": "auto"},
    "link_timeout": {"type": "int", "default": 120},
    "write_boot_loader": {"type": "bool", "default": False},
    **STATE,
}


class Options(WithState, total=False):
    network: str | None
    address: str | None
    gateway: str | None
    kernel: str | None
    port: object
    pkey: object
    mtu: int | None
    modules: list[str]
    generator: Literal["auto", "dracut", "initramfs-tools"]
    link_timeout: int
    write_boot_loader: bool


class Wanted(NamedTuple):
    """The options that have several spellings, in one."""

    network: str | None
    address: str | None
    gateway: str | None
    port: str | int | None
    pkey: int | None
    mtu: int | None
    link_timeout: int
    kernel: str | None
    modules: list[str]


def ipv4_address(raw: object) -> str:
    if raw == "dhcp":
        return "dhcp"
    address = addressing.address_with_prefix(raw)
    if addressing.version(address) != 4:
        raise ValueError("early boot takes an IPv4 address, or dhcp")
    return address


def read_options(options: Options, problems: Problems, prefix: str = "") -> Wanted:
    release = matching(r"[0-9][A-Za-z0-9._+-]{0,99}", "a kernel's release, as `uname -r` prints it")
    return Wanted(
        network=problems.read(f"{prefix}network", options["network"], identifiers.plain_name),
        address=problems.read(f"{prefix}address", options["address"], ipv4_address),
        gateway=problems.read(f"{prefix}gateway", options["gateway"], addressing.address),
        port=problems.read(f"{prefix}port", options["port"], selector),
        pkey=problems.read(f"{prefix}pkey", options["pkey"], identifiers.pkey),
        mtu=problems.read(f"{prefix}mtu", options["mtu"], read_mtu),
        link_timeout=problems.read(f"{prefix}link_timeout", options["link_timeout"], integer(1, 3600)) or 0,
        kernel=problems.read(f"{prefix}kernel", options["kernel"], release),
        modules=problems.read_each(f"{prefix}modules", options["modules"], kernel_name),
    )
