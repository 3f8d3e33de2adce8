"""The machine that a module runs on: its files, sysfs and commands."""

from __future__ import annotations

import contextlib
import glob
import os
import shutil
from collections.abc import Iterator
from functools import cached_property
from typing import Callable

from . import replacing
from .commands import Result, run_process, search_path
from .errors import FabricError
from .originals import Originals, Snapshot
from .text import decode


class Host:
    """Paths are absolute as the host sees them. Reading never raises: what is unreadable is None or empty."""

    def __init__(
        self,
        root: str = "",
        runner: Callable[..., Result] = run_process,
        *,
        atomic_move: Callable[[str, str], None] = os.replace,
    ) -> None:
        self.root = root
        self.runner = runner
        self.atomic_move = atomic_move

    @cached_property
    def originals(self) -> Originals:
        return Originals(self.root)

    def read(self, path: str) -> str | None:
        try:
            with open(self.root + path, "rb", buffering=0) as file:
                return file.read().decode(errors="surrogateescape")
        except OSError:
            return None

    def text(self, path: str) -> str | None:
        """For a file that a person may have saved, and that is only read. `read` keeps every byte."""
        try:
            with open(self.root + path, "rb", buffering=0) as file:
                return decode(file.read())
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
        found = []
        for pattern in patterns:
            found += sorted(glob.glob(self.root + pattern))
        return [path[len(self.root) :] for path in found]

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

    @contextlib.contextmanager
    def successor(self, path: str, text: str, attributes: replacing.Attributes) -> Iterator[str]:
        try:
            self.make_folder(os.path.dirname(path))
            with replacing.successor(self.root + path, text, attributes) as temporary:
                self.keep_original(path)
                yield temporary
        except OSError as error:
            if isinstance(error, PermissionError) and os.geteuid() != 0:
                raise  # The module's answer then says to use become.
            raise FabricError(f"Cannot write {path}: {error.strerror or error}.") from error

    def write(self, path: str, text: str, mode: int = 0o644) -> None:
        """Put a file of the collection's in place atomically, so that a daemon never reads half of it."""
        place = self.root + path
        has_wrong_attributes = replacing.would_pass_on_wrong_attributes(place, mode)
        if not has_wrong_attributes and self.read(path) == text:
            os.utime(place)  # The same in effect, and it works on a full disk.
            return
        with self.successor(path, text, replacing.Attributes(mode)) as temporary:
            if has_wrong_attributes:
                os.replace(temporary, place)
            else:
                with replacing.allowing_only(mode):
                    self.atomic_move(temporary, place)
                os.chmod(place, mode)  # It makes no new file executable.
        if self.exists("/sys/fs/selinux/enforce"):
            self.run(["restorecon", path], check=False)

    def edit(self, path: str, text: str) -> None:
        """Change the text of a site's file, or of the one that it links to. Owner, mode and label stay."""
        target = self.link_target(path)
        if not self.exists(target):
            self.write(target, text)
            return
        with self.successor(target, text, replacing.attributes_of(self.root + target)) as temporary:
            self.atomic_move(temporary, self.root + target)

    def link_target(self, path: str) -> str:
        """The path itself, unless it is a link."""
        return self.resolve(path) if self.link(path) else path

    def snapshot(self, path: str) -> Snapshot:
        """What is at the path now, for `restore`."""
        self.originals.restorable.add(path)
        return self.look_at(path)

    def look_at(self, path: str) -> Snapshot:
        link = self.link(path)
        if link:
            return Snapshot(path, link=link)
        text = self.read(path)
        if text is None:
            return Snapshot(path)
        return Snapshot(path, file=(text, replacing.attributes_of(self.root + path)))

    def keep_original(self, path: str) -> None:
        if self.originals.are_wanted_for(path):
            self.originals.keep(self.look_at(path))

    def restore(self, snapshot: Snapshot) -> None:
        """Needs no free disk for what this host has replaced or removed while its originals were held."""
        place, second_name = self.root + snapshot.path, self.originals.second_names.pop(snapshot, None)
        if not snapshot.link and not snapshot.file:
            with contextlib.suppress(FileNotFoundError):
                os.unlink(place)
        elif self.look_at(snapshot.path) == snapshot:
            return
        elif second_name and self.look_at(second_name) == snapshot._replace(path=second_name):
            os.replace(self.root + second_name, place)
            if snapshot.file:
                os.utime(place)  # By its time, daemons tell what to read again.
        elif snapshot.link:
            self.symlink(snapshot.path, snapshot.link)
        elif snapshot.file:
            text, attributes = snapshot.file
            # atomic_move would take the attributes from the file that is being undone.
            with self.successor(snapshot.path, text, attributes) as temporary:
                os.replace(temporary, place)

    def symlink(self, path: str, target: str) -> None:
        self.make_folder(os.path.dirname(path))
        self.remove(path)
        os.symlink(target, self.root + path)

    def remove(self, path: str) -> None:
        self.keep_original(path)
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

    @property
    def boot_id(self) -> str | None:
        return self.value("/proc/sys/kernel/random/boot_id")
