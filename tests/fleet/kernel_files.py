"""What /sys, /proc and systemd's part of /run show of a host's state."""

import ipaddress
import uuid
from typing import NamedTuple

from stand_ins import sysfs

from . import links, subnet

PCI = "/sys/bus/pci/devices"
STATES = {"down": "1: DOWN", "init": "2: INIT", "active": "4: ACTIVE"}
CAPABILITIES = 0xA651E848
IS_SUBNET_MANAGER = 0x2
IS_SM_DISABLED = 0x400
SYSCTLS = ("promote_secondaries", "arp_ignore", "arp_announce", "arp_filter", "rp_filter", "accept_local")
SYSCTLS += ("forwarding", "proxy_arp", "proxy_arp_pvlan", "ignore_routes_with_linkdown")

NEIGHBOUR_LIMITS = {
    f"net/{family}/neigh/default/gc_thresh{number}": limit
    for family in ("ipv4", "ipv6")
    for number, limit in enumerate((128, 512, 1024), 1)
}


class Symlink(NamedTuple):
    target: str


def under(folder, files):
    return {f"{folder}/{name}": content for name, content in files.items()}


def colon_groups(value, size):
    return value.to_bytes(size, "big").hex(":", 2)


def pci_function(host, port):
    vendor, device = port.card.ids.split(":")
    files = {"vendor": f"0x{vendor}", "device": f"0x{device}", "numa_node": 0}
    files["class"] = "0x020700" if host.machine.is_infiniband(port) else "0x020000"
    speed, width = port.card.pcie
    files.update(current_link_speed=speed, max_link_speed=speed, max_link_width=width)
    files["current_link_width"] = port.pcie_width or width
    if port.card.driver in host.live.modules:
        files["driver"] = Symlink(f"/sys/bus/pci/drivers/{port.card.driver}")
    if port.card.has_nvlink_mark and port.pci_address.endswith(".2"):  # Only some functions carry the mark.
        files["vpd"] = b"\x82\x10\x00NVIDIA ConnectX-7\x90VA\x20MLX:MN=MLNX:SMDL=SW_MNG:MODL=C7010Z\x78"
    return under(f"{PCI}/{port.pci_address}", files)


def rdma_port(host, port):
    state = subnet.state_of(host.store, port)
    prefix = state.manager.prefix if state.manager else subnet.DEFAULT_PREFIX
    is_managing = any(own.guid == port.guid and own.unit for own in host.live.processes.values())
    is_managing |= port.card.nvlink and state.lid == state.sm_lid
    files = {
        "state": STATES[state.state],
        "phys_state": "2: Polling" if state.state == "down" else "5: LinkUp",
        "rate": "10 Gb/sec (4X SDR)" if state.state == "down" else port.rate or port.card.rate,
        "lid": hex(state.lid),
        "sm_lid": hex(state.sm_lid),
        "lid_mask_count": state.manager.lmc if state.manager else 0,
        "link_layer": "InfiniBand",
        "cap_mask": hex(CAPABILITIES | IS_SUBNET_MANAGER if is_managing else CAPABILITIES),
        "gids/0": colon_groups(prefix << 64 | port.guid, 16),
        "counters/symbol_error": 0,
        "counters/link_downed": 0,
        **port.counters,
        **{f"pkeys/{index}": f"0x{key:04x}" for index, key in enumerate([*state.pkeys, 0])},
    }
    if not host.machine.is_infiniband(port):
        interface = next(link.name for link in host.live.links.values() if link.guid == port.guid)
        files.update({"link_layer": "Ethernet", "lid": "0x0", "phys_state": "3: Disabled"})
        files.update({"gid_attrs/types/0": "IB/RoCE v1", "gid_attrs/ndevs/0": interface})
        files.update(roce_port(host, port, host.live.links[interface]))
    return files


def roce_port(host, port, link):
    """Each address has a GID for either version."""
    files = {}
    if links.has_carrier(host, link):
        files.update(state=STATES["active"], phys_state="5: LinkUp", rate=port.rate or port.card.rate)
    gids = [(address, kind) for address in link.addresses for kind in ("IB/RoCE v1", "RoCE v2")]
    for index, (address, kind) in enumerate(gids, 2):
        files[f"gids/{index}"] = colon_groups(0xFFFF << 32 | int(ipaddress.ip_interface(address).ip), 16)
        files.update({f"gid_attrs/types/{index}": kind, f"gid_attrs/ndevs/{index}": link.name})
    return files


def management_twin(host, port, own, number):
    pci, name = f"{PCI}/{port.pci_address}", f"smi{number}"
    twin = {key: value for key, value in own.items() if not key.startswith("ports/")}
    for plane in range(1, port.card.planes + 1):
        twin.update(under(f"ports/{plane}", rdma_port(host, port)))
    return under(f"{pci}/infiniband/{name}", twin) | {
        f"/sys/class/infiniband/{name}": Symlink(f"{pci}/infiniband/{name}")
    }


def rdma_device(host, port, number):
    name, pci = host.live.devices[port.guid], f"{PCI}/{port.pci_address}"
    own = {
        "node_type": "1: CA",
        "node_guid": colon_groups(port.guid, 8),
        "node_desc": f"{host.name} {name}",
        "fw_ver": host.machine.flashes[port.card.slot].running,
        "board_id": port.card.board_id,
        "device": Symlink(pci),
        **under("ports/1", rdma_port(host, port)),
    }
    files = {}
    if port.card.planes:
        files = management_twin(host, port, own, number)
        own["ports/1/cap_mask"] = hex(CAPABILITIES | IS_SM_DISABLED)
    files.update(under(f"{pci}/infiniband/{name}", own))
    files[f"/sys/class/infiniband/{name}"] = Symlink(f"{pci}/infiniband/{name}")
    if "ib_uverbs" in host.live.modules:
        files[f"/sys/class/infiniband_verbs/uverbs{number}/ibdev"] = name
        files[f"/dev/infiniband/uverbs{number}"] = ""
    return files


def ipoib_addresses(host, link):
    key = links.pkey(host, link).to_bytes(2, "big").hex(":")
    return {
        "address": links.hardware_address(link.guid).hex(":"),
        "broadcast": f"00:ff:ff:ff:ff:12:40:1b:{key}:00:00:00:00:00:00:ff:ff:ff:ff",
    }


def bond(host, link):
    members, active = links.members(host, link), links.active_member(host, link)
    return {
        **(ipoib_addresses(host, active or members[0]) if members else {"type": 1}),
        "bonding/mode": "active-backup 1",
        "bonding/slaves": " ".join(member.name for member in members),
        "bonding/active_slave": active.name if active else "",
    }


def interface(host, link):
    files = {
        "type": 32,
        "ifindex": link.index,
        "iflink": host.live.links[link.parent or link.name].index,
        "flags": hex(0x1002 | link.up | (0 if link.arp else 0x80)),
        "mtu": links.mtu(host, link),
    }
    if link.up:  # The kernel refuses to tell while it is down.
        files["carrier"] = int(links.has_carrier(host, link))
    if link.kind == "ethernet":
        address = bytes([2, link.index]) + host.machine.number.to_bytes(4, "big")
        files.update(type=1, address=address.hex(":"), broadcast="ff:ff:ff:ff:ff:ff")
    elif link.kind == "bond":
        files.update(bond(host, link))
    else:
        files.update(ipoib_addresses(host, link), mode=link.mode, pkey=hex(links.pkey(host, link)))
    if link.parent:
        files["parent"] = link.parent
    elif link.guid:
        files["device"] = Symlink(f"{PCI}/{host.machine.port(link.guid).pci_address}")
    if link.bond:
        files["master"] = Symlink(f"/sys/class/net/{link.bond}")
    if link.vrf:
        files["master"] = Symlink(f"/sys/class/net/{link.vrf.name}")
    sysctls = {name: link.sysctls.get(name, 0) for name in SYSCTLS}
    return under(f"/sys/class/net/{link.name}", files) | under(f"/proc/sys/net/ipv4/conf/{link.name}", sysctls)


def process(pid, own):
    name = own.argv[0].rpartition("/")[2][:15]
    files = {
        f"/proc/{pid}/comm": name,
        f"/proc/{pid}/cmdline": "".join(f"{word}\0" for word in own.argv).encode(),
        f"/proc/{pid}/stat": f"{pid} ({name}) S {'0 ' * 18}{pid}",  # The last is its start time.
        f"/proc/{pid}/cgroup": f"0::/system.slice/{own.unit}" if own.unit else "0::/user.slice",
    }
    if own.unit:
        files[f"/sys/fs/cgroup/system.slice/{own.unit}/cgroup.procs"] = pid
    return files


def tcp_table(host):
    listening = [own.tcp_port for own in host.live.processes.values() if own.tcp_port]
    rows = [f"{row}: 00000000:{port:04X} 00000000:0000 0A" for row, port in enumerate(listening)]
    return "\n".join(["sl local_address rem_address st", *rows])


def with_gpu(files, gpu):
    """The card's folder moves to its place in the PCI tree."""
    bus, card = int(gpu.beside.split(":")[1], 16), f"{gpu.beside}.0"
    upstream = f"/sys/devices/pci0000:{bus - 3:02x}/0000:{bus - 3:02x}:01.0/0000:{bus - 2:02x}:00.0"
    for slot, address in enumerate((card, gpu.address)):
        bridge = f"0000:{bus - 1:02x}:0{slot}.0"
        folder, old = f"{upstream}/{bridge}/{address}", f"{PCI}/{address}/"
        files = {f"{folder}/{path[len(old) :]}" if path.startswith(old) else path: own for path, own in files.items()}
        files.update({f"{PCI}/{address}": Symlink(folder), f"{PCI}/{bridge}": Symlink(f"{upstream}/{bridge}")})
        files[f"{upstream}/{bridge}/config"] = sysfs.bridge_config(redirects=gpu.acs)
    files.update(under(folder, {"vendor": "0x10de", "device": "0x2330", "class": "0x030200", "numa_node": 0}))
    return {**files, "/sys/module/nvidia/taint": "OE"}


def describe(host):
    """Give every file's content by its path."""
    machine, live = host.machine, host.live
    if not machine.powered:
        return {}
    files = {
        "/proc/sys/kernel/osrelease": live.kernel,
        "/proc/sys/kernel/random/boot_id": str(uuid.UUID(int=machine.number << 64 | machine.boots)),
        "/proc/uptime": "86400.00 86000.00",
        "/proc/sys/kernel/hostname": host.name,
        "/proc/net/tcp": tcp_table(host),
    }
    files.update(under("/proc/sys", {**NEIGHBOUR_LIMITS, **live.sysctls}))
    for name, own in live.modules.items():
        files.update(under(f"/sys/module/{name}", own))
    for driver in {"mlx5_core", "hfi1"} & live.modules.keys():
        files[f"/sys/bus/pci/drivers/{driver}/module"] = Symlink(f"/sys/module/{driver}")
    if "ib_umad" in live.modules:
        files["/sys/class/infiniband_mad/abi_version"] = 5
    if "rdma_ucm" in live.modules:
        files["/dev/infiniband/rdma_cm"] = ""
    for number, port in enumerate(machine.ports):
        files.update(pci_function(host, port))
        if port.guid in live.devices:
            files.update(rdma_device(host, port, number))
    for link in live.links.values():
        files.update(interface(host, link))
        if link.kind == "ethernet":
            files.update(under("/sys/class/net", links.ethernet_files(host, link)))
    for pid, own in live.processes.items():
        files.update(process(pid, own))
    for unit in live.active_units:
        files[f"/run/systemd/units/invocation:{unit}"] = Symlink("/invocation-id")
    for gpu in machine.gpus:
        files = with_gpu(files, gpu)
    return files | machine.other_files
