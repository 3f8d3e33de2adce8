"""What it takes to replace a file in one step: its successor, and the attributes that it should have."""

from __future__ import annotations

import contextlib
import os
import stat
import tempfile
from collections.abc import Iterator
from typing import NamedTuple

# Others, such as a signature, belong to the old text.
KEPT_ATTRIBUTES = ("security.selinux", "system.posix_acl_access")


class Attributes(NamedTuple):
    mode: int
    owner: tuple[int, int] | None = None  # User and group. None for whoever writes it.
    extended: tuple[tuple[str, bytes], ...] = ()  # The SELinux label and the ACL.


def attributes_of(path: str) -> Attributes:
    status = os.stat(path)
    try:
        extended = tuple((name, os.getxattr(path, name)) for name in os.listxattr(path) if name in KEPT_ATTRIBUTES)
    except OSError:  # Not every file system has them.
        extended = ()
    return Attributes(stat.S_IMODE(status.st_mode), (status.st_uid, status.st_gid), extended)


@contextlib.contextmanager
def successor(path: str, text: str, attributes: Attributes) -> Iterator[str]:
    """Give a finished file beside the path, under a name that no daemon reads. It is gone afterwards."""
    handle, temporary = tempfile.mkstemp(dir=os.path.dirname(path), prefix=".", suffix="~")
    try:
        with os.fdopen(handle, "wb") as file:
            file.write(text.encode(errors="surrogateescape"))
            file.flush()
            if attributes.owner:
                os.fchown(handle, *attributes.owner)
            for name, value in attributes.extended:
                with contextlib.suppress(OSError):  # A mount with one label for all its files refuses this.
                    os.setxattr(handle, name, value)
            os.fchmod(handle, attributes.mode)
            os.fsync(handle)
        yield temporary
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(temporary)


def would_pass_on_wrong_attributes(path: str, mode: int) -> bool:
    """atomic_move gives the new text the mode and owner of the old file, or of whatever a link leads to."""
    if not os.path.lexists(path):
        return False
    status = os.lstat(path)
    return status.st_mode != stat.S_IFREG | mode or (status.st_uid, status.st_gid) != (os.geteuid(), os.getegid())


@contextlib.contextmanager
def allowing_only(mode: int) -> Iterator[None]:
    """atomic_move opens a new file as far as the umask allows."""
    previous = os.umask(0o777 & ~mode)
    try:
        yield
    finally:
        os.umask(previous)
