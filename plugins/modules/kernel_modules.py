#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: kernel_modules
author: fabricops (@fabricops)
version_added: 1.0.0
short_description: Load RDMA kernel modules, now and at boot
description:
  - Loads the right driver for each RDMA adapter on the PCI bus, the modules that user space needs, and any others.
  - Lists them in C(/etc/modules-load.d), and their parameters in C(/etc/modprobe.d).
  - Under NVIDIA's stack, another vendor's Ethernet adapter is left out with a note, unless its RDMA device is there.
  - If the initramfs of the kernel that boots next holds a module whose parameters change, it is rebuilt, with dracut or
    initramfs-tools. The old image stays until the new one is whole, so C(/boot) needs room for both.
  - Where the kernel lacks its RDMA modules, check mode defers them, since M(fabricops.rdma.rdma_stack) installs those.
  - A loaded module is never reloaded. A parameter that is not yet live is returned as pending.
  - So is another C(modprobe.d) file or a kernel argument that bars a module or overrules a parameter at the next boot.
options:
  modules:
    description: More modules to load. With O(state=absent) and O(allow_disruption), the ones to unload.
    type: list
    elements: str
    default: []
  options:
    description: Parameters, by module. One that the installed module lacks is an error.
    type: dict
    default: {}
  detect:
    description: Whether to add the modules that the host's adapters need.
    type: bool
    default: true
extends_documentation_fragment:
  - fabricops.rdma.common
  - fabricops.rdma.common.changing
  - fabricops.rdma.common.disruption
"""

EXAMPLES = r"""
- name: Load the drivers, with longer IPoIB queues
  fabricops.rdma.kernel_modules:
    modules: [rpcrdma]
    options:
      ib_ipoib: {send_queue_size: 256, recv_queue_size: 512}
"""

RETURN = r"""
modules:
  description: Every module that is loaded at boot.
  returned: when O(state=present)
  type: list
  elements: str
unloaded_modules:
  description: In check mode, the modules that it would load. A real run has loaded them, and gives an empty list.
  returned: when O(state=present)
  type: list
  elements: str
  version_added: 1.1.0
awaited_parameters:
  description: By module and parameter, the running values that the next reboot is to replace.
  returned: when there are any
  type: dict
  version_added: 2.0.0
differing_parameters:
  description: By module and parameter, the running values that differ from the wanted ones although none is new.
  returned: when there are any
  type: dict
  version_added: 2.0.0
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._core.entry import manage
from ..module_utils._subjects.kernel_modules.compare import compare
from ..module_utils._subjects.kernel_modules.options import OPTIONS


def main() -> None:
    module = AnsibleModule(argument_spec=OPTIONS, supports_check_mode=True)
    manage(module, compare)


if __name__ == "__main__":
    main()
