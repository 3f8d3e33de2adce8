"""What is wrong with a plane's partitions, now that its ports are known. Pure."""

from __future__ import annotations

from ...module_utils._core.names import name_a_few
from ...module_utils._core.shapes import Finding, Pending
from ...module_utils._fabric.catalogue import finding
from ...module_utils._fabric.partitions import DEFAULT_MTU, DEFAULT_RATE_GBPS
from ...module_utils._fabric.ports import managed_ports
from .functions import functions_on
from .membership import Membership


def renamed_plane(membership: Membership) -> dict[str, str]:
    """Give the refusals by host. It is checked here too, since another host may be the one to manage the plane."""
    names = [plane.name for plane in membership.plan.planes]
    return {
        host: f"Plane {membership.plane.name} has the ports that the ledger has as {name}. Keep that name."
        for host, survey in membership.surveys.items()
        for name, ledger in survey["ledgers"].items()
        if name not in names and any(map(membership.ownership.in_use.intersection, ledger["hosts"].values()))
    }


def ports_too_slow(membership: Membership) -> dict[str, str]:
    """Give the refusals by host."""
    refusals = {}
    for network in membership.networks:
        before = membership.old.get(network.partition_key)
        if network.rate_gbps <= (before["rate_gbps"] if before else DEFAULT_RATE_GBPS):
            continue
        for host, survey in membership.surveys.items():
            for port in managed_ports(survey["facts"]):
                is_member = port["guid"] in membership.ownership.guids.get((host, network.name), [])
                if is_member and 0 < (port["rate_gbps"] or 0) < network.rate_gbps:
                    refusals[host] = (
                        f"Network {network.name}: rate_gbps {network.rate_gbps:g} is above the "
                        f"{port['rate_gbps']:g} of port {port['guid']}, which could not join it. Lower it."
                    )
    return refusals


def ports_too_narrow(membership: Membership) -> dict[str, str]:
    """Give the refusals by host. Networks that share a partition share its MTU."""
    refusals = {}
    for pkey, partition in membership.wanted.items():
        before = membership.old.get(pkey)
        if partition["mtu"] <= (before["mtu"] if before else DEFAULT_MTU):
            continue
        networks = [network.name for network in membership.networks if network.partition_key == pkey]
        for host, port in membership.ports_in_use:
            is_member = any(port["guid"] in membership.ownership.guids.get((host, name), []) for name in networks)
            if is_member and 0 < (port.get("max_mtu") or 0) < partition["mtu"]:
                refusals[host] = (
                    f"Partition {partition['name']}: its MTU {partition['mtu']} is above the {port['max_mtu']} of port "
                    f"{port['guid']}, which could not join it. Lower mtu, or leave the host out of the network."
                )
    return refusals


def warnings(membership: Membership) -> list[Finding]:
    plan, plane, found = membership.plan, membership.plane, []
    hosts = list(dict.fromkeys(host for host, port in membership.ports_in_use if functions_on(plan, host, port)))
    if hosts and not plane.ufm and plane.opensm_options.get("virt_enabled") != "2":
        evidence = f"virtual functions on {name_a_few(hosts)}, and plane {plane.name} does not set virt_enabled: 2"
        found.append(finding("virtual_functions_unserved", None, None, evidence, hosts=hosts))
    if not plan.consent.prune_members:
        for host in membership.ownership.not_in_inventory:
            evidence = f"the ledger has {host} ({', '.join(membership.hosts.get(host, []))}); it keeps its partitions"
            found.append(finding("member_not_in_inventory", None, None, evidence, hosts=[host]))
    return found


def gaps(membership: Membership) -> list[Pending]:
    if not membership.ownership.unknown:
        return membership.pending
    what = f"no GUID is known yet for {name_a_few(sorted(membership.ownership.unknown))}, so no partition holds one"
    return [*membership.pending, {"what": what, "needs": "attention"}]
