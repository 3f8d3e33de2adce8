"""A plane's wanted partitions against those on its UFM. A member that cannot be traced to the model stays. Pure."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

from ...module_utils._core.identifiers import DEFAULT_PKEY, pkey_text
from ...module_utils._core.names import name_a_few
from ...module_utils._core.shapes import BroadcastGroup, Partition, Pending, Survey
from ...module_utils._fabric.function_guids import is_function_guid
from ...module_utils._fabric.partitions import new_partition
from ...module_utils._fabric.ports import managed_ports
from .._model.plan import Plan
from .._model.planes import Plane
from .._model.tenants import tenant_by_key
from .._partitions.boundaries import Obstacle
from .._partitions.functions import joining_guids
from .._partitions.ledger import JoinedLedger
from .._partitions.membership import Circumstances, Membership
from .._partitions.ownership import by_present_names, present_guids
from .client import Member, Qos, UfmPartition, waits_for_restart
from .copies import keepers
from .ledger import UfmLedger
from .reading import UfmReading, model_keys
from .unrecorded import joining_tenants

Key = TypeVar("Key")


class Write(NamedTuple):
    pkey: int
    before: UfmPartition | None
    after: UfmPartition | None


@dataclass(frozen=True)
class UfmWork:
    ledger: UfmLedger  # While the writes are under way: it has the old and the new.
    final_ledger: UfmLedger
    writes: list[Write]
    found: dict[int, UfmPartition]  # What they were worked out from.

    def summary(self, write: Write) -> str:
        pkey, before, after = write
        if not after:
            return f"remove partition {pkey_text(pkey)}"
        owners = self.ledger.owners()
        old = before.members if before else {}
        touched = {
            "add": [guid for guid in after.members if guid not in old],
            "change": [guid for guid, member in after.members.items() if old.get(guid, member) != member],
            "drop": [guid for guid in old if guid not in after.members],
        }
        parts = [
            f"{verb} {name_a_few(owners.get(guid, guid) for guid in guids)}" for verb, guids in touched.items() if guids
        ]
        if not before or (before.qos, before.ipoib) != (after.qos, after.ipoib):
            parts.append(f"IPoIB with MTU {after.qos.mtu}, {after.qos.rate_gbps:g} Gb/s, SL {after.qos.service_level}")
        return f"{'change' if before else 'create'} partition {pkey_text(pkey)}: {'; '.join(parts)}"


def has_qos(group: BroadcastGroup, qos: Qos) -> bool:
    wanted = {"mtu": qos.mtu, "rate_gbps": qos.rate_gbps, "service_level": qos.service_level}
    return all(wanted[key] == value for key, value in group.items())


class Comparison:
    def __init__(
        self,
        plan: Plan,
        plane: Plane,
        surveys: Mapping[str, Survey],
        reading: UfmReading,
        now: Circumstances,
        is_teardown: bool = False,
    ) -> None:
        self.plan, self.plane, self.surveys, self.names = plan, plane, surveys, model_keys(plan, plane)
        self.ledger, self.all_found = reading.ledger, reading.found
        self.found = {pkey: one for pkey, one in reading.found.items() if pkey in {*self.names, *self.ledger.members}}
        self.pending: list[Pending] = []
        self.mtus_in_force: dict[int, int] = {}  # By key, where UFM shows another.
        is_whole = all(host in surveys or host in now.silent for host in plan.hosts)
        self.set_aside = {} if is_whole else self.cards_that_are_gone()
        aside = {guid for guids in self.set_aside.values() for guid in guids}
        hosts = {host: [guid for guid in guids if guid not in aside] for host, guids in self.ledger.hosts.items()}
        self.known = self.guids_of_the_model()
        self.bridged: dict[str, Obstacle] = {}  # Hosts that would reach another tenant through a partition not ours.
        if not is_teardown:
            self.look_at_the_others()
        self.foreign = [pkey for pkey in self.found if self.is_foreign(pkey)]
        self.ours = {pkey: self.ours_in(pkey, aside) for pkey in self.found}
        held = JoinedLedger([self.as_partition(pkey) for pkey in self.found], hosts, True, self.ledger.hearsay)
        wanted = replace(plan, networks=[]) if is_teardown else plan
        self.membership = Membership(wanted, plane, surveys, held, replace(now, foreign_keys=self.foreign))

    def look_at_the_others(self) -> None:
        """One that would join two tenants holds their hosts back. If it has only our ports, it can be taken over."""
        owners = self.ledger.owners()
        owners.update({guid: host for host, survey in self.surveys.items() for guid in present_guids(survey)})
        for pkey, partition in self.all_found.items():
            if pkey in self.found or not (hosts := joining_tenants(self.plan, partition, owners)):
                continue
            is_only_ours = self.known.issuperset(partition.members)
            if is_only_ours and self.plan.consent.to_take_over:
                self.found[pkey] = partition
                continue
            until = f"until {name_a_few(hosts)} no longer meet in UFM's partition {pkey_text(pkey)}"
            if is_only_ours:
                until += ", which fabric_adopt, fabric_prune_members and fabric_allow_disruption together remove"
            self.bridged.update(dict.fromkeys(hosts, Obstacle("attention", until)))

    def cards_that_are_gone(self) -> dict[str, list[str]]:
        """By host. A copy may not know that one is now in a host outside this run, so a limited run leaves them be."""
        gone = {}
        for host, guids in by_present_names(self.ledger.hosts, self.surveys).items():
            if host in self.surveys:
                absent = set(guids) - present_guids(self.surveys[host])
                gone[host] = sorted(guid for guid in absent if not is_function_guid(guid))
        return gone

    def guids_of_the_model(self) -> set[str]:
        known = set(self.ledger.owners())
        for host, survey in self.surveys.items():
            known.update(present_guids(survey), joining_guids(self.plan, host, managed_ports(survey["facts"])))
        return known.union(*(network.extra_guids for network in self.plan.networks_on(self.plane)))

    def is_foreign(self, pkey: int) -> bool:
        has_a_stranger = not self.known.issuperset(self.found[pkey].members)
        return has_a_stranger and pkey not in self.ledger.members and not self.plan.consent.adopt

    def ours_in(self, pkey: int, set_aside: set[str]) -> dict[str, Member]:
        members = self.found[pkey].members
        if self.plan.consent.to_take_over and pkey in tenant_by_key(self.plan.networks, self.plane.name):
            return {guid: member for guid, member in members.items() if guid not in set_aside}
        recorded = set(self.ledger.members.get(pkey, []))
        traced = [guid for guid in members if guid in self.known or guid in recorded]
        return {guid: members[guid] for guid in traced if guid not in set_aside}

    def as_partition(self, pkey: int) -> Partition:
        found, ours = self.found[pkey], self.ours[pkey]
        return new_partition(
            self.names.get(pkey, f"p{pkey:04x}"),
            pkey,
            ipoib=found.ipoib,
            mtu=found.qos.mtu,
            rate_gbps=found.qos.rate_gbps,
            service_level=found.qos.service_level,
            flags={"indx0": 1} if any(member.is_first for member in (ours or found.members).values()) else {},
            members={guid: member.level for guid, member in ours.items()},
        )

    def to_hold(self, pkey: int, wanted: Partition | None) -> UfmPartition | None:
        """None also for one with no member, which UFM would delete."""
        before, ours = self.found.get(pkey), self.ours.get(pkey, {})
        members = {guid: member for guid, member in before.members.items() if guid not in ours} if before else {}
        if not wanted:
            return UfmPartition(members, before.qos, before.ipoib) if before and members else None
        is_first = "indx0" in wanted["flags"]
        keeps_its_index = is_first == any(member.is_first for member in ours.values())
        for guid, level in wanted["members"].items():
            # Where only some have the key at index 0, moving the others' first key needs consent too.
            stays = keeps_its_index and guid in ours and not self.plan.consent.allow_disruption
            members[guid] = Member(level, ours[guid].is_first if stays else is_first)
        qos = Qos(wanted["mtu"], wanted["rate_gbps"], wanted["service_level"])
        return UfmPartition(members, qos, wanted["ipoib"]) if members else None

    def awaits_restart(self, pkey: int, before: UfmPartition | None, after: UfmPartition | None) -> bool:
        """A running UFM shows a new QoS at once, and keeps the broadcast group as it was. Only the fabric tells."""
        if not before or not after or not (waits_for_restart(before, after) or pkey in self.ledger.restart_due):
            return False
        seen = [survey["health"].get("ufm_groups", {}).get(self.plane.name, {}) for survey in self.surveys.values()]
        group = next((groups[pkey_text(pkey)] for groups in seen if pkey_text(pkey) in groups), None)
        if group and has_qos(group, after.qos):
            return False
        self.mtus_in_force[pkey] = group["mtu"] if group else before.qos.mtu
        what = f"the new MTU, rate or service level of partition {pkey_text(pkey)} is not in force until UFM restarts"
        self.pending.append({"what": what, "needs": "attention"})
        return True

    def note_foreign(self, pkey: int) -> None:
        strangers = name_a_few(sorted(self.found[pkey].members.keys() - self.known), most=2)
        what = f"UFM's partition {pkey_text(pkey)} is left alone, since it has ports of no known host: {strangers}"
        if any(host in self.surveys for host in keepers(self.plan)):
            self.pending.append({"what": what, "needs": "adopt"})
        else:
            what += f". To have the ledger say whose it is, include {name_a_few(keepers(self.plan))} in the run"
            self.pending.append({"what": what, "needs": "attention"})

    def work(self) -> UfmWork:
        wanted = {entry["pkey"]: entry for entry in self.membership.partitions if entry["pkey"] != DEFAULT_PKEY}
        writes, restart_due = [], set()
        for pkey in sorted({*wanted, *self.found}):
            if pkey in self.foreign:
                self.note_foreign(pkey)
                continue
            before, after = self.found.get(pkey), self.to_hold(pkey, wanted.get(pkey))
            if self.awaits_restart(pkey, before, after):
                restart_due.add(pkey)
            is_left_empty = before and not before.members and not after
            if before != after and not is_left_empty:
                writes.append(Write(pkey, before, after))
        aside = {guid for guids in self.set_aside.values() for guid in guids}
        members = joined(
            {pkey: list(entry["members"]) for pkey, entry in wanted.items() if pkey not in self.foreign},
            {pkey: sorted(aside.intersection(guids)) for pkey, guids in self.ledger.members.items()},
        )
        hosts = joined(self.membership.hosts, self.set_aside)
        final = UfmLedger(members, hosts, frozenset(restart_due), self.ledger.hearsay)
        both = replace(final, members=joined(self.ledger.members, members), hosts=joined(self.ledger.hosts, hosts))
        return UfmWork(both, final, writes, self.all_found)


def joined(first: Mapping[Key, list[str]], second: Mapping[Key, list[str]]) -> dict[Key, list[str]]:
    return {key: sorted({*first.get(key, []), *second.get(key, [])}) for key in {**first, **second}}
