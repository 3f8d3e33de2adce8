#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: roce
author: fabricops (@fabricops)
version_added: 1.0.0
short_description: Set a RoCE port's version, ToS, flow control and ECN
description:
  - Sets the RDMA connection manager's defaults in configfs, and PFC and trust through C(dcb) or C(mlnx_qos).
  - udev and systemd set them again whenever the device appears. What is unset, or no longer listed, is left as it is.
  - A change of PFC or trust retrains the link, and so needs O(allow_disruption) on an interface that is in use.
options:
  ports:
    description: The settings. An item that names a port wins over one that does not.
    type: list
    elements: dict
    default: []
    suboptions:
      port:
        description: A PCI address, C(device:port) or interface name. Unset, every RoCE port.
        type: raw
      lossless:
        description:
          - Defaults of version 2, ToS 106, trust in DSCP, and PFC on priority 3.
          - Without O(ports[].ecn), it turns ECN on for priority 3 where it can be set, and leaves the others alone.
        type: bool
        default: false
      version:
        description: V(v1) or V(v2).
        type: str
      tos:
        description: The type of service, which is four times the DSCP plus the ECN bits.
        type: int
      pfc:
        description: The priorities that have flow control. The others have none.
        type: list
        elements: int
      trust:
        description: Which field gives a packet its priority.
        type: str
        choices: [pcp, dscp]
      ecn:
        description:
          - The priorities that have congestion control. Only NVIDIA's stacks can set it.
          - The others are turned off only with O(allow_disruption). Until then they stay on, also after a boot.
        type: list
        elements: int
extends_documentation_fragment:
  - fabricops.rdma.common
  - fabricops.rdma.common.changing
  - fabricops.rdma.common.disruption
"""

EXAMPLES = r"""
- name: Make every RoCE port lossless
  fabricops.rdma.roce:
    ports:
      - lossless: true
    allow_disruption: true
"""

RETURN = r"""
# Only the results that the notes describe.
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._core.entry import manage
from ..module_utils._subjects.roce.compare import compare
from ..module_utils._subjects.roce.options import OPTIONS


def main() -> None:
    module = AnsibleModule(argument_spec=OPTIONS, supports_check_mode=True)
    manage(module, compare)


if __name__ == "__main__":
    main()
