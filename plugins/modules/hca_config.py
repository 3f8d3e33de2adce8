#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: hca_config
author: fabricops (@fabricops)
version_added: 1.0.0
short_description: Set an NVIDIA adapter's firmware settings
description:
  - Sets values through C(mlxconfig) or C(mstconfig), and installs C(mstflint) if neither is there.
  - A value holds from the next boot, which is returned as pending. If one reboot has not made it current, a power
    cycle is asked for, and no further reboot.
  - O(state=absent) leaves the firmware as it is.
options:
  adapters:
    description: The settings. An item that names an adapter wins over one that does not.
    type: list
    elements: dict
    default: []
    suboptions:
      adapter:
        description:
          - A PCI address, device or interface of the card.
          - Unset, every NVIDIA card but two kinds, which get a note. One carries Ansible's connection or the default
            route. The other has a fixed port type that differs from O(adapters[].port_types).
        type: raw
      port_types:
        description:
          - V(infiniband) or V(ethernet), one for all ports or one for each.
          - On a card that carries traffic, a change needs O(allow_disruption). mlx4 cards switch at once.
          - An mlx4 port that has sensed the wanted type by itself is pinned to it, which needs no consent.
        type: list
        elements: str
        default: []
      virtual_functions:
        description: How many each port may have. V(0) turns SR-IOV off.
        type: int
      boot_rom:
        description: Which boot ROM is offered. V(legacy) is FlexBoot.
        type: str
        choices: [uefi, legacy, both, none]
      settings:
        description:
          - Any other keys, with values by name or by number.
          - Each PCI function has its own value of a few, such as C(PF_TOTAL_SF), C(PCI_WR_ORDERING) and
            C(LEGACY_BOOT_PROTOCOL). An item without O(adapters[].adapter) sets those on every function, and one with
            it on that function alone. Two items for one card may differ only in such keys.
        type: dict
        default: {}
extends_documentation_fragment:
  - fabricops.rdma.common
  - fabricops.rdma.common.changing
  - fabricops.rdma.common.disruption
"""

EXAMPLES = r"""
- name: Make both ports InfiniBand, with SR-IOV
  fabricops.rdma.hca_config:
    adapters:
      - port_types: [infiniband]
        virtual_functions: 8
        settings: {KEEP_IB_LINK_UP_P1: true}
"""

RETURN = r"""
awaiting_power_cycle:
  description: The settings that a reboot did not load, each with its card's address.
  returned: when there are any
  type: list
  elements: str
  version_added: 2.0.0
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._core.entry import manage
from ..module_utils._subjects.hca_config.compare import compare
from ..module_utils._subjects.hca_config.options import OPTIONS


def main() -> None:
    module = AnsibleModule(argument_spec=OPTIONS, supports_check_mode=True)
    manage(module, compare)


if __name__ == "__main__":
    main()
