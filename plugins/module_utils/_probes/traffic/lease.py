"""How long a host's servers stay: until their run has given no sign of life for its idle limit.

The controller renews a lease before a partner's turn, and the partner keeps it up while its turn lasts.
"""

from __future__ import annotations

import contextlib
import fcntl
import os
import time
from collections.abc import Iterator
from typing import Callable

from ..._core.host import Host
from . import servers

PATH = f"{servers.FOLDER}/lease"


@contextlib.contextmanager
def undisturbed(host: Host) -> Iterator[None]:
    """Two partners may renew a lease at once, and just as it ends."""
    host.make_folder(servers.FOLDER)
    with open(f"{host.root}{PATH}.lock", "wb") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            yield
        finally:
            fcntl.flock(lock, fcntl.LOCK_UN)  # Closing is not enough once a listener has been forked.


def renew(host: Host, seconds: int) -> None:
    host.write(PATH, str(time.monotonic() + seconds))


def is_held(host: Host) -> bool:
    return host.exists(PATH)


def end_if_due(host: Host, stop_listening: Callable[[], None]) -> bool:
    """Whether it has ended. The listener asks, and then has ended every server but itself."""
    with undisturbed(host):
        if time.monotonic() < float(host.value(PATH) or 0):
            return False
        stop_listening()
        host.remove(PATH)
        servers.stop(host, [pid for pid in servers.noted(host) if pid != os.getpid()])
        return True
