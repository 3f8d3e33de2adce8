"""A network of the model. Each of its keys is declared here, with how it is read."""
# pylint: disable=invalid-field-call

from __future__ import annotations

import ipaddress
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import NamedTuple, TypeVar

from ...module_utils._core import identifiers
from ...module_utils._core.shapes import Route
from ...module_utils._core.values import boolean, choice, integer
from ...module_utils._fabric import addressing, partitions
from ...module_utils._fabric.network import ExpectedNetwork, HostNetwork, read_mode, read_mtu, read_zone
from ...module_utils._fabric.partitions import DEFAULT_RATE_GBPS
from ...module_utils._fabric.ports import selector
from .reading import Fields, structured, words
from .thresholds import Limits, read_port_limits

T = TypeVar("T")
PortName = str | int
MOST_PORTS = 64
NOT_FOR_HOSTS = {"224.0.0.0/4": "multicast", "ff00::/8": "multicast", "127.0.0.0/8": "loopback", "::1/128": "loopback"}


class Key(NamedTuple):
    read: Callable[[Fields, str], object]  # Gives None if the key is unset or wrong.
    on_ethernet: bool


def one(reader: Callable[[object], T], default: T, *, on_ethernet: bool = False) -> T:
    key = Key(lambda given, name: given.read(name, reader), on_ethernet)
    return field(default=default, metadata={"key": key})


def several(reader: Callable[[object], T], *, on_ethernet: bool = False) -> list[T]:
    key = Key(lambda given, name: given.each(name, reader), on_ethernet)
    return field(default_factory=list, metadata={"key": key})


def nested(read: Callable[[Fields, str], T | None], empty: Callable[[], T], *, on_ethernet: bool = False) -> T:
    return field(default_factory=empty, metadata={"key": Key(read, on_ethernet)})


def subnet_of_version(ip_version: int) -> Callable[[object], str]:
    def read(raw: object) -> str:
        subnet = addressing.subnet(raw)
        if addressing.version(subnet) != ip_version:
            raise ValueError("wrong IP version: subnet is for IPv4, subnet6 for IPv6")
        for reserved, purpose in NOT_FOR_HOSTS.items():
            if ipaddress.ip_network(subnet).overlaps(ipaddress.ip_network(reserved)):
                raise ValueError(f"{reserved} is for {purpose}. Use a range for hosts, such as 10.20.0.0/16")
        return subnet

    return read


def read_routes(given: Fields, name: str) -> list[Route]:
    return addressing.read_routes(structured(given.raw(name)), given.problems, f"{given.where}.{name}")


def read_guids(given: Fields, name: str) -> dict[str, str]:
    raw = structured(given.raw(name))
    members = raw if isinstance(raw, dict) else words(raw)
    return partitions.read_members(members, "full", given.problems, f"{given.where}.{name}")


def read_flags(given: Fields, name: str) -> dict[str, int] | None:
    return given.read(name, partitions.extra_flags)


@dataclass
class Network:
    name: str
    type: str = one(choice("ipoib", "roce", "iwarp"), "ipoib", on_ethernet=True)
    plane: str | None = one(identifiers.plain_name, None)
    mode: str | None = one(read_mode, "datagram")
    mtu: int | None = one(read_mtu, None, on_ethernet=True)

    subnet: str | None = one(subnet_of_version(4), None, on_ethernet=True)
    subnet6: str | None = one(subnet_of_version(6), None, on_ethernet=True)
    offset: int = one(integer(-(2**32), 2**64), 0)
    dhcp: bool = one(boolean, False)
    gateway: str | None = one(addressing.address, None)
    gateway6: str | None = one(addressing.address, None)
    dns: list[str] = several(addressing.address)
    routes: list[Route] = nested(read_routes, list)
    zone: str | None = one(read_zone, None)

    port: PortName | None = one(selector, None, on_ethernet=True)
    bond: list[PortName] = several(selector)
    rails: list[PortName] = several(selector, on_ethernet=True)
    rail_stride: int = one(integer(1, 2**32), 256)
    interface: list[str] = several(identifiers.interface_name)

    pkey: int | None = one(identifiers.pkey, None)
    partition_mtu: int = one(partitions.link_mtu, 0)  # Unset, it follows from mtu.
    partition_flags: dict[str, int] = nested(read_flags, dict)
    rate_gbps: float = one(partitions.rate, DEFAULT_RATE_GBPS)
    service_level: int = one(integer(0, 15), 0)
    multicast_groups: list[dict[str, str | int]] = several(partitions.multicast_group)
    extra_guids: dict[str, str] = nested(read_guids, dict)

    thresholds: Limits = nested(read_port_limits, dict, on_ethernet=True)

    # From the keys members, limited_members and tenant. A level is None where there is no model to give one.
    members: dict[str, str | None] = field(default_factory=dict)
    tenant: list[str] = field(default_factory=list)
    tenant_patterns: list[str] | None = None  # None unless it is a tenant's, which may have no host.
    everyone: bool = True
    has_interface: bool = False

    @property
    def is_ipoib(self) -> bool:
        return self.type == "ipoib"

    @property
    def is_a_tenants(self) -> bool:
        return self.tenant_patterns is not None

    @property
    def subnets(self) -> list[str]:
        return [subnet for subnet in (self.subnet, self.subnet6) if subnet]

    @property
    def partition_key(self) -> int:
        return self.pkey or identifiers.DEFAULT_PKEY

    @property
    def port_names(self) -> list[PortName]:
        return [self.port] if self.port else [*self.bond, *self.rails]

    def for_any_host(self) -> HostNetwork:
        """The keys that are the same for all members, for the checks that the ipoib module has too."""
        return {
            "name": self.name,
            "port": self.port,
            "bond": self.bond,
            "rails": [{"port": port} for port in self.rails],
            "mode": self.mode or "datagram",
            "mtu": self.mtu,
            "dhcp": self.dhcp,
            "gateway": self.gateway,
            "gateway6": self.gateway6,
            "routes": self.routes,
        }

    def expectation_of(self, host: str) -> ExpectedNetwork:
        """What the network asks of a member, on whichever ports it has it."""
        return {
            "name": self.name,
            "type": self.type,
            "pkey": self.pkey,
            "membership": self.members[host],
            "mode": self.mode,
            "mtu": self.mtu,
            "dhcp": self.dhcp,
            "subnets": self.subnets,
            "has_interface": self.has_interface,
        }


DECLARED: dict[str, Key] = {entry.name: entry.metadata["key"] for entry in fields(Network) if entry.metadata}
KEYS = ("name", "members", "limited_members", "tenant", "bond_mode", *DECLARED)
ETHERNET_KEYS = ("name", "members", *(name for name, key in DECLARED.items() if key.on_ethernet))
