#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: opa_fm
author: fabricops (@fabricops)
version_added: 1.0.0
short_description: Run the Omni-Path fabric manager
description:
  - Installs opa-fm without starting it, sets elements of C(/etc/opa-fm/opafm.xml), has the manager's own checker read
    the file, and runs it until the port is Active.
  - Refuses an InfiniBand port, and a host that runs opensm.
options:
  port:
    description: Port GUID, PCI address, C(device:port) or interface. By default the only cabled port.
    type: raw
  priority:
    description: 0 to 15. The highest becomes master.
    type: int
    default: 14
  settings:
    description: Values by path of elements. C(Fm) means the first instance.
    type: dict
    default: {}
  timeout:
    description: Seconds to wait for the port.
    type: int
    default: 180
extends_documentation_fragment:
  - fabricops.rdma.common
  - fabricops.rdma.common.changing
  - fabricops.rdma.common.disruption
  - fabricops.rdma.common.adopt
"""

EXAMPLES = r"""
- name: Run the fabric manager
  fabricops.rdma.opa_fm:
    settings:
      Common/Sm/SweepInterval: 120
"""

RETURN = r"""
daemon_actions:
  description: What was done to the daemons, in order. Each is C(start), C(reload), C(restart) or C(stop).
  returned: when there was something
  type: list
  elements: str
  version_added: 1.1.0
guid:
  description: The GUID of the manager's port.
  returned: when it is installed
  type: str
unit:
  description: Its systemd unit.
  returned: when it is installed
  type: str
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._core.entry import manage
from ..module_utils._subjects.opa_fm.compare import compare
from ..module_utils._subjects.opa_fm.options import OPTIONS


def main() -> None:
    module = AnsibleModule(argument_spec=OPTIONS, supports_check_mode=True)
    manage(module, compare)


if __name__ == "__main__":
    main()
