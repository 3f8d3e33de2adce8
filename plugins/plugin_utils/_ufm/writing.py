"""Carrying out a plane's writes. UFM takes one partition at a time, so all leave before any joins."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from dataclasses import replace

from ...module_utils._core.errors import FabricError
from ...module_utils._fabric.partitions import RANK
from .client import Client, UfmPartition
from .comparing import UfmWork, Write


def levels_in(partition: UfmPartition | None) -> dict[str, str]:
    return {guid: member.level for guid, member in partition.members.items()} if partition else {}


def gainers(before: UfmPartition | None, after: UfmPartition | None) -> set[str]:
    had = levels_in(before)
    return {guid for guid, level in levels_in(after).items() if RANK[level] > RANK[had.get(guid)]}


def halfway(write: Write) -> UfmPartition | None:
    """The partition with all that it is to lose gone, and nothing gained yet."""
    if not write.before or not write.before.members:
        return write.before
    wanted, members = levels_in(write.after), {}
    for guid, member in write.before.members.items():
        if guid in wanted:
            members[guid] = member._replace(level=min(member.level, wanted[guid], key=RANK.__getitem__))
    return replace(write.before, members=members) if members else None


class Writer:
    def __init__(self, client: Client, work: UfmWork) -> None:
        self.client, self.writes = client, work.writes
        self.owners = work.ledger.owners()
        self.expected: dict[int, UfmPartition | None] = dict(work.found)
        self.joining = {guid for write in self.writes for guid in gainers(write.before, write.after)}
        self.moving = self.joining & {guid for write in self.writes for guid in gainers(write.after, write.before)}

    def places_of_joining(self, partitions: Mapping[int, UfmPartition | None]) -> set[tuple[int, str, str]]:
        places: set[tuple[int, str, str]] = set()
        for pkey, partition in partitions.items():
            levels = levels_in(partition)
            places.update((pkey, guid, levels[guid]) for guid in self.joining.intersection(levels))
        return places

    def refuse_if_overtaken(self) -> None:
        """Another run may have given one of these ports to another tenant."""
        if self.joining and self.places_of_joining(self.client.read_all()) != self.places_of_joining(self.expected):
            raise FabricError(
                "A port that this run gives a partition was changed on UFM during this run. Let the other run end, "
                "bring your inventory up to date with its change, and run again."
            )

    def write(self, pkey: int, after: UfmPartition | None) -> None:
        if self.expected.get(pkey) != after:
            self.client.write(pkey, self.expected.get(pkey), after)
            self.expected[pkey] = after

    def join(self, write: Write) -> None:
        """A port that has left its old partition for this one gets a second try."""
        try:
            self.write(write.pkey, write.after)
        except FabricError:
            if self.moving.isdisjoint(levels_in(write.after)):
                raise
            now = self.client.read(write.pkey)
            if not levels_in(now).keys() <= levels_in(write.after).keys():
                raise
            self.expected[write.pkey] = now
            self.write(write.pkey, write.after)

    def put_movers_back(self) -> None:
        """Not a host that has gained anything, nor into a partition that has: it may be another tenant's by now."""
        found = self.client.read_all()
        self.expected.update({write.pkey: found.get(write.pkey) for write in self.writes})
        self.refuse_if_overtaken()
        gained = {write.pkey: gainers(write.before, found.get(write.pkey)) for write in self.writes}
        if any(guid in levels_in(write.before) for write in self.writes for guid in gained[write.pkey]):
            return  # A member that was promoted would reach the tenant.
        arrived = {self.owners.get(guid, guid) for guids in gained.values() for guid in guids}
        stranded = {guid for guid in self.moving if self.owners.get(guid, guid) not in arrived}
        for pkey, before, _after in self.writes:
            now = found.get(pkey)
            if before and not gained[pkey] and (lost := stranded & gainers(now, before)):
                members = {**(now.members if now else {}), **{guid: before.members[guid] for guid in lost}}
                self.write(pkey, replace(now or before, members=members))

    def let_all_leave(self) -> None:
        self.refuse_if_overtaken()
        for write in self.writes:
            self.write(write.pkey, halfway(write))

    def let_all_join(self) -> None:
        """Also in a later step than `let_all_leave`."""
        self.expected.update({write.pkey: halfway(write) for write in self.writes})
        self.refuse_if_overtaken()
        for write in self.writes:
            self.join(write)
        self.refuse_if_overtaken()

    def carry_out(self) -> None:
        try:
            self.let_all_leave()
            self.let_all_join()
        except FabricError:
            if self.moving:
                with contextlib.suppress(FabricError):  # The first error is the one to tell.
                    self.put_movers_back()
            raise

    def done(self) -> list[Write]:
        """What has changed, as far as is known."""
        reached = [Write(pkey, before, self.expected.get(pkey)) for pkey, before, _after in self.writes]
        return [write for write in reached if write.before != write.after]
