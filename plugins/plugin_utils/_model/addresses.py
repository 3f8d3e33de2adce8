"""Who gets which address. It depends on a host's own variables only, never on its place in the inventory."""

from __future__ import annotations

from typing import Any

from ...module_utils._core.errors import FabricError
from ...module_utils._core.types import Json
from ...module_utils._core.values import Problems, integer, suggestion
from ...module_utils._ipoib import addressing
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


class Subnet:
    def __init__(self, text: str) -> None:
        network = netaddr.IPNetwork(text)
        self.text, self.version, self.length, self.base = text, network.version, network.prefixlen, network.first
        # The first address is the subnet's own, and IPv4's last is the broadcast; point-to-point subnets have neither.
        small = network.size <= 2
        self.lowest = network.first + (not small)
        self.highest = network.last - (not small and self.version == 4)

    def holds(self, value: int) -> bool:
        return self.lowest <= value <= self.highest

    def spell(self, value: int) -> str:
        return f"{netaddr.IPAddress(value, self.version)}/{self.length}"


def fixed_subnets(network: Json) -> list[Subnet]:
    """With DHCP, `subnet` only says where the leases come from."""
    return [Subnet(text) for text in (None if network["dhcp"] else network["subnet"], network["subnet6"]) if text]


def number_of(address: str) -> int:
    return int(netaddr.IPAddress(address.split("/", maxsplit=1)[0]))


class Planner:
    def __init__(self, networks: list[Json], management: str | None, problems: Problems) -> None:
        self.problems = problems
        self.names = [network["name"] for network in networks]
        self.management = Subnet(management) if management else None
        self.networks = [(network, fixed_subnets(network)) for network in networks if network["has_interface"]]
        self.owners: dict[str, str] = {
            gateway: f"the gateway of {network['name']}"
            for network, _subnets in self.networks
            for gateway in (network["gateway"], network["gateway6"])
            if gateway
        }
        self.gateways = set(self.owners)

    def host_number(self, host: str, variables: Json) -> int | None:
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

    def explicit(self, host: str, raw: Any) -> dict[str, list[str]]:
        where, given = f"fabric_addresses (on {host})", structured(raw) or {}
        if not isinstance(given, dict):
            self.problems.add(where, raw, "expected a mapping such as {default: 10.20.0.7}")
            return {}
        for name in (name for name in given if name not in self.names):
            self.problems.add(where, name, f"there is no such network. {suggestion(name, self.names)}")

        def read(text: object) -> str:
            return addressing.address_with_prefix(text) if "/" in str(text) else addressing.address(text)

        return {name: self.problems.read_each(f"{where}.{name}", words(value), read) for name, value in given.items()}

    def claim(self, host: str, network: Json, subnet: Subnet, value: int, chosen: bool) -> str | None:
        where = f"{host}: in network {network['name']}"
        if not subnet.holds(value):
            what = netaddr.IPAddress(value, subnet.version) if chosen else f"address number {value - subnet.base}"
            self.problems.found.append(
                f"{where}, {what} is not a host address of {subnet.text}. Widen the subnet, or correct the host's "
                "number, its address or the offset."
            )
            return None
        address = subnet.spell(value)
        bare = address.partition("/")[0]
        if chosen and bare in self.gateways:  # A host that is deliberately the router.
            self.gateways.remove(bare)
            del self.owners[bare]
        if bare in self.owners:
            self.problems.found.append(
                f"{where}, it would get {bare}, a duplicate of {self.owners[bare]}'s address. Give each host its own "
                "number or address" + (", or raise rail_stride." if network["rails"] else ".")
            )
        self.owners.setdefault(bare, host)
        return address

    def plan_host(self, host: str, variables: Json) -> dict[str, list[str]]:
        explicit, planned = self.explicit(host, variables.get("fabric_addresses")), {}
        numbers: list[int | None] = []
        for network, subnets in self.networks:
            if host not in network["members"]:
                continue
            name, rails, addresses = network["name"], len(network["rails"]) or 1, []
            given = explicit.get(name, [])
            for stray in (a for a in given if not any(fits(a, subnet) for subnet in subnets)):
                self.problems.add(f"fabric_addresses (on {host}).{name}", stray, "it does not fit the network's subnet")
            for subnet in subnets:
                chosen = [number_of(address) for address in given if fits(address, subnet)]
                if not chosen and not numbers:
                    numbers.append(self.host_number(host, variables))
                if not chosen and numbers[0] is None:
                    continue
                first = chosen[0] if chosen else subnet.base + network["offset"] + (numbers[0] or 0)
                values = chosen if len(chosen) > 1 else [first + rail * network["rail_stride"] for rail in range(rails)]
                if network["rails"] and len(values) != rails:
                    self.problems.add(f"fabric_addresses (on {host}).{name}", given, f"give 1 address, or {rails}")
                addresses += [self.claim(host, network, subnet, value, bool(chosen)) for value in values]
            planned[name] = [address for address in addresses if address]
        return planned


def fits(address: str, subnet: Subnet) -> bool:
    return addressing.version(address) == subnet.version and address.partition("/")[2] in ("", str(subnet.length))
