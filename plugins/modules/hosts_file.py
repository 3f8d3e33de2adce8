#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: hosts_file
author: fabricops (@fabricops)
version_added: 1.1.0
short_description: Keep the fabric's names in /etc/hosts
description:
  - Keeps a block in C(/etc/hosts). The site's own lines stay.
  - Where cloud-init writes that file anew at each boot, with C(manage_etc_hosts), its template gets the block too.
  - New names are added freely. Changing or removing a name waits for O(allow_disruption).
options:
  lines:
    description: Each an address and its names.
    type: list
    elements: str
  checksum:
    description: The SHA-256 of the lines, each with its newline. It is enough to compare, and spares sending a large
      fleet's names to each of its hosts.
    type: str
  hosts:
    description:
      - What is known of the named hosts, by the word that stands for each in its names. The playbooks set it.
      - Each has C(planned), its addresses in O(lines); C(held), those that it has; and C(seen), which is false if
        C(held) is only presumed.
      - With it, no name gets an address that its host lacks or leaves one that it has, and other hosts' names stay.
    type: dict
  name_formats:
    description: Regular expressions with a group C(host). The first that matches a name tells which of O(hosts) has it.
    type: list
    elements: str
    default: []
  prune:
    description: Whether to remove the names that belong to none of O(hosts).
    type: bool
    default: false
extends_documentation_fragment:
  - fabricops.rdma.common
  - fabricops.rdma.common.changing
  - fabricops.rdma.common.disruption
"""

EXAMPLES = r"""
- name: Name a server's address on the fabric
  fabricops.rdma.hosts_file:
    lines: [10.21.0.1 oss1-ib0]
"""

RETURN = r"""
# Only the results that the notes describe.
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._core.entry import manage
from ..module_utils._subjects.hosts_file.compare import compare
from ..module_utils._subjects.hosts_file.options import OPTIONS


def main() -> None:
    module = AnsibleModule(argument_spec=OPTIONS, supports_check_mode=True)
    manage(module, compare)


if __name__ == "__main__":
    main()
