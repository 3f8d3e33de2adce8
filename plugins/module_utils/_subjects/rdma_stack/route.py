"""One way of getting a stack onto a host, split at the point from which there is no going back."""

from __future__ import annotations

import abc
import contextlib
import os
from dataclasses import dataclass

from ..._core.commands import Result
from ..._core.host import Host
from ..._host.packages.base import NO_FLASHING, PackageManager
from . import dkms, logs, packages, preflight, prerequisites, sweep
from .options import Wanted
from .supply import Supply
from .target import Target, has_vendor_modules


@dataclass
class Job:
    host: Host
    manager: PackageManager
    options: Wanted
    target: Target
    method: str  # How the kernel gets its modules: dkms, build or prebuilt.
    recorded: list[str]  # The packages that are known to be the vendor's, also where name and version do not show it.
    in_place: bool = False  # Whether the present stack stays, to be upgraded or added to.

    def __post_init__(self) -> None:
        self.work = f"{self.options['work_dir'].rstrip('/')}/fabricops-rdma-{self.options['version'] or 'inbox'}"
        self.supply = Supply(self.host, self.options, self.target, self.method == "build")

    @property
    def awaits_boot(self) -> bool:
        """Whether the stack is for a kernel that boots next, while another runs."""
        return self.host.booted and self.target.kernel != self.host.kernel

    @property
    def kernel_option(self) -> list[str]:
        """For NVIDIA's scripts, which otherwise take the kernel that runs."""
        return ["-k", self.target.kernel] if self.awaits_boot or not self.host.booted else []


class Route(abc.ABC):
    def __init__(self, job: Job, cleanup: contextlib.ExitStack) -> None:
        self.job, self.cleanup = job, cleanup
        self.host, self.manager, self.options = job.host, job.manager, job.options

    @abc.abstractmethod
    def prepare(self) -> None:
        """Fetch, check and build. The old stack stays as it is, whatever goes wrong."""

    @abc.abstractmethod
    def install(self) -> None:
        """Put the new stack in the place of the old one."""

    def vendors_among(self, new: dict[str, str]) -> list[str]:
        """Of the packages that the install has added or changed."""
        return list(new)

    def update_firmware(self) -> None:
        if "mlnx-fw-updater" not in self.manager.installed():  # dnf does not find one that is held.
            self.manager.install(["mlnx-fw-updater"])
        self.flash(["/opt/mellanox/mlnx-fw-updater/mlnx_fw_updater.pl"])

    def flash(self, argv: list[str]) -> None:
        result = self.host.run(argv, check=False, timeout=self.options["install_timeout"])
        logs.check_firmware_update(self.host, logs.require(self.host, result, "The firmware update").output)

    def run(self, argv: list[str]) -> Result:
        environment = {**NO_FLASHING, **sweep.ENVIRONMENT}
        return self.host.run(argv, check=False, timeout=self.options["install_timeout"], env=environment)

    def old_stack(self) -> list[str]:
        return packages.stack_packages(self.manager.installed(), self.job.recorded)

    def check_space(self, path: str | None = None) -> None:
        size = os.path.getsize(self.host.root + path) if path else 0
        preflight.check_space(self.host, self.options, size, self.job.method == "build")

    def ensure_build_tools(self) -> None:
        prerequisites.install_build_tools(self.manager, self.job.target.kernel, self.options)

    def build_with_dkms(self, sources_were_added: bool = False) -> None:
        """A package builds its modules only as it is installed, and may pass over a kernel that does not run."""
        kernel = self.job.target.kernel
        self.host.run(["depmod", kernel], timeout=600)
        if sources_were_added or not has_vendor_modules(self.host, kernel):
            dkms.build_driver(self.host, kernel, self.options["install_timeout"])

    def uninstall_vendor(self) -> None:
        script = sweep.uninstaller(self.host)
        if script:
            logs.require(self.host, self.run([script, "--force"]), "The vendor's uninstaller")
        left = set(packages.vendor_packages(self.manager.installed(), self.job.recorded)) & set(self.old_stack())
        if left:
            self.manager.uninstall(sorted(left))

    def drop_repositories(self) -> None:
        carriers = list(filter(packages.CARRIERS.fullmatch, self.manager.installed()))
        if carriers:
            self.manager.remove(carriers)
        for path in self.manager.repository_paths:
            self.host.remove(path)
