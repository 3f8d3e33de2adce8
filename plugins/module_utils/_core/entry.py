"""The door between AnsibleModule and the rest: the one place where errors become failed tasks."""

from __future__ import annotations

import contextlib
import copy
import os
import signal
from collections.abc import Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, Callable, NoReturn

from . import compiling  # noqa: F401  # pylint: disable=unused-import  # It speeds up the imports that follow.
from .changes import Change, Changes
from .converge import LOCK_WAIT_S, Compare, Transaction, converge, exclusive, look, seconds, undone_on_failure
from .errors import FabricError
from .host import Host
from .secrets import without_logins
from .types import Json, OptionsT

if TYPE_CHECKING:
    from ansible.module_utils.basic import AnsibleModule

Sequel = Callable[[Host, Transaction], Json]  # It sees the finished transaction while the host is still locked.


def atomic_move(module: AnsibleModule, source: str, destination: str) -> None:
    """Ansible's, but failing with OSError. It calls fail_json, which would exit before anything is rolled back."""

    def fail(msg: str, **_details: object) -> NoReturn:
        raise RuntimeError(msg)

    raising = copy.copy(module)
    raising.fail_json = fail
    try:
        raising.atomic_move(source, destination)
    except OSError:
        raise
    except Exception as error:  # Newer cores raise this very class.
        cause = error.__context__
        if isinstance(cause, OSError):
            raise OSError(cause.errno, cause.strerror) from error
        raise OSError(str(error)) from error
    os.utime(destination)  # Some cores copy the old file's time, by which daemons tell what to read again.


def failure_of(error: FabricError | OSError) -> Json:
    if isinstance(error, FabricError):
        return {"msg": without_logins(str(error)), **error.details}
    return {
        "msg": f"{error}. This module needs root: set become." if isinstance(error, PermissionError) else str(error)
    }


def answer(module: AnsibleModule, work: Callable[[Host, Any], Mapping[str, object]]) -> None:
    """End the task with what `work` gives. It gets the module's options, in the type that it declares for them."""
    try:
        result = work(Host(atomic_move=partial(atomic_move, module)), module.params)
    except (FabricError, OSError) as error:
        module.fail_json(**failure_of(error))
    else:
        module.exit_json(**{"changed": False, **result})


def outcome(steps: list[Change], last: Changes, with_diff: bool) -> Json:
    result = {**last.report, **last.describe(), "changed": bool(steps), "changes": [step.summary for step in steps]}
    result["reboot_required"] = any(entry["needs"] == "reboot" for entry in last.pending)
    if actions := [step.daemon_action for step in steps if step.daemon_action]:
        result["daemon_actions"] = actions
    if with_diff and steps:
        result["diff"] = [step.diff or {"prepared": f"* {step.summary}\n"} for step in steps]
    return result


@contextlib.contextmanager
def outlasting_the_connection(transaction: Transaction) -> Iterator[None]:
    """A change must not stop halfway. When the connection drops, a terminal sends SIGHUP, and Mitogen SIGTERM."""

    def end_unless_begun(number: int, _frame: object) -> None:
        if not transaction.started:
            raise SystemExit(128 + number)

    previous = {number: signal.signal(number, end_unless_begun) for number in (signal.SIGHUP, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def change(
    module: AnsibleModule, host: Host, compare: Compare[OptionsT], options: OptionsT, then: Sequel | None = None
) -> Json:
    if module.check_mode:
        changes = look(host, compare, options)
        to_come = [Change(summary, lambda: None) for summary in changes.preview]
        return outcome(changes.steps + to_come, changes, module._diff)
    transaction = Transaction()
    lock = exclusive(host, seconds(options, "install_timeout", LOCK_WAIT_S))
    with outlasting_the_connection(transaction), lock, host.originals.held():
        last = converge(host, compare, options, transaction)
        with undone_on_failure(host, transaction):
            extra = then(host, transaction) if then else {}
    result = {**outcome(transaction.started, last, module._diff), **extra}
    if last.left_undone:
        raise FabricError("\n".join(dict.fromkeys(last.left_undone)), **result)
    return result


def manage(module: AnsibleModule, compare: Compare[OptionsT], then: Sequel | None = None) -> None:
    """Run a changing module."""
    answer(module, lambda host, options: change(module, host, compare, options, then))
