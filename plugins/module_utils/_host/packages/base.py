"""What the collection needs from a package manager."""

from __future__ import annotations

import abc
import fnmatch
import os
from typing import NamedTuple

from ..._core.errors import FabricError
from ..._core.host import Host
from ..._core.versions import newest_first

LONG_S = 3 * 3600  # Packages may build kernel modules.
REPOSITORY_NAME = "fabricops-rdma"
# Without it, NVIDIA's package mlnx-fw-updater flashes the adapters as it is installed or upgraded.
NO_FLASHING = {"RUN_FW_UPDATER": "no"}


class Repository(NamedTuple):
    url: str
    key: str | None  # The key itself. None turns signature checks off.
    proxy: str | None = None


class Offer(NamedTuple):
    name: str
    version: str  # Spelt as `installed` gives it.
    repository: str


class Preview(NamedTuple):
    adding: list[str]
    removing: list[str]


class PackageManager(abc.ABC):
    name: str
    format: str
    repository_paths: tuple[str, ...]

    def __init__(self, host: Host) -> None:
        self.host = host

    @abc.abstractmethod
    def installed(self) -> dict[str, str]:
        """Give the version of every fully installed package."""

    @abc.abstractmethod
    def versions(self, names: list[str]) -> dict[str, str]:
        """As `installed`, for these alone, which is much quicker. Empty if the manager cannot be asked."""

    @abc.abstractmethod
    def offers(self, names: list[str]) -> list[Offer]:
        """Give what the repositories have under these names."""

    @abc.abstractmethod
    def preview(self, packages: list[str]) -> Preview:
        """Name what installing these would add, and what would have to go."""

    @abc.abstractmethod
    def refresh(self, only_ours: bool = False) -> None:
        """Fetch the lists. With `only_ours`, those of the collection's repository, and any trouble is an error."""

    @abc.abstractmethod
    def install(self, packages: list[str], *, replacing: bool = False) -> None:
        """Take names, files or the results of `pinned`. Without `replacing`, remove no package to make room."""

    @abc.abstractmethod
    def fetch(self, packages: list[str]) -> None:
        """Download what `install` would need, so that trouble shows before anything is removed."""

    @abc.abstractmethod
    def download_into(self, folder: str, package: str) -> None:
        """Put the file of a result of `pinned` into the folder, or below it."""

    @abc.abstractmethod
    def extract(self, path: str, folder: str) -> None:
        """Put the files of a package's file below the folder. None of its scripts runs."""

    @abc.abstractmethod
    def remove(self, packages: list[str]) -> None:
        """Remove these, and leave what they had brought along."""

    @abc.abstractmethod
    def would_remove(self, packages: list[str]) -> list[str]:
        """Name everything that removing these would take along."""

    @abc.abstractmethod
    def is_pristine(self, path: str) -> bool:
        """Whether a file is still as a package shipped it."""

    @abc.abstractmethod
    def held(self) -> set[str]:
        """The packages that updates leave alone."""

    @abc.abstractmethod
    def set_held(self, packages: list[str], held: bool) -> None:
        """Protect packages from updates, or release them."""

    @abc.abstractmethod
    def repository_files(self, repository: Repository) -> dict[str, str]:
        """Give the files that add the repository, by path."""

    def unconfigured(self) -> list[str]:
        """Those whose files are there, but whose scripts have failed or are yet to run. Only dpkg keeps any."""
        return []

    def finish_interrupted(self) -> None:
        """Try once more to configure those."""
        return

    def pinned(self, name: str, version: str) -> str:
        return f"{name}={version}"

    def available(self, names: list[str]) -> dict[str, list[str]]:
        """Give the versions that the repositories offer, the newest first."""
        found: dict[str, list[str]] = {}
        for offer in self.offers(names):
            found.setdefault(offer.name, []).append(offer.version)
        return {name: newest_first(versions) for name, versions in found.items()}

    def download(self, name: str, version: str, folder: str) -> str:
        """Give the path of the package's file, in a new folder."""
        self.host.make_folder(folder)
        self.download_into(folder, self.pinned(name, version))
        for place, _folders, files in os.walk(self.host.root + folder):
            for file in fnmatch.filter(files, f"{name}*.{self.format}"):
                return f"{place}/{file}"[len(self.host.root) :]
        raise FabricError(f"{self.name} reported success, but it left no file of {name} {version} in {folder}.")

    def erase(self, packages: list[str]) -> None:
        """Remove what a preview names. An install must follow, to mend what needed those."""
        self.remove(packages)

    def uninstall(self, packages: list[str]) -> None:
        """Remove what `would_uninstall` names, and no more."""
        self.remove(packages)

    def would_uninstall(self, packages: list[str]) -> list[str]:
        """Name everything that NVIDIA's scripts would remove with these."""
        return self.would_remove(packages)

    def trust_key(self) -> None:
        """Accept the key in the repository's files, where naming it there is not enough."""
        return
