#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: __upgrade_marker
author: fabricops (@fabricops)
version_added: 1.1.0
short_description: Private to the collection's upgrade playbook
description:
  - Notes on a host that it has yet to pass its upgrade and be resumed. It may change in any release.
options:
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
from ..module_utils._core.options import STATE
from ..module_utils._core.types import Json


def compare(host: Host, options: Json) -> Changes:
    changes = Changes(host)
    changes.file(stored.record_path("upgrading"), stored.record_text({}) if options["state"] == "present" else None)
    return changes


def main() -> None:
    manage(AnsibleModule(argument_spec=STATE, supports_check_mode=True), compare)


if __name__ == "__main__":
    main()
