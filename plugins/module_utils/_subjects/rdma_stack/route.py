"""One way of getting a stack onto a host, split at the point from which there is no going back."""

from __future__ import annotations

import abc
import contextlib
import os
from dataclasses import dataclass

from ..._core.commands import Result
from ..._core.errors import FabricError
from ..._core.host import Host
from ..._host.packages.base import NO_FLASHING, PackageManager
from . import logs, packages, preflight, prerequisites, sweep
from .options import Wanted
from .supply import Supply
from .target import Target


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
        kernel = self.job.target.kernel
        try:
            prerequisites.install(self.manager, prerequisites.build_tools(self.manager, kernel), self.options)
        except FabricError as error:
            raise FabricError(f"Building the driver needs gcc, make and the headers of {kernel}. {error}") from error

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
