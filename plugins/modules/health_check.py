#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: health_check
author: fabricops (@fabricops)
version_added: 1.1.0
short_description: Install a standing check of the host's RDMA ports
description:
  - Installs C(/usr/local/sbin/fabric-health-check), which needs Python but no Ansible and no controller.
  - It checks ports, rates, PCIe links, keys, addresses, MTUs, error counters and link flaps as C(verify) does, and
    writes metrics for node_exporter.
  - A network that the host does not have yet when it is told of it is not held against the host until it has had it.
    One that differs from O(networks) may be as M(fabricops.rdma.ipoib) last set it up.
options:
  run_from:
    description:
      - V(timer) installs a systemd timer, and V(nhc) adds a check to NHC's configuration.
      - V(slurm) installs the program alone. Name it as C(HealthCheckProgram) in slurm.conf. Once slurmd has started
        it, it looks again each minute until the node is found sound, whatever C(HealthCheckNodeState) is.
    type: list
    elements: str
    choices: [timer, slurm, nhc]
    default: [timer]
  interval:
    description: Seconds between the timer's checks.
    type: int
    default: 60
  drain:
    description: Whether a fault drains the node in Slurm. Only a node that the check has drained is resumed. With
      V(nhc), NHC does both.
    type: bool
    default: false
  slurm_node:
    description: The node's name in Slurm. By default the one that slurmd gives, or the short host name.
    type: str
  slurm_bin:
    description: The folder of C(sinfo) and C(scontrol), if it is not a system one.
    type: path
  boot_grace:
    description: Seconds after a boot in which no fault is held against the node.
    type: int
    default: 300
  metrics_dir:
    description: The folder of node_exporter's textfile collector. By default the usual one, if it is there.
    type: path
  switches:
    description: Whether to write the switches' ports and counters every five minutes too. On a host where the
      collection runs opensm, that is done only while it is master.
    type: bool
    default: false
  ignore:
    description: Codes of findings to leave out.
    type: list
    elements: str
    default: []
  networks:
    description: What the host should have. With none, the ports that have been Active before are expected.
    type: list
    elements: dict
    default: []
    suboptions:
      name:
        description: The network's name.
        type: str
        required: true
      type:
        description: Its kind.
        type: str
        choices: [ipoib, roce, iwarp]
        default: ipoib
      plane:
        description: The InfiniBand subnet that it is on.
        type: str
        default: default
      port:
        description: Its port. By default the only cabled one.
        type: raw
      bond:
        description: The ports of its bond.
        type: list
        elements: raw
        default: []
      rails:
        description: Its ports, if each is used by itself.
        type: list
        elements: dict
        default: []
        suboptions:
          port:
            description: The rail's port.
            type: raw
            required: true
          addresses:
            description: Its addresses, with their prefixes.
            type: list
            elements: str
            default: []
      pkey:
        description: The key of its partition.
        type: raw
      membership:
        description: The port's membership of that.
        type: str
        choices: [full, limited]
      has_interface:
        description: False for ports that carry verbs alone.
        type: bool
        default: true
      addresses:
        description: Its addresses, with their prefixes.
        type: list
        elements: str
        default: []
      subnets:
        description: On Ethernet, where its addresses are.
        type: list
        elements: str
        default: []
      dhcp:
        description: Whether its address is leased.
        type: bool
        default: false
      mode:
        description: Its IPoIB mode.
        type: str
        choices: [datagram, connected]
      mtu:
        description: Its interface's MTU.
        type: int
      expected_rate_gbps:
        description: Its ports' rate. By default the best that each has had, or that most of the other rails have.
        type: float
extends_documentation_fragment:
  - fabricops.rdma.common
  - fabricops.rdma.common.changing
"""

EXAMPLES = r"""
- name: Drain the node when its port is degraded or has lost its address
  fabricops.rdma.health_check:
    drain: true
    networks:
      - {name: default, addresses: [10.20.0.7/16], expected_rate_gbps: 200}
"""

RETURN = r"""
# Only the results that the notes describe.
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._core.entry import manage
from ..module_utils._subjects.health_check.compare import compare
from ..module_utils._subjects.health_check.options import OPTIONS


def main() -> None:
    module = AnsibleModule(argument_spec=OPTIONS, supports_check_mode=True)
    manage(module, compare)


if __name__ == "__main__":
    main()
