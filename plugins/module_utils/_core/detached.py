"""Work that outlives the module and its connection."""

from __future__ import annotations

import os
from collections.abc import Collection
from typing import Callable


def let_go_of_the_connection(kept: Collection[int]) -> None:
    """Mitogen's has more pipes and sockets than the standard three, and does not end while one is open."""
    paths = {int(name): f"/proc/self/fd/{name}" for name in os.listdir("/proc/self/fd")}
    channels = {number for number, path in paths.items() if os.path.exists(path) and not os.path.isfile(path)}
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in {0, 1, 2, *channels} - {*kept}:
        os.dup2(nowhere, descriptor)


def detach(work: Callable[[], object], kept: Collection[int] = ()) -> None:
    """Run in a grandchild that holds none of the connection's descriptors. It inherits the host's lock."""
    child = os.fork()
    if child:
        os.waitpid(child, 0)
        return
    try:
        os.setsid()
        if not os.fork():
            let_go_of_the_connection(kept)
            os.chdir("/")
            work()
    finally:
        os._exit(0)  # pylint: disable=ansible-bad-function
