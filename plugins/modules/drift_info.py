#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: drift_info
author: fabricops (@fabricops)
version_added: 1.0.0
short_description: Tell in one call how a host differs from what is wanted
description:
  - Runs the other modules' own comparisons, of the live and of the persistent state, and changes nothing.
  - A module whose option is unset is not asked. Give V({}) for its defaults.
options:
  rdma_stack:
    description: Options of M(fabricops.rdma.rdma_stack).
    type: dict
  hca_config:
    description: Options of M(fabricops.rdma.hca_config).
    type: dict
  kernel_modules:
    description: Options of M(fabricops.rdma.kernel_modules).
    type: dict
  udev_rules:
    description: Options of M(fabricops.rdma.udev_rules).
    type: dict
  memlock:
    description: Options of M(fabricops.rdma.memlock).
    type: dict
  sriov:
    description: Options of M(fabricops.rdma.sriov).
    type: dict
  soft_rdma:
    description: Options of M(fabricops.rdma.soft_rdma).
    type: dict
  roce:
    description: Options of M(fabricops.rdma.roce).
    type: dict
  protocols:
    description: Options of M(fabricops.rdma.protocols).
    type: dict
  opensm:
    description: Options of M(fabricops.rdma.opensm).
    type: dict
  opa_fm:
    description: Options of M(fabricops.rdma.opa_fm).
    type: dict
  ipoib:
    description: Options of M(fabricops.rdma.ipoib).
    type: dict
  boot_image:
    description: Options of M(fabricops.rdma.boot_image).
    type: dict
  health_check:
    description: Options of M(fabricops.rdma.health_check).
    type: dict
    version_added: 1.1.0
  hca_firmware:
    description: Options of M(fabricops.rdma.hca_firmware).
    type: dict
    version_added: 1.1.0
  job_config:
    description: Options of M(fabricops.rdma.job_config).
    type: dict
    version_added: 1.1.0
  lnet:
    description: Options of M(fabricops.rdma.lnet).
    type: dict
    version_added: 1.1.0
  hosts_file:
    description: Options of M(fabricops.rdma.hosts_file).
    type: dict
    version_added: 1.1.0
  opensm_keys:
    description: The C(keys) of M(fabricops.rdma.opensm). Here they are never logged.
    type: dict
    default: {}
  diagnose:
    description: Whether to return RV(health).
    type: bool
    default: false
  find_masters:
    description: Whether O(diagnose) also asks each Active port for its subnet's master, which tells subnets apart.
    type: bool
    default: false
    version_added: 1.1.0
  next_boot:
    description: Whether O(diagnose) also says what would keep the running fabric from coming back after a reboot.
    type: bool
    default: false
    version_added: 2.0.0
  describe:
    description: Whether to return RV(configuration).
    type: bool
    default: false
extends_documentation_fragment:
  - fabricops.rdma.common
  - fabricops.rdma.common.reading
"""

EXAMPLES = r"""
- name: Look for changes made by hand
  fabricops.rdma.drift_info:
    memlock: {}
    ipoib:
      networks:
        - {name: default, addresses: [10.20.0.7/16]}
  register: audit
  failed_when: audit.drifted | length > 0
"""

RETURN = r"""
drifted:
  description: The modules that have something to change, something pending, or an error.
  returned: success
  type: list
  elements: str
drift:
  description:
    - For each module asked, its C(changes), C(pending), C(deferred), C(notes), C(error), and own C(result).
    - Since 1.1.0, C(differing_lines) has the first differing line of each of the collection's own files that would be
      updated, as C(change), C(found) and C(wanted). Lines are cut to 200 characters, and keys and logins are hidden.
  returned: success
  type: dict
facts:
  description: What M(fabricops.rdma.rdma_facts) gives as C(rdma).
  returned: success
  type: dict
ledgers:
  description:
    - On a subnet manager, the C(partitions) and C(hosts) that it knows, by plane. A stand-in also has C(stand_in_for).
    - Since 2.0.0, its C(checksum) is what M(fabricops.rdma.opensm) takes as C(ledger_checksum).
    - A ledger that cannot be read is left out, and the C(error) of C(opensm) in RV(drift) says why.
  returned: success
  type: dict
health:
  description:
    - Loaded modules, kernel messages, limits and more, from which the verification draws its findings.
    - Since 1.1.0, C(stands_in_for) names by plane the subnet managers for which this host stands in.
    - With O(next_boot), C(next_boot) lists problems, each with C(what), C(is_certain) and C(concerns).
    - With O(next_boot), C(next_kernel) has the C(release) and any C(problem) of another kernel that will boot.
  returned: when O(diagnose=true)
  type: dict
configuration:
  description: Routes, subnet managers' files and module parameters, whoever wrote them, for the C(discover) playbook.
  returned: when O(describe=true)
  type: dict
"""

# Mitogen knows a Python module by the words "from ansible.module_utils.basic".
from ..module_utils._core.discreet import DiscreetModule
from ..module_utils._core.entry import answer
from ..module_utils._subjects.audit import OPTIONS, audit


def main() -> None:
    module = DiscreetModule(argument_spec=OPTIONS, supports_check_mode=True)
    answer(module, audit)


if __name__ == "__main__":
    main()
