"""Storage protocols, node descriptions and the cards' firmware files."""

from __future__ import annotations

from functools import partial

from ..._core import services
from ..._core.changes import Changes
from ..._core.distribution import distribution
from ..._core.errors import FabricError
from ..._core.host import Host
from ..._core.values import read_with
from ..._core.waiting import wait_until
from ..._host import modprobe
from ..._host.facts.devices import DEVICES
from ..._host.facts.functions import physical_functions
from ..._host.facts.installed import has_vendor_stack
from ..._host.packages.choice import family, package_manager
from . import lio, nfs_server
from .catalogue import FAMILIES, FIRMWARE, FIRMWARE_FROM_DEBIAN_13, INITIATORS, TARGETS, Needs
from .options import Options, read_options

BOOT_LIST = "/etc/modules-load.d/fabricops-rdma-protocols.conf"
DESCRIBER = "rdma-ndd.service"
SRP_DROP_IN = f"{services.ADMIN_UNITS}/srp_daemon.service.d/fabricops-rdma.conf"
SRP_AFTER_RENAMING = [
    "[Unit]",
    "After=systemd-modules-load.service systemd-udev-trigger.service",
    "",
    "[Service]",
    "# It lists the ports once. Under a name that udev then changes, the boot would wait 90 s for one.",
    "ExecStartPre=-udevadm settle --timeout=60",
    "ExecStartPre=-udevadm trigger --settle --subsystem-match=infiniband_mad",
]


def firmware_packages(changes: Changes) -> list[str]:
    host, packages = changes.host, []
    for adapter in physical_functions(host):
        driver = next(iter(adapter["modules"]), "")
        files, debian, suse = FIRMWARE.get(driver, ("", "", ""))
        if files and not host.glob(f"/lib/firmware/{files}", f"/lib/firmware/updates/{files}"):
            found = distribution(host)
            if found.family == "suse":
                packages.append(suse)
            elif found.name == "debian":
                is_older = found.major.isdigit() and int(found.major) < 13  # Testing has no number.
                packages.append(debian if is_older else FIRMWARE_FROM_DEBIAN_13.get(driver, debian))
            else:
                packages.append("linux-firmware")
            changes.notes.append(f"{adapter['pci_address']} reads its firmware when its driver is loaded next.")
    return packages


def refuse_dummy(host: Host, module: str) -> None:
    """NVIDIA's stacks put an empty module in the place of each one that was not asked for."""
    if (
        has_vendor_stack(host)
        and "dummy" in host.run(["modinfo", "-F", "description", module], check=False).out.lower()
    ):
        raise FabricError(
            f"The vendor's stack has only a dummy of {module}. Add --with-nfsrdma or --with-nvmf to installer_options, "
            "or install the vendor's package for it, such as mlnx-nfsrdma or mlnx-nvme."
        )


def compare_units(changes: Changes, needs: list[Needs]) -> None:
    host = changes.host
    for names in dict.fromkeys(entry.units for entry in needs):
        unit = next((name for name in names if services.packaged_unit(host, name)), None)
        if not unit:
            continue
        if not services.enabling_links(host, unit):
            changes.command(f"enable {unit}", ["systemctl", "enable", unit])
        if host.booted and not services.is_active(host, unit) and not lio.start_would_drop_targets(host, unit):
            changes.command(f"start {unit}", ["systemctl", "start", unit])


def compare_description(changes: Changes, pattern: str | None) -> None:
    host = changes.host
    lines = ["[Service]", f'Environment="RDMA_NDD_ND_FORMAT={pattern.replace("%", "%%")}"'] if pattern else []
    rewritten = changes.config(f"{services.ADMIN_UNITS}/{DESCRIBER}.d/fabricops-rdma.conf", lines)
    short_name = (host.value("/proc/sys/kernel/hostname") or "").split(".")[0]

    def is_described() -> bool:
        if not pattern:
            return True
        for name in host.names(DEVICES):
            if host.value(f"{DEVICES}/{name}/ports/1/link_layer") != "InfiniBand":
                continue
            description = pattern.replace("%h", short_name).replace("%d", name)[:63].strip()
            if host.value(f"{DEVICES}/{name}/node_desc") != description:
                return False
        return True

    def restart() -> None:
        services.systemctl(host, "daemon-reload")
        services.systemctl(host, "restart" if pattern else "try-restart", DESCRIBER)
        wait_until(is_described, 10)

    if host.booted and (rewritten or not is_described()):
        changes.add(f"restart {DESCRIBER}", restart)


def compare(host: Host, options: Options) -> Changes:
    options = read_with(read_options, options)
    changes, present = Changes(host), options["state"] == "present"
    initiators, targets = (options["initiator"], options["target"]) if present else ([], [])
    needs = [INITIATORS[name] for name in initiators] + [TARGETS[name] for name in targets]
    packages = [entry.packages[FAMILIES.index(family(host))] for entry in needs if entry.packages]
    if present and options["firmware"] and host.booted:
        packages += firmware_packages(changes)
    installed = package_manager(host).installed() if packages else {}
    missing = sorted(set(packages) - set(installed))
    serves_nfs = "nfs" in targets
    nfs_server.compare_settings(changes, serves_nfs, installed.get("nfs-utils") or installed.get("nfs-kernel-server"))
    modules = sorted({entry.module for entry in needs})
    if host.booted:
        for name in modules:
            refuse_dummy(host, name)
            if not modprobe.in_memory(host, name):
                changes.add(f"load {name}", partial(modprobe.load, host, name))
    changes.config(BOOT_LIST, modules)
    if missing:
        changes.add(f"install {', '.join(missing)}", partial(package_manager(host).install, missing))
    rewritten = changes.config(SRP_DROP_IN, SRP_AFTER_RENAMING if "srp" in initiators else [])
    rewritten |= lio.compare_order(changes, "iser" in targets or "srp" in targets)
    if rewritten and host.booted:
        changes.add("reload systemd", partial(services.systemctl, host, "daemon-reload"))
    compare_units(changes, needs)
    if serves_nfs and host.booted:
        nfs_server.compare_listener(changes)
    compare_description(changes, options["node_description"] if present else None)
    return changes
