"""Settings that the kernel forgets: a script that systemd runs whenever their device appears."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

from .changes import Changes
from .services import ADMIN_UNITS, systemctl

SCRIPTS = "/etc/fabricops-rdma"
INTERFACES = "/sys/class/net/"


class Setting(NamedTuple):
    """The same shell commands set it now and after a boot, so that the first proves the second."""

    summary: str
    commands: list[str]
    holds: bool
    requires: str = "/"  # The script passes over it while this path is missing,
    unless: str = ""  # and while this one is there.


def apply(changes: Changes, setting: Setting) -> None:
    if not setting.holds and changes.host.booted:
        changes.command(setting.summary, ["sh", "-ec", "\n".join(setting.commands)], timeout=300)


def script(settings: list[Setting]) -> list[str]:
    """One setting's failure fails the unit, but does not keep the others from being set."""
    lines = ["status=0"]
    for setting in settings:
        lines += ["", f"# {setting.summary}", "(", "    set -e", f"    [ -e {setting.requires} ] || exit 0"]
        if setting.unless:
            lines.append(f"    [ ! -e {setting.unless} ] || exit 0")
        lines += [f"    {command}" for command in setting.commands]
        lines += [")", "[ $? = 0 ] || status=1"]
    return [*lines, "", "exit $status"]


def persist(changes: Changes, subject: str, settings: list[Setting], on_rdma_devices: bool = True) -> None:
    """Also run when an interface that a setting requires appears: udev may name it after its RDMA device."""
    host, name, count = changes.host, f"fabricops-rdma-{subject}", len(changes.steps)
    path, unit_path = f"{SCRIPTS}/{subject}.sh", f"{ADMIN_UNITS}/{name}@.service"
    unit = [
        "[Unit]",
        f"Description=RDMA settings ({subject}) for %i",
        "After=sys-kernel-config.mount",
        # Another unit that wants the interface starts this one too, before the interface is there.
        "After=sys-subsystem-net-devices-%i.device",
        "Before=network-online.target remote-fs-pre.target",
        "",
        "[Service]",
        "Type=oneshot",
        f"ExecStart=/usr/bin/flock {path} /bin/sh {path}",
    ]
    rule = f'ACTION=="add|move", SUBSYSTEM=="infiniband", TAG+="systemd", ENV{{SYSTEMD_WANTS}}+="{name}@%k.service"'
    changes.config(path, script(settings) if settings else [])
    changes.config(unit_path, unit if settings else [])
    changes.config(f"/etc/udev/rules.d/92-{name}.rules", [rule] if settings and on_rdma_devices else [])
    interfaces = {setting.requires.split("/")[4] for setting in settings if setting.requires.startswith(INTERFACES)}
    escaped = [interface.replace("-", r"\x2d") for interface in interfaces]
    links = {f"{ADMIN_UNITS}/sys-subsystem-net-devices-{word}.device.wants/{name}@{word}.service" for word in escaped}
    for link in sorted({*links, *host.glob(f"{ADMIN_UNITS}/*.device.wants/{name}@*")}):
        instance = link.rpartition("/")[2]
        if link in links:
            changes.symlink(f"enable {instance}", link, unit_path)
        else:
            changes.symlink(f"disable {instance}", link, None)
    if host.booted and len(changes.steps) > count:
        changes.add("reload systemd", partial(systemctl, host, "daemon-reload"))
        changes.command("reload udev's rules", ["udevadm", "control", "--reload"])


def persist_first(changes: Changes, subject: str, settings: list[Setting]) -> None:
    """For settings that make devices appear: udev would answer each by running the old script."""
    later, changes.steps = changes.steps, []
    persist(changes, subject, settings)
    changes.steps += later
