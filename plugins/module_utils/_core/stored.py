"""What the collection keeps on a host: marked configuration files, records and backups."""

from __future__ import annotations

import json
import re
import time
from typing import Mapping, TypeVar, cast

from .errors import FabricError
from .host import Host
from .misfits import misfit
from .types import Json

Shape = TypeVar("Shape", bound=Mapping[str, object])
FORMAT = 1
STATE_FOLDER = "/var/lib/fabricops-rdma"
RUN_FOLDER = "/run/fabricops-rdma"
LOCK = f"{RUN_FOLDER}/lock"
IF_DAMAGED = "It says what the collection made on this host. Restore it or delete it."
MARK = f"Managed by fabricops.rdma (format {FORMAT}). The next run undoes edits."
MARK_PATTERN = re.compile(r"Managed by fabricops\.rdma \(format (\d+)\)")


def marked(lines: list[str]) -> str:
    return "".join(f"{line}\n" for line in [f"# {MARK}", *lines])


def check_format(path: str, version: object) -> None:
    if not isinstance(version, int) or version > FORMAT:
        raise FabricError(
            f"{path} has format {version}, and this release of fabricops.rdma knows formats up to {FORMAT}. "
            "Upgrade the collection."
        )


def is_ours(path: str, text: str | None) -> bool:
    mark = MARK_PATTERN.search((text or "")[:400])
    if mark:
        check_format(path, int(mark[1]))
    return bool(mark)


def record_path(name: str) -> str:
    return f"{STATE_FOLDER}/{name}.json"


def record_text(content: Mapping[str, object]) -> str:
    return json.dumps({"version": FORMAT, **content}, indent=1, sort_keys=True) + "\n"


def read_unchecked(host: Host, name: str) -> Json:
    """A record's content, or nothing. For one that only saves work, and is written anew if it does not match."""
    path = record_path(name)
    if not host.exists(path):
        return {}
    try:
        content = dict(json.loads(host.read(path) or ""))
    except (ValueError, TypeError) as error:
        raise FabricError(f"{path} cannot be read ({error}). Run as root, if this was not. {IF_DAMAGED}") from error
    check_format(path, content.pop("version", None))
    return content


def read_record(host: Host, name: str, shape: type[Shape]) -> Shape:
    """A record's content, as its TypedDict declares it. That is not total: without a file, every key is missing."""
    content = read_unchecked(host, name)
    if place := misfit(content, shape):
        cause = f"`{place}` is missing or is not what it should be"
        raise FabricError(f"{record_path(name)} is damaged: {cause}. {IF_DAMAGED}")
    return cast("Shape", content)


def back_up(host: Host, path: str) -> None:
    """Keep a copy far from the original: several daemons read every file in their folder."""
    text = host.read(path)
    if text is not None:
        host.make_folder(f"{STATE_FOLDER}/backup", 0o700)
        host.write(f"{STATE_FOLDER}/backup/{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime())}{path}", text, 0o600)
