"""A host's options for the modules that describe its networks to other programs."""

from __future__ import annotations

from typing import Literal, cast

from ...module_utils._core.identifiers import pkey_text
from ...module_utils._core.values import Problems, suggestion
from ...module_utils._fabric.addressing import version
from ...module_utils._fabric.network import NetworkOptions
from ...module_utils._subjects.boot_image import options as boot_image
from ...module_utils._subjects.job_config import options as job_config
from ...module_utils._subjects.lnet import options as lnet
from .causes import on_hosts
from .host_networks import host_network
from .host_settings import HostSettings
from .modules import BOOT_IMAGE, JOB_CONFIG, LNET
from .network import Network
from .plan import Plan


def has_addresses(network: Network) -> bool:
    return network.has_interface if network.is_ipoib else bool(network.subnets)


def job_networks(settings: HostSettings) -> list[str]:
    return JOB_CONFIG.options_in(settings.modules).get("network", [])


def check_jobs(jobs: job_config.Options, networks: list[Network], problems: Problems) -> None:
    by_name, where = {network.name: network for network in networks}, on_hosts("fabric_jobs")
    for name in jobs.get("network", []):
        if name not in by_name:
            problems.add(f"{where}.network", name, f"there is no such network. {suggestion(name, by_name)}")
    is_needed = jobs.get("state") != "absent" and jobs.get("libraries") != []
    if is_needed and len(networks) > 1 and not jobs.get("network"):
        problems.found.append(f"{where}: say which `network` the jobs use. Known: {', '.join(by_name)}.")
    bootstrap = by_name.get(jobs.get("bootstrap") or "")
    if bootstrap and not has_addresses(bootstrap):
        problems.add(f"{where}.bootstrap", bootstrap.name, "that network has no addresses. Name one that has")


def check_lnet(options: lnet.Options, networks: list[Network], problems: Problems) -> None:
    by_name, where = {network.name: network for network in networks}, on_hosts("fabric_lustre")
    for net in options.get("nets", []):
        name = net.get("network")
        if not name:
            continue
        if name not in by_name:
            problems.add(where, name, f"there is no such network. {suggestion(name, by_name)}")
        elif not has_addresses(by_name[name]):
            problems.add(where, name, "LNet needs addresses, and that network has no subnet")


def check_consumers(settings: HostSettings, networks: list[Network], problems: Problems) -> None:
    if "job_config" in settings.modules:
        check_jobs(JOB_CONFIG.options_in(settings.modules), networks, problems)
    if "lnet" in settings.modules:
        check_lnet(LNET.options_in(settings.modules), networks, problems)


def for_early_boot(network: NetworkOptions) -> boot_image.Options:
    """Early boot has one port and one address: the first of the network's."""
    first = network["rails"][0] if network.get("rails") else network
    options: boot_image.Options = {"network": network["name"]}
    if port := network["bond"][0] if network.get("bond") else first.get("port"):
        options["port"] = port
    if network.get("dhcp"):
        options["address"] = "dhcp"
    elif fixed := [address for address in first.get("addresses", []) if version(address) == 4]:
        options["address"] = fixed[0]
    if network.get("mode") == "datagram" and network.get("mtu"):
        options["mtu"] = network["mtu"]
    if network.get("pkey"):
        options["pkey"] = network["pkey"]
    if network.get("gateway"):
        options["gateway"] = network["gateway"]
    return options


def boot_options(plan: Plan, host: str) -> boot_image.Options | None:
    """What is not given comes from the network that is named, or else from the host's first that has addresses."""
    modules = plan.settings_of(host).modules
    if "boot_image" not in modules:
        return None
    given = BOOT_IMAGE.options_in(modules)
    for network in plan.ipoib_networks_of(host):
        if given.get("network") not in (None, network.name):
            continue
        options = host_network(plan, network, host)
        if options.get("dhcp") or options.get("addresses") or options.get("rails"):
            return {**for_early_boot(options), **given}
    return given


def bootstrap_for(plan: Plan, network: Network, given: str | None, joined: dict[str, Network]) -> str | None:
    """Where the jobs on this network find each other. The module knows a network on Ethernet only by its subnet."""
    bootstrap = given or (network.name if network.has_interface else plan.management_subnet)
    named = joined.get(bootstrap or "")
    return named.subnets[0] if named and not named.is_ipoib else bootstrap


def job_options(plan: Plan, host: str) -> job_config.Options | None:
    """For the first of the jobs' networks that the host is in. A host that is in none has no jobs."""
    settings = plan.settings_of(host)
    if "job_config" not in settings.modules:
        return None
    given = JOB_CONFIG.options_in(settings.modules)
    if not plan.networks:
        return given
    joined = {network.name: network for network in plan.networks if host in network.members}
    wanted = job_networks(settings) or list(joined)
    network = next((joined[name] for name in wanted if name in joined), None)
    if not network:
        return {"state": "absent"}
    # Without a key the host may take its first, which must not be another network's.
    is_displaced = any(other.plane == network.plane and other.partition_flags.get("indx0") for other in joined.values())
    return {
        "service_level": network.service_level if network.is_ipoib else None,
        **given,
        "network": [network.name],
        "type": cast(Literal["ipoib", "roce", "iwarp"], network.type),
        "ports": list(settings.ports_in(network).values()),
        "pkey": pkey_text(network.partition_key) if network.pkey or is_displaced else None,
        "subnets": [] if network.is_ipoib else network.subnets,
        "bootstrap": bootstrap_for(plan, network, given.get("bootstrap"), joined),
    }


def lnet_options(plan: Plan, host: str) -> lnet.Options | None:
    """Without the nets on networks that the host is not in."""
    modules = plan.settings_of(host).modules
    if "lnet" not in modules:
        return None
    given, by_name = LNET.options_in(modules), {network.name: network for network in plan.networks}
    nets: list[lnet.NetOptions] = []
    for net in given.get("nets", []):
        network = by_name.get(net.get("network") or "")
        if network and host not in network.members:
            continue
        nets.append({"subnets": network.subnets, **net} if network and not network.is_ipoib else net)
    return {**given, "nets": nets}
