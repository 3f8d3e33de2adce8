"""partitions.conf as opensm's documentation describes it. It shares nothing with the collection's parser."""

import hashlib
from dataclasses import dataclass, field
from typing import NamedTuple

FULL_MEMBER = 0x8000
DEFAULT = 0x7FFF
KEYWORDS = ("ALL", "ALL_CAS", "ALL_SWITCHES", "ALL_ROUTERS", "SELF")
LONGEST_LINE = 4095
WITHOUT_A_FILE = "Default=0x7fff, ipoib : ALL=full;"
BEFORE_THE_FILE = "Default=0x7fff : ALL=limited, SELF=full;\n"
GBPS_FROM_CODE_2 = (2.5, 10, 30, 5, 20, 40, 60, 80, 120, 14, 56, 112, 168, 25, 100, 200, 300, 28, 50, 400, 600)


class ParseError(Exception):
    pass


class Group(NamedTuple):
    mtu: int
    gbps: float


class Membership(NamedTuple):
    position: int  # A later entry overrides an earlier one.
    full: bool


@dataclass
class Rules:
    """The file without its GUIDs. Each of those has a record of its own, so that a port reads only that."""

    digest: str
    keywords: dict[int, dict[str, Membership]] = field(default_factory=dict)
    groups: dict[int, Group] = field(default_factory=dict)
    first_keys: list[int] = field(default_factory=list)


def number(text):
    try:
        return int(text, 0)
    except ValueError:
        raise ParseError(f"'{text}' is no number") from None


def pairs(text):
    words = (word.partition("=") for word in text.split(",") if word.strip())
    return [(name.strip(), value.strip()) for name, _equals, value in words]


def definitions(text):
    """Give each rule's part before the colon, and the lines of its members."""
    lines = [line.partition("#")[0] for line in text.split("\n")]
    if any("\r" in line or len(line) > LONGEST_LINE or line.strip() == ";" for line in lines):
        raise ParseError("a line is too long, ends in CR, or holds only a semicolon")
    found = [rule.strip().partition(":") for rule in "\n".join(lines).split(";") if rule.strip()]
    if not found or any(not colon or "\n" in head for head, colon, _members in found):
        raise ParseError("no partition definition found")
    return [(head, members.split("\n")) for head, _colon, members in found]


def members_of(lines):
    for line in lines:
        for name, level in pairs(line):
            if name == "mgid":  # It takes the rest of its line.
                break
            if name != "NONE":
                yield name, level


def read_head(rules, head):
    (_name, key), *others = pairs(head)
    pkey, flags = number(key) & ~FULL_MEMBER, dict(others)
    rules.keywords.setdefault(pkey, {})
    if "ipoib" in flags:
        rate = GBPS_FROM_CODE_2[number(flags.get("rate", "3")) - 2]
        rules.groups[pkey] = Group(128 << number(flags.get("mtu", "4")), rate)
    if "indx0" in flags:
        rules.first_keys.append(pkey)
    return pkey, flags.get("defmember", "limited")


def load(store, text):
    rules, by_guid, position = Rules(hashlib.sha256(text.encode()).hexdigest()), {}, 0
    for head, lines in definitions(BEFORE_THE_FILE) + definitions(text):
        pkey, usual_level = read_head(rules, head)
        for name, level in members_of(lines):
            position += 1
            membership = Membership(position, (level or usual_level) in ("full", "both"))
            if name in KEYWORDS:
                rules.keywords[pkey][name] = membership
            else:
                by_guid.setdefault(number(name), {})[pkey] = membership
    for guid, memberships in by_guid.items():
        store.put(("memberships", rules.digest, guid), memberships)
    return rules


def key_table(store, rules, guid, is_manager):
    named = store.get("memberships", rules.digest, guid) or {}
    words = ("ALL", "ALL_CAS", "SELF") if is_manager else ("ALL", "ALL_CAS")
    table = []
    for pkey in sorted(rules.keywords, key=lambda key: (key not in rules.first_keys, key != DEFAULT, key)):
        entries = [named.get(pkey), *map(rules.keywords[pkey].get, words)]
        latest = max(filter(None, entries), default=None)
        if latest:
            table.append(pkey | FULL_MEMBER if latest.full else pkey)
    return tuple(table)
