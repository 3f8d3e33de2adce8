#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: __upgrade_marker
author: fabricops (@fabricops)
version_added: 1.1.0
short_description: Private to the collection's playbooks
description:
  - Notes on a host how far it is in a change that goes from host to host. It may change in any release.
options:
  mark:
    description:
      - V(upgrading) says that the host has yet to pass its upgrade and be resumed.
      - V(updated) says that it has had the site's tasks in an upgrade that has not ended.
      - V(trial) says that it tried a change for the others, and lost ports.
    type: str
    choices: [upgrading, updated, trial]
    default: upgrading
  content:
    description: What the mark holds.
    type: dict
    default: {}
  state:
    description: Whether the host has the mark.
    type: str
    choices: [present, absent]
    default: present
"""

EXAMPLES = r"""
- name: Note that the host is back in service
  fabricops.rdma.__upgrade_marker:
    state: absent
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._core import stored
from ..module_utils._core.changes import Changes
from ..module_utils._core.entry import manage
from ..module_utils._core.host import Host
from ..module_utils._core.options import STATE, Spec
from ..module_utils._core.types import Json

OPTIONS: Spec = {
    "mark": {"type": "str", "choices": ["upgrading", "updated", "trial"], "default": "upgrading"},
    "content": {"type": "dict", "default": {}},
    **STATE,
}


def compare(host: Host, options: Json) -> Changes:
    changes = Changes(host)
    text = stored.record_text(options["content"]) if options["state"] == "present" else None
    changes.file(stored.record_path(options["mark"]), text)
    return changes


def main() -> None:
    manage(AnsibleModule(argument_spec=OPTIONS, supports_check_mode=True), compare)


if __name__ == "__main__":
    main()
