"""Which files and settings a running opensm was started with."""

from __future__ import annotations

from typing import NamedTuple

from .._core import processes
from .._core.host import Host
from . import settings
from .layout import DEFAULT_PLANE, layout_of

FLAGS = {
    **dict.fromkeys(("-F", "--config"), "config"),
    **dict.fromkeys(("-g", "--guid"), "guid"),
    **dict.fromkeys(("-p", "--priority"), "sm_priority"),
    **dict.fromkeys(("-P", "--Pconfig"), "partition_config_file"),
    **dict.fromkeys(("-R", "--routing_engine"), "routing_engine"),
    **dict.fromkeys(("-f", "--log_file"), "log_file"),
    "--subnet_prefix": "subnet_prefix",
}
SWITCHES: dict[str, dict[str, str]] = {"-Q": {"qos": "TRUE"}, "--qos": {"qos": "TRUE"}, "-B": {}, "--daemon": {}}


def read_arguments(argv: list[str]) -> tuple[dict[str, str], list[str]]:
    """Give the settings that the command line makes, and the words that are not understood."""
    words = []
    for argument in argv:
        words += argument.split("=", 1) if argument.startswith("--") else [argument]
    found, unknown = {}, []
    while words:
        word = words.pop(0)
        if word in FLAGS and words:
            found[FLAGS[word]] = words.pop(0)
        elif word in SWITCHES:
            found.update(SWITCHES[word])
        else:
            unknown.append(word)
    return found, unknown


class Launch(NamedTuple):
    settings_path: str
    partitions_path: str
    overrides: dict[str, str]
    unknown: list[str]


def launch_of(host: Host, pid: int) -> Launch:
    given, unknown = read_arguments(processes.arguments(host, pid)[1:])
    usual = layout_of(host, DEFAULT_PLANE)
    path = given.pop("config", usual.settings)
    rules = {**settings.parse(host.read(path) or ""), **given}.get("partition_config_file", usual.partitions)
    return Launch(path, rules, given, unknown)
