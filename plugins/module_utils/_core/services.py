"""systemd units. Enabling and masking are links, which also work where systemd is not running."""

from __future__ import annotations

from .changes import Changes
from .host import Host

ADMIN_UNITS = "/etc/systemd/system"
PACKAGED_UNITS = ("/usr/lib/systemd/system", "/lib/systemd/system")


def packaged_unit(host: Host, unit: str) -> str | None:
    return next((f"{folder}/{unit}" for folder in PACKAGED_UNITS if host.exists(f"{folder}/{unit}")), None)


def is_masked(host: Host, unit: str) -> bool:
    folders = (ADMIN_UNITS, "/run/systemd/system", "/run/systemd/generator.early")
    return any(host.link(f"{folder}/{unit}") == "/dev/null" for folder in folders)


def enabling_links(host: Host, unit: str) -> list[str]:
    return host.glob(f"{ADMIN_UNITS}/*.wants/{unit}")


def is_active(host: Host, unit: str) -> bool:
    # systemd keeps this link while a unit runs; without it there is no need to ask.
    if not host.link(f"/run/systemd/units/invocation:{unit}"):
        return False
    return host.run(["systemctl", "is-active", "--quiet", unit], check=False).ok


def has_processes(host: Host, unit: str) -> bool:
    """Tell a running daemon from its control group, which costs no process."""
    groups = ("/sys/fs/cgroup", "/sys/fs/cgroup/systemd")
    return any(host.value(f"{group}/system.slice/{unit}/cgroup.procs") for group in groups)


def systemctl(host: Host, *arguments: str) -> None:
    host.run(["systemctl", *arguments], timeout=300)


def enable(changes: Changes, unit: str, path: str, target: str = "multi-user.target") -> bool:
    link = f"{ADMIN_UNITS}/{target}.wants/{unit}"
    if changes.host.link(link):
        return False
    return changes.symlink(f"enable {unit}", link, path)


def disable(changes: Changes, unit: str) -> bool:
    links = enabling_links(changes.host, unit)
    for link in links:
        changes.symlink(f"disable {unit}", link, None)
    return bool(links)
