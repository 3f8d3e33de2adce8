"""Options of the hosts_file module."""

from __future__ import annotations

import hashlib
import re

from ..._core.options import DISRUPTION, STATE
from ..._core.types import Json
from ..._core.values import Problems, matching

OPTIONS: Json = {
    "lines": {"type": "list", "elements": "str"},
    "checksum": {"type": "str"},
    "hosts": {"type": "dict"},
    "name_formats": {"type": "list", "elements": "str", "default": []},
    "prune": {"type": "bool", "default": False},
    **STATE,
    **DISRUPTION,
}
host_line = matching(r"[0-9A-Fa-f.:]{2,45}([ \t]+[A-Za-z0-9][A-Za-z0-9_.-]{0,252})+", "an address and its names")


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


def is_named_host(raw: object) -> bool:
    if not isinstance(raw, dict) or not isinstance(raw.get("seen"), bool):
        return False
    lists = (raw.get("planned"), raw.get("held"))
    return all(isinstance(own, list) and all(isinstance(address, str) for address in own) for own in lists)


def read_options(options: Json, problems: Problems, prefix: str = "") -> Json:
    if options["state"] == "present" and options["lines"] is None and not options["checksum"]:
        problems.found.append(f"{prefix}lines is not set. Give the lines, or `state: absent`.")
    problems.read_each(f"{prefix}lines", options["lines"], host_line)
    problems.read_each(f"{prefix}name_formats", options["name_formats"], name_format)
    for name, raw in (options["hosts"] or {}).items():
        if not is_named_host(raw):
            problems.add(f"{prefix}hosts.{name}", raw, "expected lists of addresses `planned` and `held`, and `seen`")
    return options
