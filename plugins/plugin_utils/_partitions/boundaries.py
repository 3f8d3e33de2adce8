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
from ...module_utils._opensm.partitions import KEYWORDS, membership
from ...module_utils._opensm.retention import Loss
from ...module_utils._opensm.withholding import FOR_ANY_HOST, Gain, is_kept_apart
from .._model.plan import Plan
from .._model.planes import Plane
from .._model.tenants import tenant_by_host, tenant_by_key
from .ownership import Ownership


class Obstacle(NamedTuple):
    """Why a change of a member, a setting or a partition must wait."""

    needs: Needs | None  # None where a finding or another pending change says it already.
    until: str | None = None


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
        self.tenant_keys = tenant_by_key(plan.networks, plane.name)
        self.tenant_hosts = tenant_by_host(plan.networks)
        self.tenant_count = len(set(self.tenant_hosts.values()))
        self.has_tenants = any(network.is_a_tenants for network in plan.networks)
        self.changing_hands = {partition["pkey"] for partition in self.old if self.changes_hands(partition)}
        self.stayers: dict[str, Obstacle] = {}  # By host, or by GUID where it has none.
        self.closed: dict[int, Obstacle] = {}  # Partitions that take no new full member.
        self.unvacated: dict[int, Obstacle] = {}  # Tenants' partitions that take no new member.
        self.undemoted: dict[str, Obstacle] = {}  # Hosts that stay full members where they are to be limited ones.
        self.overreaching: dict[int, dict[str, Obstacle]] = defaultdict(dict)  # By partition and tenant.
        for loss, obstacle in kept.items():
            if loss.member and loss.member not in KEYWORDS and loss.member not in ownership.retired:
                self.take_in(loss, loss.member, obstacle.needs or "attention")
        self.waiting = {**waiting_hosts, **self.contested_hosts(), **self.stayers}

    def holder(self, guid: str) -> str:
        return self.ownership.owners.get(guid, guid)

    def take_in(self, loss: Loss, guid: str, needs: Needs) -> None:
        partition, host = self.ownership.old[loss.pkey], self.holder(guid)
        title = f"partition {partition['name']} ({pkey_text(loss.pkey)})"
        if loss.pkey not in self.tenant_keys and membership(partition, guid) != "limited":
            until = Obstacle(needs, f"until {host} is no full member of {title}")
            if loss.stays_limited:
                self.undemoted[host] = until
            for tenant in self.tenants_holding(guid):
                self.overreaching[loss.pkey][tenant] = until
        if loss.stays_limited or not self.may_be_a_tenants(guid, partition):
            return
        until = Obstacle(needs, f"until {host} has left {title}")
        self.stayers.setdefault(host, until)
        if loss.pkey in self.changing_hands:
            self.unvacated.setdefault(loss.pkey, until)
        # A model without tenants makes everyone a full member, and may only be older than the tenants.
        if not self.has_tenants and loss.pkey not in self.wanted:
            for other in self.old:
                if membership(other, guid) == "limited":
                    self.closed.setdefault(other["pkey"], until)

    def tenants_holding(self, guid: str) -> list[str]:
        old = self.ownership.old
        return [name for pkey, name in self.tenant_keys.items() if pkey in old and guid in old[pkey]["members"]]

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
        """Whether a tenant's key passes to another: it gets another name, or none of its members is to stay."""
        if before["pkey"] not in self.tenant_keys:
            return False
        wanted = self.wanted[before["pkey"]]
        return before["name"] != wanted["name"] or before["members"].keys().isdisjoint(wanted["members"])

    def contested_hosts(self) -> dict[str, Obstacle]:
        found = {}
        for guid, hosts in self.ownership.users().items():
            if len({self.tenant_hosts.get(host) for host in hosts}) > 1:
                until = f"until only one of {name_a_few(sorted(hosts))} has {guid}: they are not of one tenant"
                found.update(dict.fromkeys(hosts, Obstacle("attention", until)))
        return found

    def would_meet_another_tenant(self, gain: Gain) -> Obstacle | None:
        """Through a full membership of a shared partition that is still to go: its own, or another tenant's port's."""
        host = self.holder(gain.member)
        tenant = self.tenant_hosts.get(host)
        if not tenant:
            return None
        has_others = self.tenant_count > 1 or bool(self.stayers)
        if gain.pkey in self.tenant_keys and has_others and host in self.undemoted:
            return self.undemoted[host]
        for pkey, by_tenant in self.overreaching.items():
            others = [obstacle for name, obstacle in by_tenant.items() if name != tenant]
            shared = filter(None, [self.wanted.get(pkey), self.ownership.old[pkey]])
            if others and any(membership(partition, gain.member) for partition in shared):
                return others[0]
        return None

    def obstacle(self, gain: Gain) -> Obstacle | None:
        if gain.member in FOR_ANY_HOST:
            is_given_anyway = (gain.pkey, gain.level) == (DEFAULT_PKEY, "limited")
            return None if is_given_anyway else next(iter(self.waiting.values()), None)
        if gain.member in KEYWORDS or (gain.pkey == DEFAULT_PKEY and (self.plane.ufm or gain.level == "limited")):
            return None
        if obstacle := self.waiting.get(self.holder(gain.member)) or self.unvacated.get(gain.pkey):
            return obstacle
        if gain.level != "limited" and gain.pkey in self.closed:
            return self.closed[gain.pkey]
        return self.would_meet_another_tenant(gain)
