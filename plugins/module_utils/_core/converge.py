"""Apply a list of changes, read the host back, and roll back what fails."""

from __future__ import annotations

import contextlib
import fcntl
import time
from collections.abc import Iterator, Mapping
from typing import Callable

from . import stored
from .changes import Change, Changes
from .errors import FabricError, NotYet, refuse
from .host import Host
from .types import OptionsT
from .waiting import wait_until

Compare = Callable[[Host, OptionsT], Changes]
MOST_ROUNDS = 6
LOCK_WAIT_S = 600


class Transaction:
    def __init__(self) -> None:
        self.started: list[Change] = []
        self.rounds: list[Changes] = []

    def apply(self, changes: Changes) -> None:
        self.rounds.append(changes)
        for step in changes.steps:
            self.started.append(step)
            step.apply()

    def roll_back(self) -> str:
        """Undo as much as possible, and say how that went."""
        undoing = [step.undo for step in reversed(self.started) if step.undo]
        for changes in self.rounds:
            undoing += changes.recovery
        failures = []
        for step in undoing:
            try:
                step()
            except (FabricError, OSError) as error:
                failures.append(str(error))
        if failures:
            return " Restoring the previous state failed too: " + " ".join(failures)
        return " The previous configuration is restored." if undoing else ""


@contextlib.contextmanager
def exclusive(host: Host, timeout: float = LOCK_WAIT_S) -> Iterator[None]:
    """One change at a time, also when an earlier run's module still works on after losing its controller."""
    if not host.booted:
        yield
        return
    host.make_folder(stored.RUN_FOLDER)
    with open(host.root + stored.LOCK, "wb") as lock:

        def acquired() -> bool:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return False
            return True

        if not wait_until(acquired, timeout):
            raise FabricError("Another run of fabricops.rdma is still changing this host. Try again when it has ended.")
        yield


def seconds(options: Mapping[str, object], name: str, default: float) -> float:
    """A time limit that only some modules have among their options."""
    value = options.get(name)
    return value if isinstance(value, (int, float)) else default


def look(host: Host, compare: Compare[OptionsT], options: OptionsT) -> Changes:
    try:
        return compare(host, options)
    except NotYet as missing:
        changes = Changes(host)
        changes.unmet.append(str(missing))
        return changes


def look_until_ready(host: Host, compare: Compare[OptionsT], options: OptionsT) -> Changes:
    """Compare until no precondition is unmet. What it gives still has some if time ran out."""
    deadline = time.monotonic() + seconds(options, "timeout", 0)
    while (changes := look(host, compare, options)).unmet and time.monotonic() < deadline:
        time.sleep(1)
    return changes


def check_progress(changes: Changes, transaction: Transaction) -> None:
    """One round can uncover the next (a new driver brings new ports). Steps that come back unaltered did not work."""
    if not changes.steps:
        return
    done = [(step.summary, step.diff) for step in transaction.started]
    is_stuck = all((step.summary, step.diff) in done for step in changes.steps)
    if is_stuck or len(transaction.rounds) == MOST_ROUNDS:
        raise FabricError(f"This did not take effect: {'; '.join(step.summary for step in changes.steps)}.")


@contextlib.contextmanager
def undone_on_failure(host: Host, transaction: Transaction) -> Iterator[None]:
    with host.originals.held():
        try:
            yield
        except (FabricError, OSError) as error:
            details = error.details if isinstance(error, FabricError) else {}
            lasting = any(step.undo is None for step in transaction.started[:-1])
            raise FabricError(f"{error}{transaction.roll_back()}", changed=lasting, **details) from error


def converge(host: Host, compare: Compare[OptionsT], options: OptionsT, transaction: Transaction) -> Changes:
    """Apply steps and compare again until none are left, and give that last comparison."""
    changes = look_until_ready(host, compare, options)
    while changes.unmet and changes.compare_the_rest:
        compare = changes.compare_the_rest
        changes = look(host, compare, options)
    refuse(changes.unmet)
    with undone_on_failure(host, transaction):
        while changes.steps:
            transaction.apply(changes)
            changes = look_until_ready(host, compare, options)
            refuse(changes.unmet)
            check_progress(changes, transaction)
    return changes
