"""dnf, for EL."""

from __future__ import annotations

import fnmatch
import re

from ..._core.commands import Result
from ..._core.host import Host
from .base import LONG_S, NO_FLASHING, REPOSITORY_NAME, Offer, Preview, Repository
from .rpm import KEY, RpmBased

SETTINGS = "/etc/dnf/dnf.conf"
EXCLUDED = re.compile(r"^(?:exclude|excludepkgs)[ \t]*=(.*(?:\n[ \t]+\S.*)*)\n?", re.MULTILINE)
SECTION = re.compile(r"^\[(.+)\].*\n?((?:(?!\[).*\n?)*)", re.MULTILINE)
KERNELS = ("kernel", "kernel-core", "kernel-*-core", "kernel-uek", "kernel*-uki-virt")
# An exclude that matches one of these is there to hold the kernel, and would keep a driver out as well.
BESIDE_A_KERNEL = (
    *(f"kernel{flavour}-{part}" for flavour in ("", "-64k", "-uek", "-rt") for part in ("devel", "modules")),
    *("kernel-devel-matched", "kernel-headers", "kmod-any"),
)


def main_section(text: str) -> tuple[str, str, str]:
    """Give what comes before the section's lines, those, and the rest."""
    match = re.search(r"^\[main\].*\n?((?:(?!\[).*\n?)*)", text, re.MULTILINE)
    if not match:
        return "[main]\n", "", text
    return text[: match.start(1)].rstrip("\n") + "\n", match[1], text[match.end() :]


def excluded_in(section: str) -> set[str]:
    return set(re.findall(r"[^,\s]+", " ".join(EXCLUDED.findall(section))))


def is_too_wide(pattern: str) -> bool:
    return pattern.lstrip("*").startswith(("kernel", "kmod")) and bool(fnmatch.filter(BESIDE_A_KERNEL, pattern))


def narrower_excludes(host: Host) -> list[str]:
    """Options that make an exclude such as `kernel*` hold the kernel alone, and not what a driver needs beside it."""
    options = []
    for path in host.glob(SETTINGS, "/etc/yum.repos.d/*.repo"):
        for name, section in SECTION.findall(host.read(path) or ""):
            patterns = excluded_in(section)
            too_wide = set(filter(is_too_wide, patterns))
            if too_wide:  # The setting adds to the file's list, unless its first entry is empty.
                narrower = ",".join(sorted(patterns.union(KERNELS) - too_wide))
                options.append(f"--setopt={'' if name == 'main' else f'{name}.'}excludepkgs=,{narrower}")
    return options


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

    def dnf_install(self, *arguments: str, check: bool = True, answer: str = "--assumeyes") -> Result:
        return self.dnf(*narrower_excludes(self.host), "install", *arguments, check=check, answer=answer)

    def install(self, packages: list[str], *, replacing: bool = False) -> None:
        """Replacing needs no flag: dnf follows a named version up or down, and erases only what is obsoleted."""
        self.dnf_install(*packages)

    def preview(self, packages: list[str]) -> Preview:
        result = self.dnf_install("--allowerasing", *packages, check=False, answer="--assumeno")
        if "Transaction Summary" not in result.out:  # Declining is an error to dnf too.
            result.require()
        adding = listed_under("Installing", result.out)
        # Of packages such as kernel-devel dnf keeps a few versions, and drops the oldest for a new one by itself.
        return Preview(adding, [name for name in listed_under("Removing", result.out) if name not in adding])

    def fetch(self, packages: list[str]) -> None:
        self.dnf_install("--downloadonly", "--allowerasing", *packages)

    def download_into(self, folder: str, package: str) -> None:
        """`dnf download` is a plugin's."""
        self.fetch([f"--destdir={folder}", package])

    def remove(self, packages: list[str]) -> None:
        """dnf 5 has no --disableexcludes, and of the setting's values only `main` means the same in both."""
        self.dnf("--disablerepo=*", "--setopt=disable_excludes=main", "remove", *packages)

    def refresh(self, only_ours: bool = False) -> None:
        if only_ours:
            self.dnf("makecache", "--refresh", f"--repo={REPOSITORY_NAME}")
        else:
            self.dnf("makecache", "--refresh", check=False)

    def offers(self, names: list[str]) -> list[Offer]:
        query = ["--quiet", "repoquery", "--queryformat", "%{name} %{version}-%{release} %{repoid}\n"]
        listing = self.dnf(*narrower_excludes(self.host), *query, *names)
        return [Offer(*row) for row in re.findall(r"^(\S+) (\S+) (\S+)$", listing.out, re.MULTILINE)]

    def pinned(self, name: str, version: str) -> str:
        return f"{name}-{version}"

    def held(self) -> set[str]:
        return excluded_in(main_section(self.host.read(SETTINGS) or "")[1])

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
