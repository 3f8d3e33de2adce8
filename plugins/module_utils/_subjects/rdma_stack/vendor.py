"""What a vendor's stack, or leaving one, needs on this host."""

from __future__ import annotations

from functools import partial

from ..._core import processes
from ..._core.changes import Changes
from ..._core.errors import refuse
from ..._core.host import Host
from ..._core.shapes import Stack
from ..._core.versions import is_release_of
from ..._host.facts.gather import read_links
from ..._host.facts.installed import VENDOR_STACKS
from ..._host.facts.interfaces import is_working
from ..._host.packages.choice import package_manager
from . import (
    dependents,
    driver,
    kernel_half,
    managers,
    module_signatures,
    next_kernel,
    packages,
    preflight,
    prerequisites,
    replacement,
    sweep,
)
from .options import Wanted
from .record import Record
from .route import Job
from .target import has_vendor_modules, read_target
from .wanted import (
    RECORD,
    can_stay_in_place,
    difference,
    has_release,
    is_vendor_wanted,
    kernel_method,
    needs_modules,
    uses_installer,
)


def is_in_use(host: Host) -> bool:
    """Whether an interface, a subnet manager, a storage client or a program relies on the stack now."""
    if not host.booted:
        return False
    if any(map(is_working, read_links(host)["interfaces"])):
        return True
    return bool(processes.running(host, "opensm") or driver.users(host))


def is_running_that_release(options: Wanted, current: Stack, installed: dict[str, str]) -> bool:
    if current["name"] != options["stack"]:
        return False
    return has_release(options, installed) or is_release_of(current["version"] or "", options["version"])


def problems_with_vendors_stack(job: Job, current: Stack, installed: dict[str, str]) -> list[str]:
    options = job.options
    # A release that drives the cards now is not refused a new kernel or another profile.
    if is_running_that_release(options, current, installed):
        options = {**options, "skip_checks": [*options["skip_checks"], "cards"]}
    stack_changes = bool(difference(options, current, installed, {}))
    problems = preflight.host_problems(job.host, options, job.target, job.method)
    return problems + next_kernel.problems(job, stack_changes)


def check_first(job: Job, current: Stack, installed: dict[str, str], to_rebuild: dict[str, str | None]) -> None:
    """Refuse, with every cause at once, a change of stack that would fail or do harm."""
    options, problems = job.options, dependents.problems(to_rebuild, job.options)
    if is_vendor_wanted(options):
        problems += problems_with_vendors_stack(job, current, installed)
    else:
        problems += managers.problems_with_upstream(job.host)
    problems += managers.problems_with_folder(job.host, job.manager, is_vendor_wanted(options))
    if job.method == "dkms" and job.manager.format == "rpm" and options["stack"] == "mlnx_ofed":
        problems.append("kernel_support = 'dkms': MLNX_OFED has DKMS packages for Debian and Ubuntu only. Use build.")
    refuse(problems)
    if not job.in_place:
        check_removal(job, installed)


def packages_to_go(job: Job, installed: dict[str, str], stack: list[str]) -> list[str]:
    """What taking the present stack away removes. MLNX_OFED's installer takes the distribution's parts too."""
    by_installer = is_vendor_wanted(job.options) and uses_installer(job.options)
    going = set(stack)
    swept = sweep.swept(job.host, job.manager.format, installed, by_installer)
    if by_installer:
        swept += sweep.replaced_switches(job.manager.format, installed, job.options)
    else:
        going &= set(packages.vendor_packages(installed, job.recorded))
    going.update(name for name in swept if not packages.CARRIERS.fullmatch(name))
    return sorted(going)


def check_removal(job: Job, installed: dict[str, str]) -> None:
    stack = packages.stack_packages(installed, job.recorded)
    going = packages_to_go(job, installed, stack)
    if going:
        casualties = job.manager.would_uninstall(going)
        packages.refuse_casualties(casualties, stack, job.options, "Taking the present stack away")


def lacks_driver(job: Job) -> bool:
    return job.method != "none" and not has_vendor_modules(job.host, job.target.kernel)


def reason_to_replace(job: Job, current: Stack, installed: dict[str, str], record: Record) -> str | None:
    if record.get("unfinished"):
        return "an earlier run did not finish"
    if not is_vendor_wanted(job.options):
        return f"the host has {current['name']} {current['version']}" if current["name"] in VENDOR_STACKS else None
    reason = difference(job.options, current, installed, record)
    if not reason and lacks_driver(job) and not next_kernel.can_build_aside(job):
        return f"kernel {job.target.kernel} has no driver"
    return reason


def compare_holds(changes: Changes, job: Job, installed: dict[str, str], record: Record) -> None:
    """Keep the vendor's packages, and no others, from the distribution's updates."""
    names = packages.vendor_packages(installed, job.recorded)
    exposed = sorted(set(names) - job.manager.held())
    mistaken = sorted(set(record.get("packages", [])) & set(installed) - set(names))
    if exposed or mistaken:
        mended: Record = {**record, "packages": names}
        if "brought" in record:
            mended["brought"] = [name for name in record["brought"] if name not in mistaken]
        changes.record(RECORD, dict(mended))
    if mistaken:
        changes.add(f"release for updates: {', '.join(mistaken)}", partial(job.manager.set_held, mistaken, False))
    if exposed:
        changes.add(f"protect from updates: {', '.join(exposed)}", partial(job.manager.set_held, exposed, True))


def note_next_kernel(changes: Changes, job: Job, current: Stack) -> None:
    """A host that works is not rebooted for a kernel that an update has brought. That is the upgrade's job."""
    running = job.host.kernel
    what = f"kernel {job.target.kernel} and its driver are installed, but {running} runs"
    if has_vendor_modules(job.host, running) and not current["stale_modules"]:
        changes.notes.append(f"The {what}. The upgrade playbook reboots the hosts into it, batch by batch.")
    else:
        changes.note_pending(what, "reboot")


def compare_upkeep(changes: Changes, job: Job, current: Stack, installed: dict[str, str], record: Record) -> None:
    """What is left to do on a host that has the wanted stack."""
    host, options = job.host, job.options
    is_loaded = host.exists("/sys/module/mlx_compat") and not current["stale_modules"]
    if is_vendor_wanted(options) and (job.awaits_boot or not is_loaded):
        module_signatures.require_loadable(host, options, job.target.kernel)
    compare_holds(changes, job, installed, record)
    if options["update_firmware"] and host.booted and record.get("firmware") != options["version"]:
        changes.add("update the adapters' firmware", partial(replacement.update_firmware, job))
    if not needs_modules(options):
        kernel_half.compare(changes, job.manager, installed, options)
    elif job.awaits_boot and prerequisites.kernels_unconfigured(job.manager, job.target.kernel):
        configure = partial(prerequisites.require_configured, job.manager, job.target.kernel)
        changes.add(f"configure the packages of kernel {job.target.kernel}, which will boot", configure)
    elif job.awaits_boot:
        note_next_kernel(changes, job, current)


def dependents_to_rebuild(job: Job) -> dict[str, str | None]:
    carried_over = dependents.to_carry_over(job.host, job.options) if job.awaits_boot else {}
    return {**carried_over, **dependents.find(job.host, job.target.kernel)}


def and_rebuild(to_rebuild: dict[str, str | None]) -> str:
    return f", and rebuild {', '.join(to_rebuild)}" if to_rebuild else ""


def awaits_consent(changes: Changes, job: Job, goal: str) -> bool:
    """Whether a step that may interrupt the fabric has to wait. It is then noted as pending."""
    if job.options["allow_disruption"] or not is_in_use(job.host):
        return False
    changes.note_pending(f"the fabric is in use, and it takes the upgrade playbook or consent to {goal}", "disruption")
    return True


def plan_build(changes: Changes, job: Job, current: Stack, installed: dict[str, str], record: Record) -> None:
    """Only the kernel that boots next lacks the driver. DKMS interrupts nothing, but a command of the site's may."""
    to_rebuild = dependents_to_rebuild(job)
    refuse(dependents.problems(to_rebuild, job.options) + problems_with_vendors_stack(job, current, installed))
    summary = f"build the driver for kernel {job.target.kernel}, which will boot{and_rebuild(to_rebuild)}"
    runs_a_command = any(name in dependents.commands_of(job.options) for name in to_rebuild)
    if runs_a_command and awaits_consent(changes, job, summary):
        return
    changes.add(summary, partial(next_kernel.build_aside, job, record, to_rebuild))


def plan_replacement(
    changes: Changes, job: Job, current: Stack, installed: dict[str, str], record: Record, reason: str
) -> None:
    options, to_rebuild = job.options, dependents_to_rebuild(job)
    check_first(job, current, installed, to_rebuild)
    goal = "leave the vendor's stack"
    if is_vendor_wanted(options):
        goal = f"install {options['stack']} {options['version']}"
    # A stack that is not whole cannot wait.
    if not record.get("unfinished") and awaits_consent(changes, job, f"{goal} ({reason})"):
        return
    changes.add(f"{goal} ({reason}){and_rebuild(to_rebuild)}", partial(replacement.replace, job, record, to_rebuild))


def compare_vendor(changes: Changes, options: Wanted, current: Stack, record: Record) -> None:
    host, manager = changes.host, package_manager(changes.host)
    method, installed = kernel_method(options, manager.format), manager.installed()
    recorded = packages.known_as_vendors(host, installed, record)
    in_place = can_stay_in_place(options, installed, record)
    job = Job(host, manager, options, read_target(host, options), method, recorded, in_place)
    if job.supply.has_build():
        changes.report["build"] = job.supply.build_path
    reason = reason_to_replace(job, current, installed, record)
    if reason:
        plan_replacement(changes, job, current, installed, record, reason)
    elif lacks_driver(job):
        plan_build(changes, job, current, installed, record)
    elif record.get("follow_up"):
        changes.add("put the subnet manager and the dependent modules back", partial(replacement.finish, job))
    else:
        compare_upkeep(changes, job, current, installed, record)
