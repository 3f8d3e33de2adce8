"""Work that outlives the module and its connection."""

from __future__ import annotations

import os
from typing import Callable


def detach(work: Callable[[], object]) -> None:
    """Run in a grandchild that holds none of the connection's descriptors. It inherits the host's lock."""
    child = os.fork()
    if child:
        os.waitpid(child, 0)
        return
    try:
        os.setsid()
        if not os.fork():
            nowhere = os.open(os.devnull, os.O_RDWR)
            for descriptor in (0, 1, 2):
                os.dup2(nowhere, descriptor)
            os.chdir("/")
            work()
    finally:
        os._exit(0)  # pylint: disable=ansible-bad-function
