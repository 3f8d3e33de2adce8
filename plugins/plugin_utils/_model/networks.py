"""fabric_networks."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import Any

from ...module_utils._core import identifiers
from ...module_utils._core.types import Json
from ...module_utils._core.values import Problems, boolean, choice, integer, listed
from ...module_utils._facts.ports import selector
from ...module_utils._ipoib import addressing
from ...module_utils._ipoib.layout import IPOIB_HEADER, LONGEST_PARENT_NAME
from ...module_utils._ipoib.options import bond_mode, check_shape, read_mode, read_mtu
from ...module_utils._opensm import partitions
from .reading import Fields, structured, words

MOST_NETWORKS = 256
MOST_PORTS = 64
IP_KEYS = ("subnet6", "offset", "dhcp", "gateway", "gateway6", "dns", "routes")
PARTITION_KEYS = (
    *("pkey", "extra_guids", "rate_gbps", "service_level", "multicast_groups", "partition_mtu", "partition_flags"),
)
IPOIB_KEYS = (*PARTITION_KEYS, "mode", "bond", "bond_mode", "rail_stride", "interface", "plane", "limited_members")
KEYS = ("name", "type", "subnet", "members", "mtu", "port", "rails", *IP_KEYS, *IPOIB_KEYS)
Match = Callable[[Any, str], list[str]]


def subnet_of_version(ip_version: int) -> Callable[[object], str]:
    def read(raw: object) -> str:
        subnet = addressing.subnet(raw)
        if addressing.version(subnet) != ip_version:
            raise ValueError("wrong IP version: subnet is for IPv4, subnet6 for IPv6")
        return subnet

    return read


def read_ip_layer(fields: Fields) -> Json:
    layer = {
        "subnet": fields.read("subnet", subnet_of_version(4)),
        "subnet6": fields.read("subnet6", subnet_of_version(6)),
        "offset": fields.read("offset", integer(-(2**32), 2**64), 0),
        "dhcp": fields.read("dhcp", boolean, False),
        "gateway": fields.read("gateway", addressing.address),
        "gateway6": fields.read("gateway6", addressing.address),
        "dns": fields.each("dns", addressing.address),
        "routes": addressing.read_routes(structured(fields.raw("routes")), fields.problems, f"{fields.where}.routes"),
    }
    subnets = [layer[key] for key in ("subnet", "subnet6") if layer[key]]
    if subnets or not (fields.raw("subnet") or fields.raw("subnet6")):
        addressing.check_next_hops(layer, subnets, fields.problems, fields.where)
    return layer


def read_ports(fields: Fields) -> Json:
    fields.read("bond_mode", bond_mode)
    ports = {
        "port": fields.read("port", selector),
        "bond": fields.each("bond", selector),
        "rails": fields.each("rails", selector),
        "rail_stride": fields.read("rail_stride", integer(1, 2**32), 256),
        "interface": fields.each("interface", identifiers.interface_name),
    }
    for key in ("bond", "rails"):
        if len(set(ports[key])) < len(ports[key]) or len(ports[key]) > MOST_PORTS:
            fields.reject(key, f"name each port once, and at most {MOST_PORTS}")
    if ports["interface"] and len(ports["interface"]) != (len(ports["rails"]) or 1):
        fields.reject("interface", "give one name for each rail, or one for the port or the bond")
    return ports


def read_partition(fields: Fields, mode: str, mtu: int) -> Json:
    needed = min(max(mtu + IPOIB_HEADER, 2048), 4096) if mode == "datagram" else 2048
    link_mtu = fields.read("partition_mtu", partitions.link_mtu, partitions.link_mtu(needed))
    if mode == "datagram" and link_mtu < min(mtu + IPOIB_HEADER, 4096):
        fields.reject("partition_mtu", f"too small for mtu {mtu}, which needs {IPOIB_HEADER} bytes more")
    extra = structured(fields.raw("extra_guids"))
    where = f"{fields.where}.extra_guids"
    return {
        "pkey": fields.read("pkey", identifiers.pkey),
        "partition_mtu": link_mtu,
        "partition_flags": fields.read("partition_flags", partitions.extra_flags, {}),
        "rate_gbps": fields.read("rate_gbps", partitions.rate, 10),
        "service_level": fields.read("service_level", integer(0, 15), 0),
        "multicast_groups": fields.each("multicast_groups", partitions.multicast_group),
        "extra_guids": partitions.read_members(
            extra if isinstance(extra, dict) else words(extra), "full", fields.problems, where
        ),
    }


def read_members(fields: Fields, hosts: list[str], match: Match) -> Json:
    given = [key for key in ("members", "limited_members") if key in fields.values]
    for key in given:
        if fields.raw(key) is None:
            fields.reject(key, "it is empty. Remove the key for everyone, or write [] for nobody")
    levels = {} if given else dict.fromkeys(hosts, "full")
    for key, level in (("limited_members", "limited"), ("members", "full")):
        levels.update(dict.fromkeys(match(structured(fields.raw(key)), f"{fields.where}.{key}"), level))
    return {"everyone": not given, "members": {host: levels[host] for host in hosts if host in levels}}


def check_network(network: Json, fields: Fields) -> None:
    if network["type"] != "ipoib":
        for key in (key for key in (*IPOIB_KEYS, *IP_KEYS[1:]) if key in fields.values):
            fields.reject(key, f"a {network['type']} network runs on Ethernet that the site addresses. Remove it")
        return
    check_shape(network, fields.problems, fields.where, bool(network["subnet6"]))
    if not network["has_interface"] and fields.raw("pkey") is None and not fields.raw("subnet"):
        fields.problems.add(fields.where, network["name"], "it has no subnet, dhcp or pkey, so it describes nothing")
    if network["mode"] == "datagram" and 4092 < network["mtu"] <= 4096:
        fields.reject("mtu", "IPoIB's header takes 4 bytes of the link's 4096. Use 4092")
    if fields.raw("pkey") is None and network["extra_guids"]:
        fields.reject("extra_guids", "they join a partition, so the network needs a pkey")
    if network["bond"] and not network["interface"] and len(f"ib-{network['name']}") > 15:
        fields.reject("name", "too long for its bond's interface. Shorten it to 12 characters, or set `interface`")


def read_network(raw: Any, hosts: list[str], match: Match, problems: Problems, index: int) -> Json:
    label = raw.get("name") if isinstance(raw, dict) else None
    fields = Fields(raw, KEYS, problems, f"fabric_networks[{index}]")
    name = fields.read("name", identifiers.plain_name)
    if label in (None, ""):
        problems.add(fields.where, raw, "every network needs a name")
    fields.where = f"fabric_networks[{name or index}]"
    kind = fields.read("type", choice("ipoib", "roce", "iwarp"), "ipoib")
    mode = fields.read("mode", read_mode, "datagram")
    mtu = fields.read("mtu", read_mtu, addressing.MTU_DEFAULTS[mode] if kind == "ipoib" else None)
    network = {
        "name": name or f"#{index}",
        "type": kind,
        "mode": mode,
        "mtu": mtu,
        "plane": fields.read("plane", identifiers.plain_name),
        **read_ip_layer(fields),
        **read_ports(fields),
        **read_partition(fields, mode, mtu or 0),
        **read_members(fields, hosts, match),
    }
    network["has_interface"] = kind == "ipoib" and bool(network["subnet"] or network["subnet6"] or network["dhcp"])
    check_network(network, fields)
    return network


def port_names(network: Json) -> set[Any]:
    return {*network["bond"], *network["rails"], *listed(network["port"])}


def needs_interface(network: Json, problems: Problems) -> bool:
    """A key that could not be read has been reported, and does not mean the default partition."""
    is_unread = any(text.startswith(f"fabric_networks[{network['name']}].pkey") for text in problems.found)
    return network["has_interface"] and not is_unread


def check_pair(first: Json, second: Json, problems: Problems) -> None:
    where, other = f"fabric_networks[{second['name']}]", f"network {first['name']}"
    if first["name"] == second["name"]:
        problems.add(f"{where}.name", second["name"], "two networks have this name")
    for key in ("subnet", "subnet6"):
        if first[key] and second[key] and addressing.overlap(first[key], second[key]):
            problems.add(f"{where}.{key}", second[key], f"it overlaps {first[key]} of {other}. Give each its own")
    shared = next((host for host in first["members"] if host in second["members"]), None)
    for key in ("gateway", "gateway6"):
        if first[key] and second[key] and shared:
            problems.add(f"{where}.{key}", second[key], f"{other} gives {shared} a default route too. Use routes")
    if not (first["type"] == second["type"] == "ipoib" and first["plane"] == second["plane"]):
        return
    ports, other_ports = port_names(first), port_names(second)
    same_port = bool(shared) and (ports == other_ports or bool(ports & other_ports))
    keys = [network["pkey"] or identifiers.DEFAULT_PKEY for network in (first, second)]
    if first["pkey"] and first["pkey"] == second["pkey"]:
        problems.add(f"{where}.pkey", f"0x{keys[0]:04x}", f"{other} has it too; only a key's low 15 bits count")
    elif keys[0] == keys[1] and same_port and all(needs_interface(n, problems) for n in (first, second)):
        problems.add(
            where, second["name"], f"it needs the same interface on {shared} as {other}. Give it a pkey or port"
        )
    for named, child in ((first, second), (second, first)):
        too_long = [name for name in named["interface"] if len(name) > LONGEST_PARENT_NAME and not named["bond"]]
        if too_long and same_port and child["pkey"] not in (None, identifiers.DEFAULT_PKEY):
            cause = f"too long: with the key of {child['name']} it exceeds 15 characters. Use {LONGEST_PARENT_NAME}"
            problems.add(f"fabric_networks[{named['name']}].interface", too_long[0], cause)


def read_networks(raw: Any, hosts: list[str], match: Match, problems: Problems) -> list[Json]:
    entries = listed(raw)
    if len(entries) > MOST_NETWORKS:
        problems.add("fabric_networks", f"{len(entries)} networks", f"the limit is {MOST_NETWORKS}")
        return []
    return [read_network(entry, hosts, match, problems, index) for index, entry in enumerate(entries)]


def check_networks(networks: list[Json], management: str | None, problems: Problems) -> None:
    for first, second in itertools.combinations(networks, 2):
        check_pair(first, second, problems)
    for network in networks:
        where = f"fabric_networks[{network['name']}]"
        has_child = network["pkey"] not in (None, identifiers.DEFAULT_PKEY) and not network["bond"]
        for name in network["interface"] if has_child else []:
            if len(name) > LONGEST_PARENT_NAME:
                cause = f"too long: with its key it exceeds 15 characters. Use up to {LONGEST_PARENT_NAME}"
                problems.add(f"{where}.interface", name, cause)
        subnet = network["subnet"] if network["type"] == "ipoib" else None
        if subnet and management and addressing.overlap(subnet, management) and subnet != management:
            problems.add(f"{where}.subnet", subnet, f"it overlaps fabric_management_subnet {management}")
