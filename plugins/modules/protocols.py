#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: protocols
author: fabricops (@fabricops)
version_added: 1.0.0
short_description: x
description: [x]
extends_documentation_fragment:
  - fabricops.rdma.common
  - fabricops.rdma.common.changing
"""

EXAMPLES = r"""

"""

RETURN = r"""
# Only the results that the notes describe.
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._core.entry import manage
from ..module_utils._protocols.compare import compare
from ..module_utils._protocols.options import OPTIONS


def main() -> None:
    module = AnsibleModule(argument_spec=OPTIONS, supports_check_mode=True)
    manage(module, compare)


if __name__ == "__main__":
    main()
