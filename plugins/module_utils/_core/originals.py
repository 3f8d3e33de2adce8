"""The files that a change replaces or removes, kept under a second name, so that undoing it needs no free disk."""

from __future__ import annotations

import contextlib
import errno
import glob
import os
from collections.abc import Iterator
from typing import NamedTuple

from .replacing import Attributes

SUFFIX = ".fabricops-original~"  # No daemon reads a hidden file whose name ends so.


class Snapshot(NamedTuple):
    """What is at a path: a link, a file with its attributes, or nothing."""

    path: str
    link: str | None = None
    file: tuple[str, Attributes] | None = None


class Originals:
    def __init__(self, root: str) -> None:
        self.root = root
        self.restorable: set[str] = set()  # The paths that have a snapshot.
        self.second_names: dict[Snapshot, str] = {}
        self.holders = 0
        self.are_handed_over = False  # To a process that may undo the change later, and then discards them.

    @contextlib.contextmanager
    def held(self) -> Iterator[None]:
        """Keep the originals of what changes meanwhile, until the outermost holder ends."""
        self.holders += 1
        try:
            yield
        finally:
            self.holders -= 1
            if not self.holders and not self.are_handed_over:
                self.discard()

    def discard(self) -> None:
        """Delete them, and also those that a killed run has left in the same folders."""
        for folder in {os.path.dirname(path) for path in self.restorable}:
            for second_name in glob.glob(f"{glob.escape(self.root + folder)}/.*{SUFFIX}"):
                with contextlib.suppress(OSError):  # The change is made, and must not be reported as failed.
                    os.unlink(second_name)
        self.second_names.clear()

    def are_wanted_for(self, path: str) -> bool:
        return self.holders > 0 and path in self.restorable

    def keep(self, original: Snapshot) -> None:
        """Give what is about to be replaced a hard link beside it."""
        second_name = f"{os.path.dirname(original.path)}/.{os.urandom(4).hex()}{SUFFIX}"
        try:
            os.link(self.root + original.path, self.root + second_name, follow_symlinks=False)
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise
            return  # Nothing is there, or its file system has no hard links. Then it is restored by writing.
        self.second_names[original] = second_name
