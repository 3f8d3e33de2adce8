"""What would give an interface another name, or a device other permissions, at the next boot."""

from __future__ import annotations

import fnmatch
import os
import re

from .._core import services
from .._core.host import Host
from .._core.shapes import LiveInterface
from .._next_boot import command_line, files, matching, udev, units

PREDICTABLE_NAME = r"ib(P\d+)?[ops]\d+\w*"
NAMING_POLICY_FILES = ("/etc/systemd/network/99-default.link", "/etc/udev/rules.d/80-net-setup-link.rules")
UMAD = {"KERNEL": "umad0", "SUBSYSTEM": "infiniband_mad"}


def by_link_file(host: Host, live: LiveInterface) -> files.Assignment | None:
    """Only the first file that matches counts, and in it a policy comes before a name."""
    for path in files.layered(host, "systemd/network", ".link"):
        entries = matching.with_drop_ins(host, path)
        if matching.matches(host, entries, live):
            policy = files.last_of(entries, "NamePolicy")
            return None if policy and policy.value else files.last_of(entries, "Name")
    return None


def renaming(host: Host, live: LiveInterface) -> list[str]:
    """A rule comes before a .link file, and either before the kernel command line."""
    name = live["name"]
    given = udev.assigned(host, name, "NAME") or by_link_file(host, live)
    if given:
        if given.value == name or re.search("[%$]", given.value):
            return []
        return [f"{given.path} would rename {name} to {given.value} at boot. Remove that, or give the model that name"]
    if not re.fullmatch(PREDICTABLE_NAME, name):
        return []
    found = [
        f"{argument.source} has net.ifnames=0, which would rename {name} at boot. {argument.remedy}"
        for argument in command_line.configured(host)
        if (argument.key, argument.value) == ("net.ifnames", "0")
    ]
    masked = [path for path in NAMING_POLICY_FILES if host.link(path) == "/dev/null"]
    return found + [
        f"{path} turns predictable names off, which would rename {name} at boot. Remove it" for path in masked
    ]


def other_umad_permissions(host: Host, own_file: str, group: str, mode: str) -> list[str]:
    found = []
    for path, line in udev.site_rules(host):
        terms = udev.TERM.findall(line)
        tests = [(UMAD[key], value.split("|")) for key, operator, value in terms if key in UMAD and operator == "=="]
        if not tests or not all(any(fnmatch.fnmatchcase(own, one) for one in patterns) for own, patterns in tests):
            continue
        for key, operator, value in terms:
            wanted = {"GROUP": group, "MODE": mode}.get(key)
            has_last_word = operator == ":=" or files.comes_after(path, own_file)
            if wanted and has_last_word and value.lstrip("0") != wanted.lstrip("0"):
                found.append(f"{path} would give the umad devices {key} {value} at boot. Remove that rule")
    return found


def unit_problems(host: Host) -> list[str]:
    """Of the collection's units that udev starts, and of their instances that the site has masked or changed."""
    names = set()
    for path in host.glob(f"{services.ADMIN_UNITS}/fabricops-*.service", f"{services.ADMIN_UNITS}/fabricops-*.d"):
        names.add(re.sub(r"\.d$", "", os.path.basename(path)))
    ours = [name for name in sorted(names) if host.exists(f"{services.ADMIN_UNITS}/{units.template_of(name)}")]
    return [problem for name in ours for problem in units.problems(host, name, "restore its device's settings")]
