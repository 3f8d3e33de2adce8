#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: protocols
author: fabricops (@fabricops)
version_added: 1.0.0
short_description: Enable storage protocols over RDMA
description:
  - Installs, loads and starts what iSER, SRP, NFS over RDMA and NVMe over Fabrics need. It defines no export or mount.
  - The saved iSER and SRP targets are restored at boot once the network is online. Targets that run are left running.
  - The NFS server listens for RDMA on port 20049. Clients need the mount options C(proto=rdma,port=20049).
  - C(srp_daemon) finds SRP targets on InfiniBand only. On RoCE and iWARP, set the target's C(rdma_cm_port) and
    log in at each boot yourself.
  - A protocol that leaves the lists is no longer loaded at boot. Its packages and services stay.
options:
  initiator:
    description: The protocols that the host uses as a client.
    type: list
    elements: str
    choices: [iser, srp, nfs, nvme]
    default: []
  target:
    description: The protocols that the host serves.
    type: list
    elements: str
    choices: [iser, srp, nfs, nvme]
    default: []
  node_description:
    description: What C(rdma-ndd) calls each device. V(%h) is the host's short name, and V(%d) the device's.
    type: str
  firmware:
    description: Whether to install the distribution's firmware package for a card that needs one and lacks it.
    type: bool
    default: true
extends_documentation_fragment:
  - fabricops.rdma.common
  - fabricops.rdma.common.changing
"""

EXAMPLES = r"""
- name: Serve NVMe and NFS over RDMA
  fabricops.rdma.protocols:
    target: [nvme, nfs]
    node_description: "%h %d rack7"
"""

RETURN = r"""
# Only the results that the notes describe.
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._core.entry import manage
from ..module_utils._subjects.protocols.compare import compare
from ..module_utils._subjects.protocols.options import OPTIONS


def main() -> None:
    module = AnsibleModule(argument_spec=OPTIONS, supports_check_mode=True)
    manage(module, compare)


if __name__ == "__main__":
    main()
