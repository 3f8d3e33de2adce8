"""A host's network, and every check of it that needs no host."""

from __future__ import annotations

import itertools

from .._core import identifiers
from .._core.types import Json
from .._core.values import Problems, choice, integer, matching
from . import addressing
from .ports import selector

_STRINGS = {"type": "list", "elements": "str", "default": []}
NETWORK: Json = {
    "name": {"type": "str", "required": True},
    "pkey": {"type": "raw", "no_log": False},
    "port": {"type": "raw"},
    "bond": {"type": "list", "elements": "raw", "default": []},
    "bond_mode": {"type": "str", "default": "active-backup"},
    "exact_pkey": {"type": "bool", "default": False},
    "bond_name": {"type": "str"},
    "rails": {
        "type": "list",
        "elements": "dict",
        "default": [],
        "options": {"port": {"type": "raw", "required": True}, "addresses": _STRINGS},
    },
    "mode": {"type": "str", "default": "datagram"},
    "mtu": {"type": "int"},
    "addresses": _STRINGS,
    "dhcp": {"type": "bool", "default": False},
    "gateway": {"type": "str"},
    "gateway6": {"type": "str"},
    "dns": _STRINGS,
    "routes": {"type": "list", "elements": "dict", "default": []},
    "zone": {"type": "str"},
}
SMALLEST_IPV6_MTU = 1280
LARGEST_DATAGRAM_MTU = 10236  # Omni-Path's. The limit of the port itself is checked on the host.
read_mode = choice("datagram", "connected")
read_mtu = integer(68, 65520)
read_zone = matching(r"[A-Za-z0-9_][A-Za-z0-9_+-]{0,95}", "the name of a firewalld zone")


def bond_mode(raw: object) -> str:
    if str(raw).strip().lower().replace("_", "-") not in ("active-backup", "1"):
        raise ValueError("the kernel bonds IPoIB ports as active-backup only. For more bandwidth, use rails")
    return "active-backup"


def check_shape(network: Json, problems: Problems, where: str, has_ipv6: bool) -> None:
    """Checks that the model shares."""
    given = [key for key in ("port", "bond", "rails") if network[key]]
    if len(given) > 1:
        problems.add(where, network["name"], f"it has both {given[0]} and {given[1]}. Keep one")
    if network["rails"] and network["dhcp"]:
        problems.add(f"{where}.dhcp", True, "rails need fixed addresses for their source routing. Give a subnet")
    mtu = network["mtu"]
    if mtu and network["mode"] == "datagram" and mtu > LARGEST_DATAGRAM_MTU:
        problems.add(f"{where}.mtu", mtu, "too large for datagram mode. Use 2044 or 4092, or mode: connected")
    if mtu and has_ipv6 and mtu < SMALLEST_IPV6_MTU:
        problems.add(f"{where}.mtu", mtu, f"IPv6 needs {SMALLEST_IPV6_MTU} or more")


def all_addresses(network: Json) -> list[str]:
    return [*network["addresses"], *(address for rail in network["rails"] for address in rail["addresses"])]


def read_network(raw: Json, problems: Problems, where: str) -> Json:
    def read(key: str, reader: object) -> object:
        return problems.read(f"{where}.{key}", raw[key], reader)  # type: ignore[arg-type]

    def read_addresses(here: str, values: object) -> list[str]:
        return problems.read_each(f"{here}.addresses", values, addressing.address_with_prefix)

    read("bond_mode", bond_mode)
    network: Json = {
        "name": read("name", identifiers.plain_name),
        "pkey": read("pkey", identifiers.pkey) or identifiers.DEFAULT_PKEY,
        "exact_pkey": raw["exact_pkey"],
        "port": read("port", selector),
        "bond": problems.read_each(f"{where}.bond", raw["bond"], selector),
        "bond_name": read("bond_name", identifiers.interface_name),
        "rails": [
            {
                "port": problems.read(f"{where}.rails[{index}].port", rail["port"], selector),
                "addresses": read_addresses(f"{where}.rails[{index}]", rail["addresses"]),
            }
            for index, rail in enumerate(raw["rails"])
        ],
        "mode": read("mode", read_mode),
        "mtu": read("mtu", read_mtu),
        "addresses": read_addresses(where, raw["addresses"]),
        "dhcp": raw["dhcp"],
        "gateway": read("gateway", addressing.address),
        "gateway6": read("gateway6", addressing.address),
        "dns": problems.read_each(f"{where}.dns", raw["dns"], addressing.address),
        "routes": addressing.read_routes(raw["routes"], problems, f"{where}.routes"),
        "zone": read("zone", read_zone),
    }
    addresses = all_addresses(network)
    check_shape(network, problems, where, any(addressing.version(address) == 6 for address in addresses))
    addressing.check_next_hops(network, addresses, problems, where)
    if len(network["bond"]) == 1:
        problems.add(f"{where}.bond", network["bond"], "a bond needs two ports or more. For one, use `port`")
    if network["rails"] and network["addresses"]:
        problems.add(f"{where}.addresses", network["addresses"], "with rails, each rail has its own addresses")
    if network["dhcp"] and any(addressing.version(address) == 4 for address in addresses):
        problems.add(f"{where}.dhcp", True, "it also has a fixed IPv4 address. Keep one of the two")
    if len({address.split("/")[0] for address in addresses}) < len(addresses):
        problems.add(f"{where}.addresses", addresses, "an address appears twice")
    return network


def read_networks(raw: list[Json], problems: Problems) -> list[Json]:
    networks = [read_network(entry, problems, f"networks[{index}]") for index, entry in enumerate(raw)]
    for first, second in itertools.combinations(networks, 2):
        if first["name"] == second["name"]:
            problems.add("networks", first["name"], "two networks have this name")
        for one, other in itertools.product(all_addresses(first), all_addresses(second)):
            if addressing.overlap(one, other):
                cause = f"it overlaps {other} of network {second['name']}. Give each network its own subnet"
                problems.add(f"networks.{first['name']}.addresses", one, cause)
        for key in ("gateway", "gateway6"):
            if first[key] and second[key]:
                cause = f"network {first['name']} has one too, and a host has one default route. Use routes"
                problems.add(f"networks.{second['name']}.{key}", second[key], cause)
    return networks
