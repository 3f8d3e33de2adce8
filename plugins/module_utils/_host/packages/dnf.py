"""dnf, for EL."""

from __future__ import annotations

import re

from ..._core.commands import Result
from .base import LONG_S, NO_FLASHING, REPOSITORY_NAME, Offer, Preview, Repository
from .rpm import KEY, RpmBased

SETTINGS = "/etc/dnf/dnf.conf"
EXCLUDED = re.compile(r"^(?:exclude|excludepkgs)[ \t]*=(.*(?:\n[ \t]+\S.*)*)\n?", re.MULTILINE)


def main_section(text: str) -> tuple[str, str, str]:
    """Give what comes before the section's lines, those, and the rest."""
    match = re.search(r"^\[main\].*\n?((?:(?!\[).*\n?)*)", text, re.MULTILINE)
    if not match:
        return "[main]\n", "", text
    return text[: match.start(1)].rstrip("\n") + "\n", match[1], text[match.end() :]


def listed_under(heading: str, table: str) -> list[str]:
    """A row of dnf's table begins with one space. The rest of a long row, and what it replaces, begin with more."""
    sections = re.findall(rf"^{heading}[a-z ]*:\n((?: .*\n)+)", table, re.MULTILINE)
    return re.findall(r"^ (\S+)", "".join(sections), re.MULTILINE)


class Dnf(RpmBased):
    name = "dnf"
    repository_paths = (KEY, f"/etc/yum.repos.d/{REPOSITORY_NAME}.repo")

    def dnf(self, *arguments: str, check: bool = True, answer: str = "--assumeyes") -> Result:
        # A removal must not take "unneeded" packages along.
        settings = ["--setopt=install_weak_deps=False", "--setopt=clean_requirements_on_remove=False"]
        return self.host.run(["dnf", answer, *settings, *arguments], check=check, timeout=LONG_S, env=NO_FLASHING)

    def install(self, packages: list[str], *, replacing: bool = False) -> None:
        """Replacing needs no flag: dnf follows a named version up or down, and erases only what is obsoleted."""
        self.dnf("install", *packages)

    def preview(self, packages: list[str]) -> Preview:
        result = self.dnf("install", "--allowerasing", *packages, check=False, answer="--assumeno")
        if "Transaction Summary" not in result.out:  # Declining is an error to dnf too.
            result.require()
        return Preview(listed_under("Installing", result.out), listed_under("Removing", result.out))

    def fetch(self, packages: list[str]) -> None:
        self.dnf("install", "--downloadonly", "--allowerasing", *packages)

    def remove(self, packages: list[str]) -> None:
        """dnf 5 has no --disableexcludes, and of the setting's values only `main` means the same in both."""
        self.dnf("--disablerepo=*", "--setopt=disable_excludes=main", "remove", *packages)

    def refresh(self, only_ours: bool = False) -> None:
        if only_ours:
            self.dnf("makecache", "--refresh", f"--repo={REPOSITORY_NAME}")
        else:
            self.dnf("makecache", "--refresh", check=False)

    def offers(self, names: list[str]) -> list[Offer]:
        listing = self.dnf("--quiet", "repoquery", "--queryformat", "%{name} %{version}-%{release} %{repoid}\n", *names)
        return [Offer(*row) for row in re.findall(r"^(\S+) (\S+) (\S+)$", listing.out, re.MULTILINE)]

    def pinned(self, name: str, version: str) -> str:
        return f"{name}-{version}"

    def held(self) -> set[str]:
        lines = EXCLUDED.findall(main_section(self.host.read(SETTINGS) or "")[1])
        return set(re.findall(r"[^,\s]+", " ".join(lines)))

    def set_held(self, packages: list[str], held: bool) -> None:
        """Through dnf.conf, since the versionlock plugin is not part of dnf."""
        if not packages:
            return
        names = self.held() | set(packages) if held else self.held() - set(packages)
        before, section, after = main_section(self.host.read(SETTINGS) or "")
        line = f"excludepkgs={','.join(sorted(names))}\n" if names else ""
        self.host.edit(SETTINGS, before + line + EXCLUDED.sub("", section) + after)

    def repository_files(self, repository: Repository) -> dict[str, str]:
        settings = [f"baseurl={repository.url}", "skip_if_unavailable=0"]
        if repository.proxy:
            settings.append(f"proxy={repository.proxy}")
        return self.files_for(repository, settings)
