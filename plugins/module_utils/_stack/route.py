"""One way of getting a stack onto a host, split at the point from which there is no going back."""

from __future__ import annotations

import abc
import contextlib
import os
from dataclasses import dataclass

from .._core.commands import Result
from .._core.errors import FabricError
from .._core.host import Host
from .._core.types import Json
from .._packages.base import PackageManager
from . import logs, packages, preflight
from .supply import Supply
from .target import Target

UNINSTALLERS = ("/usr/sbin/ofed_uninstall.sh", "/sbin/ofed_uninstall.sh")


@dataclass
class Job:
    host: Host
    manager: PackageManager
    options: Json
    target: Target
    method: str  # How the kernel gets its modules: dkms, build or prebuilt.
    recorded: list[str]  # The packages that the collection's last vendor install brought.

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

    def update_firmware(self) -> None:
        self.manager.install(["mlnx-fw-updater"])
        self.flash(["/opt/mellanox/mlnx-fw-updater/mlnx_fw_updater.pl"])

    def flash(self, argv: list[str]) -> None:
        logs.check_firmware_update(self.host, logs.require(self.host, self.run(argv), "The firmware update").output)

    def run(self, argv: list[str]) -> Result:
        return self.host.run(argv, check=False, timeout=self.options["install_timeout"])

    def old_stack(self) -> list[str]:
        return packages.stack_packages(self.manager.installed(), self.job.recorded)

    def check_space(self, path: str | None = None) -> None:
        size = os.path.getsize(self.host.root + path) if path else 0
        preflight.check_space(self.host, self.options, size, self.job.method == "build")

    def ensure_build_tools(self) -> None:
        kernel = self.job.target.kernel
        try:
            packages.install_prerequisites(self.manager, packages.build_tools(self.manager, kernel), self.options)
        except FabricError as error:
            raise FabricError(f"Building the driver needs gcc, make and the headers of {kernel}. {error}") from error

    def uninstall_vendor(self) -> None:
        script = next(filter(self.host.exists, UNINSTALLERS), None)
        if script:
            logs.require(self.host, self.run([script, "--force"]), "The vendor's uninstaller")
        left = set(packages.vendor_packages(self.manager.installed(), self.job.recorded)) & set(self.old_stack())
        if left:
            self.manager.remove(sorted(left))

    def drop_repositories(self) -> None:
        carriers = list(filter(packages.CARRIERS.fullmatch, self.manager.installed()))
        if carriers:
            self.manager.remove(carriers)
        for path in self.manager.repository_paths:
            self.host.remove(path)
