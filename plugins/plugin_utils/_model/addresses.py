"""Who gets which address. It depends on a host's own variables only, never on its place in the inventory."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

from ...module_utils._core.errors import FabricError
from ...module_utils._core.values import Problems, integer, suggestion
from ...module_utils._ipoib import addressing
from .inventory import HostVariables
from .network import Network
from .reading import structured, words

try:
    import netaddr
except ImportError:
    HAS_NETADDR = False
else:
    HAS_NETADDR = True

read_host_number = integer(0, 2**64)


def require_netaddr(python: str) -> None:
    if not HAS_NETADDR:
        raise FabricError(
            f"The planner needs netaddr on the controller. Install it with: {python} -m pip install netaddr"
        )


def bare(address: str) -> str:
    return address.partition("/")[0]


class Subnet:
    def __init__(self, text: str) -> None:
        network = netaddr.IPNetwork(text)
        self.text, self.version, self.length, self.base = text, network.version, network.prefixlen, network.first
        self.lowest, self.highest = network.first, network.last
        # The first address is the subnet's own, and IPv4's last is the broadcast; point-to-point subnets have neither.
        if network.size > 2:
            self.lowest += 1
            if self.version == 4:
                self.highest -= 1

    def holds(self, value: int) -> bool:
        return self.lowest <= value <= self.highest

    def fits(self, address: str) -> bool:
        return addressing.version(address) == self.version and address.partition("/")[2] in ("", str(self.length))

    def spell(self, value: int) -> str:
        return f"{netaddr.IPAddress(value, self.version)}/{self.length}"


def fixed_subnets(network: Network) -> list[Subnet]:
    """With DHCP, `subnet` only says where the leases come from."""
    return [Subnet(text) for text in network.subnets if not (network.dhcp and text == network.subnet)]


def number_of(address: str) -> int:
    return int(netaddr.IPAddress(bare(address)))


def any_address(raw: object) -> str:
    return addressing.address_with_prefix(raw) if "/" in str(raw) else addressing.address(raw)


class Planner:
    def __init__(self, networks: list[Network], management: str | None, problems: Problems) -> None:
        self.problems = problems
        self.names = [network.name for network in networks]
        self.management = Subnet(management) if management else None
        self.networks = [(network, fixed_subnets(network)) for network in networks if network.has_interface]
        self.owners: dict[str, str] = {
            gateway: f"the gateway of {network.name}"
            for network, _subnets in self.networks
            for gateway in (network.gateway, network.gateway6)
            if gateway
        }
        self.gateways = set(self.owners)

    def host_number(self, host: str, variables: HostVariables) -> int | None:
        given = variables.get("fabric_host_number")
        if given not in (None, ""):
            return self.problems.read(f"fabric_host_number (on {host})", given, read_host_number)
        address = str(variables.get("ansible_host") or host).strip()
        management = self.management
        is_address = netaddr.valid_ipv4(address, netaddr.INET_PTON) or netaddr.valid_ipv6(address)
        if management and is_address and management.holds(number_of(address)):
            return number_of(address) - management.base
        cause = (
            f"{address} is not an address in {management.text}" if management else "fabric_management_subnet is not set"
        )
        self.problems.found.append(
            f"{host}: it has no host number, since {cause}. Set fabric_host_number or fabric_addresses for it, "
            "or give ansible_host as an address in fabric_management_subnet."
        )
        return None

    def explicit_addresses(self, host: str, raw: object) -> dict[str, list[str]]:
        where, given = f"fabric_addresses (on {host})", structured(raw) or {}
        if not isinstance(given, dict):
            self.problems.add(where, raw, "expected a mapping such as {default: 10.20.0.7}")
            return {}
        for name in given:
            if name not in self.names:
                self.problems.add(where, name, f"there is no such network. {suggestion(name, self.names)}")
        return {
            name: self.problems.read_each(f"{where}.{name}", words(value), any_address) for name, value in given.items()
        }

    def claim(self, host: str, network: Network, subnet: Subnet, value: int, is_explicit: bool) -> str | None:
        where = f"{host}: in network {network.name}"
        if not subnet.holds(value):
            what = netaddr.IPAddress(value, subnet.version) if is_explicit else f"address number {value - subnet.base}"
            self.problems.found.append(
                f"{where}, {what} is not a host address of {subnet.text}. Widen the subnet, or correct the host's "
                "number, its address or the offset."
            )
            return None
        spelt = subnet.spell(value)
        address = bare(spelt)
        if is_explicit and address in self.gateways:  # A host that is deliberately the router.
            self.gateways.remove(address)
            del self.owners[address]
        if address in self.owners:
            ending = ", or raise rail_stride." if network.rails else "."
            self.problems.found.append(
                f"{where}, it would get {address}, a duplicate of {self.owners[address]}'s address. "
                f"Give each host its own number or address{ending}"
            )
        self.owners.setdefault(address, host)
        return spelt

    def plan_subnet(
        self, host: str, network: Network, subnet: Subnet, given: list[str], host_number: Callable[[], int | None]
    ) -> list[str]:
        rails = len(network.rails) or 1
        values = [number_of(address) for address in given if subnet.fits(address)]
        is_explicit = bool(values)
        if not is_explicit:
            number = host_number()
            if number is None:
                return []
            values = [subnet.base + network.offset + number]
        if len(values) == 1:
            values = [values[0] + rail * network.rail_stride for rail in range(rails)]
        if network.rails and len(values) != rails:
            self.problems.add(f"fabric_addresses (on {host}).{network.name}", given, f"give 1 address, or {rails}")
        claimed = [self.claim(host, network, subnet, value, is_explicit) for value in values]
        return [address for address in claimed if address]

    def plan_host(self, host: str, variables: HostVariables) -> dict[str, list[str]]:
        explicit, planned = self.explicit_addresses(host, variables.get("fabric_addresses")), {}
        host_number = cache(lambda: self.host_number(host, variables))  # A host with all its addresses needs none.
        for network, subnets in self.networks:
            if host not in network.members:
                continue
            given = explicit.get(network.name, [])
            for address in given:
                if not any(subnet.fits(address) for subnet in subnets):
                    where = f"fabric_addresses (on {host}).{network.name}"
                    self.problems.add(where, address, "it does not fit the network's subnet")
            planned[network.name] = [
                address for subnet in subnets for address in self.plan_subnet(host, network, subnet, given, host_number)
            ]
        return planned
