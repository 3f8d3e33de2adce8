"""Which GUIDs are whose on a plane: by the hosts that answered, and by the ledger for the others. Pure."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping

from ...module_utils._core.errors import FabricError
from ...module_utils._core.identifiers import DEFAULT_PKEY
from ...module_utils._core.shapes import Partition, Survey
from ...module_utils._fabric import ports
from ...module_utils._fabric.function_guids import is_function_guid
from .._model.host_networks import host_ports
from .._model.network import Network
from .._model.plan import Plan
from .._model.planes import Plane
from .functions import joining_guids
from .ledger import JoinedLedger


def present_guids(survey: Survey) -> set[str]:
    return {port["guid"] for port in ports.managed_ports(survey["facts"])}


def by_present_names(recorded: Mapping[str, list[str]], surveys: Mapping[str, Survey]) -> dict[str, list[str]]:
    """The ledger's hosts, with each GUID under the host that has it now, whatever that was once called."""
    holders = defaultdict(list)
    for host, survey in surveys.items():
        for guid in present_guids(survey):
            holders[guid].append(host)
    hosts: dict[str, set[str]] = defaultdict(set)
    for name, guids in recorded.items():
        cards = [guid for guid in guids if not is_function_guid(guid)]
        now = {guid: name if name in holders[guid] else next(iter(holders[guid]), name) for guid in cards}
        heirs = set(now.values())
        with_the_cards = heirs.pop() if len(heirs) == 1 else name  # Virtual functions go where their cards went.
        for guid in guids:
            hosts[now.get(guid, with_the_cards)].add(guid)
    return {name: sorted(guids) for name, guids in hosts.items()}


def without_former_names(recorded: dict[str, list[str]], plan: Plan) -> dict[str, list[str]]:
    """A ledger of 1.1.0 may have a renamed machine under both names."""
    current = {guid for host, guids in recorded.items() if host in plan.hosts for guid in guids}
    return {host: guids for host, guids in recorded.items() if host in plan.hosts or not current.issuperset(guids)}


class Ownership:
    def __init__(self, plan: Plan, plane: Plane, surveys: Mapping[str, Survey], ledger: JoinedLedger) -> None:
        self.plan, self.surveys, self.networks = plan, surveys, plan.networks_on(plane)
        self.old = {partition["pkey"]: partition for partition in ledger.partitions}
        self.recorded = without_former_names(by_present_names(ledger.hosts, surveys), plan)
        self.not_in_inventory = sorted(set(self.recorded) - set(plan.hosts))
        self.hosts: dict[str, list[str]] = {}  # The new ledger's.
        self.guids: dict[tuple[str, str], list[str]] = {}  # By host and network, of the hosts that answered.
        self.retired: set[str] = set()  # These go without consent to disruption.
        self.unknown: set[str] = set()  # Members whose GUIDs nobody has ever seen.

        owners_before = {guid: host for host, guids in ledger.hosts.items() for guid in guids}
        for host in plan.hosts:
            self.find_ports(host, owners_before)
        for host in self.not_in_inventory:
            if plan.consent.prune_members:
                self.retired.update(self.recorded[host])
            else:
                self.hosts[host] = self.recorded[host]
        self.in_use = {guid for guids in self.guids.values() for guid in guids}
        self.owners = {guid: host for host, guids in (*self.recorded.items(), *self.hosts.items()) for guid in guids}

    def find_ports(self, host: str, owners_before: Mapping[str, str]) -> None:
        known = self.recorded.get(host, [])
        if host not in self.surveys:
            self.hosts[host] = known
            return
        facts, present, has_every_port = self.surveys[host]["facts"], present_guids(self.surveys[host]), True
        guids: set[str] = set()
        for network in self.networks:
            if host not in network.members:
                continue
            try:
                chosen = ports.network_ports(facts, host_ports(self.plan, network, host))
            except FabricError:  # The host's own steps and the verification say why.
                has_every_port = False
                if before := self.old.get(network.partition_key):  # The ports that it still has keep their place.
                    guids.update(present.intersection(before["members"]))
                continue
            self.guids[host, network.name] = [port["guid"] for port in chosen] + joining_guids(self.plan, host, chosen)
            guids.update(self.guids[host, network.name])
        # With another host's card, its name may have passed to another machine, and the old one may still be at work.
        has_anothers_card = any(owners_before.get(guid, host) != host for guid in present)
        if has_every_port and guids and not has_anothers_card:  # Then what is gone was replaced.
            self.retired.update(guid for guid in set(known) - present - guids if not is_function_guid(guid))
        self.hosts[host] = sorted(guids.union(known) - self.retired)

    def guids_of(self, host: str, network: Network) -> list[str]:
        if (host, network.name) in self.guids:
            return self.guids[host, network.name]
        known, before = self.hosts[host], self.old.get(network.partition_key)
        if not known:
            self.unknown.add(host)
        has_it = [guid for guid in known if before and guid in before["members"]]
        return has_it or self.ports_that_move(host, known) or known

    def ports_that_move(self, host: str, known: list[str]) -> list[str]:
        """Of a host that did not answer: those in the partitions that it is to leave."""
        joined = {DEFAULT_PKEY, *(network.partition_key for network in self.networks if host in network.members)}
        left = [partition for pkey, partition in self.old.items() if pkey not in joined]
        return [guid for guid in known if any(guid in partition["members"] for partition in left)]

    def users(self) -> dict[str, set[str]]:
        """By GUID, the hosts that answered and have it in a network. One machine may be in the inventory twice."""
        found = defaultdict(set)
        for (host, _network), guids in self.guids.items():
            for guid in guids:
                found[guid].add(host)
        return found

    def to_record(self, partitions: list[Partition]) -> dict[str, list[str]]:
        """The ledger keeps a GUID for as long as a network or a partition has a use for it."""
        used = self.in_use.union(*(partition["members"] for partition in partitions))
        hosts = dict(self.hosts)
        for host in {host for host, _network in self.guids}:
            hosts[host] = [guid for guid in hosts[host] if guid in used]
        for guid in self.retired & used:  # Its removal waits.
            hosts[self.owners[guid]] = sorted({*hosts.get(self.owners[guid], []), guid})
        return {host: guids for host, guids in hosts.items() if guids}
