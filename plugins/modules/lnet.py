#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: lnet
author: fabricops (@fabricops)
version_added: 1.1.0
short_description: Put Lustre's LNet on the fabric's interfaces
description:
  - Keeps a block in C(/etc/lnet.conf), and the module option C(networks) unless the site sets that itself.
  - It does not install or start LNet. One that runs with other interfaces is restarted only with
    O(allow_disruption), and never while Lustre is mounted.
options:
  nets:
    description: LNet's networks.
    type: list
    elements: dict
    default: []
    suboptions:
      network:
        description: The network of M(fabricops.rdma.ipoib) whose interface, bond or rails it uses.
        type: str
      net:
        description: Its name, which must be the servers'.
        type: str
        default: o2ib0
      interfaces:
        description: Its interfaces, in place of those of O(nets[].network).
        type: list
        elements: str
        default: []
      subnets:
        description: Where the addresses of its interfaces are, for those that the collection does not set up.
        type: list
        elements: str
        default: []
extends_documentation_fragment:
  - fabricops.rdma.common
  - fabricops.rdma.common.changing
  - fabricops.rdma.common.disruption
"""

EXAMPLES = r"""
- name: Reach the servers of o2ib1 over the storage network
  fabricops.rdma.lnet:
    nets:
      - {network: storage, net: o2ib1}
"""

RETURN = r"""
blocking_mounts:
  description: The Lustre mounts that keep LNet from being restarted with its new networks.
  returned: when there are any
  type: list
  elements: str
  version_added: 2.0.0
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._core.entry import manage
from ..module_utils._subjects.lnet.compare import compare
from ..module_utils._subjects.lnet.options import OPTIONS


def main() -> None:
    module = AnsibleModule(argument_spec=OPTIONS, supports_check_mode=True)
    manage(module, compare)


if __name__ == "__main__":
    main()
