# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The action of the changing modules that need none of their own. meta/runtime.yml leads here."""

from __future__ import annotations

from typing import Any, cast

from ansible.plugins.action import normal

from ..plugin_utils._ansible.actions import RecordedAction
from ..plugin_utils._run.call import Result


class ActionModule(RecordedAction, normal.ActionModule):
    def change(self, tmp: Any, task_vars: Any) -> Result:
        return cast("Result", normal.ActionModule.run(self, tmp, task_vars))
