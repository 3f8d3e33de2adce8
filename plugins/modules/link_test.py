#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: link_test
author: fabricops (@fabricops)
version_added: 1.0.0
short_description: Send test traffic over the fabric
description:
  - Runs pings, the RDMA test tools and perftest, as client or as server, and fails if a test fails.
  - A server is detached, so that the client's task can follow, and ends after O(server_time_limit) at the latest.
  - A test that cannot run is returned as V(not_run), with the reason. Check mode sends only pings and ARP probes.
options:
  tests:
    description: The tests. Pings run side by side, other clients one after another.
    type: list
    elements: dict
    default: []
    suboptions:
      test:
        description: V(ping) is unfragmented. V(duplicate) asks by ARP who else has the address.
        type: str
        required: true
        choices: [ping, duplicate, ibping, rping, rc_pingpong, write_bw, read_bw, send_bw, write_lat, read_lat,
          send_lat]
      id:
        description: Returned with the result.
        type: str
      role:
        description: Which side this host is.
        type: str
        choices: [client, server]
        default: client
      device:
        description: The local RDMA device.
        type: str
      port:
        description: Its port's number.
        type: int
        default: 1
      interface:
        description: The interface that a ping or probe leaves by.
        type: str
      source:
        description: The client's address.
        type: str
      address:
        description: The server's address.
        type: str
      guid:
        description: The server's port GUID, for V(ibping).
        type: str
      gid_index:
        description: The local GID index, on RoCE.
        type: int
      size:
        description: The size of a ping's whole IP packet.
        type: int
      service_port:
        description: The TCP or RDMA port. Servers that run at once need one each.
        type: int
        default: 18515
      rdma_cm:
        description: Whether perftest connects through the RDMA connection manager, as iWARP needs.
        type: bool
        default: false
  ports:
    description: Ports whose error counters to read after the tests.
    type: list
    elements: dict
    default: []
    suboptions:
      device:
        description: The RDMA device.
        type: str
        required: true
      port:
        description: The port's number.
        type: int
        default: 1
      subnet_managers:
        description: Whether to ask the fabric for its subnet managers too.
        type: bool
        default: false
  stop_servers:
    description: First end the servers that earlier calls started.
    type: bool
    default: false
  duration:
    description: Seconds for each bandwidth test. Both sides need the same.
    type: int
    default: 5
  time_limit:
    description: Seconds that a client may take beyond O(duration).
    type: int
    default: 30
  server_time_limit:
    description: Seconds after which a server ends.
    type: int
    default: 120
extends_documentation_fragment:
  - fabricops.rdma.common
  - fabricops.rdma.common.reading
"""

EXAMPLES = r"""
- name: Ping with the full MTU
  fabricops.rdma.link_test:
    tests:
      - {test: ping, address: 10.21.0.8, size: 4092}

- name: Start a bandwidth server
  fabricops.rdma.link_test:
    tests:
      - {test: write_bw, role: server, device: mlx5_0}
  delegate_to: node8

- name: Measure against it
  fabricops.rdma.link_test:
    tests:
      - {test: write_bw, device: mlx5_0, address: 10.21.0.8}
"""

RETURN = r"""
tests:
  description:
    - Each with C(id), C(test), C(role), C(detail) and C(status), which is V(passed), V(failed), V(not_run) or
      V(listening).
    - Measurements add C(bandwidth_gbps) or C(latency_us).
  returned: always
  type: list
  elements: dict
ports:
  description: Each with C(device), C(number), C(error_counters) and C(subnet_managers).
  returned: always
  type: list
  elements: dict
stopped_servers:
  description: How many servers were ended.
  returned: always
  type: int
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._core.entry import answer
from ..module_utils._link_test.options import OPTIONS
from ..module_utils._link_test.run import run_tests


def main() -> None:
    module = AnsibleModule(argument_spec=OPTIONS, supports_check_mode=True)
    answer(module, lambda host, options: run_tests(host, options, module.check_mode))


if __name__ == "__main__":
    main()
