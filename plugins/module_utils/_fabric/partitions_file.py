"""partitions.conf, written so that opensm cannot misread it and read as opensm reads it."""

from __future__ import annotations

import re
from typing import TypeVar

from .._core import identifiers, stored
from .._core.errors import FabricError
from .._core.shapes import Partition
from .._core.values import integer
from .partitions import EXTRA_FLAGS, GROUP_FLAGS, KEYWORDS, MTU_CODES, RATE_CODES, multicast_group, new_partition

LONGEST_LINE = 4094
LARGEST_FILE = 64 * 2**20
# The beginnings of the earlier members that a keyword overrides.
OVERRIDDEN_BY = {"ALL": ("ALL", "SELF", "0x"), "ALL_CAS": ("SELF", "0x")}
Number = TypeVar("Number", int, float)


def render_header(partition: Partition) -> str:
    flags = ["ipoib"] if partition["ipoib"] else []
    flags += [f"mtu={MTU_CODES[partition['mtu']]}", f"rate={RATE_CODES[partition['rate_gbps']]}"]
    if partition["service_level"]:
        flags.append(f"sl={partition['service_level']}")
    for flag, value in sorted(partition["flags"].items()):
        if value:
            flags.append(flag if flag == "indx0" else f"{flag}={value}")
    key = 0x7FFF if partition["pkey"] == identifiers.DEFAULT_PKEY else partition["pkey"]
    return f"{partition['name']}={identifiers.pkey_text(key)}, {', '.join(flags)} :"


def render_rule(partition: Partition, owners: dict[str, str]) -> list[str]:
    lines = [render_header(partition)]
    for group in partition["multicast_groups"]:
        settings = "".join(f",{flag}={value}" for flag, value in sorted(group.items()) if flag != "mgid")
        lines.append(f"    mgid={group['mgid']}{settings}")
    members = partition["members"]
    if not members:
        return [*lines, "    NONE;"]
    names = [word for word in KEYWORDS if word in members and word != "SELF"] + sorted(set(members) - set(KEYWORDS))
    if "SELF" in members:
        names.append("SELF")
    # One member a line keeps lines short. The semicolon must share a line with one.
    for name in names:
        ending = ";" if name == names[-1] else ","
        owner = re.sub(r"[^A-Za-z0-9_.-]", "?", owners.get(name, ""))[:100]
        comment = f"  # {owner}" if owner else ""
        lines.append(f"    {name}={members[name]}{ending}{comment}")
    return lines


def render(partitions: list[Partition], hosts: dict[str, list[str]]) -> str:
    owners = {guid: host for host, guids in hosts.items() for guid in guids}
    return stored.marked([line for partition in partitions for line in ["", *render_rule(partition, owners)]])


def c_number(text: str) -> int:
    """As strtoul reads it: a leading zero means octal."""
    if not re.fullmatch(r"0[xX][0-9a-fA-F]+|0[0-7]*|[1-9][0-9]*", text):
        raise ValueError(f"'{text[:40]}' is not a number")
    if text.lower().startswith("0x"):
        return int(text, 16)
    return int(text, 8 if text.startswith("0") else 10)


def abbreviated(word: str, choices: tuple[str, ...]) -> str | None:
    """opensm takes any beginning of a word for the word."""
    return next((choice for choice in choices if word and choice.startswith(word)), None)


def split_pair(text: str) -> tuple[str, str | None]:
    name, equals, value = text.partition("=")
    return name.strip(" \t"), value.strip(" \t") if equals else None


def group_flags(words: list[str]) -> dict[str, int]:
    pairs = ((abbreviated(flag, tuple(GROUP_FLAGS)), value) for flag, value in map(split_pair, words))
    return {flag: integer(0, GROUP_FLAGS[flag])(c_number(value)) for flag, value in pairs if flag and value}


def decoded(codes: dict[Number, int], code: int, what: str) -> Number:
    for value, known in codes.items():
        if known == code:
            return value
    raise ValueError(f"{what}={code} is not one of opensm's codes")


class Parser:
    def __init__(self) -> None:
        self.partitions: dict[int, Partition] = {}
        self.current: Partition | None = None
        self.default_membership = "limited"

    def key_for(self, name: str, key: str | None) -> int:
        if key is not None and c_number(key) & 0x7FFF:
            return c_number(key) & 0xFFFF | identifiers.FULL_MEMBER
        named = [pkey for pkey, partition in self.partitions.items() if partition["name"] == name]
        if named:
            return named[0]
        if name == "Default":
            return identifiers.DEFAULT_PKEY
        return next(pkey for pkey in range(0x8001, 0xFFFF) if pkey not in self.partitions)

    def header(self, text: str) -> Partition:
        title, *words = text.split(",")
        name, key = split_pair(title)
        if key is None and name[:1].isdigit():
            name, key = "", name
        pkey = self.key_for(name, key)
        if not name:
            name = f"p{pkey:04x}"
        elif not name[0].isalpha():
            name = f"p{name}"
        safe_name = re.sub(r"[^A-Za-z0-9_-]", "_", name)[:31]
        partition = self.partitions.setdefault(pkey, new_partition(safe_name, pkey, ipoib=False))
        self.default_membership = "limited"
        flags, named = group_flags(words), dict(map(split_pair, words))
        for flag, value in named.items():
            if abbreviated(flag, ("defmember",)):
                self.default_membership = abbreviated(value or "", ("full", "both", "limited")) or "limited"
        if "indx0" in named:
            partition["flags"]["indx0"] = 1
        # The first rule with `ipoib` creates the broadcast group; later ones cannot change it.
        if not partition["ipoib"]:
            partition["ipoib"] = any(abbreviated(flag, ("ipoib",)) for flag in named)
            partition["mtu"] = decoded(MTU_CODES, flags.get("mtu") or 4, "mtu")
            partition["rate_gbps"] = decoded(RATE_CODES, flags.get("rate") or 3, "rate")
            partition["service_level"] = flags.get("sl", 0)
            partition["flags"].update({flag: flags[flag] for flag in EXTRA_FLAGS if flags.get(flag)})
        return partition

    def members(self, partition: Partition, text: str) -> None:
        words = text.split(",")
        for index, (name, level) in enumerate(map(split_pair, words)):
            if name == "mgid":  # It takes the rest of its line.
                group = multicast_group({"mgid": level, **group_flags(words[index + 1 :])})
                if group not in partition["multicast_groups"]:
                    partition["multicast_groups"].append(group)
                return
            if not name or "NONE".startswith(name):
                continue
            member = abbreviated(name, KEYWORDS) or identifiers.guid_text(integer(1, 2**64 - 1)(c_number(name)))
            if member in OVERRIDDEN_BY:
                for earlier in list(partition["members"]):
                    if earlier.startswith(OVERRIDDEN_BY[member]):
                        del partition["members"][earlier]
            explicit = abbreviated(level or "full", ("full", "both")) or "limited"
            partition["members"][member] = self.default_membership if level is None else explicit

    def line(self, line: str) -> None:
        if len(line) > LONGEST_LINE:
            raise ValueError("the line is longer than opensm's buffer. Break it after a comma")
        content = line.split("#")[0]
        if "\r" in content:
            raise ValueError("it has a Windows line ending. Save the file with Unix line endings")
        parts = content.split(";")
        for number, part in enumerate(parts, 1):
            ends_rule = number < len(parts)
            if not part.strip():
                if ends_rule:
                    raise ValueError("a semicolon stands alone. Put it after the last member")
                continue
            listing = part
            if self.current is None:
                title, colon, listing = part.partition(":")
                if not colon:
                    raise ValueError("a rule needs a colon on its first line, as in name=0x8001, ipoib : ALL=full;")
                self.current = self.header(title)
            self.members(self.current, listing)
            if ends_rule:
                self.current = None


def parse(text: str, path: str) -> list[Partition]:
    if len(text) > LARGEST_FILE:
        raise FabricError(f"{path} is larger than {LARGEST_FILE // 2**20} MiB, which no real partitions file is.")
    parser = Parser()
    consequence = "On such an error opensm drops every partition and opens the fabric. Correct the file."
    for number, line in enumerate(text.split("\n"), 1):
        try:
            parser.line(line)
        except ValueError as error:
            raise FabricError(f"{path}, line {number}: {error}. {consequence}") from error
    if not parser.partitions:
        raise FabricError(f"{path}, line 1: the file has no rule. {consequence}")
    return list(parser.partitions.values())
