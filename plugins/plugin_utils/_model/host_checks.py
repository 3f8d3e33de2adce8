"""What is wrong only on some hosts: their settings against the networks that they join."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from ...module_utils._core.values import Problems, suggestion
from .causes import THE_HOSTS, on_hosts
from .host_ports import check_own_ports
from .host_settings import HostSettings
from .modules import BOOT_IMAGE
from .network import Network, PortName


def check_boot_network(settings: HostSettings, joined: list[Network], problems: Problems) -> None:
    name = BOOT_IMAGE.options_in(settings.modules).get("network")
    names = [network.name for network in joined if network.has_interface]
    if name and name not in names:
        cause = f"the host has no interface on such a network. {suggestion(name, names)}"
        problems.add(f"{on_hosts('fabric_boot')}.network", name, cause)


def ports_of(network: Network, settings: HostSettings) -> dict[int, PortName | None]:
    """The host's ports in the network, by rail. None stands for its only port."""
    return {**settings.ports_in(network)} if network.port_names else {0: None}


def check_first_keys(settings: HostSettings, joined: list[Network], problems: Problems) -> None:
    wanting = [network for network in joined if network.partition_flags.get("indx0")]
    for first, second in itertools.combinations(wanting, 2):
        ports, other_ports = (set(ports_of(network, settings).values()) for network in (first, second))
        may_share = ports & other_ports or None in ports | other_ports
        if first.plane == second.plane and first.partition_key != second.partition_key and may_share:
            problems.found.append(
                f"{THE_HOSTS}: networks {first.name} and {second.name} both have indx0, and a port has one first key. "
                "Keep indx0 on one, or give them different members."
            )


def interface_names(settings: HostSettings, joined: list[Network]) -> Iterator[tuple[Network, PortName | None, str]]:
    """Each name that a network gives to one of the host's ports."""
    for network in joined:
        if network.bond:
            continue
        for number, port in ports_of(network, settings).items():
            if number < len(network.interface):
                yield network, port, network.interface[number]


def check_interface_names(settings: HostSettings, joined: list[Network], problems: Problems) -> None:
    pairs = itertools.combinations(interface_names(settings, joined), 2)
    for (first, port, name), (second, other_port, other_name) in pairs:
        if port == other_port and first.plane == second.plane and name != other_name:
            problems.found.append(
                f"{THE_HOSTS}: one port would be named {name} by network {first.name} and {other_name} by "
                f"{second.name}. `interface` names the port, and its partitions' interfaces after it: give one name."
            )
            return


def check_host(settings: HostSettings, joined: list[Network], problems: Problems) -> None:
    for network in joined:
        check_own_ports(network, settings.ports, problems, on_hosts("fabric_ports"))
    check_boot_network(settings, joined, problems)
    check_first_keys(settings, joined, problems)
    check_interface_names(settings, joined, problems)
