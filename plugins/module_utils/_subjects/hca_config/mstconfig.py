"""mstconfig and mlxconfig, which differ only in name."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..._core.errors import FabricError
from ..._core.host import Host

TOOLS = ("mlxconfig", "mstconfig")
ROW = re.compile(r"[*\s]*(RO\s+)?([A-Za-z]\w*(?:\[\d+\])?)\s+(\S.*)")
PARTIAL = "Failed to query some of the TLVs"  # It follows the table of those that could be read.
SECURE_BOOT = " Under Secure Boot this needs NVIDIA's MFT or the mstflint_access module."


class Value(NamedTuple):
    current: str | None  # Some cards do not tell.
    next_boot: str
    read_only: bool


def parse(text: str) -> dict[str, Value]:
    """Read the table of a query. A row's star also marks a difference from the default, so it is passed over."""
    heading, _newline, rows = text.partition("Configurations:")[2].partition("\n")
    columns = re.findall(r"Default|Current|Next Boot|New", heading)
    values = {}
    for match in filter(None, map(ROW.fullmatch, rows.splitlines())):
        cells = match[3].replace(")", ") ").split()  # Up to mstflint 4.24, a full column touches the next.
        if len(cells) == len(columns):
            row = dict(zip(columns, cells))
            values[match[2]] = Value(row.get("Current"), row["Next Boot"], bool(match[1]))
    return values


def plain(value: str) -> str:
    word = {"true": "1", "false": "0"}.get(value.lower(), value.lower())
    if re.fullmatch(r"0x[0-9a-f]+", word):
        return str(int(word, 16))
    return str(int(word)) if word.isdecimal() else word


def as_argument(shown: str, value: str) -> str:
    """The value as the tool must be given it. For a key that it shows as 0x10(16), any number is hexadecimal."""
    if not re.fullmatch(r"0x\w+\(\d+\)", shown) or not re.fullmatch(r"[0-9A-Fa-f]+", value):
        return value
    return hex(int(value, 10 if value.isdecimal() else 16))


def means(shown: str, wanted: str) -> bool:
    """Whether the tool shows the wanted value. IB(1) is both IB and 1."""
    return plain(as_argument(shown, wanted)) in map(plain, shown.rstrip(")").split("("))


def number_of(shown: str) -> str:
    return shown.rstrip(")").rpartition("(")[2]


class Card:
    def __init__(self, host: Host, address: str) -> None:
        self.host = host
        self.address = address
        self.argv = [next(filter(host.has, TOOLS)), "-d", address]
        self.unread: list[str] = []  # The groups of keys that the card did not give, as the tool names them.

    def query(self, *keys: str) -> dict[str, Value]:
        result = self.host.run([*self.argv, "-e", "query", *keys], check=False)
        if not result.ok:
            result = self.host.run([*self.argv, "query", *keys], check=False)
        _table, is_partial, groups = result.out.partition(PARTIAL)
        self.unread += re.findall(r"\w+", " ".join(re.findall(r"following TLVs:\n(.*)", groups)))
        values = parse(result.out) if result.ok or is_partial else {}
        if not values:
            remedy = SECURE_BOOT if "Failed to open" in result.output else ""
            raise FabricError(f"The settings of {self.address} cannot be read: {result.output[-300:]}{remedy}")
        return values

    def set(self, values: dict[str, str]) -> None:
        self.host.run([*self.argv, "-y", "set", *(f"{key}={value}" for key, value in sorted(values.items()))])
