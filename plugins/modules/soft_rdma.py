#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: soft_rdma
author: fabricops (@fabricops)
version_added: 1.0.0
short_description: Add Soft-RoCE and Soft-iWARP links
description:
  - Adds software RDMA devices on existing Ethernet interfaces. systemd adds them again whenever the interface appears.
  - A link that the module made and that has left the list is deleted, with O(allow_disruption).
  - On Linux 6.1, a Soft-iWARP port that is added before its interface has a carrier stays Down. So the carrier gets
    30 seconds to come. If it comes later, the module makes the link anew, with O(allow_disruption).
options:
  links:
    description: Every link, one for each interface at most.
    type: list
    elements: dict
    default: []
    suboptions:
      interface:
        description: The Ethernet interface.
        type: str
        required: true
      type:
        description: V(roce) or V(iwarp), or by their drivers' names V(rxe) or V(siw).
        type: str
        default: roce
      name:
        description: The device's name. Unset, an existing link keeps its own, and a new one is named as in V(rxe_eth0).
        type: str
extends_documentation_fragment:
  - fabricops.rdma.common
  - fabricops.rdma.common.changing
  - fabricops.rdma.common.disruption
"""

EXAMPLES = r"""
- name: Add Soft-RoCE
  fabricops.rdma.soft_rdma:
    links:
      - interface: eth1
"""

RETURN = r"""
links:
  description: The C(name), C(type) and C(interface) of each link.
  returned: success
  type: list
  elements: dict
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._core.entry import manage
from ..module_utils._subjects.soft_rdma.compare import compare
from ..module_utils._subjects.soft_rdma.options import OPTIONS


def main() -> None:
    module = AnsibleModule(argument_spec=OPTIONS, supports_check_mode=True)
    manage(module, compare)


if __name__ == "__main__":
    main()
