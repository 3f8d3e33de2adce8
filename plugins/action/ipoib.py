# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Runs the ipoib module, and tells the host over a new connection that it can still be reached."""

from __future__ import annotations

import contextlib
import shlex
from collections.abc import Iterator
from typing import Any, cast

from ansible.errors import AnsibleConnectionFailure
from ansible.plugins.action import normal

from ..plugin_utils._ansible.actions import RecordedAction
from ..plugin_utils._run.call import Result

SSH_ARGUMENTS = "ssh_extra_args"


class ActionModule(RecordedAction, normal.ActionModule):
    def hang_up(self) -> None:
        """With become, Mitogen resets all but the last hop. For root that leaves none."""
        become, self._connection.become = self._connection.become, None
        try:
            self._connection.reset()
        finally:
            self._connection.become = become

    @contextlib.contextmanager
    def logging_in_anew(self) -> Iterator[None]:
        """Mitogen does not end a connection that ssh shares through a ControlPath. `-S none` overrules any."""
        connection = self._connection
        self.hang_up()
        if not connection.has_option(SSH_ARGUMENTS):
            yield
            return
        usual = connection.get_option(SSH_ARGUMENTS)
        connection.set_option(SSH_ARGUMENTS, f"{usual or ''} -S none")
        try:
            yield
            self.hang_up()  # Or Mitogen would keep this one for the next change.
        finally:
            connection.set_option(SSH_ARGUMENTS, usual)

    def confirm(self, path: str) -> bool:
        try:
            with self.logging_in_anew():
                return bool(self._low_level_execute_command(f"rm {shlex.quote(path)}")["rc"] == 0)
        except AnsibleConnectionFailure:
            return False

    def change(self, tmp: Any, task_vars: Any) -> Result:
        result = normal.ActionModule.run(self, tmp, task_vars)
        path = result.pop("confirm_by_deleting", None)
        if path and not self.confirm(path):
            message = (
                "Ansible is connected through an interface that was changed, and could not connect again in time. "
                "The host restores its previous configuration by itself. Connect by another network for this change."
            )
            result.update(failed=True, msg=message)
        return cast("Result", result)
