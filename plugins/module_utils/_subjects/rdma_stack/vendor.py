"""What a vendor's stack, or leaving one, needs on this host."""

from __future__ import annotations

from functools import partial

from ..._core import processes
from ..._core.changes import Changes
from ..._core.errors import refuse
from ..._core.host import Host
from ..._core.shapes import Stack
from ..._core.types import Json
from ..._core.versions import is_release_of
from ..._host.facts.gather import read_links
from ..._host.facts.installed import VENDOR_STACKS
from ..._host.facts.interfaces import is_working
from ..._host.kernels import boot_kernel
from ..._host.packages.choice import package_manager
from . import dependents, driver, managers, module_signatures, packages, preflight, replacement, sweep
from .route import Job
from .target import has_vendor_modules, read_target
from .wanted import RECORD, can_stay_in_place, difference, has_release, is_vendor_wanted, kernel_method, needs_modules


def is_in_use(host: Host) -> bool:
    if not host.booted:
        return False
    return any(map(is_working, read_links(host)["interfaces"])) or bool(
        processes.running(host, "opensm") or driver.users(host)
    )


def check_first(job: Job, current: Stack, installed: dict[str, str], to_rebuild: dict[str, str | None]) -> None:
    options, problems = job.options, dependents.problems(to_rebuild, job.options)
    if is_vendor_wanted(options):
        # A release that drives the cards now is not refused a new kernel or another profile.
        is_there = has_release(options, installed) or is_release_of(current["version"] or "", options["version"])
        is_staying = is_there and current["name"] == options["stack"]
        skipped = [*options["skip_checks"], "cards"] if is_staying else options["skip_checks"]
        problems += preflight.host_problems(job.host, {**options, "skip_checks": skipped}, job.target, job.method)
    else:
        problems += managers.problems_with_upstream(job.host)
    problems += managers.problems_with_folder(job.host, job.manager, is_vendor_wanted(options))
    if job.method == "dkms" and job.manager.format == "rpm" and options["stack"] == "mlnx_ofed":
        problems.append("kernel_support = 'dkms': MLNX_OFED has DKMS packages for Debian and Ubuntu only. Use build.")
    refuse(problems)
    if not job.in_place:
        check_removal(job, installed)


def check_removal(job: Job, installed: dict[str, str]) -> None:
    options = job.options
    stack = packages.stack_packages(installed, job.recorded)
    by_installer = is_vendor_wanted(options) and options["stack"] == "mlnx_ofed" and bool(options["source"])
    own = stack if by_installer else set(stack) & set(packages.vendor_packages(installed, job.recorded))
    swept = sweep.swept(job.host, job.manager.format, installed, by_installer)
    swept += sweep.replaced_switches(job.manager.format, installed, options) if by_installer else []
    going = sorted({*own, *(name for name in swept if not packages.CARRIERS.fullmatch(name))})
    if going:
        packages.refuse_casualties(job.manager.would_uninstall(going), stack, options, "Taking the present stack away")


def reason_to_replace(job: Job, current: Stack, installed: dict[str, str], record: Json) -> str | None:
    if record.get("unfinished"):
        return "an earlier run did not finish"
    if not is_vendor_wanted(job.options):
        return f"the host has {current['name']} {current['version']}" if current["name"] in VENDOR_STACKS else None
    lacks_driver = needs_modules(job.options) and not has_vendor_modules(job.host, job.target.kernel)
    reason = difference(job.options, current, installed, record)
    if not reason and lacks_driver:
        return f"kernel {job.target.kernel} has no driver"
    return reason


def compare_upkeep(changes: Changes, job: Job, installed: dict[str, str], record: Json) -> None:
    host, options = job.host, job.options
    names = packages.vendor_packages(installed, job.recorded)
    exposed = sorted(set(names) - job.manager.held())
    mistaken = sorted(set(record.get("packages", [])) & set(installed) - set(names))
    if exposed or mistaken:
        changes.record(RECORD, {**record, "packages": names})
    if mistaken:
        changes.add(f"release for updates: {', '.join(mistaken)}", partial(job.manager.set_held, mistaken, False))
    if exposed:
        changes.add(f"protect from updates: {', '.join(exposed)}", partial(job.manager.set_held, exposed, True))
    if options["update_firmware"] and host.booted and record.get("firmware") != options["version"]:
        changes.add("update the adapters' firmware", partial(replacement.update_firmware, job))
    booting = boot_kernel(host) if host.booted and needs_modules(options) else None
    if booting and not has_vendor_modules(host, booting):
        changes.note_pending(
            f"kernel {booting} will boot and has no vendor driver. Reboot, then run again", "attention"
        )


def compare_vendor(changes: Changes, options: Json, current: Stack, record: Json) -> None:
    host, manager = changes.host, package_manager(changes.host)
    method, installed = kernel_method(options, manager.format), manager.installed()
    recorded = packages.known_as_vendors(host, installed, record)
    in_place = can_stay_in_place(options, installed, record)
    job = Job(host, manager, options, read_target(host, options), method, recorded, in_place)
    if job.supply.has_build():
        changes.report["build"] = job.supply.build_path
    reason = reason_to_replace(job, current, installed, record)
    if not reason and record.get("follow_up"):
        changes.add("put the subnet manager and the dependent modules back", partial(replacement.finish, job))
        return
    if not reason:
        is_loaded = host.exists("/sys/module/mlx_compat") and not current["stale_modules"]
        if is_vendor_wanted(options) and not is_loaded:
            module_signatures.require_loadable(host, options)
        compare_upkeep(changes, job, installed, record)
        return
    to_rebuild = dependents.find(host, job.target.kernel)
    check_first(job, current, installed, to_rebuild)
    goal = (
        f"install {options['stack']} {options['version']}" if is_vendor_wanted(options) else "leave the vendor's stack"
    )
    if is_in_use(host) and not options["allow_disruption"] and not record.get("unfinished"):
        changes.note_pending(
            f"the fabric is in use, and it takes the upgrade playbook or consent to {goal}", "disruption"
        )
        return
    rebuilding = f", and rebuild {', '.join(to_rebuild)}" if to_rebuild else ""
    changes.add(f"{goal} ({reason}){rebuilding}", partial(replacement.replace, job, record, to_rebuild))
