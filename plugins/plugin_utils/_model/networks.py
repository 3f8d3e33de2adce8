"""Reading fabric_networks, and checking each network alone and against the others."""

from __future__ import annotations

import itertools

from ...module_utils._core import identifiers
from ...module_utils._core.values import Problems, listed
from ...module_utils._fabric import addressing, partitions
from ...module_utils._fabric.interface_layout import IPOIB_HEADER, LONGEST_PARENT_NAME
from ...module_utils._fabric.network import bond_mode, check_next_hops, check_shape
from .inventory import Inventory
from .network import DECLARED, ETHERNET_KEYS, KEYS, MOST_PORTS, Network
from .reading import Fields, structured

MOST_NETWORKS = 256


def fill_in_sizes(network: Network, given: Fields) -> None:
    if network.is_ipoib and not network.mtu:
        network.mtu = addressing.MTU_DEFAULTS[network.mode or "datagram"]
    needed = min((network.mtu or 0) + IPOIB_HEADER, 4096) if network.mode == "datagram" else 0
    if not network.partition_mtu:
        network.partition_mtu = partitions.link_mtu(max(needed, 2048))
    if network.partition_mtu < needed:
        given.reject("partition_mtu", f"too small for mtu {network.mtu}, which needs {IPOIB_HEADER} bytes more")


def check_ports(network: Network, given: Fields) -> None:
    given.read("bond_mode", bond_mode)
    for key, names in (("bond", network.bond), ("rails", network.rails)):
        if len(set(names)) < len(names) or len(names) > MOST_PORTS:
            given.reject(key, f"name each port once, and at most {MOST_PORTS}")
    # The last of the rails may stand for several.
    if 0 < len(network.interface) < len(network.rails) or (len(network.interface) > 1 and not network.rails):
        given.reject("interface", "give one name for each rail, or one for the port or the bond")


def check_keys(network: Network, given: Fields) -> None:
    has_unread_subnet = not network.subnets and (given.raw("subnet") or given.raw("subnet6"))
    if not has_unread_subnet:
        check_next_hops(network.for_any_host(), network.subnets, given.problems, given.where)
    check_ports(network, given)
    if not network.is_ipoib:
        for key in given.values:
            if key not in ETHERNET_KEYS:
                given.reject(key, f"a {network.type} network runs on Ethernet that the site addresses. Remove it")
        return
    check_shape(network.for_any_host(), given.problems, given.where, bool(network.subnet6))
    if not network.has_interface and all(given.raw(key) is None for key in ("pkey", "subnet", "subnet6", "rails")):
        given.problems.add(given.where, network.name, "it has no subnet, dhcp, pkey or rails, so it describes nothing")
    if network.mode == "datagram" and 4092 < (network.mtu or 0) <= 4096:
        given.reject("mtu", "IPoIB's header takes 4 bytes of the link's 4096. Use 4092")
    if given.raw("pkey") is None and network.extra_guids:
        given.reject("extra_guids", "they join a partition, so the network needs a pkey")
    if "tenant" in given.values and (given.raw("pkey") is None or network.pkey == identifiers.DEFAULT_PKEY):
        given.reject("tenant", "a tenant needs a partition of its own. Give the network a pkey, such as 0x8010")
    if network.bond and not network.interface and len(f"ib-{network.name}") > identifiers.LONGEST_INTERFACE_NAME:
        given.reject("name", "too long for its bond's interface. Shorten it to 12 characters, or set `interface`")


class NetworkReader:
    def __init__(self, hosts: list[str], inventory: Inventory, is_partial: bool, problems: Problems) -> None:
        self.hosts, self.inventory, self.is_partial, self.problems = hosts, inventory, is_partial, problems
        self.tenants_patterns: set[str] = set()  # These may name no host, wherever they stand.
        # A key that could not be read has been reported, and does not mean the default partition.
        self.with_unread_pkey: set[str] = set()

    def read_all(self, raw: object) -> list[Network]:
        entries = listed(raw)
        if len(entries) > MOST_NETWORKS:
            self.problems.add("fabric_networks", f"{len(entries)} networks", f"the limit is {MOST_NETWORKS}")
            return []
        for entry in map(structured, entries):
            if isinstance(entry, dict):
                self.tenants_patterns.update(self.inventory.terms(structured(entry.get("tenant"))))
        return [self.read(entry, index) for index, entry in enumerate(entries)]

    def read(self, raw: object, index: int) -> Network:
        given = Fields(raw, KEYS, self.problems, f"fabric_networks[{index}]")
        name = given.read("name", identifiers.plain_name)
        if given.raw("name") is None:
            self.problems.add(given.where, raw, "every network needs a name")
        given.where = f"fabric_networks[{name or index}]"
        network = Network(name or f"#{index}")
        for key, declared in DECLARED.items():
            value = declared.read(given, key)
            if value is not None:
                setattr(network, key, value)
        if network.pkey is None and given.raw("pkey") is not None:
            self.with_unread_pkey.add(network.name)
        network.has_interface = network.is_ipoib and bool(network.subnets or network.dhcp)
        fill_in_sizes(network, given)
        self.read_members(network, given)
        check_keys(network, given)
        return network

    def read_members(self, network: Network, given: Fields) -> None:
        levels = {}
        for key, level in (("limited_members", "limited"), ("members", "full"), ("tenant", "full")):
            if key not in given.values:
                continue
            network.everyone = False
            if given.raw(key) is None:
                given.reject(key, "it is empty. Remove the key for everyone, or write [] for nobody")
            raw, where = structured(given.raw(key)), f"{given.where}.{key}"
            patterns = self.inventory.terms(raw)
            may_be_empty = self.tenants_patterns.issuperset(patterns)
            named = dict.fromkeys(self.inventory.match(raw, self.problems, where, self.is_partial, may_be_empty), level)
            levels.update(named)
            if key == "tenant":
                network.tenant_patterns = sorted(patterns)
                network.tenant = [host for host in self.hosts if host in named]
        if network.everyone:
            network.members = dict.fromkeys(self.hosts, "full")
        else:
            network.members = {host: levels[host] for host in self.hosts if host in levels}

    def check_together(self, networks: list[Network], management: str | None) -> None:
        """Once each network has its plane."""
        for first, second in itertools.combinations(networks, 2):
            shared_host = next((host for host in first.members if host in second.members), None)
            self.check_addressing(first, second, shared_host)
            if first.is_ipoib and second.is_ipoib and first.plane == second.plane:
                self.check_interfaces(first, second, shared_host)
        for network in networks:
            where = f"fabric_networks[{network.name}]"
            if network.partition_key != identifiers.DEFAULT_PKEY:
                for name in too_long_for_a_child(network):
                    cause = f"too long: with its key it exceeds 15 characters. Use up to {LONGEST_PARENT_NAME}"
                    self.problems.add(f"{where}.interface", name, cause)
            subnet = network.subnet if network.is_ipoib else None
            if subnet and management and addressing.overlap(subnet, management) and subnet != management:
                self.problems.add(f"{where}.subnet", subnet, f"it overlaps fabric_management_subnet {management}")

    def check_addressing(self, first: Network, second: Network, shared_host: str | None) -> None:
        where, other = f"fabric_networks[{second.name}]", f"network {first.name}"
        if first.name == second.name:
            self.problems.add(f"{where}.name", second.name, "two networks have this name")
        subnets = (("subnet", first.subnet, second.subnet), ("subnet6", first.subnet6, second.subnet6))
        for key, theirs, subnet in subnets:
            if theirs and subnet and addressing.overlap(theirs, subnet):
                self.problems.add(f"{where}.{key}", subnet, f"it overlaps {theirs} of {other}. Give each its own")
        gateways = (("gateway", first.gateway, second.gateway), ("gateway6", first.gateway6, second.gateway6))
        for key, theirs, gateway in gateways:
            if theirs and gateway and shared_host:
                cause = f"{other} gives {shared_host} a default route too. Use routes"
                self.problems.add(f"{where}.{key}", gateway, cause)

    def check_interfaces(self, first: Network, second: Network, shared_host: str | None) -> None:
        where, other = f"fabric_networks[{second.name}]", f"network {first.name}"
        ports, other_ports = set(first.port_names), set(second.port_names)
        share_a_port = bool(shared_host) and (ports == other_ports or bool(ports & other_ports))
        need_interfaces = all(
            entry.has_interface and entry.name not in self.with_unread_pkey for entry in (first, second)
        )
        if first.pkey and first.pkey == second.pkey:
            cause = f"{other} has it too; only a key's low 15 bits count"
            self.problems.add(f"{where}.pkey", identifiers.pkey_text(first.pkey), cause)
        elif first.partition_key == second.partition_key and share_a_port and need_interfaces:
            cause = f"it needs the same interface on {shared_host} as {other}. Give it a pkey or port"
            self.problems.add(where, second.name, cause)
        for parent, child in ((first, second), (second, first)):
            too_long = too_long_for_a_child(parent)
            if too_long and share_a_port and child.partition_key != identifiers.DEFAULT_PKEY:
                cause = f"too long: with the key of {child.name} it exceeds 15 characters. Use {LONGEST_PARENT_NAME}"
                self.problems.add(f"fabric_networks[{parent.name}].interface", too_long[0], cause)


def too_long_for_a_child(network: Network) -> list[str]:
    if network.bond:
        return []
    return [name for name in network.interface if len(name) > LONGEST_PARENT_NAME]
