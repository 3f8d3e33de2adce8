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
    msg: "{{ lookup('fabricops.rdma._run', 'hosts', 'ipoib') }}"
"""

RETURN = r"""
_raw:
  description: The answer.
  type: raw
"""

from typing import Any

from ansible.plugins.lookup import LookupBase

from ..plugin_utils._run.stages import answer
from ..plugin_utils._run.store import Store


class LookupModule(LookupBase):
    def run(self, terms: Any, variables: Any = None, **kwargs: Any) -> list[Any]:
        question, subject = [*map(str, terms), ""][:2]
        return [answer(Store(), question, subject)]
