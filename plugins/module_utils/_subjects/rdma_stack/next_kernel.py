"""The vendor's driver for a kernel that boots next, and does not run yet."""

from __future__ import annotations

from ..._core.errors import FabricError
from ..._host.kernels import installed_kernels
from . import dkms, prerequisites
from .record import Record
from .replacement import finish, write_record
from .route import Job
from .wanted import uses_installer


def problems(job: Job, stack_changes: bool) -> list[str]:
    """Why that kernel cannot be given a driver."""
    if not job.awaits_boot or job.method == "none":
        return []
    kernel, go_back = job.target.kernel, f"make {job.host.kernel} the default again"
    if kernel not in installed_kernels(job.host):
        return [f"Kernel {kernel} will boot and has no modules in /lib/modules. Install all of it, or {go_back}."]
    # A new archive's installer knows whether it covers a kernel. A repository's packages do not tell.
    if job.method == "prebuilt" and not (stack_changes and uses_installer(job.options)):
        fit = "may not" if stack_changes else "do not"
        return [
            f"Kernel {kernel} will boot, and the vendor's prebuilt modules {fit} fit it. "
            f"Set kernel_support to dkms or build, or {go_back}."
        ]
    return []


def can_build_aside(job: Job) -> bool:
    """Whether DKMS can add the driver, which leaves the packages and the running kernel's modules as they are."""
    return job.awaits_boot and job.method == "dkms" and dkms.has_drivers_source(job.host)


def build_aside(job: Job, record: Record, to_rebuild: dict[str, str | None]) -> None:
    host, kernel = job.host, job.target.kernel
    no_managers: Record = {"follow_up": {"managers": {"own": [], "packaged": False}, "dependents": to_rebuild}}
    write_record(host, {**no_managers, **record})
    try:
        with prerequisites.leaving_apt_usable(job.manager, kernel):
            prerequisites.install_build_tools(job.manager, kernel, job.options)
            dkms.build_driver(host, kernel, job.options["install_timeout"])
            prerequisites.require_configured(job.manager, kernel)
    except FabricError as error:
        write_record(host, record)
        raise FabricError(
            f"{error} The running driver is untouched, but {kernel} will boot and has none. "
            f"Correct that, or make {host.kernel} the default again, before the host reboots."
        ) from error
    finish(job)
