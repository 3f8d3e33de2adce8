"""Fetching files and proving that they are the ones meant. The controller uses it too."""

from __future__ import annotations

import base64
import hashlib
import http.client
import re
import shutil
import urllib.request
from typing import IO
from urllib.parse import unquote

from .._core.errors import FabricError

STALL_S = 120


def without_password(url: str) -> str:
    return re.sub(r"://[^/@]+@", "://", url)


def open_url(url: str, proxy: str | None) -> IO[bytes]:
    request = urllib.request.Request(without_password(url))
    login = re.search(r"://([^/@]+)@", url)
    if login:  # Not to be passed on to wherever the server redirects.
        request.add_unredirected_header(
            "Authorization", f"Basic {base64.b64encode(unquote(login[1]).encode()).decode()}"
        )
    proxies = urllib.request.ProxyHandler({"http": proxy, "https": proxy} if proxy else None)
    response: IO[bytes] = urllib.request.build_opener(proxies).open(request, timeout=STALL_S)
    return response


def download(url: str, path: str, proxy: str | None) -> None:
    try:
        with open_url(url, proxy) as response, open(path, "wb") as file:
            shutil.copyfileobj(response, file, 2**20)
    except (OSError, http.client.HTTPException) as error:
        raise FabricError(f"Cannot fetch {without_password(url)}: {error}. Check the URL and the proxy.") from error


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
            f"{without_password(source)} has the checksum {algorithm}:{digest.hexdigest()}, not {checksum}. "
            "The file is damaged or is another one. Fetch it again, or correct the checksum."
        )
