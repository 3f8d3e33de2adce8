# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Runs the ipoib module, and tells the host over a new connection that it can still be reached."""

from __future__ import annotations

import shlex
from typing import Any, cast

from ansible.errors import AnsibleConnectionFailure
from ansible.plugins.action import normal

from ..plugin_utils._ansible.actions import RecordedAction
from ..plugin_utils._ansible.logins import logging_in_anew
from ..plugin_utils._run.call import Result


class ActionModule(RecordedAction, normal.ActionModule):
    def confirm(self, path: str) -> bool:
        try:
            with logging_in_anew(self._connection):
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
