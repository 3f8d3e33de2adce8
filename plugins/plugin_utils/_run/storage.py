"""Typed values in files, which a run's forked workers share.

Variables would be copied to and templated for every host, which makes a run quadratic. Here a host's task reads only
the files that it needs.
"""

from __future__ import annotations

import hashlib
import os
import pickle
from collections.abc import Callable, Iterator, MutableMapping
from pathlib import Path
from typing import TYPE_CHECKING, Generic, TypeVar, cast

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

T = TypeVar("T")
NONCE_BYTES = 12
# The files hold keys and passwords, and a kill leaves them behind. This key is never written: Ansible imports an action
# before it forks the workers that run it, and so they all have it.
KEY = os.urandom(32)


def cipher() -> AESGCM:
    # ansible-core depends on it, but ansible-test imports each plugin without it.
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

    return AESGCM(KEY)


def sealed(content: bytes) -> bytes:
    nonce = os.urandom(NONCE_BYTES)
    return nonce + cipher().encrypt(nonce, content, None)


def unsealed(content: bytes) -> bytes:
    return cipher().decrypt(content[:NONCE_BYTES], content[NONCE_BYTES:], None)


class Folder:
    """It is inside Ansible's temporary folder, which only its user can read, and which goes when Ansible ends."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.cache: dict[str, object] = {}

    def has(self, name: str) -> bool:
        return name in self.cache or (self.path / name).exists()

    def load(self, name: str) -> object:
        if name not in self.cache:
            self.cache[name] = pickle.loads(unsealed((self.path / name).read_bytes()))
        return self.cache[name]

    def save(self, name: str, value: object) -> None:
        self.path.mkdir(parents=True, exist_ok=True)
        temporary = self.path / f"{name}.{os.getpid()}"
        temporary.write_bytes(sealed(pickle.dumps(value)))
        temporary.replace(self.path / name)
        self.cache[name] = value

    def remove(self, name: str) -> None:
        (self.path / name).unlink()
        self.cache.pop(name, None)


class Stored(Generic[T]):
    """An attribute of a Folder that lives in a file of its name."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, folder: Folder, owner: type | None = None) -> T:
        return cast("T", folder.load(self.name))

    def __set__(self, folder: Folder, value: T) -> None:
        folder.save(self.name, value)


class Table(MutableMapping[str, T]):
    """A file for each key. `order` lists the keys that it may have."""

    def __init__(self, path: Path, order: Callable[[], list[str]]) -> None:
        self.folder, self.order = Folder(path), order

    @staticmethod
    def file_name(key: str) -> str:
        return hashlib.sha256(key.encode(errors="replace")).hexdigest()

    def __getitem__(self, key: str) -> T:
        try:
            return cast("T", self.folder.load(self.file_name(key)))
        except FileNotFoundError:
            raise KeyError(key) from None

    def __setitem__(self, key: str, value: T) -> None:
        self.folder.save(self.file_name(key), value)

    def __delitem__(self, key: str) -> None:
        self.folder.remove(self.file_name(key))

    def __contains__(self, key: object) -> bool:
        return self.folder.has(self.file_name(str(key)))

    def __iter__(self) -> Iterator[str]:
        return (key for key in self.order() if key in self)

    def __len__(self) -> int:
        return sum(1 for _key in self)

    def clear(self) -> None:
        for key in list(self):
            del self[key]
