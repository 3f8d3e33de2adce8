#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: __change
author: fabricops (@fabricops)
version_added: 1.1.0
short_description: Private to the collection's modules
description:
  - The action behind the modules that change a host. It records their results for a playbook's report.
  - It is never named in a task, and may change in any release.
"""

EXAMPLES = r"""
- name: Use a module that has this action
  fabricops.rdma.memlock:
"""
