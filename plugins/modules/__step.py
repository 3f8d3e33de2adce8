#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: __step
author: fabricops (@fabricops)
version_added: 1.0.0
short_description: Private to the collection's playbooks and roles
description:
  - Runs one step of a playbook on the controller, such as planning or reporting. It may change in any release.
options:
  step:
    description: The step's name.
    type: str
    required: true
"""

EXAMPLES = r"""
- name: Write the reports
  fabricops.rdma.__step:
    step: report
"""
