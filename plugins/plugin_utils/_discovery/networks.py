"""From a running cluster's interfaces and partitions to fabric_networks. Pure."""

from __future__ import annotations

import ipaddress
import itertools
from collections import defaultdict
from dataclasses import dataclass, field
from typing import TypedDict, TypeVar

from ...module_utils._core.identifiers import DEFAULT_PKEY, pkey_text
from ...module_utils._core.shapes import LiveInterface, Partition, Survey
from ...module_utils._facts.ports import managed_ports
from ...module_utils._ipoib.addressing import version
from ...module_utils._ipoib.interface import GATEWAY_METRIC
from ...module_utils._ipoib.layout import IPOIB_HEADER
from ...module_utils._opensm.partitions import DEFAULT_RATE_GBPS, actual_table, membership
from .._model.addresses import bare
from .._model.inventory import HostVariables
from .._model.slices import without_empty
from .._verify.fleet_checks import usual
from .._verify.inference import Segment, by_address, guid_of, ipoib_segments

T = TypeVar("T")
Members = dict[str, list[LiveInterface]]  # By host: its interfaces in one network.


class WrittenNetwork(TypedDict, total=False):
    """An item of fabric_networks."""

    name: str
    subnet: str
    subnet6: str
    dhcp: bool
    mode: str | None
    mtu: int | None
    port: str
    bond: list[str]
    rails: list[str]
    interface: str
    gateway: str
    gateway6: str
    routes: list[dict[str, object]]
    dns: list[str]
    pkey: str
    members: list[str]
    limited_members: list[str]
    extra_guids: dict[str, str]
    rate_gbps: float
    service_level: int
    multicast_groups: list[dict[str, str | int]]
    partition_mtu: int
    partition_flags: dict[str, int]


def subnet_of(address: str) -> str:
    return str(ipaddress.ip_interface(address).network)


@dataclass
class Finder:
    surveys: dict[str, Survey]
    partitions: dict[int, Partition]  # The master's, by key. Empty if it is no host of this run.
    networks: list[WrittenNetwork] = field(default_factory=list)
    addresses: dict[str, dict[str, list[str]]] = field(default_factory=lambda: defaultdict(dict))
    ports: dict[str, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))
    unexpressed: list[str] = field(default_factory=list)

    def variables_of(self, host: str) -> HostVariables:
        return without_empty({"fabric_addresses": self.addresses[host], "fabric_ports": self.ports[host]})

    def links(self, host: str, interfaces: list[LiveInterface]) -> list[LiveInterface]:
        by_name = {entry["name"]: entry for entry in self.surveys[host]["facts"]["interfaces"]}
        return [by_name[name] for entry in by_address(interfaces) for name in entry.get("members") or [entry["name"]]]

    def agreed(self, network: WrittenNetwork, what: str, values: dict[str, T]) -> T:
        """The value that most members have. site would give it to the others too."""
        common = usual(map(repr, values.values()))
        odd = [f"{host} has {value}" for host, value in values.items() if repr(value) != common]
        if odd:
            self.unexpressed.append(f"Network {network['name']} has one {what}, {common}, but {', '.join(odd[:5])}")
        return next(value for value in values.values() if repr(value) == common)

    def free_name(self, pkey: int) -> str:
        base = "default"
        if pkey != DEFAULT_PKEY:
            base = self.partitions[pkey]["name"][:24] if pkey in self.partitions else f"p{pkey:04x}"
        taken = {network["name"] for network in self.networks}
        candidates = itertools.chain([base], (f"{base}_{number}" for number in itertools.count(2)))
        return next(name for name in candidates if name not in taken)

    def add_addresses(self, network: WrittenNetwork, subnet: str, members: Members) -> None:
        present = {host: [a for entry in own for a in entry["addresses"]] for host, own in members.items()}
        leased = {host: {a for entry in own for a in entry["leased"]} for host, own in members.items()}
        sixes = [subnet_of(a) for host in members for a in present[host] if version(a) == 6 and a not in leased[host]]
        if version(subnet) == 4:
            network["subnet"] = subnet
        if self.agreed(network, "choice of DHCP", {host: 4 in map(version, leased[host]) for host in members}):
            network["dhcp"] = True
        if sixes and len(sixes) >= len(members):
            network["subnet6"] = usual(sixes)
        fixed = {network.get("subnet6"), None if "dhcp" in network else subnet}
        for host, addresses in present.items():
            kept = [address for address in addresses if subnet_of(address) in fixed]
            kept.sort(key=lambda address: ipaddress.ip_interface(address).packed)
            if kept:
                self.addresses[host][network["name"]] = list(map(bare, kept))
            strays = sorted(set(addresses) - {*kept, *leased[host]})
            self.unexpressed += [f"{host} has {address} on network {network['name']} too" for address in strays]

    def add_ports(self, network: WrittenNetwork, members: Members) -> None:
        shapes = {
            host: (own[0]["name"] if own[0]["kind"] == "bond" else "", len(self.links(host, own)))
            for host, own in members.items()
        }
        bond, count = self.agreed(network, "bond and number of ports", shapes)
        if count == 1 and all(len(managed_ports(self.surveys[host]["facts"])) == 1 for host in members):
            return
        names = [f"{network['name']}_port{number}" for number in range(count)]
        if bond:
            network["bond"], network["interface"] = names, bond
        elif count > 1:
            network["rails"] = names
        else:
            network["port"] = names[0]
        for host, own in members.items():
            self.ports[host].update(zip(names, map(guid_of, self.links(host, own))))

    def add_routing(self, network: WrittenNetwork, members: Members) -> None:
        found = {
            host: self.surveys[host]["configuration"]["interfaces"][own[0]["name"]] for host, own in members.items()
        }
        routes = {
            host: sorted((route["to"], route["via"] or "", route["metric"]) for route in own["routes"])
            for host, own in found.items()
        }
        for to, via, metric in self.agreed(network, "set of routes", routes):
            if not (to.endswith("/0") and via):
                network.setdefault("routes", []).append(without_empty({"to": to, "via": via, "metric": metric}))
                continue
            if version(to) == 6:
                network["gateway6"] = via
            else:
                network["gateway"] = via
            if metric != GATEWAY_METRIC:
                self.unexpressed.append(f"Gateway {via} has metric {metric}, and would get {GATEWAY_METRIC}")
        if servers := self.agreed(network, "set of DNS servers", {host: own["dns"] for host, own in found.items()}):
            network["dns"] = servers

    def level_of(self, host: str, guids: list[str], pkey: int) -> str:
        if pkey in self.partitions and (written := membership(self.partitions[pkey], guids[0])):
            return written
        port = next(port for port in managed_ports(self.surveys[host]["facts"]) if port["guid"] in guids)
        return "full" if actual_table(port["pkeys"]).get(pkey, True) else "limited"

    def add_partition(self, network: WrittenNetwork, pkey: int, guids: dict[str, list[str]]) -> None:
        """`guids` has the ports of the hosts that get the interface. Every other member stays as it is written."""
        partition = self.partitions.get(pkey)
        levels = {host: self.level_of(host, own, pkey) for host, own in guids.items()}
        expressed = set(itertools.chain(*guids.values()))
        if pkey == DEFAULT_PKEY:
            expressed.add("SELF")
        written = partition["members"] if partition else {}
        others = {name: level for name, level in written.items() if name not in expressed}
        limited = [host for host, level in levels.items() if level == "limited"]
        is_open = not limited and (not partition or others == {"ALL": "full"})
        if pkey != DEFAULT_PKEY or not is_open:
            network["pkey"] = pkey_text(0x7FFF if pkey == DEFAULT_PKEY else pkey)
        if not is_open or set(guids) != set(self.surveys):
            network["members"] = [host for host, level in levels.items() if level != "limited"]
            if limited:
                network["limited_members"] = limited
            if others and "pkey" in network:
                network["extra_guids"] = others
        if partition:
            self.add_group_settings(network, partition)

    def add_group_settings(self, network: WrittenNetwork, partition: Partition) -> None:
        if partition["rate_gbps"] != DEFAULT_RATE_GBPS:
            network["rate_gbps"] = partition["rate_gbps"]
        if partition["service_level"]:
            network["service_level"] = partition["service_level"]
        if partition["multicast_groups"]:
            network["multicast_groups"] = partition["multicast_groups"]
        is_wide = network.get("mode") != "connected" and (network.get("mtu") or 0) + IPOIB_HEADER > 2048
        if partition["mtu"] != (4096 if is_wide else 2048):
            network["partition_mtu"] = partition["mtu"]
        if partition["flags"]:
            network["partition_flags"] = partition["flags"]
        if not partition["ipoib"]:
            self.unexpressed.append(f"Partition {partition['name']} has no ipoib flag, and would get one")

    def add_network(self, segment: Segment, members: Members) -> None:
        network = WrittenNetwork(name=self.free_name(segment.pkey))
        links = {host: self.links(host, own) for host, own in members.items()}
        self.add_addresses(network, segment.subnet, members)
        network["mode"] = self.agreed(network, "mode", {host: own[0]["mode"] for host, own in links.items()})
        network["mtu"] = self.agreed(network, "MTU", {host: own[0]["mtu"] for host, own in members.items()})
        self.add_ports(network, members)
        self.add_routing(network, members)
        self.add_partition(network, segment.pkey, {host: list(map(guid_of, own)) for host, own in links.items()})
        self.networks.append(network)

    def find(self) -> None:
        segments: dict[Segment, Members] = defaultdict(dict)
        for host, survey in self.surveys.items():
            for segment, interfaces in ipoib_segments(survey["facts"]).items():
                segments[segment][host] = interfaces
        for segment in sorted(segments, key=lambda segment: (segment.pkey != DEFAULT_PKEY, segment)):
            self.add_network(segment, segments[segment])
        for pkey in sorted(set(self.partitions) - {segment.pkey for segment in segments}):
            network = WrittenNetwork(name=self.free_name(pkey))
            self.add_partition(network, pkey, {})
            if "pkey" in network:
                self.networks.append(network)
