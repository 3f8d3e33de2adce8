"""Which of the wanted lines may be written now, and which of the present ones must stay. Pure."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field

from ..._fabric.name_owners import Line, Owners, parse_line


@dataclass
class Merged:
    lines: list[str] = field(default_factory=list)
    # The rest are names that are not as wanted.
    for_consent: list[str] = field(default_factory=list)  # Changing or removing these waits for it.
    for_their_hosts: list[str] = field(default_factory=list)  # Their hosts are not known to have made the change.
    of_strangers: list[str] = field(default_factory=list)  # Their hosts are not in the inventory.


def parsed(texts: list[str]) -> dict[Line, str]:
    return {line: text for text in texts if (line := parse_line(text))}


class Merger:
    """Without `owners`, the wanted lines are taken to be true and complete."""

    def __init__(self, present: list[str], owners: Owners | None, may_disrupt: bool, may_prune: bool) -> None:
        self.present, self.owners, self.may_disrupt, self.may_prune = parsed(present), owners, may_disrupt, may_prune
        self.answers: dict[tuple[str, bool], set[str]] = defaultdict(set)
        self.named_addresses: dict[str | None, set[str]] = defaultdict(set)  # By host.
        for line in self.present:
            for lookup in line.lookups:
                self.answers[lookup].add(line.address)
            self.named_addresses[owners.of(line) if owners else None].add(line.address)

    def moves_a_name(self, line: Line) -> bool:
        return any(lookup in self.answers and line.address not in self.answers[lookup] for lookup in line.lookups)

    def host_has_it(self, line: Line) -> bool:
        """Whether the line's host has the address.

        One that was not seen has the addresses that the file knows it by. If there are none, the model is all.
        """
        name = self.owners.planned_for.get(line.address) if self.owners else None
        if not self.owners or not name:
            return True
        host, named = self.owners.hosts[name], self.named_addresses[name]
        if not host["seen"] and named:
            return line.address in named
        return line.address in host["held"]

    def waiting_list_of_new(self, line: Line, merged: Merged) -> list[str] | None:
        """Where a wanted line waits. None if it is written."""
        if line in self.present:
            return None
        if self.moves_a_name(line) and not self.may_disrupt:
            return merged.for_consent
        return None if self.host_has_it(line) else merged.for_their_hosts

    def waiting_list_of_old(self, line: Line, addresses_with_a_name: set[str], merged: Merged) -> list[str] | None:
        """Where a line waits whose names are no longer wanted. None if it goes."""
        name = self.owners.of(line) if self.owners else None
        if self.owners and not name:
            return None if self.may_prune else merged.of_strangers
        if not self.may_disrupt:
            return merged.for_consent
        if not self.owners or not name or line.address in addresses_with_a_name:
            return None
        host = self.owners.hosts[name]
        return merged.for_their_hosts if not host["seen"] or line.address in host["held"] else None

    def is_replaced(self, line: Line, answers: dict[tuple[str, bool], str]) -> bool:
        """Whether the lines that are written say all that this one does, or move one of its names with consent."""
        addresses = {answers.get(lookup) for lookup in line.lookups}
        return addresses == {line.address} or (self.may_disrupt and bool(addresses - {line.address, None}))

    def merge(self, wanted_texts: list[str]) -> Merged:
        merged, wanted = Merged(), parsed(wanted_texts)
        written, waiting = [], set()
        for line in wanted:
            waiting_list = self.waiting_list_of_new(line, merged)
            if waiting_list is None:
                written.append(line)
            else:
                waiting_list.append(line.names[-1])
                waiting.update(line.lookups)
        answers = {}
        for line in written:
            answers.update(dict.fromkeys(line.lookups, line.address))
        addresses = {line.address for line in written}
        first: list[Line] = []  # An address's first line gives its name to reverse lookups.
        last: list[Line] = []
        for line in self.present:
            if line in wanted or self.is_replaced(line, answers):
                continue
            if waiting.intersection(line.lookups):
                first.append(line)
            elif (waiting_list := self.waiting_list_of_old(line, addresses, merged)) is not None:
                waiting_list.append(line.names[-1])
                (last if waiting_list is merged.of_strangers else first).append(line)
        lines = [*first, *written, *last]
        if (first or last) and set(lines) == set(self.present):
            lines = list(self.present)
        merged.lines = [wanted.get(line) or self.present[line] for line in lines]
        return merged
