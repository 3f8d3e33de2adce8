# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
name: _run
author: fabricops (@fabricops)
version_added: 1.0.0
short_description: Private to the collection's playbooks
description:
  - Tells a play its hosts and batches, and a host its work. It may change in any release.
options:
  _terms:
    description: The question, and what it is about.
    type: list
    elements: str
    required: true
"""

EXAMPLES = r"""
- name: Show the hosts that need their IPoIB changed
  ansible.builtin.debug:
    msg: "{{ lookup('fabricops.rdma._run', 'hosts_to_change', 'ipoib') }}"
"""

RETURN = r"""
_raw:
  description: The answer.
  type: raw
"""

from typing import Any

from ansible import context
from ansible.errors import AnsibleError
from ansible.inventory.manager import InventoryManager
from ansible.plugins.lookup import LookupBase
from ansible.vars.manager import VariableManager

from ..module_utils._core.values import Problems
from ..plugin_utils._ansible import glue
from ..plugin_utils._ansible.host_variables import plain
from ..plugin_utils._model.building import fabric_variables
from ..plugin_utils._run import partial_starts
from ..plugin_utils._run.questions import answer
from ..plugin_utils._run.state import Runs


class LookupModule(LookupBase):
    def hosts_to_list(self) -> list[str]:
        """For --list-hosts, which runs no task: those that a play may be for."""
        if not context.CLIARGS.get("listhosts"):
            return []
        hosts = InventoryManager(self._loader, sources=list(context.CLIARGS["inventory"]))
        inventory = glue.read_inventory(VariableManager(self._loader, hosts), self._templar, {}, None, None)
        return list(fabric_variables(inventory, Problems()))

    def refuse_a_partial_start(self) -> None:
        given = context.CLIARGS
        is_listing = any(given.get(flag) for flag in ("listhosts", "listtasks", "listtags", "syntax"))
        if is_listing or Runs().has("of_the_playbook"):
            return
        if message := partial_starts.refusal(given.get("skip_tags") or (), given.get("start_at_task")):
            raise AnsibleError(message)

    def run(self, terms: Any, variables: Any = None, **kwargs: Any) -> list[Any]:
        question, *subjects = (str(plain(term)) for term in terms)
        state = glue.find_run(variables, self._templar)
        if not state.has_begun:
            self.refuse_a_partial_start()
        return [answer(state, question, subjects, self.hosts_to_list)]
