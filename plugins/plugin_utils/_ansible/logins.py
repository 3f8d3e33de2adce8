"""A login that shares nothing with the task's, which alone shows that a host can still be reached."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

SSH_ARGUMENTS = "ssh_extra_args"


def hang_up(connection: Any) -> None:
    """With become, Mitogen resets all but the last hop. For root that leaves none."""
    become, connection.become = connection.become, None
    try:
        connection.reset()
    finally:
        connection.become = become


@contextlib.contextmanager
def logging_in_anew(connection: Any) -> Iterator[None]:
    """Mitogen does not end a connection that ssh shares through a ControlPath. `-S none` overrules any."""
    hang_up(connection)
    if not connection.has_option(SSH_ARGUMENTS):
        yield
        return
    usual = connection.get_option(SSH_ARGUMENTS)
    connection.set_option(SSH_ARGUMENTS, f"{usual or ''} -S none")
    try:
        yield
        hang_up(connection)  # Or Mitogen would keep this one for the next change.
    finally:
        connection.set_option(SSH_ARGUMENTS, usual)
