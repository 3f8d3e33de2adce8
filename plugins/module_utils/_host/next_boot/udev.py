"""What the site's udev rules would do to an interface when it appears again."""

from __future__ import annotations

import fnmatch
import re

from ..._core.host import Host
from ..facts.interfaces import NET
from .files import PACKAGED, Assignment, layered, lines_of

TERM = re.compile(r'([A-Z_]+(?:\{[^}]*\})?)\s*(==|!=|\+=|:=|=)\s*"([^"]*)"')
# A rule that has only these may be inside a GOTO's block for other devices.
UNSPECIFIC = ("ACTION", "SUBSYSTEM", "DRIVERS")


def site_rules(host: Host) -> list[tuple[str, str]]:
    paths = [path for path in layered(host, "udev/rules.d", ".rules") if not path.startswith(PACKAGED)]
    return [(path, line) for path in paths for line in lines_of(host.read(path))]


def interface_property(host: Host, name: str, key: str) -> str | None:
    folder = f"{NET}/{name}"
    if attribute := re.fullmatch(r"ATTRS?\{(\w+)\}", key):
        return host.value(f"{folder}/{attribute[1]}")
    if key in ("KERNEL", "NAME", "ENV{INTERFACE}", "ENV{ID_NET_NAME}"):
        return name
    if key == "KERNELS":
        return host.link_name(f"{folder}/device")
    if key in ("DRIVERS", "ENV{ID_NET_DRIVER}"):
        return host.link_name(f"{folder}/device/driver")
    return {"ACTION": "add", "SUBSYSTEM": "net"}.get(key)


def applies(host: Host, name: str, line: str) -> bool:
    """Not if it tests anything that is not known here."""
    tests = [term for term in TERM.findall(line) if term[1] in ("==", "!=")]
    for key, operator, patterns in tests:
        value = interface_property(host, name, key)
        if value is None or any(fnmatch.fnmatchcase(value, one) for one in patterns.split("|")) != (operator == "=="):
            return False
    return "PROGRAM" not in line and any(key not in UNSPECIFIC for key, _operator, _patterns in tests)


def assigned(host: Host, name: str, key: str) -> Assignment | None:
    """The last rule wins, unless an earlier one has made its value final."""
    found = None
    for path, line in site_rules(host):
        for target, operator, value in TERM.findall(line):
            if target == key and operator in ("=", ":=") and applies(host, name, line):
                found = Assignment(path, "", key, value)
                if operator == ":=":
                    return found
    return found
