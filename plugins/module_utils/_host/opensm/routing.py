"""Which routing engine a subnet manager really used. Only its log says."""

from __future__ import annotations

import mmap
import re

from ..._core.host import Host
from .layout import installed_planes

CONFIGURED = b" tables configured on all switches"


def last_engine(host: Host, log: str) -> str | None:
    """The engine that last routed the fabric. None if the log is gone, rotated, or too quiet to say."""
    try:
        with open(host.root + log, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
            end = text.rfind(CONFIGURED, max(len(text) - 2**26, 0))
            name = re.search(rb" ([\w-]+)$", text[max(end - 40, 0) : max(end, 0)])
    except (OSError, ValueError):
        return None
    return name[1].decode() if name else None


def routing_engines(host: Host) -> dict[str, str]:
    engines = {plane: last_engine(host, layout.log) for plane, layout in installed_planes(host).items()}
    return {plane: engine for plane, engine in engines.items() if engine}
