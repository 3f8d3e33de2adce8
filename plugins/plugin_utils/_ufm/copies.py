"""UFM's ledger lives on the hosts, where any controller finds it. Pure.

Each host keeps its own part, and a few keep all of it, for the hosts that no longer answer. Any copy may be out of
date, so a claim counts only while UFM shows it.
"""

from __future__ import annotations

import contextlib
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from ...module_utils._core.shapes import Survey, UfmRecord
from .._model.plan import Plan
from .._model.tenants import tenant_by_host
from .._partitions.ownership import present_guids
from .client import UfmPartition
from .ledger import UfmLedger, as_record, from_record

KEEPERS = 5


class Copy(NamedTuple):
    ledger: UfmLedger
    is_trusted: bool


def trusted_hosts(plan: Plan) -> set[str]:
    """The site's own. A tenant's host may be in a customer's hands, and so may one that has just left its tenant."""
    if not plan.has_tenants:
        return set(plan.hosts)
    trusted = {host for plane in plan.planes for host in plane.subnet_managers}
    for network in plan.networks:
        if network.pkey:
            trusted.update(host for host, level in network.members.items() if level == "full")
    return trusted.difference(tenant_by_host(plan.networks))


def keepers(plan: Plan) -> list[str]:
    return sorted(trusted_hosts(plan) or plan.hosts)[:KEEPERS]


def records_of(survey: Survey) -> dict[str, UfmRecord]:
    return survey["health"].get("ufm_records", {})


def copies_in_reach(plan: Plan, plane: str, surveys: Mapping[str, Survey], in_the_folder: UfmLedger) -> list[Copy]:
    """The most trustworthy first."""
    trusted, copies = trusted_hosts(plan), []
    for host, survey in surveys.items():
        if plane in records_of(survey):
            with contextlib.suppress(ValueError, TypeError):  # A damaged copy is as good as none.
                copies.append(Copy(from_record(records_of(survey)[plane]), host in trusted))
    copies.append(Copy(in_the_folder, is_trusted=True))
    return sorted(copies, key=lambda copy: not copy.is_trusted)


def joined(
    plan: Plan, surveys: Mapping[str, Survey], copies: list[Copy], found: Mapping[int, UfmPartition]
) -> UfmLedger:
    """One ledger from the copies, of what UFM still shows."""
    members: dict[int, set[str]] = defaultdict(set)
    names: dict[str, dict[str, bool]] = defaultdict(dict)  # By GUID, whose it may be, and whether that is vouched for.
    on_ufm = {guid for partition in found.values() for guid in partition.members}
    for ledger, is_trusted in copies:
        for pkey in ledger.members.keys() & found.keys():
            members[pkey].update(guid for guid in ledger.members[pkey] if guid in found[pkey].members)
        for host, guids in ledger.hosts.items():
            for guid in on_ufm.intersection(guids):
                names[guid].setdefault(host, is_trusted)
    present = {guid for survey in surveys.values() for guid in present_guids(survey)}
    hosts, hearsay = defaultdict(list), set()
    for guid, candidates in sorted(names.items()):
        # Of a card that has moved, the copies may differ. A host that answered without it does not have it.
        unread = [host for host in candidates if host in plan.hosts and host not in surveys]
        owner = next(iter(unread or [host for host in candidates if host in plan.hosts] or candidates))
        hosts[owner].append(guid)
        if guid not in present and (not candidates[owner] or len(unread) > 1):
            hearsay.add(owner)
    ours = {pkey: sorted(guids) for pkey, guids in members.items() if guids}
    due = frozenset(pkey for ledger, _is_trusted in copies for pkey in ledger.restart_due if pkey in ours)
    return UfmLedger(ours, dict(hosts), due, frozenset(hearsay.difference(surveys)))


def records_to_keep(
    plan: Plan, surveys: Mapping[str, Survey], ledgers: Mapping[str, UfmLedger], may_be_stale: bool
) -> dict[str, dict[str, UfmRecord]]:
    """By host and plane, for the hosts that keep something else now. `ledgers` lacks a UFM that could not be read.

    A model that `may_be_stale` does not know who the tenants are, and so makes nobody a keeper.
    """
    chosen, trusted, outdated = [] if may_be_stale else keepers(plan), trusted_hosts(plan), {}
    parts = {plane: ledger.parts() for plane, ledger in ledgers.items()}
    has_a_keeper = any(host in surveys for host in chosen)
    for host, survey in surveys.items():
        records = dict(records_of(survey))
        for plane, ledger in ledgers.items():
            # One that was a keeper stays one until another has taken its copy.
            was_a_keeper = len(records.get(plane, {"hosts": {}})["hosts"]) > 1
            if host not in chosen and (has_a_keeper or not was_a_keeper):
                record = as_record(parts[plane].get(host, UfmLedger()))
            elif host in trusted:
                record = as_record(ledger.without_hearsay())
            else:
                record = as_record(ledger)
            records.pop(plane, None)
            if record["members"]:
                records[plane] = record
        if records != records_of(survey):
            outdated[host] = records
    return outdated
