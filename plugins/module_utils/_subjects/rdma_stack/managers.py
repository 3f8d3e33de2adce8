"""Carrying a host's subnet managers across a change of stack, which removes opensm and disables it."""

from __future__ import annotations

import re

from ..._core import processes, services
from ..._core.distribution import distribution
from ..._core.errors import FabricError, refuse
from ..._core.host import Host
from ..._core.waiting import wait_until
from ..._fabric import opensm_settings
from ..._fabric.partitions import VIRTUAL_PORTS
from ..._host.facts.installed import has_vendor_stack, is_vendor_build
from ..._host.opensm import foreign
from ..._host.opensm.launch import launch_of
from ..._host.opensm.layout import PACKAGED_UNIT, VENDOR_UNIT, Layout, installed_planes
from ..._host.packages.base import PackageManager
from .record import Managers

START_S = 60
INIT_SCRIPT = "/etc/init.d/opensmd"
RUNLEVELS = ("/etc/rc[2-5].d", "/etc/rc.d/rc[2-5].d")
VIRTUAL_MEMBER = re.compile(r"^[^#\n]*\bALL_V(C|CA|CAS)?\b", re.MULTILINE)  # opensm takes a keyword's beginning.


def runlevel_links(host: Host, kind: str) -> list[str]:
    return host.glob(*(f"{folder}/{kind}[0-9][0-9]opensmd" for folder in RUNLEVELS))


def is_enabled(host: Host, unit: str) -> bool:
    if services.is_masked(host, unit):
        return False
    by_runlevel = unit == VENDOR_UNIT and host.exists(INIT_SCRIPT) and runlevel_links(host, "S")
    return bool(services.enabling_links(host, unit) or by_runlevel)


def is_packaged(host: Host, daemon: processes.Process) -> bool:
    """Whether a package's unit or init script started it. The script, run from a shell, leaves it in no unit."""
    if daemon.unit:
        return daemon.unit in (PACKAGED_UNIT, VENDOR_UNIT)
    return "/var/run/opensm.pid" in processes.arguments(host, daemon.pid)


def note(host: Host) -> Managers:
    """Which subnet managers are enabled and which run, for `restore`."""
    our_units = [layout.unit for layout in installed_planes(host).values()]
    packaged = [unit for unit in (PACKAGED_UNIT, VENDOR_UNIT) if unit not in our_units]
    daemons = foreign.daemons(host) if host.has("opensm") else []  # Otherwise it is a container's.
    return {
        "own": our_units,
        "packaged": any(is_enabled(host, unit) for unit in packaged) and host.has("opensm"),
        "running": host.booted and bool(processes.running(host, "opensm")),
        "packaged_running": any(is_packaged(host, daemon) for daemon in daemons),
        "others_running": sorted({daemon.unit or "" for daemon in daemons if not is_packaged(host, daemon)}),
    }


def partition_files(host: Host, managers: Managers) -> list[str]:
    """Every file from which one of the host's subnet managers takes its partitions."""
    layouts = list(installed_planes(host).values())
    if managers["packaged"] or managers.get("packaged_running"):
        layouts += [Layout("default", folder) for folder in ("/etc/opensm", "/etc/rdma")]
    paths = {launch_of(host, daemon.pid).partitions_path for daemon in foreign.daemons(host)}
    for layout in layouts:
        settings = opensm_settings.parse(host.read(layout.settings) or "")
        paths.add(settings.get("partition_config_file", layout.partitions))
    return sorted(paths)


def problems_with_upstream(host: Host, managers: Managers | None = None) -> list[str]:
    """Why the distribution's opensm must not take the place of NVIDIA's."""
    return [
        f"{path} has the member {VIRTUAL_PORTS}, which only NVIDIA's opensm knows. The distribution's would drop every "
        "partition and open the fabric. Remove the member in a run of its own, before the stack changes."
        for path in partition_files(host, managers or note(host))
        if VIRTUAL_MEMBER.search(host.read(path) or "")
    ]


def problems_with_folder(host: Host, manager: PackageManager, to_vendor: bool) -> list[str]:
    """Name the site's files that its opensm would no longer find after the change.

    EL's opensm reads /etc/rdma, and NVIDIA's /etc/opensm. One that finds no partitions opens the fabric.
    """
    if distribution(host).family != "el" or has_vendor_stack(host) == to_vendor:
        return []
    managers = note(host)
    if not managers["packaged"] and not managers["packaged_running"]:
        return []
    old, new = ("/etc/rdma", "/etc/opensm") if to_vendor else ("/etc/opensm", "/etc/rdma")
    problems = []
    for name in ("opensm.conf", "partitions.conf"):
        old_path, new_path = f"{old}/{name}", f"{new}/{name}"
        text = host.read(old_path)
        if text is None or text == host.read(new_path) or manager.is_pristine(old_path):
            continue
        problems.append(
            f"The site's opensm reads {old_path}, and the new stack's would read {new_path}. Copy it there first."
        )
    return problems


def newest_opensm_is_vendors(manager: PackageManager) -> bool:
    offered = manager.available(["opensm"]).get("opensm")
    return bool(offered and is_vendor_build(offered[0]))


def install_opensm(host: Host, manager: PackageManager, before: Managers) -> None:
    """Install one that can read the host's partitions. Not every profile has one, so it may be the distribution's."""
    problems = problems_with_upstream(host, before)
    if problems and not newest_opensm_is_vendors(manager):
        refuse(problems)
    manager.install(["opensm"])


def packaged_unit(host: Host) -> str:
    is_vendors = services.packaged_unit(host, VENDOR_UNIT) or host.exists(INIT_SCRIPT)
    return VENDOR_UNIT if is_vendors else PACKAGED_UNIT


def enable_packaged(host: Host) -> None:
    unit = packaged_unit(host)
    if unit != VENDOR_UNIT or services.packaged_unit(host, unit):
        services.systemctl(host, "enable", unit)
        return
    # The script comes with `Default-Start: null`, for which systemctl makes no links.
    for link in runlevel_links(host, "K"):
        host.remove(link)
    for folder in host.glob(*RUNLEVELS):
        if not host.glob(f"{folder}/S[0-9][0-9]opensmd"):
            host.symlink(f"{folder}/S09opensmd", INIT_SCRIPT)
    if not runlevel_links(host, "S"):
        raise FabricError(f"{INIT_SCRIPT} cannot be enabled, since there is no /etc/rc3.d. Install chkconfig.")


def start(host: Host, units: list[str]) -> None:
    if units:
        services.systemctl(host, "start", *units)
        if not wait_until(lambda: processes.running(host, "opensm"), START_S):
            raise FabricError(f"opensm does not start. See its log in /var/log, and `journalctl -u {units[0]}`.")


def start_the_sites(host: Host, before: Managers) -> None:
    """Start those that ran and are not the collection's. One that outlived its package must not get a twin."""
    others = before.get("others_running", [])
    had_packaged = before.get("packaged_running", before["packaged"])
    units = [unit for unit in others if unit]
    if had_packaged and not any(is_packaged(host, daemon) for daemon in foreign.daemons(host)):
        units.append(packaged_unit(host))
    start(host, units)
    if (others or had_packaged) and not wait_until(lambda: foreign.daemons(host), START_S):
        raise FabricError("The site's own opensm ran before the install, and does not now. Start it.")


def restore(host: Host, manager: PackageManager, before: Managers) -> None:
    """Install, enable and start the subnet managers as `note` found them."""
    if not (before["own"] or before["packaged"] or before.get("packaged_running") or before.get("others_running")):
        return
    if not host.has("opensm"):
        install_opensm(host, manager, before)
    if before["own"]:
        services.systemctl(host, "enable", *before["own"])
    if before["packaged"]:
        enable_packaged(host)
    if not host.booted:
        return
    services.systemctl(host, "daemon-reload")  # It also makes a unit of the init script.
    if before["running"]:
        start(host, before["own"])
        start_the_sites(host, before)
