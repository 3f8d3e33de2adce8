"""The RDMA connection manager's defaults for a RoCE port, in configfs."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator

from ..._core.host import Host
from ..._core.shapes import RoceDefaults
from .devices import GID_TYPES

CONFIGFS = "/sys/kernel/config/rdma_cm"


@contextlib.contextmanager
def port_folder(host: Host, device: str, number: int) -> Iterator[str]:
    """Give the port's folder, made for the while, as even reading needs it. The values outlive it."""
    folder = f"{CONFIGFS}/{device}"
    made = False
    with contextlib.suppress(OSError):
        os.mkdir(host.root + folder)
        made = True
    try:
        yield f"{folder}/ports/{number}"
    finally:
        with contextlib.suppress(OSError):
            if made:
                os.rmdir(host.root + folder)


def read_roce_defaults(host: Host, device: str, number: int) -> RoceDefaults:
    with port_folder(host, device, number) as folder:
        mode = host.value(f"{folder}/default_roce_mode")
        return {"version": GID_TYPES.get(mode or ""), "tos": host.number(f"{folder}/default_roce_tos")}
