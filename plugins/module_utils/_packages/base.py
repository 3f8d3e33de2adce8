"""What the collection needs from a package manager."""

from __future__ import annotations

import abc
from typing import NamedTuple

from .._core.host import Host

LONG_S = 3 * 3600  # Packages may build kernel modules.


class Repository(NamedTuple):
    url: str
    key_path: str | None  # None turns signature checks off.
    proxy: str | None = None


class PackageManager(abc.ABC):
    name: str
    format: str

    def __init__(self, host: Host) -> None:
        self.host = host

    @abc.abstractmethod
    def installed(self) -> dict[str, str]:
        """Give the version of every fully installed package."""

    @abc.abstractmethod
    def install(self, packages: list[str], *, replacing: bool = False) -> None:
        """Without `replacing`, refuse to remove any package to make room."""

    @abc.abstractmethod
    def remove(self, packages: list[str]) -> None: ...

    @abc.abstractmethod
    def would_remove(self, packages: list[str]) -> list[str]:
        """Name everything that removing these would take along."""

    @abc.abstractmethod
    def is_pristine(self, path: str) -> bool:
        """Whether a file is still as a package shipped it."""
