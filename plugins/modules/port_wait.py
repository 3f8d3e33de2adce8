#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: port_wait
author: fabricops (@fabricops)
version_added: 1.0.0
short_description: Wait for RDMA ports to become Active
description:
  - Waits for the ports named, or else for every cabled one. On failure it tells a missing cable from a missing subnet
    manager. Check mode does not wait.
options:
  ports:
    description: Port GUIDs, PCI addresses, C(device:port) or interface names.
    type: list
    elements: raw
    default: []
  networks:
    description: Networks as M(fabricops.rdma.ipoib) takes them, whose ports to wait for. One port of a bond is enough.
    type: list
    elements: dict
    default: []
  state:
    description: V(linked) needs only a cable; V(active) also needs a subnet manager.
    type: str
    choices: [active, linked]
    default: active
  timeout:
    description: In seconds.
    type: int
    default: 120
extends_documentation_fragment:
  - fabricops.rdma.common
  - fabricops.rdma.common.reading
"""

EXAMPLES = r"""
- name: Wait for the subnet manager
  fabricops.rdma.port_wait:
    timeout: 300
"""

RETURN = r"""
ports:
  description: The ports that were watched, as M(fabricops.rdma.rdma_facts) shows them.
  returned: always
  type: list
  elements: dict
deferred:
  description: In check mode, what is not ready yet.
  returned: success
  type: list
  elements: str
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._core.entry import answer
from ..module_utils._subjects.ipoib.port_wait import OPTIONS, wait_for_ports


def main() -> None:
    module = AnsibleModule(argument_spec=OPTIONS, supports_check_mode=True)
    answer(module, lambda host, options: wait_for_ports(host, options, module.check_mode))


if __name__ == "__main__":
    main()
