#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: boot_image
author: fabricops (@fabricops)
version_added: 1.0.0
short_description: Bring up IPoIB in early boot
description:
  - Configures dracut or initramfs-tools, rebuilds the image when that changes, and returns the kernel arguments.
  - The new image replaces the old one only if it holds the modules.
options:
  address:
    description: An IPv4 address with its prefix length, or with dracut V(dhcp). Required when O(state=present).
    type: str
  gateway:
    description: The default router.
    type: str
  network:
    description: The network whose port is meant. In the model, it supplies the address, key, MTU and gateway too.
    type: str
  port:
    description: A port GUID, PCI address, C(device:port) or interface name. Unset, the only cabled port.
    type: raw
  pkey:
    description: The partition's key.
    type: raw
  mtu:
    description: The interface's MTU.
    type: int
  modules:
    description: Modules to load besides the adapter's driver and C(ib_ipoib).
    type: list
    elements: str
    default: []
  generator:
    description: V(auto) takes initramfs-tools if that is installed.
    type: str
    choices: [auto, dracut, initramfs-tools]
    default: auto
  kernel:
    description: The kernel whose image is rebuilt. Unset, the one that boots next. Later ones follow by themselves.
    type: str
  link_timeout:
    description: Seconds that early boot waits for the link.
    type: int
    default: 120
  write_boot_loader:
    description: Whether to add the arguments to GRUB, through C(grubby), C(update-grub) or C(update-bootloader).
    type: bool
    default: false
extends_documentation_fragment:
  - fabricops.rdma.common
  - fabricops.rdma.common.changing
"""

EXAMPLES = r"""
- name: Prepare an image for a root file system on the storage network
  fabricops.rdma.boot_image:
    address: 10.21.0.7/16
    pkey: 0x8002
  register: boot
"""

RETURN = r"""
kernel_arguments:
  description: What a PXE or HTTP boot server must add to the kernel's command line.
  returned: when O(state=present)
  type: list
  elements: str
image:
  description: The image's path.
  returned: when O(state=present)
  type: str
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._core.entry import manage
from ..module_utils._subjects.boot_image.compare import compare
from ..module_utils._subjects.boot_image.options import OPTIONS


def main() -> None:
    module = AnsibleModule(argument_spec=OPTIONS, supports_check_mode=True)
    manage(module, compare)


if __name__ == "__main__":
    main()
