"""The inventory as the model sees it: hosts, host patterns and fabric_ variables."""

from __future__ import annotations

import fnmatch
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from ...module_utils._core.types import Json
from ...module_utils._core.values import Problems, listed, suggestion


def split_patterns(raw: object) -> list[str]:
    """Divide at commas, colons and white space, but not inside brackets or a regular expression."""
    terms: list[str] = []
    for item in listed(raw):
        text = str(item).strip()
        terms += [text] if text.lstrip("!&").startswith("~") else re.findall(r"(?:[^\s,:\[]|\[[^\]]*\])+", text)
    return terms


@dataclass
class Inventory:
    groups: Mapping[str, list[str]]
    variables_of: Callable[[str], Json]  # A host's fabric_ variables, and its ansible_host.

    def __post_init__(self) -> None:
        self.hosts = list(self.groups["all"])
        self.known = set(self.hosts)

    def expand(self, term: str) -> list[str] | None:
        """None if the term names nothing; an empty group is something."""
        if term in self.groups or term in self.known:
            return list(self.groups[term]) if term in self.groups else [term]
        subscript = re.fullmatch(r"(.+)\[(-?\d+)(?:(:)(\d*))?\]", term)
        if subscript and subscript[1] in self.groups:
            first, last = int(subscript[2]), subscript[4] if subscript[3] else subscript[2]
            return list(self.groups[subscript[1]][first : (int(last) + 1 or None) if last else None]) or None
        try:
            pattern = re.compile(term[1:] if term.startswith("~") else fnmatch.translate(term))
        except re.error:
            return None
        found = [host for group, members in self.groups.items() if pattern.match(group) for host in members]
        return found + list(filter(pattern.match, self.hosts)) or None

    def match(self, raw: object, problems: Problems, where: str, lenient: bool = False) -> list[str]:
        """Resolve Ansible host patterns over the whole inventory, whatever --limit says."""
        if any(isinstance(item, (dict, list, bool)) for item in listed(raw)):
            problems.add(where, raw, "expected a host pattern, or a list of them")
            return []
        terms, before = split_patterns(raw), len(problems.found)
        chosen = dict.fromkeys(self.hosts if terms and all(term[0] in "!&" for term in terms) else [])
        for term in sorted(terms, key=lambda term: "&!".find(term[0])):
            name = term.lstrip("!&")
            hosts = self.expand(name)
            if hosts is None and not lenient:
                problems.add(
                    where, name, f"it matches no host or group. {suggestion(name, [*self.groups, *self.hosts])}"
                )
            named = set(hosts or [])
            if term[0] in "!&":
                chosen = {host: None for host in chosen if (host in named) == (term[0] == "&")}
            else:
                chosen.update(dict.fromkeys(hosts or []))
        if terms and not chosen and not lenient and len(problems.found) == before:
            problems.add(where, raw, "it matches no host. In an AWX job slice, set fabric_partial_inventory")
        return list(chosen)
