"""DOCA-OFED or MLNX_OFED through the package manager."""

from __future__ import annotations

import re
import shutil

from .._core.changes import Changes
from .._core.converge import Transaction
from .._core.errors import FabricError
from .._core.types import Json
from .._core.versions import is_release_of, numbers
from .._facts.installed import is_vendor_build
from .._packages.base import Repository
from . import download, logs, packages
from .options import is_url
from .route import Route
from .target import Target
from .wanted import FIRST_DOCA_WITH_DKMS, metapackage

KERNEL_TOOL = "/opt/mellanox/doca/tools/doca-kernel-support"


def repository_url(options: Json, target: Target) -> str:
    distro, architecture = target.distro, target.architecture
    if options["stack"] == "doca":
        architecture = "arm64-sbsa" if architecture == "aarch64" else architecture
        if numbers(options["version"]) >= FIRST_DOCA_WITH_DKMS and not distro.startswith("ubuntu"):
            distro = distro.split(".")[0]
    usual = f"{options['mirror'].rstrip('/')}/{options['stack']}/{options['version']}/{distro}/{architecture}/"
    return str(options["repository"] or usual)


class FromRepository(Route):
    wanted: list[str]

    def signing_key(self) -> str | None:
        if not self.options["check_signatures"]:
            return None
        given = self.options["signing_key"] or f"{self.options['mirror'].rstrip('/')}/doca/GPG-KEY-Mellanox.pub"
        if "BEGIN PGP" in given:
            return str(given)
        path = f"{self.job.work}/key" if is_url(given) else given
        if is_url(given):
            download.download(given, self.host.root + path, self.options["proxy"])
        key = self.host.read(path)
        if not key:
            raise FabricError(f"signing_key = '{given}': there is no such file on the host. Give a URL or the key.")
        return key

    def add_repository(self, transaction: Transaction) -> None:
        url = repository_url(self.options, self.job.target)
        files = self.manager.repository_files(Repository(url, self.signing_key(), self.options["proxy"]))
        changes = Changes(self.host)
        for path in self.manager.repository_paths:
            changes.file(path, files.get(path), 0o600 if re.search(r"://[^/\s]+@", files.get(path, "")) else 0o644)
        transaction.apply(changes)
        try:
            self.manager.trust_key()
            self.manager.refresh(only_ours=True)
        except FabricError as error:
            raise FabricError(
                f"The repository {download.without_password(url)} cannot be used. "
                f"Check that it exists and that signing_key is its key. {download.without_password(str(error))}"
            ) from error

    def build(self) -> None:
        self.ensure_build_tools()
        self.manager.install(["doca-extra"])
        argv = [KERNEL_TOOL]
        if not self.host.booted:
            argv += ["-k", self.job.target.kernel]
        result = self.run(argv)
        built = re.search(r"Built single package: (\S+)", logs.require(self.host, result, "doca-kernel-support").output)
        if not built:
            raise FabricError(f"doca-kernel-support built no package: {logs.cause(self.host, result.output)}")
        self.job.supply.keep_build(built[1])
        folder = built[1].rpartition("/")[0]
        if re.fullmatch(r"/tmp/DOCA\.\w+", folder):
            self.host.remove_tree(folder)

    def add_kernel_repository(self) -> str:
        """Return the name of the metapackage of this kernel's modules."""
        if not self.job.supply.has_build():
            self.build()
        path = f"{self.job.work}/doca-kernel-repo.{self.manager.format}"
        shutil.copyfile(self.host.root + self.job.supply.build_path, self.host.root + path)
        self.manager.install([path], replacing=True)
        self.manager.refresh()
        return "doca-kernel-" + re.sub(r"[^A-Za-z0-9]", ".", self.job.target.kernel)

    def choose_packages(self) -> list[str]:
        """The metapackage, and the vendor's build of each part that is there now, so that no mixture remains."""
        name, version = metapackage(self.options), self.options["version"]
        parts = [part for part in self.old_stack() if packages.SHARED_NAMES.fullmatch(part)]
        offered = self.manager.available([name, *parts])
        exact = next((offer for offer in offered.get(name, []) if is_release_of(offer, version)), None)
        if not exact:
            raise FabricError(
                f"No repository offers {name} {version} (on offer: {', '.join(offered.get(name, [])) or 'none'}). "
                "Check version, profile and repository."
            )
        following = {part: next(filter(is_vendor_build, offered.get(part, [])), None) for part in parts}
        return [self.manager.pinned(part, offer) for part, offer in {name: exact, **following}.items() if offer]

    def choose_and_fetch(self) -> None:
        self.wanted = self.choose_packages()
        if self.job.method == "build":
            self.wanted.insert(0, self.add_kernel_repository())
        elif self.job.method == "dkms":
            self.ensure_build_tools()
        going = self.manager.would_displace(self.wanted)
        packages.refuse_casualties(going, self.old_stack(), self.options, f"Installing {metapackage(self.options)}")
        self.manager.fetch(self.wanted)

    def prepare(self) -> None:
        transaction = Transaction()
        self.check_space()
        try:
            if self.options["source"]:  # DOCA's offline package brings a repository and its key.
                self.manager.install([self.job.supply.source(self.job.work)], replacing=True)
                self.manager.refresh()
            else:
                self.add_repository(transaction)
            self.choose_and_fetch()
        except FabricError:
            transaction.roll_back()
            raise

    def install(self) -> None:
        self.uninstall_vendor()  # NVIDIA supports no upgrade in place.
        try:
            self.manager.install(self.wanted, replacing=True)
        except FabricError as error:
            raise FabricError(f"Installing {self.wanted[0]} failed: {logs.cause(self.host, str(error))}") from error
