"""Keys on the ports, and members of the tenants' partitions, that the model does not account for. Pure."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

from ...module_utils._core.codes import Code
from ...module_utils._core.identifiers import DEFAULT_PKEY, pkey_text
from ...module_utils._core.names import name_a_few
from ...module_utils._core.shapes import Finding, Port, Survey
from ...module_utils._fabric.catalogue import finding
from ...module_utils._fabric.partitions import actual_table, membership, new_partition
from ...module_utils._fabric.ports import holds_key, label
from .._model.network import Network
from .._model.plan import Plan
from .._model.planes import Plane
from .._model.tenants import tenant_by_host, tenant_by_key
from .._partitions.first_keys import first_key_of
from .._partitions.ledger import JoinedLedger
from .._partitions.ownership import Ownership
from .._partitions.port_tables import ports_on, tenants_left_full

MOST_MEMBERS_IN_A_FINDING = 16


class Holder(NamedTuple):
    host: str
    port: Port
    is_full: bool


def entitlement(holder: Holder, network: Network) -> str | None:
    """The membership that the model gives a port whose host is no member of the network."""
    extra, port = new_partition(network.name, network.partition_key, members=network.extra_guids), holder.port
    level = membership(extra, port["guid"]) or (extra["members"].get("SELF") if port["runs_subnet_manager"] else None)
    if network.pkey == DEFAULT_PKEY:  # Every port has this key, and a subnet manager's is a full member.
        return "full" if port["runs_subnet_manager"] else level or "limited"
    return level


class KeyCheck:
    """With `is_strict` any key of the model's partitions is an error. Otherwise only one that joins two tenants is."""

    def __init__(self, plan: Plan, plane: Plane, surveys: Mapping[str, Survey], is_strict: bool) -> None:
        self.plan, self.plane, self.is_strict = plan, plane, is_strict
        self.networks = plan.networks_on(plane)
        self.is_ours = plan.runs_opensm_on(plane)
        self.tenant_hosts, self.tenant_keys = tenant_by_host(plan.networks), tenant_by_key(plan.networks, plane.name)
        self.holders: dict[int, list[Holder]] = defaultdict(list)
        for host, survey in surveys.items():
            for port in ports_on(plan, plane, host, survey):
                for pkey, is_full in actual_table(port["pkeys"]).items():
                    self.holders[pkey].append(Holder(host, port, is_full))

    def tenants_held(self) -> list[tuple[str, str]]:
        """Each host with the tenants whose keys it holds here."""
        held: list[tuple[str, str]] = []
        for pkey, tenant in self.tenant_keys.items():
            held += [(holder.host, tenant) for holder in self.holders.get(pkey, [])]
        return held

    def of_a_network(self, holder: Holder, network: Network, in_two_tenants: set[str]) -> Finding | None:
        if network.everyone or holder.host in network.members:
            return None
        level, key = entitlement(holder, network), pkey_text(network.partition_key)
        if level is None:
            evidence = f"the port holds {key} of {network.name}, which it is no member of"
        elif self.is_strict and holder.is_full and level == "limited":
            evidence = f"the port holds {key} of {network.name} as a full member"
        else:
            return None
        is_error = self.is_strict or (network.is_a_tenants and holder.host in in_two_tenants)
        code: Code = "pkey_unexpected" if is_error else "pkey_not_in_model"
        return finding(code, holder.host, label(holder.port), evidence, network=network.name)

    def is_what_it_uses(self, holder: Holder, pkey: int) -> bool:
        """Whether a network without a key runs on this one. On another's fabric, such as a cloud's, it is the first."""
        has_such = any(not network.pkey and holder.host in network.members for network in self.networks)
        return not self.is_ours and has_such and first_key_of(holder.port) == pkey

    def of_no_network(self, pkey: int, holders: list[Holder]) -> Finding:
        hosts = list(dict.fromkeys(holder.host for holder in holders))
        evidence = f"{pkey_text(pkey)} is in no network of the model, and is held by {name_a_few(hosts)}"
        of_tenants = [holder for holder in holders if holder.host in self.tenant_hosts]
        tenants = sorted({self.tenant_hosts[holder.host] for holder in of_tenants})
        # Until a host has the key of its new tenant, it is still one of the tenant that has ended.
        arrived = [one for one in of_tenants if any(holds_key(one.port, key) for key in self.tenant_keys)]
        is_crossed = len({self.tenant_hosts[one.host] for one in arrived}) > 1 and any(one.is_full for one in arrived)
        if is_crossed:
            evidence += f", so {' and '.join(tenants)} meet in it"
        code: Code = "pkey_unexpected" if is_crossed or (self.is_strict and self.is_ours) else "pkey_not_in_model"
        ends = [(holder.host, label(holder.port)) for holder in holders]
        if len(ends) == 1:
            return finding(code, *ends[0], evidence)
        return finding(code, None, None, evidence, hosts=hosts, ports=ends)

    def findings(self, in_two_tenants: set[str]) -> list[Finding]:
        described = {network.pkey: network for network in self.networks}
        found: list[Finding] = []
        for pkey, holders in self.holders.items():
            if pkey in described:
                found += filter(None, (self.of_a_network(one, described[pkey], in_two_tenants) for one in holders))
            elif pkey != DEFAULT_PKEY and (strays := [one for one in holders if not self.is_what_it_uses(one, pkey)]):
                found.append(self.of_no_network(pkey, strays))
        return found


def key_findings(plan: Plan, surveys: Mapping[str, Survey], is_strict: bool) -> list[Finding]:
    checks, tenants = [KeyCheck(plan, plane, surveys, is_strict) for plane in plan.planes], defaultdict(set)
    for check in checks:
        for host, tenant in check.tenants_held():
            tenants[host].add(tenant)
    in_two_tenants = {host for host, held in tenants.items() if len(held) > 1}
    found: list[Finding] = []
    for check in checks:
        found += check.findings(in_two_tenants)
    has_a_boundary = len(set().union(*tenants.values())) > 1
    if has_a_boundary:
        for plane in plan.planes:
            found += full_tenant_findings(plan, plane, surveys, tenants)
    return found


def full_tenant_findings(
    plan: Plan, plane: Plane, surveys: Mapping[str, Survey], in_a_tenant: Collection[str]
) -> list[Finding]:
    """The tenants' ports that are still full members of a partition which all share."""
    found = []
    for host, port, network in tenants_left_full(plan, plane, surveys):
        if host in in_a_tenant:
            evidence = f"the port is a full member of {pkey_text(network.partition_key)}, and so reaches every tenant"
            found.append(finding("pkey_membership_wrong", host, label(port), evidence, network=network.name))
    return found


def member_findings(
    plan: Plan, plane: Plane, surveys: Mapping[str, Survey], ledger: JoinedLedger, in_run: Collection[str]
) -> list[Finding]:
    """A port that is in use and holds the key is left to `KeyCheck`, which knows more of it."""
    ownership, found = Ownership(plan, plane, surveys, ledger), []
    for network in plan.networks_on(plane):
        if not network.is_a_tenants or network.pkey not in ownership.old:
            continue
        unread = [host for host in network.members if host not in surveys and host not in ownership.recorded]
        names = []
        for guid in sorted(ownership.old[network.pkey]["members"].keys() - network.extra_guids.keys()):
            owner = ownership.owners.get(guid)
            if owner is None and all(host in in_run for host in unread):
                names.append(f"{guid} (of no host that this run knows)")
            elif owner in network.members and guid in ownership.retired:
                names.append(f"{guid} (of a card that {owner} no longer has)")
            elif owner and owner not in network.members and not shows_on_its_port(plan, plane, owner, guid, surveys):
                names.append(f"{guid} (of {owner})")
        for start in range(0, len(names), MOST_MEMBERS_IN_A_FINDING):
            some = ", ".join(names[start : start + MOST_MEMBERS_IN_A_FINDING])
            evidence = f"partition {network.name} ({pkey_text(network.partition_key)}) has {some}"
            if unread:
                evidence += f". The ports of {name_a_few(unread)} are not known"
            found.append(finding("member_not_in_model", None, None, evidence, network=network.name))
    return found


def shows_on_its_port(plan: Plan, plane: Plane, host: str, guid: str, surveys: Mapping[str, Survey]) -> bool:
    return host in surveys and any(port["guid"] == guid for port in ports_on(plan, plane, host, surveys[host]))
