"""The controller's copies of stacks and builds, so that each is fetched or built once for the whole fleet."""

from __future__ import annotations

import contextlib
import fcntl
from collections.abc import Callable, Iterator
from pathlib import Path

from ...module_utils._core import download
from ...module_utils._core.errors import FabricError
from ...module_utils._core.sources import is_url


class Cache:
    def __init__(self, folder: str) -> None:
        self.folder = Path(folder).expanduser()
        try:
            self.folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        except OSError as error:
            raise FabricError(f"Cannot make {self.folder}: {error.strerror}. Set cache_dir.") from error

    @contextlib.contextmanager
    def making(self, name: str) -> Iterator[Path | None]:
        """Give a path to write to, which becomes the entry; or None, once another worker has made it."""
        entry, partial = self.folder / name, self.folder / f"{name}.partial"
        with (self.folder / f"{name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not entry.exists():
                try:
                    yield partial
                    if partial.exists():
                        partial.replace(entry)
                finally:
                    partial.unlink(missing_ok=True)
                return
        yield None

    def fetched(self, url: str, checksum: str, proxy: str | None) -> Path:
        name = checksum.replace(":", "-")
        with self.making(name) as partial:
            if partial:
                download.download(url, str(partial), proxy)
                download.verify(str(partial), checksum, url)
        return self.folder / name

    def local_copy(self, source: str, checksum: str, proxy: str | None, find: Callable[[str], str]) -> str:
        if is_url(source):
            return str(self.fetched(source, checksum, proxy))
        path = find(source)
        download.verify(path, None, source)  # The host checks the checksum, of what has arrived.
        return path
