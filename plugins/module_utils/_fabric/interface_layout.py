"""From networks and a host's ports to interfaces. Pure."""

from __future__ import annotations

import ipaddress
import itertools
import zlib

from .._core import callers
from .._core.errors import FabricError, NotYet, Unfit, refuse
from .._core.identifiers import DEFAULT_PKEY, LONGEST_INTERFACE_NAME
from .._core.shapes import IpoibDetails, KernelRoute, Links, Port
from .addressing import MTU_DEFAULTS, ROUTE_METRIC, overlap
from .interface import GATEWAY_METRIC, Interface
from .network import HostNetwork
from .ports import label, network_ports

LONGEST_PARENT_NAME = LONGEST_INTERFACE_NAME - len(".8002")
LARGEST_DATAGRAM = {"infiniband": 4092, "omni_path": 10236}
IPOIB_HEADER = 4
FIRST_TABLE = 20000


def largest_datagram(port: Port) -> int:
    if port["transport"] == "omni_path":  # Verbs cannot express its sizes.
        return LARGEST_DATAGRAM["omni_path"]
    max_mtu = port.get("max_mtu")
    return max_mtu - IPOIB_HEADER if max_mtu else LARGEST_DATAGRAM["infiniband"]


def may_become_a_child(network: HostNetwork) -> bool:
    """Whether it must leave the port's own interface once another key takes index 0."""
    return bool(network["exact_pkey"]) and network["pkey"] == DEFAULT_PKEY


def link_for(network: HostNetwork, port: Port, facts: Links) -> Interface:
    parent = port["interface"]
    if not parent:
        raise NotYet(f"Port {label(port)} has no IPoIB interface. {callers.NO_IPOIB}")
    live: IpoibDetails = next((entry for entry in facts["interfaces"] if entry["name"] == parent), IpoibDetails())
    where, mode, mtu = f"Network {network['name']}, port {label(port)}", network["mode"], network["mtu"]
    problems = []
    if mode == "connected" and live.get("offers_connected_mode") is False:
        problems.append(
            f"{where}: the adapter offers datagram mode only, as ConnectX-4 and later do. "
            "Set mode: datagram, with mtu 2044 or 4092."
        )
    largest = largest_datagram(port)
    if mode == "datagram" and mtu and mtu > largest:
        problems.append(f"{where}: mtu {mtu} is above the port's largest datagram. Use {largest} or less.")
    # Omni-Path's own interface is on a key that the fabric manager chooses, and not on 0xffff.
    parent_key = int(live.get("pkey") or "0xffff", 16)
    is_child = network["pkey"] != parent_key and (network["exact_pkey"] or network["pkey"] != DEFAULT_PKEY)
    if (is_child or may_become_a_child(network)) and len(parent) > LONGEST_PARENT_NAME:
        problems.append(
            f"{where}: the name {parent}.{network['pkey']:04x} is too long; the kernel allows "
            f"{LONGEST_INTERFACE_NAME} characters. Name the port in up to {LONGEST_PARENT_NAME} with `interface`."
        )
    refuse(problems, Unfit)
    return Interface(
        name=f"{parent}.{network['pkey']:04x}" if is_child else parent,
        kind="child" if is_child else "port",
        network=network["name"],
        port_guid=port["guid"],
        parent=parent if is_child else None,
        pkey=network["pkey"],
        mode=mode,
        mtu=mtu or MTU_DEFAULTS[mode],
    )


def with_ip_layer(link: Interface, network: HostNetwork, addresses: list[str], rail: int = 0) -> Interface:
    return link._replace(
        addresses=addresses,
        dhcp=network["dhcp"],
        dns=network["dns"],
        zone=network["zone"],
        gateways=[gateway for gateway in (network["gateway"], network["gateway6"]) if gateway],
        gateway_metric=GATEWAY_METRIC + rail,
        routes=[{**route, "metric": route["metric"] + rail, "table": None} for route in network["routes"]],
    )


def with_source_routing(interface: Interface, table: int) -> Interface:
    subnets = dict.fromkeys(str(ipaddress.ip_interface(address).network) for address in interface.addresses)
    in_table: list[KernelRoute] = [{"to": to, "via": None, "metric": ROUTE_METRIC, "table": table} for to in subnets]
    in_table += [{**route, "table": table} for route in interface.all_routes]
    return interface._replace(table=table, routes=[*interface.routes, *in_table])


def bond_name(network: HostNetwork) -> str:
    name = network["bond_name"] or f"ib-{network['name']}"
    if len(name) > LONGEST_INTERFACE_NAME:
        raise FabricError(
            f"Network {network['name']}: its bond's name {name} is too long; the kernel allows "
            f"{LONGEST_INTERFACE_NAME} characters. Shorten the network's name, or name the bond."
        )
    return name


def share_a_subnet(one: Interface, other: Interface) -> bool:
    return any(overlap(first, second) for first, second in itertools.product(one.addresses, other.addresses))


def network_interfaces(network: HostNetwork, facts: Links, tables: set[int]) -> list[Interface]:
    links = [link_for(network, port, facts) for port in network_ports(facts, network)]
    if network["bond"]:
        name = bond_name(network)
        members = sorted(link.name for link in links)
        bond = Interface(name, "bond", network["name"], pkey=links[0].pkey, mtu=links[0].mtu, members=members)
        return [*(link._replace(bond=name) for link in links), with_ip_layer(bond, network, network["addresses"])]
    if not network["rails"]:
        return [with_ip_layer(links[0], network, network["addresses"])]
    rails = [
        with_ip_layer(link, network, rail["addresses"], number)
        for number, (link, rail) in enumerate(zip(links, network["rails"]))
    ]
    if not any(share_a_subnet(one, other) for one, other in itertools.combinations(rails, 2)):
        return rails
    return [with_source_routing(rail, free_table(rail.name, tables)) for rail in rails]


def free_table(name: str, taken: set[int]) -> int:
    """A routing table for a rail. It is derived from the name, so that other networks do not renumber it."""
    table = FIRST_TABLE + zlib.crc32(name.encode()) % 10000
    while table in taken:
        table += 1
    taken.add(table)
    return table


def wanted_interfaces(networks: list[HostNetwork], facts: Links) -> dict[str, Interface]:
    wanted: dict[str, Interface] = {}
    tables: set[int] = set()
    problems, kind = [], FabricError
    for network in sorted(networks, key=lambda entry: entry["name"]):
        try:
            interfaces = network_interfaces(network, facts, tables)
        except NotYet:
            raise
        except FabricError as error:
            problems.append(str(error))
            kind = Unfit if isinstance(error, Unfit) else kind
            continue
        for interface in interfaces:
            first = wanted.setdefault(interface.name, interface)
            if first is not interface:
                problems.append(
                    f"Networks {first.network} and {interface.network} both need {interface.name}. "
                    "Give one of them another pkey or port."
                )
    refuse(problems, kind)
    return wanted
