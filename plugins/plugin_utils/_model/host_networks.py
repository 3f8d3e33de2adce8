"""The networks of one host, as its modules are told them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import cast

from ...module_utils._core.identifiers import DEFAULT_PKEY, pkey_text
from ...module_utils._core.shapes import PortChoice, Rail
from ...module_utils._fabric.addressing import version
from .addresses import bare
from .network import Network
from .plan import Plan
from .subject_options import Options


class NetworkOptions(PortChoice, total=False):
    """An item of the ipoib module's list."""

    mode: str
    mtu: int
    dhcp: bool
    dns: list[str]
    pkey: str
    exact_pkey: bool
    bond_name: str
    gateway: str
    gateway6: str
    routes: list[Options]
    zone: str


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
    return network.partition_key == DEFAULT_PKEY and any(
        other.has_interface or not network.members.keys() <= other.members.keys()
        for other in plan.networks
        if other.partition_flags.get("indx0") and other.partition_key != DEFAULT_PKEY
        if other.plane == network.plane and host in other.members
    )


def host_network(plan: Plan, network: Network, host: str) -> NetworkOptions:
    own_addresses = set(map(bare, plan.hosts[host].addresses.get(network.name, [])))
    options = cast("NetworkOptions", host_ports(plan, network, host))
    if network.mode:
        options["mode"] = network.mode
    if network.mtu:
        options["mtu"] = network.mtu
    if network.dhcp:
        options["dhcp"] = True
    if network.dns:
        options["dns"] = network.dns
    if network.zone:
        options["zone"] = network.zone
    if network.pkey:
        options["pkey"] = pkey_text(network.pkey)
    if must_leave_the_first_key(plan, network, host):
        options["exact_pkey"] = True
    if "bond" in options and network.interface:
        options["bond_name"] = network.interface[0]
    # A router does not route through itself.
    if network.gateway and network.gateway not in own_addresses:
        options["gateway"] = network.gateway
    if network.gateway6 and network.gateway6 not in own_addresses:
        options["gateway6"] = network.gateway6
    if routes := [without_empty(route) for route in network.routes if route["via"] not in own_addresses]:
        options["routes"] = routes
    return options


def without_empty(options: Mapping[str, object]) -> Options:
    return {key: value for key, value in options.items() if value}


def expected_network(plan: Plan, network: Network, host: str) -> Options:
    expectation = network.expectation_of(host)._asdict()
    return {
        **{key: value for key, value in expectation.items() if value is not None},
        **host_ports(plan, network, host),
        **without_empty(
            {
                "pkey": network.pkey and pkey_text(network.pkey),
                "plane": network.plane,
                "expected_rate_gbps": plan.thresholds_for(host, [network]).expected_rate_gbps,
            }
        ),
    }
