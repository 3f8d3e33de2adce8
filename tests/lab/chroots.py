"""Throw-away copies of the image's build tree: Debian 12 with compilers, dkms, dnf and zypper, and no systemd."""

import contextlib
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from . import images, places
from .errors import LabError


@dataclass
class Chroot:
    folder: Path

    @classmethod
    @contextlib.contextmanager
    def made(cls, folder: Path) -> Iterator["Chroot"]:
        if not (images.trees("bookworm") / "complete").exists():
            images.ensure({"bookworm"})
        for name in ("changes", "work", "root", "shared"):
            (folder / name).mkdir(parents=True)
        chroot = cls(folder)
        try:
            chroot.sh("echo 'deb [trusted=yes] file:/srv/packages ./' > /etc/apt/sources.list; apt-get update")
            yield chroot
        finally:
            subprocess.run(images.as_root(["rm", "-rf", "--one-file-system", *map(str, folder.iterdir())]), check=True)

    @property
    def shared(self) -> Path:
        """/mnt inside."""
        return self.folder / "shared"

    def command(self, script: str) -> list[str]:
        trees = images.trees("bookworm")
        return images.isolated(["bash", str(places.SOURCE / "enter_chroot.sh"), str(trees), str(self.folder), script])

    def sh(self, script: str) -> str:
        result = subprocess.run(
            self.command(f"set -e; {script}"), input="", capture_output=True, text=True, check=False
        )
        if result.returncode:
            raise LabError(f"`{script}` gave {result.returncode}: {result.stdout[-3000:]}{result.stderr[-3000:]}")
        return result.stdout.strip()
