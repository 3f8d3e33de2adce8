"""Options of the hosts_file module."""

from __future__ import annotations

import hashlib
import re

from ..._core.options import DISRUPTION, STATE, Spec, WithDisruption, WithState
from ..._core.values import Problems, matching
from ..._fabric.name_owners import NamedHosts

OPTIONS: Spec = {
    "lines": {"type": "list", "elements": "str"},
    "checksum": {"type": "str"},
    "hosts": {"type": "dict"},
    "name_formats": {"type": "list", "elements": "str", "default": []},
    "prune": {"type": "bool", "default": False},
    **STATE,
    **DISRUPTION,
}
host_line = matching(r"[0-9A-Fa-f.:]{2,45}([ \t]+[A-Za-z0-9][A-Za-z0-9_.-]{0,252})+", "an address and its names")


class Options(WithState, WithDisruption, total=False):
    lines: list[str] | None
    checksum: str | None
    hosts: NamedHosts | None
    name_formats: list[str]
    prune: bool


def checksum_of(lines: list[str]) -> str:
    return hashlib.sha256("".join(f"{line}\n" for line in lines).encode(errors="replace")).hexdigest()


def name_format(raw: object) -> str:
    try:
        groups = re.compile(str(raw)).groupindex
    except re.error as error:
        raise ValueError(f"not a regular expression: {error}") from error
    if "host" not in groups:
        raise ValueError("it needs a group (?P<host>...)")
    return str(raw)


def is_list_of_text(raw: object) -> bool:
    return isinstance(raw, list) and all(isinstance(item, str) for item in raw)


def is_named_host(raw: object) -> bool:
    if not isinstance(raw, dict) or not isinstance(raw.get("seen"), bool):
        return False
    return is_list_of_text(raw.get("planned")) and is_list_of_text(raw.get("held"))


def read_options(options: Options, problems: Problems, prefix: str = "") -> Options:
    if options["state"] == "present" and options["lines"] is None and not options["checksum"]:
        problems.found.append(f"{prefix}lines is not set. Give the lines, or `state: absent`.")
    problems.read_each(f"{prefix}lines", options["lines"], host_line)
    problems.read_each(f"{prefix}name_formats", options["name_formats"], name_format)
    for name, raw in (options["hosts"] or {}).items():
        if not is_named_host(raw):
            problems.add(f"{prefix}hosts.{name}", raw, "expected lists of addresses `planned` and `held`, and `seen`")
    return options
