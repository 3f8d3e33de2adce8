"""Which files and settings a running opensm was started with."""

from __future__ import annotations

import os
from typing import NamedTuple

from ..._core import processes
from ..._core.errors import FabricError
from ..._core.host import Host
from ..._core.identifiers import DEFAULT_PLANE
from ..._core.secrets import HIDDEN
from ..._fabric import opensm_settings
from .layout import layout_of


class Option(NamedTuple):
    letter: str
    name: str
    setting: str | None  # None if it makes no difference to the fabric.
    value: str | None = None  # That of a switch. Any other option takes one.


OPTIONS = (
    Option("F", "config", "config"),
    Option("g", "guid", "guid"),
    Option("p", "priority", "sm_priority"),
    Option("P", "Pconfig", "partition_config_file"),
    Option("R", "routing_engine", "routing_engine"),
    Option("f", "log_file", "log_file"),
    Option("k", "smkey", "sm_key"),
    Option("l", "lmc", "lmc"),
    Option("s", "sweep", "sweep_interval"),
    Option("t", "timeout", "transaction_timeout"),
    Option("a", "root_guid_file", "root_guid_file"),
    Option("u", "cn_guid_file", "cn_guid_file"),
    Option("Y", "qos_policy_file", "qos_policy_file"),
    Option("", "subnet_prefix", "subnet_prefix"),
    Option("", "sm_sl", "sm_sl"),
    Option("Q", "qos", "qos", "TRUE"),
    Option("z", "connect_roots", "connect_roots", "TRUE"),
    Option("A", "ucast_cache", "use_ucast_cache", "TRUE"),
    Option("x", "honor_guid2lid", "honor_guid2lid_file", "TRUE"),
    Option("J", "pidfile", None),
    Option("B", "daemon", None, ""),
)
BY_LETTER = {option.letter: option for option in OPTIONS if option.letter}
HEXADECIMAL = ("guid", "sm_key", "subnet_prefix")  # On the command line, also without 0x.


def split_word(word: str) -> tuple[Option | None, str | None]:
    """Give the option, and a value that is joined to it. opensm also takes one dash, and a name's beginning."""
    name, equals, value = word.lstrip("-").partition("=")
    if not word.startswith("-") or not name:
        return None, None
    if word == f"-{name}" and len(name) == 1:
        return BY_LETTER.get(name), None
    named = [option for option in OPTIONS if option.name == name]
    named = named or [option for option in OPTIONS if option.name.startswith(name)]
    if len(named) == 1:
        return named[0], value if equals else None
    # The names of other options, such as -perfmgr, must not be read as a letter and its value.
    is_joined = not word.startswith("--") and not (word[2:3].islower() and word[1].islower() and word[1] not in "gk")
    return (BY_LETTER.get(word[1]), word[2:]) if is_joined else (None, None)


def without_a_key(word: str, word_before: str) -> str:
    name, equals, _value = word.partition("=")
    if equals and "key" in name:
        return f"{name}={HIDDEN}"
    return HIDDEN if "key" in word_before and not word.startswith("-") else word


def read_arguments(argv: list[str]) -> tuple[dict[str, str], list[str]]:
    """Give the settings that the command line makes, and the words that are not understood."""
    words, found = list(argv), {}
    unknown: list[str] = []
    while words:
        word = words.pop(0)
        option, value = split_word(word)
        if option and option.value is not None:
            words[:0] = [f"-{value}"] if value else []  # As in -BQ.
            value = option.value
        elif option and value is None and words:
            value = words.pop(0)
        if option is None or value is None:
            unknown.append(without_a_key(word, unknown[-1] if unknown else ""))
        elif option.setting:
            is_bare = option.setting in HEXADECIMAL and not value.lower().startswith("0x")
            found[option.setting] = f"0x{value}" if is_bare else value
    return found, unknown


class Launch(NamedTuple):
    settings_path: str
    partitions_path: str
    overrides: dict[str, str]
    unknown: list[str]


def require_same_root(host: Host, pid: int) -> None:
    """Refuse a daemon in a container, whose files are not the host's. A unit's private mounts keep the root."""
    its_root, our_root = host.stat(f"/proc/{pid}/root/"), host.stat("/")
    if its_root and our_root and not os.path.samestat(its_root, our_root):
        raise FabricError(
            f"opensm (pid {pid}) runs in a container or a chroot, as UFM's does, so its files are not this host's. "
            "Leave the host out, or stop that subnet manager."
        )


def launch_of(host: Host, pid: int) -> Launch:
    require_same_root(host, pid)
    given, unknown = read_arguments(processes.arguments(host, pid)[1:])
    usual, folder = layout_of(host, DEFAULT_PLANE), host.link(f"/proc/{pid}/cwd") or "/"
    path = os.path.join(folder, given.pop("config", usual.settings))
    rules = {**opensm_settings.parse(host.text(path) or ""), **given}.get("partition_config_file", usual.partitions)
    return Launch(path, os.path.join(folder, rules), given, unknown)
