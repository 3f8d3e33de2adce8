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

from functools import partial
from typing import Any

from ansible.errors import AnsibleError
from ansible.plugins.lookup import LookupBase

from ..plugin_utils._ansible import command_line, glue
from ..plugin_utils._ansible.host_variables import plain
from ..plugin_utils._run.questions import answer
from ..plugin_utils._run.state import Runs


class LookupModule(LookupBase):
    def run(self, terms: Any, variables: Any = None, **kwargs: Any) -> list[Any]:
        question, *subjects = (str(plain(term)) for term in terms)
        state = glue.find_run(variables, self._templar)
        if not state.has_begun and not Runs().has("of_the_playbook") and (reason := command_line.why_it_cannot_start()):
            raise AnsibleError(reason)
        return [answer(state, question, subjects, partial(command_line.hosts_to_list, self._loader, self._templar))]
