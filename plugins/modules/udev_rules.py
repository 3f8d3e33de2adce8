#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: udev_rules
author: fabricops (@fabricops)
version_added: 1.0.0
short_description: Name IPoIB interfaces and RDMA devices, and give access to umad
description:
  - Writes udev rules and applies them to the devices that are there.
  - Another rule that would overrule these at boot is returned as pending. So is a mask or a drop-in on a unit of the
    collection's that udev starts.
options:
  interfaces:
    description: Fixed names for IPoIB interfaces. The rules match the last 8 bytes of the address, the port's GUID.
    type: list
    elements: dict
    default: []
    suboptions:
      name:
        description:
          - The name. Keep it to 10 characters if the port will have P_Key children.
          - Prefer one that the kernel does not give, such as C(ibr0). With C(ib0), on a host with several ports, each
            port waits at boot until its name is free. Any other port that would keep such a name becomes C(ibspare) and
            a number, unless its card has replaced the named one.
          - A name such as C(eth0) is refused, since an Ethernet card may have it first.
        type: str
        required: true
      port:
        description: Port GUID, PCI address or C(device:port). By default the only cabled InfiniBand port.
        type: raw
  device_naming:
    description:
      - How RDMA devices are named. V(kernel) gives C(mlx5_0) and V(pci) gives C(ibp59s0).
      - V(keep) leaves it to the stack's own rule.
    type: str
    choices: [keep, kernel, pci, guid, onboard, fallback]
    default: keep
  umad_group:
    description: A group whose members may use tools such as C(ibping). It is created if it is missing.
    type: str
  umad_mode:
    description: The mode of the umad devices, with O(umad_group). Whoever can write to them can reconfigure the fabric.
    type: raw
    default: "0660"
extends_documentation_fragment:
  - fabricops.rdma.common
  - fabricops.rdma.common.changing
  - fabricops.rdma.common.disruption
  - fabricops.rdma.common.adopt
"""

EXAMPLES = r"""
- name: Call the port ibr0, and let operators run diagnostics
  fabricops.rdma.udev_rules:
    interfaces:
      - {name: ibr0, port: "0000:3b:00.0"}
    umad_group: rdma
"""

RETURN = r"""
# Only the results that the notes describe.
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._core.entry import manage
from ..module_utils._subjects.udev_rules.compare import compare
from ..module_utils._subjects.udev_rules.options import OPTIONS


def main() -> None:
    module = AnsibleModule(argument_spec=OPTIONS, supports_check_mode=True)
    manage(module, compare)


if __name__ == "__main__":
    main()
