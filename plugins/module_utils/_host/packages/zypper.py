"""zypper, for SUSE."""

from __future__ import annotations

import re
from urllib.parse import quote, unquote, urlencode, urlsplit

from ..._core.commands import Result
from .base import LONG_S, NO_FLASHING, REPOSITORY_NAME, Offer, Preview, Repository
from .rpm import KEY, RpmBased

# Success with something to add: updates, a reboot or a restart are due, a repository was skipped, or a package is
# installed though a script of its failed.
SUCCESS = (0, 100, 101, 102, 103, 106, 107)
NOTHING_FOUND = (6, 104)  # No repository, or no such package.
REPLACING = ["--allow-vendor-change", "--oldpackage"]
AT_ANY_COST = ["--no-recommends", "--auto-agree-with-licenses", "--force-resolution", *REPLACING]


def listed_under(element: str, summary: str) -> list[str]:
    sections = re.findall(rf"<{element}>(.*?)</{element}>", summary, re.DOTALL)
    return re.findall(r'<solvable type="package" name="([^"]+)"', "".join(sections))


class Zypper(RpmBased):
    name = "zypper"
    repository_paths = (KEY, f"/etc/zypp/repos.d/{REPOSITORY_NAME}.repo")

    def zypper(self, *arguments: str, check: bool = True) -> Result:
        argv = ["zypper", "--non-interactive", *arguments]
        result = self.host.run(argv, check=False, timeout=LONG_S, env={"ZYPP_LOCK_TIMEOUT": "300", **NO_FLASHING})
        return result if result.code in SUCCESS or not check else result.require()

    def install(self, packages: list[str], *, replacing: bool = False) -> None:
        flags = ["--no-recommends", "--auto-agree-with-licenses", "--no-force-resolution"]
        if packages[0].startswith("/"):  # A file has been checked against its checksum, or was built here.
            flags.append("--allow-unsigned-rpm")
        if replacing:
            flags += REPLACING
        self.zypper("install", *flags, *packages)

    def preview(self, packages: list[str]) -> Preview:
        summary = self.zypper("--xmlout", "install", "--dry-run", *AT_ANY_COST, *packages).out
        return Preview(listed_under("to-install", summary), listed_under("to-remove", summary))

    def fetch(self, packages: list[str]) -> None:
        self.zypper("install", "--download-only", *AT_ANY_COST, *packages)

    def download_into(self, folder: str, package: str) -> None:
        self.zypper(f"--pkg-cache-dir={folder}", "install", "--download-only", *AT_ANY_COST, package)

    def remove(self, packages: list[str]) -> None:
        self.zypper("--no-refresh", "remove", "--no-clean-deps", *packages)

    def refresh(self, only_ours: bool = False) -> None:
        if only_ours:
            self.zypper("refresh", "--force", REPOSITORY_NAME)
        else:
            self.zypper("refresh", check=False)

    def offers(self, names: list[str]) -> list[Offer]:
        listing = self.zypper("--xmlout", "search", "--details", "--match-exact", "--type=package", *names, check=False)
        if listing.code not in (*SUCCESS, *NOTHING_FOUND):
            listing.require()
        row = r'name="([^"]+)"[^>]* edition="(?:\d+:)?([^"]+)"[^>]* repository="(?!\(System)([^"]+)"'
        return [Offer(*fields) for fields in re.findall(row, listing.out)]

    def held(self) -> set[str]:
        return set(re.findall(r"^solvable_name: (\S+)", self.host.read("/etc/zypp/locks") or "", re.MULTILINE))

    def set_held(self, packages: list[str], held: bool) -> None:
        if packages:
            self.zypper("--no-refresh", "addlock" if held else "removelock", *packages)

    def repository_files(self, repository: Repository) -> dict[str, str]:
        proxy = urlsplit(repository.proxy or "")
        url = repository.url
        if repository.proxy:
            query = {"proxy": proxy.hostname, "proxyport": proxy.port or 80}
            if proxy.username:
                query.update(proxyuser=unquote(proxy.username), proxypass=unquote(proxy.password or ""))
            url += ("&" if "?" in url else "?") + urlencode(query, quote_via=quote)
        # As dnf does: every package must be signed, and the list need not be.
        checks = ["repo_gpgcheck=0", f"pkg_gpgcheck={1 if repository.key else 0}"]
        return self.files_for(repository, [f"baseurl={url}", "type=rpm-md", *checks])
