"""The machine that a module runs on: its files, sysfs and commands."""

from __future__ import annotations

import contextlib
import glob
import os
import shutil
import tempfile
from typing import Callable

from .commands import Result, run_process, search_path
from .errors import FabricError


class Host:
    """Paths are absolute as the host sees them. Reading never raises: what is unreadable is None or empty."""

    def __init__(self, root: str = "", runner: Callable[..., Result] = run_process) -> None:
        self.root = root
        self.runner = runner

    def read(self, path: str) -> str | None:
        try:
            with open(self.root + path, "rb", buffering=0) as file:
                return file.read().decode(errors="surrogateescape")
        except OSError:
            return None

    def value(self, path: str) -> str | None:
        """Read a one-line file, such as a sysfs attribute."""
        text = self.read(path)
        return None if text is None else text.strip().encode(errors="replace").decode()

    def number(self, path: str, base: int = 10) -> int | None:
        try:
            return int(self.value(path) or "", base)
        except ValueError:
            return None

    def exists(self, path: str) -> bool:
        return os.path.exists(self.root + path)

    def stat(self, path: str) -> os.stat_result | None:
        try:
            return os.stat(self.root + path)
        except OSError:
            return None

    def names(self, folder: str) -> list[str]:
        try:
            return sorted(os.listdir(self.root + folder))
        except OSError:
            return []

    def glob(self, *patterns: str) -> list[str]:
        return [path[len(self.root) :] for pattern in patterns for path in sorted(glob.glob(self.root + pattern))]

    def link(self, path: str) -> str | None:
        try:
            return os.readlink(self.root + path)
        except OSError:
            return None

    def link_name(self, path: str) -> str | None:
        target = self.link(path)
        return os.path.basename(target) if target else None

    def resolve(self, path: str) -> str:
        return os.path.realpath(self.root + path)[len(self.root) :]

    def make_folder(self, path: str, mode: int = 0o755) -> None:
        if not self.exists(path):
            self.make_folder(os.path.dirname(path))
            os.mkdir(self.root + path)
            with contextlib.suppress(PermissionError):  # configfs
                os.chmod(self.root + path, mode)

    def write(self, path: str, text: str, mode: int = 0o644) -> None:
        """Replace a file atomically, so that a daemon never reads half of it."""
        self.make_folder(os.path.dirname(path))
        handle, temporary = tempfile.mkstemp(dir=os.path.dirname(self.root + path), prefix=".", suffix="~")
        try:
            with os.fdopen(handle, "wb") as file:
                file.write(text.encode(errors="surrogateescape"))
                os.fchmod(handle, mode)
                file.flush()
                os.fsync(handle)
            os.replace(temporary, self.root + path)
        except OSError as error:
            os.unlink(temporary)
            raise FabricError(f"Cannot write {path}: {error.strerror}.") from error
        if self.exists("/sys/fs/selinux/enforce"):
            self.run(["restorecon", path], check=False)

    def symlink(self, path: str, target: str) -> None:
        self.make_folder(os.path.dirname(path))
        self.remove(path)
        os.symlink(target, self.root + path)

    def remove(self, path: str) -> None:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(self.root + path)

    def remove_tree(self, path: str) -> None:
        shutil.rmtree(self.root + path, ignore_errors=True)

    def set(self, path: str, value: object) -> None:
        """Write a kernel attribute. Some, such as an IPoIB mode, insist on the newline."""
        try:
            with open(self.root + path, "wb", buffering=0) as file:
                file.write(f"{value}\n".encode())
        except OSError as error:
            raise FabricError(f"The kernel refused '{value}' for {path}: {error.strerror}.") from error

    def has(self, program: str) -> bool:
        return any(os.access(f"{self.root}{folder}/{program}", os.X_OK) for folder in search_path().split(":"))

    def run(
        self,
        argv: list[str],
        *,
        check: bool = True,
        timeout: float = 120,
        stdin: str = "",
        env: dict[str, str] | None = None,
    ) -> Result:
        result = self.runner(argv, timeout, stdin, env)
        return result.require() if check else result

    @property
    def booted(self) -> bool:
        """False in a chroot or container that builds an image: there only files are written."""
        return self.exists("/run/systemd/system")

    @property
    def kernel(self) -> str:
        return self.value("/proc/sys/kernel/osrelease") or ""
