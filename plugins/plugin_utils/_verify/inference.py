"""Networks as the hosts have them, for a cluster without a model."""

from __future__ import annotations

import ipaddress
from collections import defaultdict

from ...module_utils._core.identifiers import DEFAULT_PKEY
from ...module_utils._core.types import Json
from ...module_utils._facts import ports


def blank_network(name: str, kind: str, **known: object) -> Json:
    return {
        "name": name,
        "type": kind,
        "pkey": None,
        "mode": None,
        "mtu": None,
        "dhcp": False,
        "subnet": None,
        "subnet6": None,
        "plane": None,
        "has_interface": True,
        "members": {},
        **known,
    }


def subnet_of(interface: Json) -> str:
    return str(ipaddress.ip_interface(min(interface["addresses"], key=lambda address: ":" in address)).network)


def port_options(facts: Json, interfaces: list[Json]) -> Json:
    """Describe a host's interfaces in one subnet as the ipoib module's options would."""
    by_name = {entry["name"]: entry for entry in facts["interfaces"]}
    first = interfaces[0]
    if first["kind"] == "bond":
        return {"bond": [by_name[name]["port_guid"] for name in first["members"]], "addresses": first["addresses"]}
    if len(interfaces) == 1:
        return {"port": first["port_guid"], "addresses": first["addresses"]}
    ordered = sorted(interfaces, key=lambda entry: ipaddress.ip_interface(entry["addresses"][0]).packed)
    return {"rails": [{"port": entry["port_guid"], "addresses": entry["addresses"]} for entry in ordered]}


def ipoib_groups(facts: Json) -> dict[tuple[str, int], list[Json]]:
    """A host's addressed IPoIB interfaces, by subnet and key."""
    groups = defaultdict(list)
    by_name = {entry["name"]: entry for entry in facts["interfaces"]}
    for entry in facts["interfaces"]:
        link = by_name.get(entry["members"][0]) if entry.get("members") else entry
        if entry["addresses"] and link and link.get("port_guid"):
            groups[subnet_of(entry), int(link["pkey"], 16) if link["kind"] == "child" else DEFAULT_PKEY].append(entry)
    return groups


def infer_networks(facts_by_host: dict[str, Json]) -> tuple[list[Json], dict[str, dict[str, Json]]]:
    """Give the networks, and each host's options for each."""
    networks: dict[str, Json] = {}
    options: dict[str, dict[str, Json]] = defaultdict(dict)

    def join(host: str, network: Json, chosen: Json) -> None:
        networks.setdefault(network["name"], network)["members"][host] = None
        options[host][network["name"]] = {"name": network["name"], **chosen}

    for host, facts in facts_by_host.items():
        for (subnet, pkey), interfaces in ipoib_groups(facts).items():
            key = None if pkey == DEFAULT_PKEY else pkey
            name = f"{subnet} (0x{pkey:04x})" if key else subnet
            join(host, blank_network(name, "ipoib", pkey=key), port_options(facts, interfaces))
        managed = ports.managed_ports(facts)
        if managed and not options[host]:
            cabled = [port for port in managed if ports.is_cabled(port)] or managed[:1]
            join(
                host,
                blank_network("ports", "ipoib", has_interface=False),
                {"rails": [{"port": p["guid"]} for p in cabled]},
            )
        # Beside InfiniBand, an Ethernet port that could do RDMA is most often just the management network.
        for port in [] if managed else ports.all_ports(facts):
            for entry in facts["interfaces"]:
                if entry["addresses"] and entry["name"] in {gid["interface"] for gid in port["gids"]}:
                    subnet = subnet_of(entry)
                    join(host, blank_network(f"{subnet} ({port['transport']})", port["transport"], subnet=subnet), {})
    return list(networks.values()), options
