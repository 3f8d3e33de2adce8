"""Looking again, since slurmd may never do so.

With HealthCheckNodeState=START_ONLY or REBOOT_ONLY it starts the check once, just when the ports may still be coming
up. With NONDRAINED_IDLE it never starts it on a node that the check has drained.
"""

from __future__ import annotations

import fcntl
import os
import sys
import time
from functools import partial

from ..._core import stored
from ..._core.detached import detach
from ..._core.host import Host

LOCK = f"{stored.RUN_FOLDER}/health-check-follow-up.lock"
OPTION = "--follow-up"
PAUSE_S = 60


def is_started_by_slurmd() -> bool:
    """A job has slurmd's variable too."""
    return "SLURMD_NODENAME" in os.environ and "SLURM_JOB_ID" not in os.environ


def check_again(host: Host, command: list[str]) -> None:
    """Pause, and become the check as it is installed then. Only one waits at a time."""
    with open(host.root + LOCK, "ab") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return
        time.sleep(PAUSE_S)
    os.execv(command[0], command)


def arrange(host: Host, is_for_nhc: bool) -> None:
    """slurmd kills the check's process group when the check ends, so the next one waits outside it."""
    command = [os.path.abspath(sys.argv[0]), OPTION, *(["--nhc"] if is_for_nhc else [])]
    detach(partial(check_again, host, command))
