"""The inventory as the model sees it: hosts, host patterns and fabric_ variables."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from functools import cached_property

from ansible.errors import AnsibleError
from ansible.inventory.manager import InventoryManager, order_patterns, split_host_pattern
from ansible.parsing.dataloader import DataLoader

from ...module_utils._core.values import Problems, listed, suggestion

HostVariables = dict[str, object]  # A host's fabric_ variables, and its ansible_host.
Match = Callable[[object, str], list[str]]  # From patterns, and where they stand, to hosts.
NAME_RANGE = re.compile(r"\[\d+[:-]\d+\]")
# Inside a name, Ansible reads these as a shell does: [1:16] is one of the characters 1, : and 6.
MISREAD_RANGE = re.compile(r"\[\d+(:\d+|-\d\d+)\](?=.)")
MOST_SUGGESTIONS = 5
NOT_A_RANGE = (
    "A host pattern does not expand a range of names: [1:16] at its end picks by position among what comes before it. "
    "Name a group, or use * or a ~regular expression"
)


def exact_pattern(host: str) -> str:
    """A pattern for this host alone, whatever its name holds."""
    if re.fullmatch(r"[A-Za-z0-9_][A-Za-z0-9_.-]*", host):
        return host
    if "," not in host and host == host.strip() and host[0] not in "!&~":
        return f"{host},"  # With a comma, Ansible does not divide at spaces and colons.
    return "~" + "".join(f"\\U{ord(character):08x}" for character in host) + r"\Z"


class Inventory:
    def __init__(self, groups: Mapping[str, list[str]], variables_of: Callable[[str], HostVariables]) -> None:
        self.groups = groups
        self.variables_of = variables_of
        self.hosts = list(groups["all"])
        self.known = set(self.hosts)
        self.misspelt = 0

    @cached_property
    def manager(self) -> InventoryManager:
        """One of our own, which knows nothing of --limit."""
        manager = InventoryManager(DataLoader(), parse=False)
        for group, members in self.groups.items():
            name = manager.add_group(group)
            for host in members:
                manager.add_host(host, name)
        return manager

    def terms(self, raw: object) -> list[str]:
        """Divide as Ansible does, but keep a host's name whole, and take white space for a comma."""
        terms: list[str] = []
        for item in listed(raw):
            text = str(item).strip()
            if text in self.known:
                terms.append(text)
                continue
            for term in split_host_pattern(text):
                name = term.lstrip("!&")
                terms += [term] if name in self.known or name.startswith("~") else term.split()
        return terms

    def expand(self, name: str) -> list[str] | None:
        """The hosts that one term names. None if it names nothing; an empty group is something."""
        if name in self.known:
            return [name]
        if name in self.groups:
            return list(self.groups[name])
        is_plain = re.fullmatch(r"[\w.-]*", name) and name not in ("all", "ungrouped")
        if is_plain or (MISREAD_RANGE.search(name) and not name.startswith("~")):
            return None
        try:
            found = self.manager.get_hosts(f"{name},")  # The comma keeps it from being divided again.
        except AnsibleError:
            return None
        return [host.name for host in found if host.name in self.known] or None

    def why_no_match(self, name: str) -> str:
        if NAME_RANGE.search(name) and not name.startswith("~"):
            return f"it matches no host or group. {NOT_A_RANGE}"
        self.misspelt += 1
        if self.misspelt > MOST_SUGGESTIONS:  # Each one searches the whole inventory.
            return "it matches no host or group"
        label = name.partition(".")[0].lower()
        if namesake := next((host for host in self.hosts if host.partition(".")[0].lower() == label), None):
            return f"it matches no host or group. Did you mean '{namesake}'?"
        return f"it matches no host or group. {suggestion(name, [*self.groups, *self.hosts])}"

    def pattern_for(self, hosts: list[str]) -> str:
        """A short pattern for exactly these hosts: the largest groups that fit, and then names."""
        left, terms = set(hosts), []
        for name, members in sorted(self.groups.items(), key=lambda entry: -len(entry[1])):
            # Whoever drops out of a group lands in these two.
            if name not in ("all", "ungrouped") and members and left.issuperset(members):
                terms.append(name)
                left.difference_update(members)
        return ",".join(terms + [host for host in hosts if host in left])

    def match(
        self, raw: object, problems: Problems, where: str, lenient: bool = False, may_be_empty: bool = False
    ) -> list[str]:
        """Resolve Ansible host patterns over the whole inventory. `lenient` also lets unknown names pass.

        Ansible divides, orders and expands the terms. They are joined here, since its get_hosts() is quadratic in a
        list of groups, does not say which term matched nothing, and could not be given such a term without a warning.
        """
        if any(isinstance(item, (dict, list, bool)) for item in listed(raw)):
            problems.add(where, raw, "expected a host pattern, or a list of them")
            return []
        terms, problems_before = self.terms(raw), len(problems.found)
        if not terms:
            return []
        chosen: dict[str, None] = {}
        for term in order_patterns(terms):
            name = term.lstrip("!&")
            hosts = self.expand(name)
            if hosts is None and not lenient:
                problems.add(where, name, self.why_no_match(name))
            named = dict.fromkeys(hosts or [])
            if term.startswith("!"):
                chosen = {host: None for host in chosen if host not in named}
            elif term.startswith("&"):
                chosen = {host: None for host in chosen if host in named}
            else:
                chosen.update(named)
        if not chosen and not (lenient or may_be_empty) and len(problems.found) == problems_before:
            problems.add(where, raw, "it matches no host. In an AWX job slice, set fabric_partial_inventory")
        return list(chosen)
