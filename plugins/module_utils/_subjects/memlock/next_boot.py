"""The site's files that give logins or services a lower limit than the collection's."""

from __future__ import annotations

import math
import re

from ..._core.host import Host
from ..._host.next_boot import files, units

FIRST_ORDINARY_ID = 1000
LOGIN_UNITS = ("ssh.service", "sshd.service", "user@.service")
UNITS_OF_DAEMONS = {"pbs_mom": "pbs.service", "condor_master": "condor.service", "sbatchd": "lsfd.service"}


def systemd_limit(value: str) -> float:
    """The soft limit in bytes, which comes before a colon. systemd ignores what it cannot read."""
    match = re.fullmatch(r"(\d+(?:\.\d+)?)\s*([KMGTPE]?)B?", value.partition(":")[0])
    return float(match[1]) * 1024.0 ** " KMGTPE".index(match[2] or " ") if match else math.inf


def is_for_daemons(host: Host, domain: str) -> bool:
    """Whether it is a system account or group, which runs no jobs. Packages such as pipewire limit their own."""
    table, name = ("/etc/group", domain[1:]) if domain.startswith("@") else ("/etc/passwd", domain)
    match = re.search(rf"^{re.escape(name)}:[^:]*:(\d+):", host.read(table) or "", re.MULTILINE)
    return name not in ("root", "users") and match is not None and int(match[1]) < FIRST_ORDINARY_ID


def lower_for_logins(host: Host, our_file: str, wanted: float) -> list[str]:
    """Name the site's lines that give logins a lower limit.

    pam_limits takes a domain's last line, and prefers a user's or a group's to `*` wherever it stands.
    """
    last: dict[tuple[str, str], tuple[str, str]] = {}
    paths = files.in_reading_order(host, ["/etc/security/limits.d", "/usr/etc/security/limits.d"], ".conf")
    for path in ["/etc/security/limits.conf", *paths]:
        for line in files.lines_of(host.read(path)):
            domain, kind, item, value, *_rest = [*line.partition("#")[0].split(), "", "", "", ""]
            is_ours_to_set = domain in ("*", "root") and (path not in paths or not files.comes_after(path, our_file))
            if item.lower() == "memlock" and path != our_file and not is_ours_to_set and not domain.startswith("%"):
                last.update({(domain, side): (path, value) for side in ("soft", "hard") if kind.lower() in (side, "-")})
    found = []
    for (domain, _side), (path, value) in last.items():
        is_lower = value.isdecimal() and int(value) * 1024 < wanted
        if is_lower and not is_for_daemons(host, domain):
            found.append(
                f"{path} limits the locked memory of {domain} to {value} KiB, and overrules {our_file}. "
                "Remove that line"
            )
    return found


def later_default(host: Host, our_file: str) -> files.Assignment | None:
    paths = [path for path in files.layered(host, "systemd/system.conf.d") if files.comes_after(path, our_file)]
    return files.last_of(files.assignments(host, *paths), "DefaultLimitMEMLOCK")


def lower_for_unit(host: Host, unit: str, wanted: float) -> files.Assignment | None:
    entry = files.last_of(units.settings(host, unit), "LimitMEMLOCK")
    return entry if entry and systemd_limit(entry.value) < wanted else None


def units_that_start_jobs(daemons: list[str]) -> list[str]:
    return [*(UNITS_OF_DAEMONS.get(name, f"{name}.service") for name in daemons), *LOGIN_UNITS]


def lower_for_services(host: Host, default: files.Assignment | None, names: list[str], wanted: float) -> list[str]:
    found = {unit: lower_for_unit(host, unit, wanted) for unit in names}
    if default and systemd_limit(default.value) < wanted:
        found["every service"] = default
    return [
        f"{entry.path} limits the locked memory of {whose} to {entry.value}. "
        f"Remove its {entry.key}, and run `systemctl daemon-reload`"
        for whose, entry in found.items()
        if entry
    ]
