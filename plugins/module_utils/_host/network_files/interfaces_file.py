"""/etc/network/interfaces, read as ifupdown reads it: keywords divide stanzas, and indentation means nothing."""

from __future__ import annotations

import fnmatch
import os
import re
from typing import NamedTuple

from ..._core.host import Host

MAIN_FILE = "/etc/network/interfaces"
STANZA_WORDS = r"iface|mapping|auto|allow-\S+|rename|source|source-dir|source-directory|no-auto-down|no-scripts"


class Stanza(NamedTuple):
    words: list[str]
    line: int
    options: list[tuple[str, str, int]]  # Key, value and line.
    lines: list[int]  # Every line that belongs to it, counted from 1.

    def configures(self, name: str) -> bool:
        return self.words[0] == "iface" and len(self.words) > 1 and self.words[1] == name


def logical_lines(text: str) -> list[tuple[list[int], str]]:
    found: list[tuple[list[int], str]] = []
    continued = False
    for number, line in enumerate(text.split("\n"), 1):
        content = line.strip()
        if continued:
            numbers, start = found.pop()
            found.append(([*numbers, number], f"{start[:-1]} {content}"))
        elif content and not content.startswith("#"):
            found.append(([number], content))
        else:
            continue
        continued = content.endswith("\\")
    return found


def parse(text: str) -> list[Stanza]:
    stanzas: list[Stanza] = []
    for numbers, content in logical_lines(text):
        words = content.split()
        if words and re.fullmatch(STANZA_WORDS, words[0]):
            stanzas.append(Stanza(words, numbers[0], [], numbers))
        elif words and stanzas:
            stanzas[-1].options.append((words[0], content[len(words[0]) :].strip(), numbers[0]))
            stanzas[-1].lines.extend(numbers)
    return stanzas


def included_patterns(path: str, stanzas: list[Stanza]) -> list[str]:
    """Give shell patterns. source-directory reads only names of letters, digits, '_' and '-'."""
    folder, patterns = os.path.dirname(path), []
    for stanza in stanzas:
        keyword, *words = stanza.words
        if keyword == "source":
            patterns += [os.path.join(folder, word) for word in words]
        elif keyword in ("source-dir", "source-directory"):
            patterns += [os.path.join(folder, word, "[A-Za-z0-9_-]*") for word in words]
    return patterns


def read_all(host: Host) -> dict[str, list[Stanza]]:
    files: dict[str, list[Stanza]] = {}
    unread = [MAIN_FILE]
    while unread:
        path = unread.pop(0)
        text = host.read(path)
        if path not in files and text is not None:
            files[path] = parse(text)
            for pattern in included_patterns(path, files[path]):
                found = map(os.path.normpath, host.glob(pattern))
                plain_only = pattern.endswith("[A-Za-z0-9_-]*")
                unread += [file for file in found if not plain_only or re.fullmatch(r"[\w-]+", os.path.basename(file))]
    return files


def includes(files: dict[str, list[Stanza]], wanted: str) -> bool:
    patterns = []
    for path, stanzas in files.items():
        patterns += included_patterns(path, stanzas)
    return any(fnmatch.fnmatch(wanted, os.path.normpath(pattern)) for pattern in patterns)


def without_interface(name: str, text: str) -> str:
    lines = dict(enumerate(text.split("\n"), 1))
    for stanza in parse(text):
        starts_it = re.fullmatch(r"auto|allow-\S+", stanza.words[0]) and name in stanza.words[1:]
        if stanza.configures(name) or starts_it:
            for number in stanza.lines:
                del lines[number]
        if starts_it and len(stanza.words) > 2:
            lines[stanza.line] = " ".join(word for word in stanza.words if word != name)
    return "\n".join(line for _number, line in sorted(lines.items()))
