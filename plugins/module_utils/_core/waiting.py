"""Bounded waits."""

from __future__ import annotations

import time
from typing import Callable


def wait_until(condition: Callable[[], object], timeout: float, interval: float = 0.5) -> bool:
    deadline = time.monotonic() + timeout
    while not condition():
        if time.monotonic() >= deadline:
            return False
        time.sleep(interval)
    return True


def wait_for_no_problem(problem: Callable[[], str | None], timeout: float, interval: float = 0.5) -> str | None:
    """Poll until there is no problem. Return the one that remains, if time runs out."""
    return None if wait_until(lambda: not problem(), timeout, interval) else problem()
