"""The entries of a site's netplan file. Hosts need not have a YAML library. Pure."""

from __future__ import annotations

import re
from typing import NamedTuple

from .base import Setting

KEY = r"""["']?([^\s"':#-][^\s"':]*)["']?[ \t]*:(?=\s|$)"""
# What the collection's own files say in their way, from the model.
RESTATED = ("match", "renderer", "mtu", "infiniband-mode", "optional", "dhcp4", "interfaces", "set-name")


class Entry(NamedTuple):
    name: str
    body: str

    @property
    def values(self) -> dict[str, str]:
        return dict(children(self.body))

    @property
    def match(self) -> dict[str, list[str]]:
        return {key: words(value) for key, value in children(self.values.get("match", ""))}

    @property
    def new_name(self) -> str | None:
        return next(iter(words(self.values.get("set-name", ""))), None)

    @property
    def settings(self) -> list[Setting]:
        is_off = ("false", "no", "off")
        return [
            (key, value)
            for key, value in self.values.items()
            if key not in RESTATED and not (key == "dhcp6" and value.strip() in is_off)
        ]


def words(value: str) -> list[str]:
    return [word for word in re.split(r"""[\s,"']+|^\s*\[|\]\s*$""", value) if word not in ("", "-")]


def flow_items(text: str) -> list[str]:
    """What stands between the commas of the outermost braces."""
    items, depth = [""], 0
    for letter in text.strip()[1:-1]:
        depth += (letter in "{[") - (letter in "}]")
        if letter == "," and not depth:
            items.append("")
        else:
            items[-1] += letter
    return items


def children(text: str) -> list[tuple[str, str]]:
    """The keys of a mapping, each with the text of its value."""
    if text.lstrip().startswith("{"):
        pairs = [item.partition(":") for item in flow_items(text)]
        return [(key.strip().strip("\"'"), value) for key, colon, value in pairs if colon]
    first = re.search(rf"^( *){KEY}", text, re.MULTILINE)
    if not first:
        return []
    parts = re.split(rf"^{first[1]}{KEY}", text, flags=re.MULTILINE)
    return list(zip(parts[1::2], parts[2::2]))


def entries(text: str) -> list[Entry]:
    plain = "\n".join(re.sub(r"(^|\s)#.*", "", line) for line in text.splitlines())
    sections = dict(children(dict(children(plain)).get("network", "")))
    return [Entry(*child) for kind in ("ethernets", "bonds") for child in children(sections.get(kind, ""))]


def without_entry(name: str, text: str) -> str | None:
    """None if the entry is not on lines of its own."""
    match = re.search(rf"""^( +)["']?{re.escape(name)}["']?\s*:""", text, re.MULTILINE)
    if not match:
        return None
    depth, before = len(match[1]), text[: match.start()]
    block = re.compile(rf".*\n?(?: {{{depth + 1},}}.*\n?|\s*#.*\n|[ \t\r]*\n)*").match(text, match.start())
    if not block or block[0].count("{") != block[0].count("}"):
        return None
    after = text[block.end() :]
    parent = re.search(r":([ \t]*(?:#.*)?\r?\n(?:[ \t]*(?:#.*)?\r?\n)*)\Z", before)
    if parent and not after.startswith(" " * depth):  # It was its section's only entry.
        before = f"{before[: parent.start()]}: {{}}{parent[1]}"
    return before + after
