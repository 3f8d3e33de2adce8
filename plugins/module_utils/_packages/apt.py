"""apt, for Debian, Ubuntu and Proxmox."""

from __future__ import annotations

import re

from .._core.commands import Result
from .base import LONG_S, PackageManager

QUIET = {"DEBIAN_FRONTEND": "noninteractive", "NEEDRESTART_SUSPEND": "1"}  # needrestart would restart daemons.
KEEP_CONFIGURATION = ["--force-confdef", "--force-confold"]


class Apt(PackageManager):
    name = "apt"
    format = "deb"

    def apt_get(self, *arguments: str, check: bool = True) -> Result:
        settings = ["DPkg::Lock::Timeout=300", *(f"Dpkg::Options::={option}" for option in KEEP_CONFIGURATION)]
        argv = ["apt-get", "--yes", "--quiet", *(f"-o{setting}" for setting in settings), *arguments]
        return self.host.run(argv, check=check, timeout=LONG_S, env=QUIET)

    def states(self) -> list[list[str]]:
        listing = self.host.run(["dpkg-query", "--show", "--showformat=${Package} ${db:Status-Status} ${Version}\n"])
        return [line.split(" ") for line in listing.out.splitlines()]

    def installed(self) -> dict[str, str]:
        return {name: version for name, state, version in self.states() if state == "installed"}

    def finish_interrupted(self) -> None:
        settled = ("installed", "config-files", "not-installed")
        if self.host.names("/var/lib/dpkg/updates") or any(entry[1] not in settled for entry in self.states()):
            self.host.run(["dpkg", *KEEP_CONFIGURATION, "--configure", "-a"], check=False, timeout=LONG_S, env=QUIET)

    def install(self, packages: list[str], *, replacing: bool = False) -> None:
        self.finish_interrupted()
        flags = ["--allow-downgrades", "--allow-change-held-packages"] if replacing else ["--no-remove"]
        arguments = ["install", "--no-install-recommends", *flags, *packages]
        if not self.apt_get(*arguments, check=False).ok:  # Most often the lists are old or missing.
            self.apt_get("update", check=False)
            self.apt_get(*arguments)

    def remove(self, packages: list[str]) -> None:
        self.finish_interrupted()
        self.apt_get("remove", "--allow-change-held-packages", *packages)

    def removals_of(self, *arguments: str) -> list[str]:
        plan = self.apt_get("--simulate", "--allow-change-held-packages", *arguments).out
        return re.findall(r"^(?:Remv|Purg) ([^\s:]+)", plan, re.MULTILINE)

    def would_remove(self, packages: list[str]) -> list[str]:
        return self.removals_of("remove", *packages)

    def is_pristine(self, path: str) -> bool:
        owner = self.host.run(["dpkg-query", "--search", path], check=False)
        return owner.ok and path not in self.host.run(["dpkg", "--verify", owner.out.split(":")[0]], check=False).out
