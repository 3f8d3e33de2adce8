#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: ipoib
author: fabricops (@fabricops)
version_added: 1.0.0
short_description: Configure IPoIB interfaces
description:
  - Gives this host exactly the networks listed, through NetworkManager, ifupdown, netplan, systemd-networkd or wicked.
  - Compares the running interfaces as well as the files, and takes the least disruptive step. Addresses that it never
    set, such as a failover service's, are left alone.
  - What would keep the interfaces from coming back at boot, such as a disabled back end or another file that overrules
    the module's, is returned as pending. So is an address that only the running interface has.
  - Removing, renumbering or restarting an interface that works needs O(allow_disruption).
requirements:
  - PyYAML, on a host that uses netplan. Debian's and Ubuntu's netplan brings it for the system's Python.
options:
  networks:
    description: Every IPoIB network of this host. Required unless O(state=absent).
    type: list
    elements: dict
    suboptions:
      name:
        description: The network's name.
        type: str
        required: true
      pkey:
        description: The partition's key, such as V(0x8002). If unset, the port's own interface is used.
        type: raw
      exact_pkey:
        description:
          - A port's own interface is in the partition at index 0 of its P_Key table.
          - With this, a network on the default partition gets a child such as C(ib0.ffff) while that is another one.
          - Where that child could not be made, as under wicked, the network is refused already before the key moves.
        type: bool
        default: false
        version_added: 1.1.0
      port:
        description:
          - Port GUID, PCI address, C(device:port) or interface name.
          - Or a port by its kind. V(model=ConnectX-7,rate=400,port=3/8) is the third in PCI order of exactly eight.
          - By default the port that carries this network already, else the only cabled InfiniBand port.
        type: raw
      bond:
        description: Ports for an active-backup bond.
        type: list
        elements: raw
        default: []
      bond_mode:
        description: The kernel offers only V(active-backup) for IPoIB.
        type: str
        default: active-backup
      bond_name:
        description: The bond's interface. By default C(ib-) and the network's name.
        type: str
      rails:
        description: Ports with one interface each. Rails that share a subnet get source routing and ARP settings.
        type: list
        elements: dict
        default: []
        suboptions:
          port:
            description: The rail's port.
            type: raw
            required: true
          addresses:
            description: Its addresses, with prefix length.
            type: list
            elements: str
            default: []
      mode:
        description: V(datagram) or V(connected). ConnectX-4 and later offer only the first.
        type: str
        default: datagram
      mtu:
        description: In bytes. By default 2044, or 65520 when connected.
        type: int
      addresses:
        description: IPv4 and IPv6 addresses, with prefix length.
        type: list
        elements: str
        default: []
      dhcp:
        description: Whether the IPv4 address comes from DHCP.
        type: bool
        default: false
      gateway:
        description: IPv4 default route, with metric 2048 so that it does not displace the management network's.
        type: str
      gateway6:
        description: IPv6 default route.
        type: str
      dns:
        description: Name servers.
        type: list
        elements: str
        default: []
      routes:
        description: Routes, each with C(to) and optionally C(via) and C(metric).
        type: list
        elements: dict
        default: []
      zone:
        description:
          - The firewalld zone of the network's interfaces, such as V(trusted). It has no effect without firewalld.
          - If unset, they stay in the zone that they have.
          - Moving a working interface to a zone that does not accept everything needs O(allow_disruption).
        type: str
        version_added: 1.1.0
  neighbours:
    description:
      - How many addresses of the fabric this host can reach, counted for each of its interfaces.
      - If C(gc_thresh2) or C(gc_thresh3) is below twice that, now or at boot, the three thresholds of that neighbour
        table are raised, now and in C(/etc/sysctl.d). No value is ever lowered.
      - If unset, the tables are left alone. O(state=absent) removes the file.
    type: dict
    version_added: 1.1.0
    suboptions:
      ipv4:
        description: IPv4 addresses.
        type: int
      ipv6:
        description: IPv6 addresses.
        type: int
  provider:
    description: The back end. V(auto) takes the one used before, else the one that has the interfaces, else the
      first that runs. It passes over one that is told to leave them alone.
    type: str
    choices: [auto, networkmanager, ifupdown, netplan, networkd, wicked]
    default: auto
  timeout:
    description: Seconds to wait for the ports to be Active with their P_Keys, and again for an interface to come up.
    type: int
    default: 45
  partial:
    description:
      - What to do if after O(timeout) the fabric is not ready for a network, because its port is not Active or lacks
        the P_Key, or the partition's MTU is too small. The task fails either way.
      - With V(false) nothing is changed. With V(true) that network stays as it is, and the others are configured first.
    type: bool
    default: false
    version_added: 1.1.0
  revert_after:
    description: When Ansible is connected over IPoIB, the seconds after which the host undoes an unconfirmed change.
    type: int
    default: 90
  boot_wait:
    description:
      - Seconds for which a boot waits until every interface has its carrier and addresses. V(0) turns the wait off.
      - The wait comes before C(network-online.target), and so before remote mounts and LNet. It holds up neither SSH
        nor the subnet manager.
    type: int
    default: 300
    version_added: 2.0.0
extends_documentation_fragment:
  - fabricops.rdma.common
  - fabricops.rdma.common.changing
  - fabricops.rdma.common.disruption
  - fabricops.rdma.common.adopt
"""

EXAMPLES = r"""
- name: Configure the port's interface and a storage partition
  fabricops.rdma.ipoib:
    networks:
      - name: default
        addresses: [10.20.0.7/16, "fd00:20::7/64"]
      - name: storage
        pkey: 0x8002
        mtu: 4092
        addresses: [10.21.0.7/16]
"""

RETURN = r"""
provider:
  description: The back end that was used.
  returned: when the ports are known
  type: str
interfaces:
  description: The interfaces that the module keeps, each with C(name), C(kind), C(network), C(mtu) and C(addresses).
  returned: when the ports are known
  type: list
  elements: dict
unready_networks:
  description: The networks that were left as they are, because the fabric is not ready for them.
  returned: when O(partial=true) and there are any
  type: list
  elements: str
  version_added: 1.1.0
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._core.entry import manage
from ..module_utils._core.host import Host
from ..module_utils._subjects.ipoib.compare import compare
from ..module_utils._subjects.ipoib.guard import Guard
from ..module_utils._subjects.ipoib.options import OPTIONS


def main() -> None:
    module = AnsibleModule(argument_spec=OPTIONS, supports_check_mode=True)
    manage(module, compare, then=Guard(Host(), module.params["revert_after"]).arm)


if __name__ == "__main__":
    main()
