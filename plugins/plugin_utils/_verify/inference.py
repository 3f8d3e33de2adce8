"""Networks as the hosts have them, for a cluster without a model."""

from __future__ import annotations

import ipaddress
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from ...module_utils._core.identifiers import DEFAULT_PKEY, pkey_text
from ...module_utils._core.shapes import Facts, LiveInterface, PortChoice, Survey
from ...module_utils._facts import ports
from ...module_utils._ipoib.addressing import version
from .._model.network import Network


class Segment(NamedTuple):
    subnet: str
    pkey: int


def subnet_of(interface: LiveInterface) -> str:
    return str(ipaddress.ip_interface(min(interface["addresses"], key=version)).network)


def by_address(interfaces: list[LiveInterface]) -> list[LiveInterface]:
    return sorted(interfaces, key=lambda entry: ipaddress.ip_interface(entry["addresses"][0]).packed)


def guid_of(link: LiveInterface) -> str:
    return link["port_guid"] or ""


def port_choice(facts: Facts, interfaces: list[LiveInterface]) -> PortChoice:
    """Describe a host's interfaces in one subnet as the ipoib module's options would."""
    by_name = {entry["name"]: entry for entry in facts["interfaces"]}
    first = interfaces[0]
    if first["kind"] == "bond":
        return {"bond": [guid_of(by_name[name]) for name in first["members"]], "addresses": first["addresses"]}
    if len(interfaces) == 1:
        return {"port": guid_of(first), "addresses": first["addresses"]}
    return {"rails": [{"port": guid_of(entry), "addresses": entry["addresses"]} for entry in by_address(interfaces)]}


def ipoib_segments(facts: Facts) -> dict[Segment, list[LiveInterface]]:
    """A host's addressed IPoIB interfaces."""
    segments = defaultdict(list)
    by_name = {entry["name"]: entry for entry in facts["interfaces"]}
    # These have followed another key at index 0, and left the default partition to a child.
    moved = {entry.get("parent") for entry in facts["interfaces"] if entry.get("pkey") == pkey_text(DEFAULT_PKEY)}
    for entry in facts["interfaces"]:
        link = by_name.get(entry["members"][0]) if entry.get("members") else entry
        if entry["addresses"] and link and link.get("port_guid"):
            has_own_key = link["kind"] == "child" or link["name"] in moved
            pkey = int(link["pkey"], 16) if has_own_key and link["pkey"] else DEFAULT_PKEY
            segments[Segment(subnet_of(entry), pkey)].append(entry)
    return segments


def host_networks(facts: Facts) -> list[tuple[Network, PortChoice]]:
    found: list[tuple[Network, PortChoice]] = []
    for (subnet, pkey), interfaces in ipoib_segments(facts).items():
        network = Network(subnet, mode=None, has_interface=True)
        if pkey != DEFAULT_PKEY:
            network.name, network.pkey = f"{subnet} ({pkey_text(pkey)})", pkey
        found.append((network, port_choice(facts, interfaces)))
    if found:
        return found
    # Beside InfiniBand, an Ethernet port that could do RDMA is most often just the management network.
    if managed := ports.managed_ports(facts):
        cabled = [port for port in managed if ports.is_cabled(port)] or managed[:1]
        return [(Network("ports", mode=None), {"rails": [{"port": port["guid"]} for port in cabled]})]
    for port in ports.all_ports(facts):
        names, transport = {gid["interface"] for gid in port["gids"]}, port["transport"] or "roce"
        for entry in facts["interfaces"]:
            if entry["addresses"] and entry["name"] in names:
                subnet = subnet_of(entry)
                found.append((Network(f"{subnet} ({transport})", transport, mode=None, subnet=subnet), {}))
    return found


def infer_networks(surveys: Mapping[str, Survey]) -> tuple[list[Network], dict[tuple[str, str], PortChoice]]:
    """Give the networks, and the ports by host and network."""
    networks: dict[str, Network] = {}
    choices: dict[tuple[str, str], PortChoice] = {}
    for host, survey in surveys.items():
        for network, choice in host_networks(survey["facts"]):
            networks.setdefault(network.name, network).members[host] = None
            choices[host, network.name] = {"name": network.name, **choice}
    return list(networks.values()), choices
