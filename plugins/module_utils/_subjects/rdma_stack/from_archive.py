"""MLNX_OFED through its own installer."""

from __future__ import annotations

import contextlib

from ..._core.commands import Result
from ..._host.facts.installed import read_stack
from . import archive, dkms, logs, prerequisites, trial_build
from .route import Route

BUILD_ONLY = ("--add-kernel-support-build-only", "--skip-repo")


class FromArchive(Route):
    folder = distro = ""

    def installer(self, *arguments: str) -> Result:
        job = self.job
        argv = [f"{self.folder}/{archive.INSTALLER}", f"--{self.options['profile']}", "--force", "--without-fw-update"]
        argv += ["--distro", self.distro, "--tmpdir", job.work, *job.kernel_option]
        if self.manager.format == "deb" and job.method != "dkms":
            argv.append("--without-dkms")
        return self.run([*argv, *self.options["installer_options"], *arguments])

    def open(self, path: str, name: str, cleanup: contextlib.ExitStack) -> None:
        self.check_space(path)
        self.folder = cleanup.enter_context(archive.opened(self.host, path, name, self.job.work))
        self.distro = archive.check_fit(self.host, self.folder, name, self.job.target, self.options["version"])
        if self.manager.name == "dnf":
            prerequisites.install(self.manager, prerequisites.perl_on_el(self.manager), self.options)

    def install_prerequisites(self) -> None:
        """Left to itself, the installer for Debian lets apt remove whatever is in their way."""
        result = self.installer("--check-deps-only")
        missing = logs.missing_packages(result.output)
        if not missing:
            logs.require(self.host, result, "The installer's check")
        prerequisites.install(self.manager, missing, self.options)

    def build(self) -> None:
        self.ensure_build_tools()
        self.install_prerequisites()
        # Only a failed build tells what it lacks: --add-kernel-support removes the old stack before any check.
        result = self.installer(*BUILD_ONLY)
        if not result.ok and (missing := logs.missing_packages(result.output)):
            prerequisites.install(self.manager, missing, self.options)
            result = self.installer(*BUILD_ONLY)
        logs.require(self.host, result, f"Building the driver for {self.job.target.kernel}")
        # It builds nothing if the archive covers this kernel already.
        self.job.supply.keep_build(next(iter(self.host.glob(f"{self.job.work}/MLNX_OFED_LINUX-*/*-ext.tgz")), None))

    def open_for_kernel(self) -> None:
        supply = self.job.supply
        if not supply.build_size():
            with contextlib.ExitStack() as original:
                self.open(supply.source(self.job.work), supply.name, original)
                if supply.key and not supply.has_build():
                    self.build()
                if not supply.build_size():
                    self.cleanup.push(original.pop_all())
                    return
        self.open(supply.build_path, "The build for this kernel", self.cleanup)

    def prepare(self) -> None:
        self.open_for_kernel()
        if self.job.method == "dkms":
            self.ensure_build_tools()
        self.install_prerequisites()
        if trial_build.is_due(self.job):
            trial_build.from_archive(self.job, self.folder)

    def install(self) -> None:
        if read_stack(self.host)["name"] == "doca":  # The installer does not know its packages.
            self.uninstall_vendor()
        self.drop_repositories()
        logs.require(self.host, self.installer(), archive.INSTALLER)
        if self.job.method == "dkms" and dkms.has_drivers_source(self.host):
            self.build_with_dkms()

    def update_firmware(self) -> None:
        if not self.folder:
            self.open_for_kernel()
        self.flash([f"{self.folder}/{archive.INSTALLER}", "--fw-update-only", "--force", "--distro", self.distro])
