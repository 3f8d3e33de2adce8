#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: __ufm_ledger
author: fabricops (@fabricops)
version_added: 2.0.0
short_description: Private to the collection's playbooks
description:
  - Keeps on a host which of UFM's partitions and members are the collection's. It may change in any release.
options:
  planes:
    description: What the host is to keep, by plane.
    type: dict
    required: true
  surveyed:
    description: What it kept when the run read it. Whatever another run has added since then stays.
    type: dict
    default: {}
"""

EXAMPLES = r"""
- name: Keep nothing
  fabricops.rdma.__ufm_ledger:
    planes: {}
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._core.entry import manage
from ..module_utils._subjects.ufm_ledger.compare import compare
from ..module_utils._subjects.ufm_ledger.options import OPTIONS


def main() -> None:
    manage(AnsibleModule(argument_spec=OPTIONS, supports_check_mode=True), compare)


if __name__ == "__main__":
    main()
