"""The networks of one host, as its modules are told them."""

from __future__ import annotations

from collections.abc import Mapping

from ...module_utils._core.identifiers import DEFAULT_PKEY, pkey_text
from ...module_utils._core.shapes import PortChoice, Rail
from ...module_utils._fabric.addressing import version
from ...module_utils._fabric.network import CommonOptions, ExpectedOptions, NetworkOptions
from .addresses import bare
from .network import Network
from .plan import Plan
from .subject_options import Options


def host_ports(plan: Plan, network: Network, host: str) -> PortChoice:
    settings, addresses = plan.settings_of(host), plan.hosts[host].addresses.get(network.name, [])
    choice: PortChoice = {"name": network.name}
    ports = list(settings.ports_in(network).values())
    if network.bond and len(ports) > 1:
        choice["bond"] = ports
    elif ports and not network.rails:
        choice["port"] = ports[0]
    if network.rails:
        by_version = [[address for address in addresses if version(address) == family] for family in (4, 6)]
        choice["rails"] = [
            Rail(port=port, addresses=[family[index] for family in by_version if family])
            for index, port in enumerate(ports)
        ]
    elif addresses:
        choice["addresses"] = addresses
    return choice


def must_leave_the_first_key(plan: Plan, network: Network, host: str) -> bool:
    """Whether a network on the default partition cannot stay on the port's own interface, which follows indx0."""
    if network.partition_key != DEFAULT_PKEY:
        return False
    for other in plan.networks:
        takes_index_0 = other.partition_flags.get("indx0") and other.partition_key != DEFAULT_PKEY
        if not takes_index_0 or other.plane != network.plane or host not in other.members:
            continue
        if other.has_interface or not network.members.keys() <= other.members.keys():
            return True
    return False


def add_common_options(options: CommonOptions, plan: Plan, network: Network, host: str) -> None:
    """Add what the ipoib module and the standing check are both told."""
    choice = host_ports(plan, network, host)
    if "port" in choice:
        options["port"] = choice["port"]
    if "bond" in choice:
        options["bond"] = choice["bond"]
    if "rails" in choice:
        options["rails"] = [{"port": rail["port"], "addresses": rail["addresses"]} for rail in choice["rails"]]
    if "addresses" in choice:
        options["addresses"] = choice["addresses"]
    if network.mtu:
        options["mtu"] = network.mtu
    if network.pkey:
        options["pkey"] = pkey_text(network.pkey)


def host_network(plan: Plan, network: Network, host: str) -> NetworkOptions:
    addresses = set(map(bare, plan.hosts[host].addresses.get(network.name, [])))
    options: NetworkOptions = {"name": network.name}
    add_common_options(options, plan, network, host)
    if network.mode:
        options["mode"] = network.mode
    if network.dhcp:
        options["dhcp"] = True
    if network.dns:
        options["dns"] = network.dns
    if network.zone:
        options["zone"] = network.zone
    if must_leave_the_first_key(plan, network, host):
        options["exact_pkey"] = True
    if "bond" in options and network.interface:
        options["bond_name"] = network.interface[0]
    # A router does not route through itself.
    if network.gateway and network.gateway not in addresses:
        options["gateway"] = network.gateway
    if network.gateway6 and network.gateway6 not in addresses:
        options["gateway6"] = network.gateway6
    if routes := [without_empty(route) for route in network.routes if route["via"] not in addresses]:
        options["routes"] = routes
    return options


def without_empty(options: Mapping[str, object]) -> Options:
    return {key: value for key, value in options.items() if value}


def expected_network(plan: Plan, network: Network, host: str) -> ExpectedOptions:
    options: ExpectedOptions = {
        "name": network.name,
        "type": network.type,
        "dhcp": network.dhcp,
        "subnets": network.subnets,
        "has_interface": network.has_interface,
    }
    add_common_options(options, plan, network, host)
    if membership := network.members[host]:
        options["membership"] = membership
    if network.mode:
        options["mode"] = network.mode
    if network.plane:
        options["plane"] = network.plane
    if rate := plan.thresholds_for(host, [network]).expected_rate_gbps:
        options["expected_rate_gbps"] = rate
    return options
