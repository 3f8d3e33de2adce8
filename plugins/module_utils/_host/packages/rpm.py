"""What dnf and zypper have in common: rpm."""

from __future__ import annotations

import re
from typing import Callable

from ..._core import stored
from .base import LONG_S, NO_FLASHING, REPOSITORY_NAME, PackageManager, Repository

KEY = f"/etc/pki/rpm-gpg/RPM-GPG-KEY-{REPOSITORY_NAME}"
QUERY = ["rpm", "--query", "--queryformat", "%{NAME} %{VERSION}-%{RELEASE}\n"]
EXTRACT = 'cd "$2" && rpm2cpio "$1" | cpio --extract --make-directories --preserve-modification-time'
ARMOURED_KEY = re.compile(r"-----BEGIN PGP.*?-----END PGP[A-Z ]+-----", re.DOTALL)


def with_all_that_need(packages: list[str], needing: Callable[[list[str]], list[str]]) -> list[str]:
    going = list(packages)
    while more := set(needing(going)) - set(going):
        going += sorted(more)
    return going


class RpmBased(PackageManager):
    format = "rpm"

    def installed(self) -> dict[str, str]:
        listing = self.host.run([*QUERY, "--all"])
        return dict(line.split(" ", 1) for line in listing.out.splitlines())

    def versions(self, names: list[str]) -> dict[str, str]:
        return dict(re.findall(r"^(\S+) (\S+)$", self.host.run([*QUERY, *names], check=False).out, re.MULTILINE))

    def would_remove(self, packages: list[str]) -> list[str]:
        """Ask rpm itself, whose answer has one form on every distribution."""

        def needing(going: list[str]) -> list[str]:
            complaints = self.host.run(["rpm", "--erase", "--test", "--allmatches", *going], check=False).err
            return re.findall(r"is needed by \(installed\) (\S+)-[^-\s]+-[^-\s]+$", complaints, re.MULTILINE)

        return with_all_that_need(packages, needing)

    def would_uninstall(self, packages: list[str]) -> list[str]:
        """The scripts follow requirements by name. What only links to a library stays, and gets the new one."""

        def needing(going: list[str]) -> list[str]:
            argv = ["rpm", "--query", "--queryformat", "%{NAME}\n", "--whatrequires", *going]
            return re.findall(r"^\S+$", self.host.run(argv, check=False).out, re.MULTILINE)

        return with_all_that_need(packages, needing)

    def erase(self, packages: list[str]) -> None:
        """`remove` would take along what needs these only until the install replaces it."""
        self.host.run(["rpm", "--erase", "--allmatches", "--nodeps", *packages], timeout=LONG_S, env=NO_FLASHING)

    def uninstall(self, packages: list[str]) -> None:
        self.erase(self.would_uninstall(packages))

    def extract(self, path: str, folder: str) -> None:
        self.host.run(["sh", "-c", EXTRACT, "sh", path, folder], timeout=LONG_S)

    def is_pristine(self, path: str) -> bool:
        owned = self.host.run(["rpm", "--query", "--file", path], check=False).ok
        return owned and path not in self.host.run(["rpm", "--verify", "--nodeps", "--file", path], check=False).out

    def trust_key(self) -> None:
        """One at a time: a newer rpm may reject a retired key for its weak hash, and the others must still count."""
        text = self.host.read(KEY)
        if not text:
            return
        results, part = [], f"{KEY}.part"
        for key in ARMOURED_KEY.findall(text) or [text]:
            self.host.write(part, f"{key}\n")
            results.append(self.host.run(["rpm", "--import", part], check=False))
        self.host.remove(part)
        if not any(result.ok for result in results):
            results[0].require()

    def files_for(self, repository: Repository, settings: list[str]) -> dict[str, str]:
        files = {}
        lines = [f"[{REPOSITORY_NAME}]", "name=RDMA stack", "enabled=1"]
        if repository.key:
            files[KEY] = repository.key
            lines += ["gpgcheck=1", f"gpgkey=file://{KEY}"]
        else:
            lines.append("gpgcheck=0")
        files[self.repository_paths[-1]] = stored.marked([*lines, *settings])
        return files
