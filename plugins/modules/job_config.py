#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: job_config
author: fabricops (@fabricops)
version_added: 1.1.0
short_description: Tell NCCL and UCX which devices and partition the jobs use
description:
  - Keeps a block in C(/etc/nccl.conf) and in C(ucx.conf), placed so that it counts over a site's own lines, which stay.
  - On EL and SUSE, UCX's block is in C(/usr/etc/ucx/ucx.conf) too, since UCX's RPM replaces the usual file.
  - A unit names the devices again whenever one appears or is renamed.
  - On InfiniBand a service keeps C(NCCL_IB_PKEY) at the key's index, or else at one that makes jobs fail.
  - While a port or the key cannot be found, the files stay as they are and that is returned as pending.
options:
  network:
    description: In the model, the networks that jobs use, of which each host takes the first that it is in. The
      playbooks set O(type), O(ports), O(pkey) and O(subnets) from that.
    type: list
    elements: str
    default: []
  libraries:
    description: Whose files to keep.
    type: list
    elements: str
    choices: [nccl, ucx]
    default: [nccl, ucx]
  bootstrap:
    description: The network, subnet or interface on which NCCL's processes find each other. By default the interface
      of the default route.
    type: str
  service_level:
    description: The jobs' service level. On InfiniBand, 0 by default.
    type: int
  traffic_class:
    description: On RoCE, the whole type-of-service byte. By default the one that M(fabricops.rdma.roce) has set.
    type: int
  peermem:
    description: Whether to keep C(nvidia_peermem) loaded, if the host has an NVIDIA GPU.
    type: bool
    default: false
  ucx_conf:
    description: Where the UCX in use reads its configuration.
    type: path
    default: /etc/ucx/ucx.conf
  type:
    description: The kind of network. V(ipoib) stands for any on InfiniBand.
    type: str
    choices: [ipoib, roce, iwarp]
    default: ipoib
  ports:
    description: The jobs' ports. By default the only cabled InfiniBand port, or the Ethernet ports in O(subnets).
    type: list
    elements: raw
    default: []
  pkey:
    description: The key of the jobs' partition. By default the default partition's.
    type: raw
  subnets:
    description: On Ethernet, where the jobs' addresses are.
    type: list
    elements: str
    default: []
  timeout:
    description: Seconds to wait for an Active port that holds the key.
    type: int
    default: 60
extends_documentation_fragment:
  - fabricops.rdma.common
  - fabricops.rdma.common.changing
"""

EXAMPLES = r"""
- name: Keep the jobs on two rails, in their tenant's partition
  fabricops.rdma.job_config:
    ports: ["0000:18:00.0", "0000:40:00.0"]
    pkey: "0x8010"
    bootstrap: 10.1.0.0/16
"""

RETURN = r"""
# Only the results that the notes describe.
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._core.entry import manage
from ..module_utils._subjects.job_config.compare import compare
from ..module_utils._subjects.job_config.options import OPTIONS


def main() -> None:
    module = AnsibleModule(argument_spec=OPTIONS, supports_check_mode=True)
    manage(module, compare)


if __name__ == "__main__":
    main()
