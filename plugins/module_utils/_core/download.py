"""Fetching files and proving that they are the ones meant. The controller uses it too."""

from __future__ import annotations

import contextlib
import hashlib
import http.client
import os
import re
import shutil
from collections.abc import Iterator
from urllib.parse import unquote

from .errors import FabricError
from .secrets import without_logins

STALL_S = 120


def without_password(url: str) -> str:
    return re.sub(r"://[^/\s]+@", "://", url)


@contextlib.contextmanager
def through_proxy(proxy: str | None) -> Iterator[None]:
    """open_url takes its proxy only from the environment."""
    if not proxy:
        yield
        return
    previous = {name: os.environ.get(name) for name in ("http_proxy", "https_proxy")}
    os.environ.update(dict.fromkeys(previous, proxy))
    try:
        yield
    finally:
        for name, value in previous.items():
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value


def download(url: str, path: str, proxy: str | None) -> None:
    from ansible.module_utils import urls  # It is slow to import, and few runs download anything.

    headers = {}
    login = re.search(r"://([^/\s]+)@", url)
    if login:
        user, _colon, password = login[1].partition(":")
        headers["Authorization"] = urls.basic_auth_header(unquote(user), unquote(password))
    try:
        with through_proxy(proxy):
            response = urls.open_url(
                without_password(url),
                headers=headers,
                unredirected_headers=["Authorization"],
                use_netrc=False,
                decompress=False,  # Some servers declare a .tgz as encoded, and the checksum is the archive's.
                timeout=STALL_S,
            )
        with response, open(path, "wb") as file:
            shutil.copyfileobj(response, file, 2**20)
    except (OSError, http.client.HTTPException, urls.ConnectionError) as error:
        message = f"Cannot fetch {without_password(url)}: {without_password(str(error))}. Check the URL and the proxy."
        raise FabricError(without_logins(message)) from error


def verify(path: str, checksum: str | None, source: str) -> None:
    algorithm, _colon, expected = (checksum or "sha256:").partition(":")
    digest = hashlib.new(algorithm)
    try:
        with open(path, "rb") as file:
            while checksum and (block := file.read(2**20)):
                digest.update(block)
    except OSError as error:
        raise FabricError(
            f"Cannot read {source}: {error.strerror}. A path is on the controller, unless remote_src is true."
        ) from error
    if checksum and digest.hexdigest() != expected:
        raise FabricError(
            f"{without_logins(source)} has the checksum {algorithm}:{digest.hexdigest()}, not {checksum}. "
            "The file is damaged or is another one. Fetch it again, or correct the checksum."
        )
