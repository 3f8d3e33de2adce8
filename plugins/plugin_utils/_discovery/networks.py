"""From a running cluster's interfaces and partitions to fabric_networks. Pure."""

from __future__ import annotations

import ipaddress
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import chain
from typing import TypedDict, TypeVar

from ...module_utils._core.identifiers import DEFAULT_PKEY, pkey_text
from ...module_utils._core.names import name_a_few
from ...module_utils._core.shapes import LiveInterface, Partition, Port, Survey
from ...module_utils._fabric.addressing import MTU_DEFAULTS, version
from ...module_utils._fabric.interface import GATEWAY_METRIC
from ...module_utils._fabric.interface_layout import IPOIB_HEADER
from ...module_utils._fabric.partitions import DEFAULT_RATE_GBPS, membership
from ...module_utils._fabric.port_kinds import pci_order
from ...module_utils._fabric.ports import managed_ports
from .._model.addresses import bare
from .._model.host_networks import without_empty
from .._verify.fleet_checks import usual
from .._verify.inference import Segment, by_address, guid_of, ipoib_segments
from .groups import Groups
from .numbering import Addressing
from .planes import FoundPlane, PortsByHost, free_name, is_only_port
from .port_names import PortNames

T = TypeVar("T")
Members = dict[str, list[LiveInterface]]  # By host: its interfaces in one network.
ALL_LIMITED = ("ALL", "limited")


class WrittenNetwork(TypedDict, total=False):
    """An item of fabric_networks."""

    name: str
    plane: str
    subnet: str
    subnet6: str
    offset: int
    rail_stride: int
    dhcp: bool
    mode: str | None
    mtu: int | None
    port: str
    bond: str
    rails: str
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


def fixed_addresses(interface: LiveInterface) -> list[str]:
    return [address for address in interface["addresses"] if address not in interface["leased"]]


def one_on_each(interfaces: list[LiveInterface], subnet: str) -> list[str]:
    """The first address that each rail has in a subnet. None at all if one rail lacks it: the others would shift."""
    firsts = []
    for interface in by_address(interfaces):
        inside = [address for address in fixed_addresses(interface) if subnet_of(address) == subnet]
        if not inside:
            return []
        firsts.append(inside[0])
    return firsts


def has_a_lease(interfaces: list[LiveInterface]) -> bool:
    return any(4 in map(version, interface["leased"]) for interface in interfaces)


def usual_subnet6(fixed: dict[str, list[str]]) -> str | None:
    """The IPv6 subnet in which more than half of the hosts have one of their fixed addresses."""
    hosts_in: Counter[str] = Counter()
    for addresses in fixed.values():
        hosts_in.update({subnet_of(address) for address in addresses if version(address) == 6})
    return usual(hosts_in.elements()) if 2 * max(hosts_in.values(), default=0) > len(fixed) else None


def recorded_names(members: Members) -> list[str]:
    """The network's name on each host on which the collection made it."""
    return [name for interfaces in members.values() if (name := interfaces[0]["network"])]


def is_open(partition: Partition) -> bool:
    return {name: level for name, level in partition["members"].items() if name != "SELF"} == {"ALL": "full"}


def without_ports(ports: PortsByHost, guids: set[str]) -> PortsByHost:
    left = {}
    for host, host_ports in ports.items():
        if rest := [port for port in host_ports if port["guid"] not in guids]:
            left[host] = rest
    return left


def guids_in(ports: PortsByHost) -> set[str]:
    return {port["guid"] for port in chain(*ports.values())}


def named_members(plane: FoundPlane, partition: Partition) -> PortsByHost:
    """The hosts' ports that a partition's rule names, or all of them if it is open."""
    others = set() if is_open(partition) else guids_in(plane.ports) - set(partition["members"])
    return without_ports(plane.ports, others)


@dataclass
class Finder:
    surveys: Mapping[str, Survey]
    planes: list[FoundPlane]
    groups: Groups
    names_planes: bool  # A network that names no port would then take its plane's.
    networks: list[WrittenNetwork] = field(default_factory=list)
    addressing: dict[str, list[Addressing]] = field(default_factory=dict)  # By network.
    port_names: PortNames = field(default_factory=PortNames)
    guids_in_use: set[str] = field(default_factory=set)
    unexpressed: list[str] = field(default_factory=list)

    def links(self, host: str, interfaces: list[LiveInterface]) -> list[LiveInterface]:
        """These interfaces in the order of their addresses, with each bond's members in its place."""
        by_name = {entry["name"]: entry for entry in self.surveys[host]["facts"]["interfaces"]}
        names: list[str] = []
        for interface in by_address(interfaces):
            names += interface.get("members") or [interface["name"]]
        return [by_name[name] for name in names]

    def all_links(self, members: Members) -> list[LiveInterface]:
        return list(chain(*(self.links(host, interfaces) for host, interfaces in members.items())))

    def ports_under(self, host: str, interfaces: list[LiveInterface]) -> list[Port]:
        """Rails in the order of their addresses, and a bond's ports in that of the bus."""
        by_guid = {port["guid"]: port for port in managed_ports(self.surveys[host]["facts"])}
        ports = [by_guid[guid_of(link)] for link in self.links(host, interfaces)]
        return sorted(ports, key=pci_order) if interfaces[0]["kind"] == "bond" else ports

    def agreed(self, network: WrittenNetwork, what: str, values: dict[str, T]) -> T:
        """The value that most members have. site would give it to the others too."""
        common = usual(map(repr, values.values()))
        odd = [f"{host} has {value}" for host, value in values.items() if repr(value) != common]
        if odd:
            self.unexpressed.append(f"Network {network['name']} has one {what}, {common}, but {', '.join(odd[:5])}")
        return next(value for value in values.values() if repr(value) == common)

    def new_network(self, plane: FoundPlane, pkey: int, recorded_name: str | None = None) -> WrittenNetwork:
        name = recorded_name or ("default" if pkey == DEFAULT_PKEY else f"p{pkey:04x}")
        if not recorded_name and pkey != DEFAULT_PKEY and pkey in plane.partitions:
            name = plane.partitions[pkey]["name"][:24]
        taken = [other["name"] for other in self.networks]
        if name in taken and len(self.planes) > 1:
            name = f"{name[:15]}_{plane.name[:12]}"
        network = WrittenNetwork(name=free_name(name, taken))
        if len(self.planes) > 1:
            network["plane"] = plane.name
        self.networks.append(network)
        return network

    def keep_addresses(self, network: WrittenNetwork, subnet: str, members: Members) -> dict[str, list[str]]:
        """Note the addresses that the members have in one subnet, and give them by host."""
        kept = {host: found for host, interfaces in members.items() if (found := one_on_each(interfaces, subnet))}
        without_prefixes = {host: list(map(bare, addresses)) for host, addresses in kept.items()}
        self.addressing.setdefault(network["name"], []).append(Addressing(subnet, without_prefixes))
        if lacking := [host for host in members if host not in kept]:
            self.unexpressed.append(f"{name_a_few(lacking)} would get new addresses in {subnet}")
        return kept

    def add_addresses(self, network: WrittenNetwork, subnet: str, members: Members) -> None:
        fixed = {host: list(chain(*map(fixed_addresses, interfaces))) for host, interfaces in members.items()}
        if version(subnet) == 4:
            network["subnet"] = subnet
        kept = []
        leases = {host: has_a_lease(interfaces) for host, interfaces in members.items()}
        if self.agreed(network, "choice of DHCP", leases):
            network["dhcp"] = True
        elif "subnet" in network:
            kept.append(self.keep_addresses(network, subnet, members))
        if subnet6 := usual_subnet6(fixed):
            network["subnet6"] = subnet6
            kept.append(self.keep_addresses(network, subnet6, members))
        for host, addresses in fixed.items():
            expressed = set(chain(*(by_host.get(host, []) for by_host in kept)))
            strays = sorted(address for address in addresses if address not in expressed)
            self.unexpressed += [f"{host} has {address} on network {network['name']} too" for address in strays]

    def add_ports(self, network: WrittenNetwork, plane: FoundPlane, ports: PortsByHost, bonds: dict[str, str]) -> None:
        """Name the network's port, rails or bond, if site needs telling. `bonds` has the names of the hosts' bonds."""
        self.guids_in_use.update(guids_in(ports))
        needs_rails = not {"pkey", "subnet", "subnet6"} & set(network)  # Or it would describe nothing.
        is_plain = all(is_only_port(host_ports, self.surveys[host]) for host, host_ports in ports.items())
        if is_plain and not (bonds or needs_rails or self.names_planes):
            return
        name = self.port_names.for_network(network["name"], plane.name, ports)
        several = [host for host, host_ports in ports.items() if len(host_ports) > 1 and host not in bonds]
        if not bonds:
            if several or needs_rails:
                network["rails"] = name
            else:
                network["port"] = name
            return
        network["bond"] = name
        if (interface := self.agreed(network, "name for its bond", bonds)) != f"ib-{network['name']}":
            network["interface"] = interface
        if several:
            self.unexpressed.append(f"Network {network['name']} is bonded, and {name_a_few(several)} would be too")

    def add_link_settings(self, network: WrittenNetwork, members: Members) -> None:
        mode = self.agreed(
            network, "mode", {host: self.links(host, interfaces)[0]["mode"] for host, interfaces in members.items()}
        )
        mtu = self.agreed(network, "MTU", {host: interfaces[0]["mtu"] for host, interfaces in members.items()})
        if mode == "connected":
            network["mode"] = mode
        if mtu != MTU_DEFAULTS[mode or "datagram"]:
            network["mtu"] = mtu

    def add_routing(self, network: WrittenNetwork, members: Members) -> None:
        found = {
            host: self.surveys[host]["configuration"]["interfaces"][interfaces[0]["name"]]
            for host, interfaces in members.items()
        }
        routes = {
            host: sorted((route["to"], route["via"] or "", route["metric"]) for route in described["routes"])
            for host, described in found.items()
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
        if servers := self.agreed(network, "set of DNS servers", {host: entry["dns"] for host, entry in found.items()}):
            network["dns"] = servers

    def add_members(self, network: WrittenNetwork, levels: dict[str, str]) -> None:
        limited = [host for host, level in levels.items() if level == "limited"]
        full = [host for host, level in levels.items() if level != "limited"]
        if full or not limited:
            network["members"] = self.groups.pattern(full, f"{network['name']}_members")
        if limited:
            network["limited_members"] = self.groups.pattern(limited, f"{network['name']}_limited")

    def levels_in(self, plane: FoundPlane, partition: Partition | None, ports: PortsByHost) -> dict[str, str]:
        """Each host's membership. The model has one for a host, and takes that with which no port loses a peer."""
        if not partition:
            return dict.fromkeys(ports, "full")
        levels, odd = {}, []
        for host, host_ports in ports.items():
            found = {membership(partition, port["guid"]) for port in host_ports}
            levels[host] = "limited" if found - {None} == {"limited"} else "full"
            if found != {levels[host]}:
                odd.append(host)
        if odd and plane.managers:
            self.unexpressed.append(
                f"Partition {partition['name']} would change on {name_a_few(odd)}: "
                "a host's ports in a network are all full members, or all limited ones"
            )
        return levels

    def add_partition(self, network: WrittenNetwork, plane: FoundPlane, pkey: int, ports: PortsByHost) -> None:
        """Describe the partition. `ports` are the network's own; every other member stays as it is written."""
        partition = plane.partitions.get(pkey)
        if pkey != DEFAULT_PKEY or not partition or not is_open(partition):
            network["pkey"] = pkey_text(0x7FFF if pkey == DEFAULT_PKEY else pkey)
        if not (partition and is_open(partition) and set(ports) == set(self.surveys)):
            self.add_members(network, self.levels_in(plane, partition, ports))
        if not partition:
            return
        expressed = guids_in(ports)
        others = {name: level for name, level in partition["members"].items() if name not in expressed}
        if pkey == DEFAULT_PKEY:  # These are there without being asked for.
            others = {name: level for name, level in others.items() if name != "SELF" and (name, level) != ALL_LIMITED}
        if others and plane.managers and "pkey" in network and {"members", "limited_members"} & set(network):
            network["extra_guids"] = others
        if partition["flags"]:
            network["partition_flags"] = partition["flags"]
        if plane.managers:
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
        if not partition["ipoib"]:
            self.unexpressed.append(f"Partition {partition['name']} has no ipoib flag, and would get one")

    def add_interfaces(self, plane: FoundPlane, segment: Segment, members: Members, is_alone: bool) -> bool:
        """Add the segment's network, and give whether that describes its partition too."""
        names = recorded_names(members)
        network = self.new_network(plane, segment.pkey, usual(names) if names else None)
        ports = {host: self.ports_under(host, interfaces) for host, interfaces in members.items()}
        self.add_addresses(network, segment.subnet, members)
        self.add_link_settings(network, members)
        self.add_routing(network, members)
        default = plane.partitions[DEFAULT_PKEY]
        has_all_of_default = is_open(default) or (
            is_alone and guids_in(named_members(plane, default)) <= guids_in(ports)
        )
        describes_partition = segment.pkey != DEFAULT_PKEY or has_all_of_default
        if describes_partition:
            self.add_partition(network, plane, segment.pkey, ports)
        elif set(ports) != set(self.surveys):
            self.add_members(network, dict.fromkeys(ports, "full"))
        bonds = {host: interfaces[0]["name"] for host, interfaces in members.items() if interfaces[0]["kind"] == "bond"}
        self.add_ports(network, plane, ports, bonds)
        return describes_partition

    def add_unaddressed(self, plane: FoundPlane, pkey: int) -> None:
        network, ports = self.new_network(plane, pkey), named_members(plane, plane.partitions[pkey])
        self.add_partition(network, plane, pkey, ports)
        if ports:
            self.add_ports(network, plane, ports, {})

    def add_idle_rails(self, plane: FoundPlane) -> None:
        """Cabled ports that no network has yet, so that they are verified too."""
        if ports := without_ports(plane.ports, self.guids_in_use):
            network = self.new_network(plane, DEFAULT_PKEY, "rails")
            if set(ports) != set(self.surveys):
                self.add_members(network, dict.fromkeys(ports, "full"))
            self.add_ports(network, plane, ports, {})

    def segments_by_plane(self) -> dict[str, dict[Segment, Members]]:
        segments: dict[Segment, Members] = defaultdict(dict)
        for host, survey in self.surveys.items():
            for segment, interfaces in ipoib_segments(survey["facts"]).items():
                segments[segment][host] = interfaces
        plane_of: dict[str, str] = {}
        for found in self.planes:
            plane_of.update(dict.fromkeys(guids_in(found.ports), found.name))
        placed: dict[str, dict[Segment, Members]] = defaultdict(dict)
        for segment in sorted(segments, key=lambda segment: (segment.pkey != DEFAULT_PKEY, segment)):
            guids = [guid_of(link) for link in self.all_links(segments[segment])]
            plane = usual([plane_of[guid] for guid in guids if guid in plane_of] or [self.planes[0].name])
            placed[plane][segment] = segments[segment]
        return placed

    def key_of(self, plane: FoundPlane, segment: Segment, members: Members) -> int:
        """The segment's partition. A port's own interface is in the one that the port has at index 0."""
        if segment.pkey != DEFAULT_PKEY:
            return segment.pkey
        keys = {int(link["pkey"] or hex(DEFAULT_PKEY), 16) for link in self.all_links(members)}
        if len(keys) > 1:
            self.unexpressed.append(
                f"Subnet {segment.subnet} is in partitions {', '.join(map(pkey_text, sorted(keys)))}, by the ports' "
                "keys at index 0. All of it would move to the default partition"
            )
            return DEFAULT_PKEY
        partition = plane.partitions.get(keys.pop())
        if not partition or "indx0" not in partition["flags"]:
            return DEFAULT_PKEY
        # A network of the collection's that has only followed the key is not the partition's own.
        recorded = set(recorded_names(members))
        has_followed = recorded - {partition["name"]} if plane.managers else recorded & {"default"}
        return DEFAULT_PKEY if has_followed else partition["pkey"]

    def with_first_keys(self, plane: FoundPlane, segments: dict[Segment, Members]) -> dict[Segment, Members]:
        """The segments under the keys that they really use. Only one network can name a key, so several stay."""
        keys = {segment: self.key_of(plane, segment, members) for segment, members in segments.items()}
        uses = Counter(keys.values())
        keyed = {}
        for segment, key in keys.items():
            keyed[segment._replace(pkey=key) if uses[key] == 1 else segment] = segments[segment]
        return keyed

    def find(self) -> None:
        by_plane = self.segments_by_plane()
        for plane in self.planes:
            segments = self.with_first_keys(plane, by_plane[plane.name])
            keys, described = [segment.pkey for segment in segments], set()
            for segment, members in segments.items():
                if self.add_interfaces(plane, segment, members, keys.count(segment.pkey) == 1):
                    described.add(segment.pkey)
            if not plane.ports:
                continue
            for pkey in sorted(set(plane.partitions) - described):
                self.add_unaddressed(plane, pkey)
            self.add_idle_rails(plane)
