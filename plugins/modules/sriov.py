#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: sriov
author: fabricops (@fabricops)
version_added: 1.0.0
short_description: Make virtual functions with stable GUIDs
description:
  - Makes virtual functions. On InfiniBand each gets a node GUID and a port GUID that are derived from its card's.
  - On Ethernet, mlx5 gives a function a node GUID, which RDMA-CM needs, only with a MAC address. So a function that has
    none gets one that is derived from its port's. One that a hypervisor or a pod has set stays.
  - udev and systemd make them again whenever the device appears.
  - A function that is up, open in a program, in a container or bound to VFIO is neither destroyed nor changed without
    O(allow_disruption).
options:
  adapters:
    description: The settings. An item that names an adapter wins over one that does not.
    type: list
    elements: dict
    default: []
    suboptions:
      count:
        description: How many functions.
        type: int
        required: true
      adapter:
        description: A PCI address, device or interface. Unset, every InfiniBand adapter, or failing those every one.
        type: raw
      link_policy:
        description:
          - Whether a function's link follows the port's, or is always up or down.
          - On a card in switchdev mode it follows the function's representor, and only V(auto) is accepted.
        type: str
        choices: [auto, enable, disable]
        default: auto
      join_partitions:
        description: In the C(site) playbook, whether the functions become members of their host's partitions.
        type: bool
        default: false
extends_documentation_fragment:
  - fabricops.rdma.common
  - fabricops.rdma.common.changing
  - fabricops.rdma.common.disruption
"""

EXAMPLES = r"""
- name: Make four functions on one card
  fabricops.rdma.sriov:
    adapters:
      - {adapter: "0000:41:00.0", count: 4}
"""

RETURN = r"""
functions:
  description: The C(adapter), C(number), C(node_guid) and C(port_guid) of each InfiniBand function.
  returned: success
  type: list
  elements: dict
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._core.entry import manage
from ..module_utils._subjects.sriov.compare import compare
from ..module_utils._subjects.sriov.options import OPTIONS


def main() -> None:
    module = AnsibleModule(argument_spec=OPTIONS, supports_check_mode=True)
    manage(module, compare)


if __name__ == "__main__":
    main()
