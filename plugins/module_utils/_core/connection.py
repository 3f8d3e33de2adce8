"""The address through which the controller reached this host."""

from __future__ import annotations

import os
import re

from .host import Host
from .shapes import LiveInterface


def local_address(host: Host) -> str | None:
    """sudo hides SSH_CONNECTION from the module, but not from its ancestors."""
    pid = os.getpid()
    while pid > 1:
        match = re.search(r"(?:^|\0)SSH_CONNECTION=\S+ \d+ ([^\s%]+)", host.read(f"/proc/{pid}/environ") or "")
        if match:
            return match[1]
        parent = re.search(r"^PPid:\s+(\d+)", host.read(f"/proc/{pid}/status") or "", re.MULTILINE)
        pid = int(parent[1]) if parent else 0
    return None


def carrying_interface(host: Host, interfaces: list[LiveInterface]) -> LiveInterface | None:
    """The IPoIB interface, if the connection came through one."""
    address = local_address(host)
    for interface in interfaces:
        if interface["kind"] != "ethernet" and address in [entry.split("/")[0] for entry in interface["addresses"]]:
            return interface
    return None
