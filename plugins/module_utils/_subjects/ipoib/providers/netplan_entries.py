"""The entries of a netplan file, and the file without one of them. Pure.

netplan walks libyaml's nodes, and so does this: every scalar is text, a key may come twice, and only the first document
counts. Import it late, since few hosts need it and YAML's library is slow to load.
"""

from __future__ import annotations

import json
import re
import sys
from typing import NamedTuple

from ...._core.errors import FabricError
from .base import Setting

try:
    import yaml
except ImportError:
    HAS_YAML = False
else:
    HAS_YAML = True
    LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)  # Only the first, libyaml itself, takes a tab for a space.

# What the collection's own files say in their way, from the model.
RESTATED = ("match", "renderer", "mtu", "infiniband-mode", "optional", "dhcp4", "interfaces", "set-name")
OFF = ("false", "no", "off", "n")
MERGE = "<<"


class Unreadable(FabricError):
    """The text is no YAML, so netplan refuses it too."""


class Entry(NamedTuple):
    name: str
    kind: str  # Its section, such as ethernets.
    match: dict[str, list[str]]
    new_name: str | None
    settings: list[Setting]


def as_bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def compose(text: str) -> yaml.Node | None:
    """The first document's root, if there is one."""
    if not HAS_YAML:
        raise FabricError(
            f"This host uses netplan, whose files cannot be read because {sys.executable} lacks PyYAML. "
            "Install it for that Python, or set ansible_python_interpreter to /usr/bin/python3, which netplan uses."
        )
    try:
        root: yaml.Node | None = next(yaml.compose_all(as_bytes(text), LOADER), None)
    except yaml.MarkedYAMLError as error:  # Its own text may quote the line, and with that a password.
        line = f" in line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise Unreadable(f"{error.problem}{line}") from error
    except yaml.YAMLError as error:
        raise Unreadable("it is not text in UTF-8") from error
    return root


def items(node: yaml.Node) -> list[yaml.Node]:
    """A sequence's items. Anything else stands for a list of one."""
    return list(node.value) if isinstance(node, yaml.SequenceNode) else [node]


def pairs(node: yaml.Node | None) -> list[tuple[str, yaml.Node]]:
    """A mapping's keys and values, after those that it merges in and does not overrule. Anything else has none."""
    if not isinstance(node, yaml.MappingNode):
        return []
    written = [(str(key.value), value) for key, value in node.value]
    merged: dict[str, yaml.Node] = {}
    for key, value in written:
        if key == MERGE:
            for source in items(value):
                merged = {**dict(pairs(source)), **merged}
    overruled = dict(written)
    inherited = [(key, value) for key, value in merged.items() if key not in overruled]
    return inherited + [(key, value) for key, value in written if key != MERGE]


def on_one_line(node: yaml.Node) -> str:
    """The node in flow style, with its aliases written out. Two nodes that mean the same give the same."""
    if isinstance(node, yaml.MappingNode):
        return "{" + ", ".join(f"{on_one_line(key)}: {on_one_line(value)}" for key, value in node.value) + "}"
    if isinstance(node, yaml.SequenceNode):
        return "[" + ", ".join(map(on_one_line, node.value)) + "]"
    is_plain = re.fullmatch(rf"\w[\w./-]*|{MERGE}", node.value)
    return str(node.value) if is_plain else json.dumps(node.value, ensure_ascii=False)


def sections(root: yaml.Node | None) -> list[tuple[str, yaml.MappingNode]]:
    """ethernets, bonds and the like."""
    found = []
    for key, network in pairs(root):
        if key == "network":
            found += [(kind, section) for kind, section in pairs(network) if isinstance(section, yaml.MappingNode)]
    return found


def read_entry(name: str, kind: str, node: yaml.Node) -> Entry:
    match, new_name, settings = {}, None, []
    for key, value in pairs(node):
        text = on_one_line(value)
        if key == "match":
            for test, wanted in pairs(value):
                match[test] = [str(item.value) for item in items(wanted)]
        if key == "set-name":
            new_name = str(value.value)
        says_nothing = key == "dhcp6" and text.lower() in OFF
        if key not in RESTATED and not says_nothing:
            settings.append((key, text))
    return Entry(name, kind, match, new_name, settings)


def entries(text: str) -> list[Entry]:
    found = []
    try:
        for kind, section in sections(compose(text)):
            found += [read_entry(name, kind, node) for name, node in pairs(section) if name != "renderer"]
    except RecursionError as error:
        raise Unreadable("an alias stands inside its own anchor") from error
    return found


def lines_of_entry(key: yaml.Node, value: yaml.Node, lines: list[str]) -> range:
    """The numbers of an entry's lines. A comment after it that is not indented into it is the next one's."""
    first = last = key.start_mark.line
    for number in range(first + 1, len(lines)):
        content = lines[number].lstrip()
        if content and len(lines[number]) - len(content) > key.start_mark.column:
            last = number
        elif content and not content.startswith("#"):
            break
    if isinstance(value, yaml.MappingNode) and value.flow_style:  # Its brace may close at any depth.
        last = max(last, value.end_mark.line)
    return range(first, last + 1)


def by_place(node: yaml.Node) -> dict[tuple[int, int], yaml.Node]:
    """The node and all within it, by the line and column at which each starts."""
    found = {}
    if isinstance(node, yaml.MappingNode):
        for key, value in node.value:
            found.update({**by_place(key), **by_place(value)})
    elif isinstance(node, yaml.SequenceNode):
        for item in node.value:
            found.update(by_place(item))
    return {**found, (node.start_mark.line, node.start_mark.column): node}


def write_out_aliases(text: str, lines: list[str], cut: set[int], nodes: dict[tuple[int, int], yaml.Node]) -> None:
    """In the lines that stay, put the value in the place of each alias whose anchor is in a line that is cut."""
    lost, aliases = {}, []
    for event in yaml.parse(as_bytes(text), LOADER):
        if isinstance(event, yaml.DocumentEndEvent) or not event.start_mark:
            break
        line, column = event.start_mark.line, event.start_mark.column
        if isinstance(event, yaml.AliasEvent):
            aliases.append((line, column, event.anchor))
        elif isinstance(event, yaml.NodeEvent) and event.anchor and line in cut:
            lost[event.anchor] = on_one_line(nodes[line, column])
    for line, column, anchor in reversed(aliases):
        if anchor in lost:
            lines[line] = lines[line][:column] + lost[anchor] + lines[line][column + len(f"*{anchor}") :]


def without_entry(name: str, text: str) -> str | None:
    """The text without the entry's lines. None if that would change anything else, as when it shares a line."""
    root = compose(text)
    if root is None:
        return text
    nodes, lines = by_place(root), text.splitlines(keepends=True)
    cut: set[int] = set()
    in_their_place = {}
    for _kind, section in sections(root):
        leaving = [(key, value) for key, value in section.value if key.value == name]
        section.value = [pair for pair in section.value if pair not in leaving]
        for key, value in leaving:
            cut.update(lines_of_entry(key, value, lines))
        if leaving and not section.value and not section.flow_style:  # netplan refuses a section that is no mapping.
            start = leaving[0][0].start_mark
            line_end = "\r\n" if "\r\n" in text else "\n"
            in_their_place[start.line] = " " * start.column + "{}" + line_end
    write_out_aliases(text, lines, cut, nodes)
    for number in cut:
        lines[number] = in_their_place.get(number, "")
    rest = "".join(lines)
    return rest if is_only_without(name, root, rest) else None


def is_only_without(name: str, expected: yaml.Node, rest: str) -> bool:
    """Whether the text that is left lacks the entry, and means what is expected."""
    try:
        root = compose(rest)
    except Unreadable:
        return False
    if root is None or on_one_line(root) != on_one_line(expected):
        return False
    return all(entry.name != name for entry in entries(rest))
