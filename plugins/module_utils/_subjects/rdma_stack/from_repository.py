"""DOCA-OFED or MLNX_OFED through the package manager."""

from __future__ import annotations

import re
import shutil

from ..._core import download
from ..._core.changes import Changes
from ..._core.converge import Transaction
from ..._core.errors import FabricError
from ..._core.versions import is_release_of, newest_first, numbers
from ..._host.packages.apt import PREFERENCES
from ..._host.packages.base import Offer, Repository
from . import apt_pins, logs, packages, prerequisites, trial_build
from .options import Wanted
from .route import Route
from .signing import signing_key
from .target import Target
from .wanted import FIRST_DOCA_WITH_DKMS, has_release, metapackage

KERNEL_TOOL = "/opt/mellanox/doca/tools/doca-kernel-support"


def repository_url(options: Wanted, target: Target) -> str:
    distro, architecture = target.distro, target.architecture
    if options["stack"] == "doca":
        architecture = "arm64-sbsa" if architecture == "aarch64" else architecture
        if numbers(options["version"]) >= FIRST_DOCA_WITH_DKMS and not distro.startswith("ubuntu"):
            distro = distro.split(".")[0]
    usual = f"{options['mirror'].rstrip('/')}/{options['stack']}/{options['version']}/{distro}/{architecture}/"
    return options["repository"] or usual


class FromRepository(Route):
    wanted: list[str]
    repositories: list[str]  # The vendor's: that of this kernel's modules first, if there is one.
    in_the_way: list[str]  # What must leave before the install.
    left_over: list[str]  # What an upgrade in place no longer has.

    def add_repository(self, transaction: Transaction) -> None:
        url = repository_url(self.options, self.job.target)
        key = signing_key(self.host, self.options, self.job.work)
        files = self.manager.repository_files(Repository(url, key, self.options["proxy"]))
        changes = Changes(self.host)
        for path in self.manager.repository_paths:
            has_a_login = re.search(r"://[^/\s]+@|proxypass=", files.get(path, ""))
            changes.file(path, files.get(path), 0o600 if has_a_login else 0o644)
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
        newest = self.manager.available(["doca-extra"]).get("doca-extra")  # The last release's may be there.
        self.manager.install([self.manager.pinned("doca-extra", newest[0]) if newest else "doca-extra"], replacing=True)
        result = self.run([KERNEL_TOOL, *self.job.kernel_option])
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

    def find_metapackage(self) -> Offer:
        name, version = metapackage(self.options), self.options["version"]
        offers = {offer.version: offer for offer in self.manager.offers([name]) if offer.name == name}
        versions = newest_first(list(offers))
        exact = next((offered for offered in versions if is_release_of(offered, version)), None)
        if not exact:
            raise FabricError(
                f"No repository offers {name} {version} (on offer: {', '.join(versions) or 'none'}). "
                "Check version, profile and repository."
            )
        return offers[exact]

    def vendors_offers(self, names: list[str]) -> list[Offer]:
        return [offer for offer in self.manager.offers(names) if offer.repository in self.repositories] if names else []

    def successors(self, names: list[str]) -> dict[str, str]:
        """The vendor's newest build of each that it still makes."""
        offers = sorted(
            self.vendors_offers(names),
            key=lambda offer: (offer.repository == self.repositories[0], numbers(offer.version)),
        )
        return {offer.name: offer.version for offer in offers}

    def dropped(self, stack: list[str], successors: dict[str, str]) -> list[str]:
        """The old release's packages that the new one lacks, but for those that something else needs."""
        vendors = packages.vendor_packages(self.manager.installed(), self.job.recorded)
        lacking = [name for name in vendors if name in stack and name not in successors]
        return [name for name in lacking if set(self.manager.would_remove([name])) <= set(stack)]

    def provide_for_kernel(self) -> list[str]:
        """Return the packages that this adds to the install."""
        if self.job.method == "build":
            return [self.add_kernel_repository()]
        if self.job.method == "dkms":
            dkms = prerequisites.dkms_packages(self.manager, self.job.target.kernel, self.repositories)
            self.ensure_build_tools()
            prerequisites.install(self.manager, dkms, self.options)
        return []

    def choose_and_fetch(self, transaction: Transaction) -> None:
        """The metapackage, and the vendor's build of each part that is there now, so that no mixture remains."""
        meta = self.find_metapackage()
        self.repositories = [meta.repository]
        modules = self.provide_for_kernel()
        built = self.manager.offers(modules) if modules else []
        self.repositories = [offer.repository for offer in (*built, meta)]
        stack = self.old_stack()
        parts = stack if self.job.in_place else list(filter(packages.SHARED_NAMES.fullmatch, stack))
        successors = self.successors([name for name in parts if name != meta.name])
        chosen = {meta.name: meta.version, **successors}
        self.wanted = [*modules, *(self.manager.pinned(name, version) for name, version in chosen.items())]
        if self.manager.name == "apt":
            pinning = Changes(self.host)
            pinning.file(PREFERENCES, apt_pins.for_the_install(self.host, [*modules, *chosen], self.successors))
            transaction.apply(pinning)
        preview, cause = self.manager.preview(self.wanted), f"Installing {meta.name}"
        packages.refuse_casualties(preview.removing, stack, self.options, cause)
        prerequisites.refuse_new_kernel(preview, self.options, cause)
        # apt makes room by itself. dnf and zypper would refuse, also what allow_removal allows.
        self.in_the_way = preview.removing if self.manager.format == "rpm" else []
        self.left_over = []
        if self.job.in_place and not has_release(self.options, self.manager.installed()):
            self.left_over = [name for name in self.dropped(stack, chosen) if name not in modules]
        self.manager.fetch(self.wanted)
        if trial_build.is_due(self.job):
            trial_build.from_repository(self.job, self.successors, preview.adding)

    def prepare(self) -> None:
        transaction = Transaction()
        self.check_space()
        try:
            if self.options["source"]:  # DOCA's offline package brings a repository and its key.
                self.manager.install([self.job.supply.source(self.job.work)], replacing=True)
                self.manager.refresh()
            else:
                self.add_repository(transaction)
            self.choose_and_fetch(transaction)
        except FabricError:
            transaction.roll_back()
            raise
        if self.manager.name == "apt":
            self.cleanup.callback(apt_pins.settle, self.host, self.successors)

    def install(self) -> None:
        if not self.job.in_place:
            self.uninstall_vendor()
        if going := sorted(set(self.in_the_way) & set(self.manager.installed())):
            self.manager.erase(going)
        if going := sorted(set(self.left_over) & set(self.manager.installed())):
            self.manager.remove(going)
        try:
            self.manager.install(self.wanted, replacing=True)
        except FabricError as error:
            raise FabricError(f"Installing {self.wanted[0]} failed: {logs.cause(self.host, str(error))}") from error
        if self.job.method == "dkms":
            self.build_with_dkms(self.manager.format == "rpm" and self.add_lost_sources())

    def add_lost_sources(self) -> bool:
        """rpm runs the old package's `dkms remove` last. Within a line such as 25.10, that hits the new module."""
        installed = self.manager.installed()
        names = [name for name in packages.vendor_packages(installed, self.job.recorded) if name.endswith("-dkms")]
        modules = [f"{name[: -len('-dkms')]}/{installed[name].partition('-')[0]}" for name in names]
        lost = [
            module
            for module in modules
            if self.host.exists(f"/usr/src/{module.replace('/', '-')}/dkms.conf")
            and not self.host.exists(f"/var/lib/dkms/{module}/source")
        ]
        for module in lost:
            logs.require(self.host, self.run(["dkms", "add", module]), f"Adding {module} to DKMS")
        return bool(lost)

    def vendors_among(self, new: dict[str, str]) -> list[str]:
        """The rest are the distribution's, and came as dependencies."""
        installed = self.manager.installed()
        alike = [name for name, version in installed.items() if packages.looks_like_vendors(name, version)]
        offers = self.vendors_offers([*new, *alike])
        return [offer.name for offer in offers if offer.version == installed.get(offer.name)]
