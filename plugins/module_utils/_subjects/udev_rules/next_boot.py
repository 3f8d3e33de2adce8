"""What would give an interface another name, or a device other permissions, at the next boot."""

from __future__ import annotations

import fnmatch
import os
import re

from ..._core import services
from ..._core.host import Host
from ..._host.next_boot import files, udev, units

UMAD = {"KERNEL": "umad0", "SUBSYSTEM": "infiniband_mad"}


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
