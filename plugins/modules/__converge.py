#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: __converge
author: fabricops (@fabricops)
version_added: 1.1.0
short_description: Private to the collection's playbooks and roles
description:
  - Does the work of several changing modules in one execution, and stops at the first that fails.
  - It may change in any release.
options:
  modules:
    description: Each one's options, by its name. In a role, the action reads them from the role's variables.
    type: dict
    default: {}
  may_reboot:
    description: Whether to stop after the drivers if a reboot is due.
    type: bool
    default: false
  reboot_due:
    description: Whether one is due already.
    type: bool
    default: false
  skip_checks:
    description: With V(boot_kernel) or V(root_in_memory), that does not keep the host from its reboot.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: Write the udev rules, and set the locked-memory limit
  fabricops.rdma.__converge:
    modules: {udev_rules: {}, memlock: {}}
"""

# Mitogen knows a Python module by the words "from ansible.module_utils.basic".
from ..module_utils._core.discreet import DiscreetModule
from ..module_utils._core.entry import answer
from ..module_utils._subjects.together import OPTIONS, change_each


def main() -> None:
    module = DiscreetModule(argument_spec=OPTIONS, supports_check_mode=True)
    answer(module, lambda host, options: change_each(module, host, options))


if __name__ == "__main__":
    main()
