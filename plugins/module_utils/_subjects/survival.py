"""What would cost a host its running fabric at the next boot. drift names more: all that differs from the model."""

from __future__ import annotations

import re

from .._core import processes, reapply, services, stored
from .._core.errors import FabricError
from .._core.host import Host
from .._core.identifiers import DEFAULT_PLANE
from .._core.shapes import BootProblem, Facts
from .._fabric.ports import managed_ports
from .._host import kernels
from .._host.ipoib_record import Recorded, read_recorded
from .._host.next_boot import units
from .._host.next_boot.problems import keeps_its_files, problem
from .._host.opensm.layout import PACKAGED_UNIT, VENDOR_UNIT, Layout
from .ipoib import survival as interfaces
from .kernel_modules import survival as modules
from .kernel_modules.compare import BOOT_LIST
from .rdma_stack.target import has_vendor_modules
from .rdma_stack.wanted import RECORD as STACK_RECORD
from .soft_rdma import compare as soft_rdma

START_THE_MANAGER = "start the subnet manager"
RESTORE_DEVICES = "restore the devices' settings"


def next_kernel(host: Host, booting: str | None, in_use: dict[str, set[str]]) -> list[BootProblem]:
    if not booting:
        return []
    remedy = "Install or build the driver for it, or make the running kernel the default"
    if has_vendor_modules(host, host.kernel) and not has_vendor_modules(host, booting):
        what = f"kernel {booting} will boot and has no vendor driver. {remedy}"
        return [problem(what, set().union(*in_use.values()), host.exists(stored.record_path(STACK_RECORD)))]
    from_disk = set(in_use).difference(kernels.lacking_modules(host, host.kernel, in_use))
    lacking = kernels.lacking_modules(host, booting, from_disk)
    if not lacking:
        return []
    what = f"kernel {booting} will boot and has no {', '.join(lacking)}. {remedy}"
    return [problem(what, set().union(*(in_use[name] for name in lacking)), True)]


def sites_manager(host: Host, process: processes.Process) -> list[str]:
    """One in a unit of another name or in a container may well be started by what runs it, such as Pacemaker."""
    launchers = [PACKAGED_UNIT, VENDOR_UNIT, process.unit or ""]
    if any(units.is_enabled(host, unit) for unit in filter(None, launchers)) or host.glob("/etc/rc?.d/S*opensm*"):
        return []
    if process.unit and process.unit.startswith("opensm"):
        unit = PACKAGED_UNIT if "@" in process.unit else process.unit
        return units.stoppers(host, unit, START_THE_MANAGER, must_be_enabled=True)
    if "/user.slice" in (host.read(f"/proc/{process.pid}/cgroup") or ""):
        return [f"nothing would {START_THE_MANAGER} at boot: opensm was started by hand. Enable its service"]
    return []


def our_manager(host: Host, layout: Layout) -> list[BootProblem]:
    certain = units.stoppers(host, layout.unit, START_THE_MANAGER, must_be_enabled=True)
    for path in (layout.unit_path, layout.settings, layout.partitions):
        if not host.exists(path) and not host.link(path):
            certain.append(f"{path} is gone, so the subnet manager would not start as it runs. {interfaces.RESTORE}")
    doubtful = units.problems(host, layout.unit, START_THE_MANAGER)
    return [problem(what, [], what in certain) for what in dict.fromkeys(certain + doubtful)]


def layout_behind(host: Host, process: processes.Process) -> Layout | None:
    """The collection's plane that the daemon serves. Its unit may be gone or masked, so its arguments tell."""
    command = " ".join(processes.arguments(host, process.pid))
    match = re.search(r"--config (\S+)/opensm(?:-(\S+))?\.conf$", command)
    layout = Layout(match[2] or DEFAULT_PLANE, match[1]) if match else None
    is_recorded = host.exists(stored.record_path("opensm-ledger"))
    return layout if layout and is_recorded and layout.unit == process.unit else None


def managers(host: Host) -> list[BootProblem]:
    """Of those that run. One that does not is a finding already."""
    found = []
    for process in processes.running(host, "opensm"):
        if layout := layout_behind(host, process):
            found += our_manager(host, layout)
        else:
            found += [problem(what, [], False) for what in sites_manager(host, process)]
    return found


def software_devices(host: Host, facts: Facts) -> list[BootProblem]:
    found, present = [], {device["name"] for device in facts["devices"]}
    script = f"{reapply.SCRIPTS}/soft-rdma.sh"
    for link in stored.read_record(host, soft_rdma.RECORD, soft_rdma.Record).get("links", []):
        name, escaped = link["name"] or "", link["interface"].replace("-", r"\x2d")
        if name not in present:
            continue
        unit = f"fabricops-rdma-soft-rdma@{escaped}.service"
        flaws = units.stoppers(host, unit, f"add {name}", must_be_enabled=True)
        for path in (script, f"{services.ADMIN_UNITS}/{units.template_of(unit)}"):
            if not flaws and not host.exists(path):
                flaws = [f"nothing would add {name} at boot: {path} is gone. {interfaces.RESTORE}"]
        found += [problem(what, [name], True) for what in flaws]
    return found


def device_settings(host: Host, facts: Facts) -> list[BootProblem]:
    """The units that set port types, virtual functions and RoCE's defaults, which the fabric may not need."""
    found = []
    for subject in ("port-types", "sriov", "roce"):
        if host.exists(f"{reapply.SCRIPTS}/{subject}.sh"):
            found += units.problems(host, f"fabricops-rdma-{subject}@.service", RESTORE_DEVICES)
            rules = f"/etc/udev/rules.d/92-fabricops-rdma-{subject}.rules"
            if not host.read(rules):
                found.append(f"nothing would {RESTORE_DEVICES} at boot: {rules} is gone. {interfaces.RESTORE}")
    return [problem(what, [device["name"] for device in facts["devices"]], False) for what in found]


def boot_problems(host: Host, facts: Facts, booting: str | None) -> list[BootProblem]:
    """`booting` is the next kernel, if that is another. Asking the boot loader takes time."""
    if not host.booted or not facts["devices"] or not keeps_its_files(host):
        return []
    recorded, found = Recorded(None, {}), []
    try:
        recorded = read_recorded(host)
        found += interfaces.problems(host, recorded, facts["interfaces"])
        found += software_devices(host, facts)
        found += managers(host) if any(port["runs_subnet_manager"] for port in managed_ports(facts)) else []
    except FabricError as error:
        names = [device["name"] for device in facts["devices"]]
        found.append(problem(f"what the next boot would bring cannot be told: {error}", names, False))
    in_use = modules.modules_in_use(host, facts)
    found += modules.problems(host, in_use, is_ours=bool(recorded.interfaces) or host.exists(BOOT_LIST))
    return found + next_kernel(host, booting, in_use) + device_settings(host, facts)
