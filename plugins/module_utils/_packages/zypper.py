"""zypper, for SUSE."""

from __future__ import annotations

import re
from urllib.parse import urlsplit

from .._core.commands import Result
from .._core.versions import newest_first
from .base import LONG_S, REPOSITORY_NAME, Repository
from .rpm import KEY, RpmBased

# Success with something to add: updates, a reboot or a restart are due, or a repository was skipped.
SUCCESS = (0, 100, 101, 102, 103, 106)
REPLACING = ["--allow-vendor-change", "--oldpackage"]


class Zypper(RpmBased):
    name = "zypper"
    repository_paths = (KEY, f"/etc/zypp/repos.d/{REPOSITORY_NAME}.repo")

    def zypper(self, *arguments: str, check: bool = True) -> Result:
        argv = ["zypper", "--non-interactive", *arguments]
        result = self.host.run(argv, check=False, timeout=LONG_S, env={"ZYPP_LOCK_TIMEOUT": "300"})
        return result if result.code in SUCCESS or not check else result.require()

    def install(self, packages: list[str], *, replacing: bool = False) -> None:
        flags = ["--no-recommends", "--auto-agree-with-licenses", "--no-force-resolution"]
        if packages[0].startswith("/"):  # A file has been checked against its checksum, or was built here.
            flags.append("--allow-unsigned-rpm")
        if replacing:
            flags += REPLACING
        self.zypper("install", *flags, *packages)

    def fetch(self, packages: list[str]) -> None:
        flags = ["--download-only", "--no-recommends", "--auto-agree-with-licenses", "--force-resolution"]
        self.zypper("install", *flags, *REPLACING, *packages)

    def remove(self, packages: list[str]) -> None:
        self.zypper("--no-refresh", "remove", "--no-clean-deps", *packages)

    def refresh(self, only_ours: bool = False) -> None:
        if only_ours:
            self.zypper("refresh", "--force", REPOSITORY_NAME)
        else:
            self.zypper("refresh", check=False)

    def available(self, names: list[str]) -> dict[str, list[str]]:
        listing = self.zypper("--xmlout", "search", "--details", "--match-exact", "--type=package", *names, check=False)
        offers = re.findall(r'name="([^"]+)"[^>]* edition="([^"]+)"[^>]* repository="(?!\(System)', listing.out)
        return {name: newest_first([version for other, version in offers if other == name]) for name, _offer in offers}

    def held(self) -> set[str]:
        return set(re.findall(r"^solvable_name: (\S+)", self.host.read("/etc/zypp/locks") or "", re.MULTILINE))

    def set_held(self, packages: list[str], held: bool) -> None:
        if packages:
            self.zypper("--no-refresh", "addlock" if held else "removelock", *packages)

    def repository_files(self, repository: Repository) -> dict[str, str]:
        proxy = urlsplit(repository.proxy or "")
        query = f"?proxy={proxy.hostname}&proxyport={proxy.port or 80}" if repository.proxy else ""
        # As dnf does: every package must be signed, and the list need not be.
        checks = ["repo_gpgcheck=0", f"pkg_gpgcheck={1 if repository.key else 0}"]
        return self.files_for(repository, [f"baseurl={repository.url}{query}", "type=rpm-md", *checks])
