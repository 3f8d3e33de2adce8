"""Carrying a host's subnet managers across a change of stack, which removes opensm and disables it."""

from __future__ import annotations

from .._core import processes, services
from .._core.errors import FabricError
from .._core.host import Host
from .._core.types import Json
from .._core.waiting import wait_until
from .._opensm.layout import PACKAGED_UNIT, VENDOR_UNIT, installed_planes
from .._packages.base import PackageManager

START_S = 60


def note(host: Host) -> Json:
    our_units = [layout.unit for layout in installed_planes(host).values()]
    packaged = [
        unit for unit in (PACKAGED_UNIT, VENDOR_UNIT) if unit not in our_units and not services.is_masked(host, unit)
    ]
    return {
        "own": our_units,
        "packaged": any(services.enabling_links(host, unit) for unit in packaged) and host.has("opensm"),
        "running": host.booted and bool(processes.running(host, "opensm")),
    }


def packaged_unit(host: Host) -> str:
    is_vendors = services.packaged_unit(host, VENDOR_UNIT) or host.exists("/etc/init.d/opensmd")
    return VENDOR_UNIT if is_vendors else PACKAGED_UNIT


def restore(host: Host, manager: PackageManager, before: Json) -> None:
    if not before["own"] and not before["packaged"]:
        return
    if not host.has("opensm"):
        manager.install(["opensm"])
    units = list(before["own"])
    if before["packaged"]:
        units.append(packaged_unit(host))
    if host.booted:
        services.systemctl(host, "daemon-reload")
    services.systemctl(host, "enable", *units)
    if before["running"] and host.booted:
        services.systemctl(host, "start", *units)
        if not wait_until(lambda: processes.running(host, "opensm"), START_S):
            raise FabricError(f"opensm does not start. See its log in /var/log, and `journalctl -u {units[0]}`.")
