"""dnf for EL, and zypper for SUSE."""

from __future__ import annotations

import re

from .._core.commands import Result
from .base import LONG_S, PackageManager

# zypper's codes for success with something to add: updates, a reboot or a restart are due, or a repository was skipped.
ZYPPER_SUCCESS = (0, 100, 101, 102, 103, 106)


class RpmBased(PackageManager):
    format = "rpm"

    def installed(self) -> dict[str, str]:
        listing = self.host.run(["rpm", "--query", "--all", "--queryformat", "%{NAME} %{VERSION}-%{RELEASE}\n"])
        return dict(line.split(" ", 1) for line in listing.out.splitlines())

    def would_remove(self, packages: list[str]) -> list[str]:
        """Ask rpm itself, whose answer has one form on every distribution."""
        going = list(packages)
        while True:
            complaints = self.host.run(["rpm", "--erase", "--test", "--allmatches", *going], check=False).err
            needing = set(re.findall(r"is needed by \(installed\) (\S+)-[^-\s]+-[^-\s]+$", complaints, re.MULTILINE))
            if not needing - set(going):
                return going
            going += sorted(needing - set(going))

    def is_pristine(self, path: str) -> bool:
        owned = self.host.run(["rpm", "--query", "--file", path], check=False).ok
        return owned and path not in self.host.run(["rpm", "--verify", "--nodeps", "--file", path], check=False).out


class Dnf(RpmBased):
    name = "dnf"

    def dnf(self, *arguments: str, check: bool = True) -> Result:
        # A removal must not take "unneeded" packages along.
        settings = ["--setopt=install_weak_deps=False", "--setopt=clean_requirements_on_remove=False"]
        return self.host.run(["dnf", *settings, *arguments], check=check, timeout=LONG_S)

    def install(self, packages: list[str], *, replacing: bool = False) -> None:
        self.dnf("--assumeyes", "install", *["--allowerasing"] * replacing, *packages)

    def remove(self, packages: list[str]) -> None:
        self.dnf("--assumeyes", "--disablerepo=*", "--setopt=disable_excludes=all", "remove", *packages)


class Zypper(RpmBased):
    name = "zypper"

    def zypper(self, *arguments: str) -> Result:
        result = self.host.run(
            ["zypper", "--non-interactive", *arguments], check=False, timeout=LONG_S, env={"ZYPP_LOCK_TIMEOUT": "300"}
        )
        return result if result.code in ZYPPER_SUCCESS else result.require()

    def install(self, packages: list[str], *, replacing: bool = False) -> None:
        flags = (
            ["--force-resolution", "--allow-vendor-change", "--oldpackage"] if replacing else ["--no-force-resolution"]
        )
        self.zypper("install", "--no-recommends", "--auto-agree-with-licenses", *flags, *packages)

    def remove(self, packages: list[str]) -> None:
        self.zypper("--no-refresh", "remove", "--no-clean-deps", *packages)
