"""Changes of interfaces that cannot be made one batch at a time. An upgrade leaves their hosts to site. Pure."""

from __future__ import annotations

import ipaddress

from ...module_utils._core.shapes import Survey
from ...module_utils._fabric.ports import holds_key
from .._model.network import Network
from .._model.plan import Plan
from .._partitions.port_tables import active_ports
from .conflicts import address_conflicts
from .state import RunState


def lacks_the_key(plan: Plan, network: Network, host: str, survey: Survey) -> bool:
    return not all(holds_key(port, network.partition_key) for port in active_ports(plan, network, host, survey))


def leaves_its_subnet(plan: Plan, network: Network, host: str, survey: Survey) -> bool:
    """Whether it could lose the hosts that have not had their turn, or they it. So also for a wider or narrower one."""
    wanted = {ipaddress.ip_interface(address).network for address in plan.hosts[host].addresses.get(network.name, [])}
    present = set()
    for interface in survey["facts"]["interfaces"]:
        if interface["network"] == network.name:
            present |= {ipaddress.ip_interface(address).network for address in interface["addresses"]}
    return bool(present) and not wanted <= present


def exceeds_its_partitions_mtu(network: Network, survey: Survey) -> bool:
    """Only the host can ask the fabric what a partition carries, and its ipoib module has."""
    return any(what.startswith(f"Network {network.name}: mtu ") for what in survey["drift"]["ipoib"]["deferred"])


def why_for_site(plan: Plan, host: str, survey: Survey) -> str | None:
    for network in plan.ipoib_networks_of(host):
        if lacks_the_key(plan, network, host, survey):
            return f"its port is not yet in the partition of {network.name}. Run site first"
        if exceeds_its_partitions_mtu(network, survey):
            return f"the partition of {network.name} does not carry the MTU of {network.mtu} yet. Run site first"
        if leaves_its_subnet(plan, network, host, survey):
            return f"{network.name} gets another subnet, which all its hosts must do at once. Run site first"
    return None


def interfaces_for_site(state: RunState) -> dict[str, str]:
    """The reasons, by host. Only site changes partitions, and orders the hosts that hand on an address."""
    hosts = list(state.hosts.values())
    changing = []
    for host in hosts:
        ipoib = host.seen.drift.get("ipoib")
        if ipoib and (ipoib["changes"] or ipoib["pending"] or ipoib["deferred"]):
            changing.append(host.name)
    conflicts = address_conflicts(state.plan, hosts) if changing else {}
    reasons = {}
    for name in changing:
        if name in conflicts:
            reasons[name] = f"it is to get an address of {conflicts[name][0].holder}. Run site first"
        elif reason := why_for_site(state.plan, name, state.surveys[name]):
            reasons[name] = reason
    return reasons
