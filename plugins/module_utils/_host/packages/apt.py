"""apt, for Debian, Ubuntu and Proxmox."""

from __future__ import annotations

import re

from ..._core import stored
from ..._core.commands import Result
from ..._core.errors import FabricError
from ..._core.waiting import wait_until
from .base import LONG_S, NO_FLASHING, REPOSITORY_NAME, Offer, PackageManager, Preview, Repository

# needrestart would restart daemons.
QUIET = {"DEBIAN_FRONTEND": "noninteractive", "NEEDRESTART_SUSPEND": "1", **NO_FLASHING}
SHOW = ["dpkg-query", "--show", "--showformat=${Package} ${db:Status-Status} ${Version}\n"]
FINISHED = ("installed", "config-files", "not-installed")
KEEP_CONFIGURATION = ["--force-confdef", "--force-confold"]
SOURCE = f"/etc/apt/sources.list.d/{REPOSITORY_NAME}.list"
PROXY = f"/etc/apt/apt.conf.d/80{REPOSITORY_NAME}"
PREFERENCES = f"/etc/apt/preferences.d/{REPOSITORY_NAME}.pref"
ARMOURED_KEY = f"/etc/apt/keyrings/{REPOSITORY_NAME}.asc"  # apt goes by the ending.
BINARY_KEY = f"/etc/apt/keyrings/{REPOSITORY_NAME}.gpg"
REPLACING = ["--allow-downgrades", "--allow-change-held-packages"]
LOCK_WAIT_S = 300
FOLDER_IN_USE = re.compile(r"It is held by process.*Unable to lock directory", re.DOTALL)
SETTINGS = [
    f"DPkg::Lock::Timeout={LOCK_WAIT_S}",
    # A site's apt.conf may turn these on. Unneeded packages and configuration files must stay.
    "APT::Get::AutomaticRemove=false",
    "APT::Get::Purge=false",
    *(f"Dpkg::Options::={option}" for option in KEEP_CONFIGURATION),
]


class Apt(PackageManager):
    name = "apt"
    format = "deb"
    repository_paths = (ARMOURED_KEY, BINARY_KEY, PROXY, PREFERENCES, SOURCE)

    def apt_get(self, *arguments: str, check: bool = True) -> Result:
        argv = ["apt-get", "--yes", "--quiet", *(f"-o{setting}" for setting in SETTINGS), *arguments]
        results = []

        def had_its_turn() -> bool:
            """apt waits for dpkg's lock, but not for those of its lists and downloads, which the daily update takes."""
            results.append(self.host.run(argv, check=False, timeout=LONG_S, env=QUIET))
            return results[-1].ok or not FOLDER_IN_USE.search(results[-1].err)

        wait_until(had_its_turn, LOCK_WAIT_S, interval=5)
        return results[-1].require() if check else results[-1]

    def states(self) -> list[list[str]]:
        return [line.split(" ") for line in self.host.run(SHOW).out.splitlines()]

    def versions(self, names: list[str]) -> dict[str, str]:
        listing = self.host.run([*SHOW, *names], check=False).out
        return dict(re.findall(r"^(\S+) installed (\S+)$", listing, re.MULTILINE))

    def installed(self) -> dict[str, str]:
        return {name: version for name, state, version in self.states() if state == "installed"}

    def unconfigured(self) -> list[str]:
        return [name for name, state, _version in self.states() if state not in FINISHED]

    def finish_interrupted(self) -> None:
        if self.host.names("/var/lib/dpkg/updates") or self.unconfigured():
            self.host.run(["dpkg", *KEEP_CONFIGURATION, "--configure", "-a"], check=False, timeout=LONG_S, env=QUIET)

    def install(self, packages: list[str], *, replacing: bool = False) -> None:
        self.finish_interrupted()
        flags = REPLACING if replacing else ["--no-remove"]
        arguments = ["install", "--no-install-recommends", *flags, *packages]
        if not self.apt_get(*arguments, check=False).ok:  # Most often the lists are old or missing.
            self.refresh()
            self.apt_get(*arguments)

    def remove(self, packages: list[str]) -> None:
        self.finish_interrupted()
        result = self.apt_get("remove", "--allow-change-held-packages", *packages, check=False)
        if result.ok:
            return
        # It also fails for any other package that cannot be configured.
        waiting = self.unconfigured()
        if not waiting or set(packages) & {*self.installed(), *waiting}:
            result.require()

    def simulate(self, *arguments: str) -> Preview:
        plan = self.apt_get("--simulate", *REPLACING, *arguments).out
        return Preview(
            adding=re.findall(r"^Inst ([^\s:]+)\S* \(", plan, re.MULTILINE),
            removing=re.findall(r"^(?:Remv|Purg) ([^\s:]+)", plan, re.MULTILINE),
        )

    def would_remove(self, packages: list[str]) -> list[str]:
        return self.simulate("remove", *packages).removing

    def preview(self, packages: list[str]) -> Preview:
        try:
            return self.simulate("install", "--no-install-recommends", *packages)
        except FabricError:
            self.refresh()
            return self.simulate("install", "--no-install-recommends", *packages)

    def fetch(self, packages: list[str]) -> None:
        self.finish_interrupted()
        self.apt_get("install", "--download-only", "--no-install-recommends", *REPLACING, *packages)

    def download_into(self, folder: str, package: str) -> None:
        self.host.run(["env", f"--chdir={folder}", "apt-get", "--quiet", "download", package], timeout=LONG_S)

    def extract(self, path: str, folder: str) -> None:
        self.host.run(["dpkg-deb", "--extract", path, folder], timeout=LONG_S)

    def refresh(self, only_ours: bool = False) -> None:
        if only_ours:
            only = [f"-oDir::Etc::SourceList={SOURCE}", "-oDir::Etc::SourceParts=-", "-oAPT::Get::List-Cleanup=0"]
            self.apt_get("update", *only, "-oAPT::Update::Error-Mode=any")
        else:
            self.apt_get("update", check=False)

    def offers(self, names: list[str]) -> list[Offer]:
        listing = self.host.run(["apt-cache", "madison", *names]).out
        return [Offer(*row) for row in re.findall(r"(\S+) \|\s+(\S+) \| (.*) Packages", listing)]

    def held(self) -> set[str]:
        listing = self.host.run(["dpkg", "--get-selections"]).out
        return set(re.findall(r"^([^\s:]+)\S*\s+hold$", listing, re.MULTILINE))

    def set_held(self, packages: list[str], held: bool) -> None:
        if packages:
            self.host.run(["apt-mark", "hold" if held else "unhold", *packages])

    def repository_files(self, repository: Repository) -> dict[str, str]:
        files, trust = {}, "trusted=yes"
        if repository.key:
            path = ARMOURED_KEY if "BEGIN PGP" in repository.key else BINARY_KEY
            files[path], trust = repository.key, f"signed-by={path}"
        server = re.match(r"(https?)://(?:[^/@]+@)?([^/:]+)", repository.url)
        if repository.proxy and server:
            files[PROXY] = stored.marked([f'Acquire::{server[1]}::Proxy::{server[2]} "{repository.proxy}";'])
        return {**files, SOURCE: stored.marked([f"deb [{trust}] {repository.url} ./"])}

    def is_pristine(self, path: str) -> bool:
        owner = self.host.run(["dpkg-query", "--search", path], check=False)
        return owner.ok and path not in self.host.run(["dpkg", "--verify", owner.out.split(":")[0]], check=False).out
