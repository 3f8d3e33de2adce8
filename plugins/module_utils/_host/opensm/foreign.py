"""Subnet managers that the collection did not set up."""

from __future__ import annotations

from functools import partial

from ..._core import processes, services, stored
from ..._core.changes import Changes
from ..._core.errors import FabricError
from ..._core.host import Host
from ..._core.waiting import wait_until
from ..packages.choice import package_manager
from .layout import PACKAGED_UNIT, VENDOR_UNIT, Layout, installed_planes


def daemons(host: Host) -> list[processes.Process]:
    our_units = {layout.unit for layout in installed_planes(host).values()}
    if not host.booted:
        return []
    return [process for process in processes.running(host, "opensm") if process.unit not in our_units]


def files(host: Host, layout: Layout) -> list[str]:
    """The plane's files that someone else wrote or edited, and that the collection would replace."""
    texts = {path: host.read(path) for path in (layout.settings, layout.partitions, layout.unit_path)}
    # A unit that is masked reads as empty.
    unmarked = [path for path, text in texts.items() if text and not stored.is_ours(path, text)]
    if layout.plane in installed_planes(host):  # Someone has replaced a file of ours, mark and all.
        return []
    return [path for path in unmarked if not package_manager(host).is_pristine(path)]


def describe(process: processes.Process) -> str:
    return f"opensm (pid {process.pid}, {process.unit or 'started by hand'})"


def end(host: Host, process: processes.Process) -> None:
    if process.unit and process.unit.startswith("opensm"):
        services.systemctl(host, "stop", process.unit)
    else:
        host.run(["kill", str(process.pid)], check=False)
    if not wait_until(lambda: not host.read(f"/proc/{process.pid}/cmdline"), 60):
        raise FabricError(f"{describe(process)} does not stop.")


def stop_daemons(changes: Changes) -> bool:
    host, running = changes.host, daemons(changes.host)
    for process in running:
        changes.add(f"stop {describe(process)}", partial(end, host, process))
        changes.mark_daemon_action("stop")
        command = ["systemd-run", *processes.arguments(host, process.pid)]
        if process.unit and process.unit.startswith("opensm"):
            command = ["systemctl", "start", process.unit]
        changes.recovery.append(partial(host.run, command))
    return bool(running)


def disarm(changes: Changes, unit: str) -> None:
    """Mask a packaged unit, also before its package is there: installing that would start a subnet manager."""
    path = f"{services.ADMIN_UNITS}/{unit}"
    if changes.host.link(path) == "/dev/null":
        return
    text = changes.host.read(path)
    if text and not stored.is_ours(path, text):
        changes.back_up(path)
        changes.file(path, None)
    changes.symlink(f"mask {unit}", path, "/dev/null")


def disable_launchers(changes: Changes, keep: list[str]) -> None:
    host = changes.host
    links = host.glob(f"{services.ADMIN_UNITS}/*.wants/opensm@*.service")
    for unit in [PACKAGED_UNIT, VENDOR_UNIT, *(link.rpartition("/")[2] for link in links)]:
        if unit not in keep:
            services.disable(changes, unit)
