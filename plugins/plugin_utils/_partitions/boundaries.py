"""Which memberships must wait, since with what stays for now they would open a boundary. Pure.

Losing access needs consent and gaining it does not, so without these rules every half-made change would give both.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from ...module_utils._core.identifiers import DEFAULT_PKEY, pkey_text
from ...module_utils._core.names import name_a_few
from ...module_utils._core.shapes import Needs, Partition
from ...module_utils._fabric.partitions import KEYWORDS, membership
from ...module_utils._fabric.retention import Loss
from ...module_utils._fabric.withholding import FOR_ANY_HOST, Gain, is_kept_apart
from .._model.plan import Plan
from .._model.planes import Plane
from .._model.tenants import tenant_by_host, tenant_by_key
from .ownership import Ownership


class Obstacle(NamedTuple):
    """Why a change of a member, a setting or a partition must wait."""

    needs: Needs | None  # None where a finding or another pending change says it already.
    until: str | None = None


def opens_up(plan: Plan, ownership: Ownership, wanted: Mapping[int, Partition]) -> bool:
    """Whether a model without tenants ends all keeping apart in a partition, as one from before the tenants would."""
    if plan.has_tenants:
        return False
    guids = [guid for known in ownership.recorded.values() for guid in known]
    for pkey in ownership.old.keys() & wanted.keys():
        limited = [guid for guid in guids if membership(ownership.old[pkey], guid) == "limited"]
        levels = {membership(wanted[pkey], guid) for guid in limited if ownership.owners[guid] in plan.hosts}
        if "full" in levels and "limited" not in levels:
            return True
    return False


class Boundaries:
    def __init__(
        self,
        plan: Plan,
        plane: Plane,
        ownership: Ownership,
        wanted: Mapping[int, Partition],
        kept: Mapping[Loss, Obstacle],
        waiting_hosts: Mapping[str, Obstacle],
    ) -> None:
        self.plan, self.plane, self.ownership, self.wanted = plan, plane, ownership, wanted
        self.old = list(ownership.old.values())
        self.described = {network.partition_key: network for network in ownership.networks if network.pkey}
        self.tenant_keys = tenant_by_key(plan.networks, plane.name)
        self.tenant_hosts = tenant_by_host(plan.networks)
        self.has_tenants = plan.has_tenants
        self.changing_hands = {partition["pkey"] for partition in self.old if self.changes_hands(partition)}
        self.stayers: dict[str, Obstacle] = {}  # By host, or by GUID where it has none.
        self.closed: dict[int, Obstacle] = {}  # Partitions that take no new full member.
        self.unvacated: dict[int, Obstacle] = {}  # Tenants' partitions that take no new member.
        self.still_full: dict[int, dict[str, Obstacle]] = defaultdict(dict)  # By shared partition, and GUID or keyword.
        for loss, obstacle in kept.items():
            if loss.member and loss.member not in ownership.retired:
                self.take_in(loss, loss.member, obstacle.needs or "attention")
        # These gain nothing, on any plane.
        self.held_hosts = {**self.exposed_hosts(), **self.contested_hosts(), **self.stayers}
        self.waiting = {**waiting_hosts, **self.held_hosts}

    def holder(self, guid: str) -> str:
        return self.ownership.owners.get(guid, guid)

    def take_in(self, loss: Loss, name: str, needs: Needs) -> None:
        partition, host, network = self.ownership.old[loss.pkey], self.holder(name), self.described.get(loss.pkey)
        if network and network.members.get(host) == "full":  # Only a port or a function of it is to go.
            return
        title = f"partition {partition['name']} ({pkey_text(loss.pkey)})"
        if loss.pkey in self.wanted and loss.pkey not in self.tenant_keys and membership(partition, name) != "limited":
            self.still_full[loss.pkey][name] = Obstacle(needs, f"until {host} is no full member of {title}")
        if name in KEYWORDS or loss.stays_limited or not self.may_be_a_tenants(name, partition):
            return
        until = Obstacle(needs, f"until {host} has left {title}")
        self.stayers.setdefault(host, until)
        if loss.pkey in self.changing_hands:
            self.unvacated.setdefault(loss.pkey, until)
        # A model without tenants may only be older than they are.
        if not self.has_tenants and loss.pkey not in self.wanted:
            for other in self.old:
                if membership(other, name) == "limited":
                    self.closed.setdefault(other["pkey"], until)

    def may_be_a_tenants(self, guid: str, partition: Partition) -> bool:
        """Whether the port may hold this key as a tenant's. No ledger says which keys were, so this errs safely."""
        pkey = partition["pkey"]
        if pkey in self.tenant_keys:
            return True
        if membership(partition, guid) == "limited":
            return False
        if pkey in self.wanted and self.holder(guid) not in self.plan.hosts:
            return False
        # On a UFM the default partition, where tenants are limited members, cannot be read.
        return self.has_tenants or bool(self.plane.ufm) or is_kept_apart(self.old, guid)

    def changes_hands(self, before: Partition) -> bool:
        """Whether a tenant's key passes to another: it gets another name, or none of the tenant's hosts has it yet."""
        if before["pkey"] not in self.tenant_keys:
            return False
        network = self.described[before["pkey"]]
        return before["name"] != network.name or set(map(self.holder, before["members"])).isdisjoint(network.tenant)

    def contested_hosts(self) -> dict[str, Obstacle]:
        found = {}
        for guid, hosts in self.ownership.users().items():
            if len({self.tenant_hosts.get(host) for host in hosts}) > 1:
                until = f"until only one of {name_a_few(sorted(hosts))} has {guid}: they are not of one tenant"
                found.update(dict.fromkeys(hosts, Obstacle("attention", until)))
        return found

    def is_in_its_tenant(self, guid: str) -> bool:
        """A plane without tenants' partitions cannot tell, and takes it that it is."""
        held = [self.ownership.old[pkey] for pkey in self.tenant_keys if pkey in self.ownership.old]
        return not self.tenant_keys or any(guid in partition["members"] for partition in held)

    def exposed_hosts(self) -> dict[str, Obstacle]:
        """Tenants' hosts that would meet another tenant, through a full membership that is still to go."""
        if len(set(self.tenant_hosts.values())) < 2 and not self.stayers:
            return {}
        found = {}
        for pkey, members in self.still_full.items():
            reaching: dict[str | None, Obstacle] = {}  # By the tenant that reaches all others there. None for any port.
            for name, obstacle in members.items():
                host = self.holder(name)
                if name in FOR_ANY_HOST:
                    reaching[None] = obstacle
                elif host in self.tenant_hosts:
                    found[host] = obstacle
                    if self.is_in_its_tenant(name):
                        reaching[self.tenant_hosts[host]] = obstacle
            for host, tenant in self.tenant_hosts.items():
                is_inside = pkey not in self.described or pkey == DEFAULT_PKEY or host in self.described[pkey].members
                for other, obstacle in reaching.items():
                    if other is None or (other != tenant and is_inside):
                        found.setdefault(host, obstacle)
        return found

    def obstacle(self, gain: Gain, opening: Obstacle | None) -> Obstacle | None:
        """`opening` is why a plane that `opens_up` must not yet."""
        is_given_anyway = gain.pkey == DEFAULT_PKEY and (bool(self.plane.ufm) or gain.level == "limited")
        if is_given_anyway or (gain.member in KEYWORDS and gain.member not in FOR_ANY_HOST):
            return None
        if gain.member in FOR_ANY_HOST:
            return next(iter(self.waiting.values()), opening)
        if obstacle := self.waiting.get(self.holder(gain.member)) or self.unvacated.get(gain.pkey):
            return obstacle
        return None if gain.level == "limited" else self.closed.get(gain.pkey, opening)
