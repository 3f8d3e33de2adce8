"""Every kind of finding. The codes are part of the public interface."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .._core.findings import Kind
from .._core.shapes import Finding, FindingDetails
from .topology import kinds

if TYPE_CHECKING:
    from typing_extensions import Unpack

_ERRORS = {
    "host_unreachable": (
        "The host is off, or Ansible cannot log in to it.",
        "Bring it back and run again. Meanwhile it keeps the addresses and partitions that the model gives it.",
    ),
    "step_failed": (
        "A module refused a change or could not make it, or Ansible could not run it.",
        "Do what its message says, and run again.",
    ),
    "not_converged": (
        "Something undid the change, or the host was lost while it was made.",
        "Look for another tool that manages the same setting, and run again.",
    ),
    "upgrade_stopped": (
        "A batch did not install the stack, load it or pass its verification. Its hosts stay drained.",
        "Mend them, and run upgrade again; it goes on where it stopped.",
    ),
    "slice_missing": (
        "A slice did not run or ended before its report, or its report was not given to merge or is over 12 hours old.",
        "Run that slice again with fabric_partial_inventory, and check fabric_merge_reports.",
    ),
    "drift": ("The host was changed by hand, or the model has changed.", "Run site, or change the model."),
    "no_adapter": (
        "No RDMA adapter is on the PCI bus: none is fitted, it is badly seated, or the slot is disabled.",
        "Check `lspci` and the BIOS, or leave the host out of fabric_hosts.",
    ),
    "adapter_without_driver": (
        "The driver is not installed, is blacklisted, or failed to start the card.",
        "Read the kernel's message; run site to install and load the driver.",
    ),
    "firmware_missing": (
        "The driver needs a firmware file that is not in /lib/firmware.",
        "Install the distribution's firmware package (fabric_protocols has `firmware`), and reload the driver.",
    ),
    "module_not_loaded": ("A kernel module is not loaded.", "Run site, or load it with modprobe and list it for boot."),
    "no_verbs_provider": (
        "libibverbs has no provider for this device, or one from another stack.",
        "Install ibverbs-providers (Debian) or libibverbs (EL, SUSE) of the stack in use.",
    ),
    "mixed_stacks": (
        "Some RDMA packages are the vendor's and some the distribution's.",
        "Install one stack whole: set fabric_stack and run upgrade.",
    ),
    "dependent_module_mismatch": (
        "The module was built against another RDMA stack, and will not load.",
        "Rebuild it against the installed stack; for Lustre, with --with-o2ib.",
    ),
    "port_not_found": (
        "The model names a port that this host lacks, or leaves the choice open.",
        "Set the network's port, or fabric_ports for this host.",
    ),
    "adapter_missing": (
        "The card has dropped off the PCI bus, was taken out, or is set to another link type.",
        "Check `lspci` and the kernel's log, and power the host off and on. If it is built so, write a model.",
    ),
    "pcie_link_too_slow": (
        "The card is badly seated, or its slot has too few lanes or is of an older generation.",
        "Reseat the card, or move it to a slot that matches it.",
    ),
    "port_untested": (
        "No test could send traffic through the port, so nothing shows that it works.",
        "Mend what the evidence names, or include a partner in the run. To accept the gap, waive this code.",
    ),
    "no_link": (
        "The cable is unplugged or broken, or the switch's port is off.",
        "Check the cable at both ends, and the switch's port.",
    ),
    "port_not_active": (
        "The subnet manager has not configured this port, or it is cabled to another subnet.",
        "Check which switch it is on, and the subnet manager's log.",
    ),
    "no_subnet_manager": (
        "No subnet manager runs. Ports that are Active keep working only until something changes.",
        "Run site, start opensm on a subnet manager's host, or enable the switch's.",
    ),
    "subnet_manager_down": (
        "opensm is not running on a host that the model names.",
        "Run site, or see `systemctl status opensm` there.",
    ),
    "unexpected_subnet_manager": (
        "Someone installed or started opensm, or a switch runs its own. As master it would replace the partitions.",
        "Stop it, or name it in the model. With fabric_adopt, site stops one that is on a fabric host.",
    ),
    "subnet_manager_silent": (
        "The process is stopped or hangs. While it holds its port, systemd takes it for sound.",
        "See its state with `ps`, and restart it with `systemctl restart opensm`.",
    ),
    "routing_engine_not_used": (
        "The engine found the topology unfit, or lacks a file such as its root GUIDs, and opensm fell back.",
        "The master's log says why. Mend the cabling or the options, or name the engine in use.",
    ),
    "wrong_master": (
        "The priorities differ from the model's order, or a handover is under way.",
        "Run site, which sets the priorities.",
    ),
    "link_width_degraded": (
        "A lane of the cable has failed, or the cable is badly seated.",
        "Reseat or replace the cable; then reset the port with `ibportstate`.",
    ),
    "link_speed_degraded": (
        "The cable is of an older generation or is failing, or a port is forced to a lower speed.",
        "Check the cable's type, and the speeds enabled at both ends.",
    ),
    "bit_errors_high": (
        "The signal is too poor for the error correction: a dirty connector, a bent fibre or a failing transceiver.",
        "Clean and reseat both ends; if that does not help, replace the cable.",
    ),
    "pkey_missing": (
        "The subnet manager has not made this port a member of the partition.",
        "Run site with the subnet managers included, or add the port's GUID on the switch.",
    ),
    "pkey_membership_wrong": (
        "The subnet manager's partitions differ from the model's. After a syntax error opensm opens the fabric.",
        "Run site, and look for PARSE ERROR in the master's log.",
    ),
    "pkey_unexpected": (
        "The partitions were changed by hand, or the host's removal from one still waits.",
        "Run site with fabric_allow_disruption, or add the host to the network. Remove another's key at its manager.",
    ),
    "isolation_broken": (
        "A full member forwards their packets, or the ports do not enforce partitions.",
        "Check ip_forward and proxy ARP on the full members, and part_enforce in the opensm options.",
    ),
    "interface_missing": ("The interface was never made, or was deleted.", "Run site."),
    "interface_down": ("The interface was taken down.", "Run site."),
    "broadcast_group_not_joined": (
        "The partition has no `ipoib` flag, or its MTU or rate is above what this port can do.",
        "Check the partition's rule and the master's log; run site.",
    ),
    "address_missing": (
        "The address was removed or changed, or DHCP gave none.",
        "Run site, or check the DHCP server.",
    ),
    "duplicate_address": (
        "Two ports have the same address, so traffic for it reaches either.",
        "Remove it from the one that should not have it.",
    ),
    "mtu_capped": (
        "The partition's broadcast group carries less than the interface asks for, so the kernel capped it.",
        "Raise the partition's MTU and restart the subnet managers, or lower the network's mtu.",
    ),
    "mtu_mismatch": ("The MTU was changed on this host.", "Run site, or set the same MTU on every member."),
    "mode_mismatch": ("The IPoIB mode was changed on this host.", "Run site."),
    "memlock_too_low": (
        "Jobs inherit this limit, and cannot register enough memory.",
        "Run site, which also names any other file that lowers it, and restart the daemons named when they are idle.",
    ),
    "roce_version_mismatch": (
        "RoCE v1 and v2 cannot connect to each other.",
        "Set one version everywhere with fabric_roce.",
    ),
    "route_wrong": (
        "A route, a rule or reverse-path filtering takes an application's packets off the fabric, or drops them.",
        "Find it with `ip route show table all` and `ip rule`, and delete it. Run site for routes of the model.",
    ),
    "neighbour_wrong": (
        "A permanent neighbour entry names another port than the one that has the address.",
        "Delete it with `ip neighbour del`.",
    ),
    "neighbour_table_too_small": (
        "Once the table is full, the kernel drops packets for further peers.",
        "Run site, which sizes it for IPoIB networks, or raise gc_thresh2 and gc_thresh3.",
    ),
    "ping_failed": (
        "No route, filter or setting that was read on the hosts explains it.",
        "Check the switch's port, and follow the packets with `tcpdump` on both hosts.",
    ),
    "packets_lost": (
        "No queue or filter that was read on the hosts explains it.",
        "Read the error and discard counters along the path, with `ibqueryerrors` or on the switches.",
    ),
    "path_slow": (
        "No queue that was read on the hosts explains it. A link between switches may be degraded or congested.",
        "Follow the path with `ibtracert`, and repeat when the hosts are idle.",
    ),
    "tcp_failed": (
        "Pings pass, so something treats TCP apart; no rule that was read on the hosts does.",
        "Try the port by hand, and follow the packets with `tcpdump` on both hosts.",
    ),
    "firewall_closed": (
        "firewalld keeps the tests' TCP ports closed, and with them perhaps those of MPI, NCCL and NFS.",
        "Give the network `zone: trusted` and run site, or open TCP ports from 18515 in the zone.",
    ),
    "large_packets_lost": (
        "A hop carries less than the interfaces' MTU, or the subnet manager is too old for the switches.",
        "Compare the MTU along the path. On NDR and later, use NVIDIA's subnet manager.",
    ),
    "rdma_test_failed": (
        "The port is Active, but the tool's packets do not pass, or it could not set up its connection.",
        "The evidence has the tool's own message. Run it by hand between the hosts; it uses ports from 18515.",
    ),
    "bandwidth_low": (
        "A slow link or PCIe slot, power saving, or other traffic.",
        "Check the link's rate, the slot and the CPU governor, and repeat on an idle host.",
    ),
    "latency_high": (
        "Power saving, a distant NUMA node, or other traffic.",
        "Check the CPU governor and C-states, and repeat on an idle host.",
    ),
}
_WARNINGS = {
    "driver_not_current": (
        "A driver was installed, and the one from before still runs.",
        "Reboot, or run upgrade with fabric_allow_reboot or fabric_allow_disruption.",
    ),
    "bond_degraded": (
        "The bond works, but has lost its spare.",
        "Check the member's cable; run site if it is detached.",
    ),
    "pcie_link_degraded": (
        "The slot has fewer lanes or is of an older generation, or the card is badly seated.",
        "Move the card to a slot that matches it, or reseat it.",
    ),
    "traffic_shaped": (
        "A queueing discipline delays, limits or drops the interface's packets.",
        "Remove it with `tc qdisc del`, unless it is meant to be there.",
    ),
    "optics_out_of_range": (
        "The transceiver is beyond its own limits: too little light comes in, or it is too hot.",
        "Clean the fibre's connectors, check the airflow, and compare with `mstlink -m` at the other end.",
    ),
    "roce_packets_lost": (
        "The Ethernet dropped or reordered RDMA packets, and they were sent again.",
        "Check that PFC and ECN are on for this traffic class, on the hosts and on every switch.",
    ),
    "congestion_control_off": (
        "The port was told to slow down, and did not: ECN is off for this priority.",
        "Turn it on with fabric_roce.",
    ),
    "gpudirect_unavailable": (
        "RDMA cannot reach GPU memory, so NCCL copies everything through the host's.",
        "Install the open GPU driver, or with NVIDIA's RDMA stack set `peermem: true` in fabric_jobs.",
    ),
    "gpu_traffic_through_cpu": (
        "Traffic between a GPU and its adapter is sent through the CPU, which is slow and can hang.",
        "Turn ACS off in the BIOS, and boot with iommu=pt. The collection does not change PCI settings.",
    ),
    "firmware_mismatch": ("Like cards were flashed at different times.", "Pin one version with fabric_firmware."),
    "performance_outlier": (
        "This host does worse than the rest with every partner.",
        "Check its link, PCIe slot and CPU governor, and repeat when it is idle.",
    ),
    "virtual_functions_unserved": (
        "The subnet manager does not know virtual ports, so the functions' links stay down.",
        "Run NVIDIA's opensm with virt_enabled: 2 in the opensm options, or use the switch's.",
    ),
    "number_ambiguous": (
        "Only reports before 2.0.0 have it: plan now refuses an octal number, and a P_Key of four digits without 0x.",
        "Write the number as plan says, and drop its waiver.",
    ),
    "opensm_options_unused": (
        "The plane's subnet manager is not an opensm that the collection runs.",
        "Set these on that manager, and remove them from the model.",
    ),
    "tenant_not_isolated": (
        "A partition that others share lets them reach the tenant's hosts.",
        "Give a network pkey: 0x7fff, keep tenants limited in shared ones, and keep subnet managers out of tenants.",
    ),
    "pkey_not_in_model": (
        "Its removal still waits, or the partition is somebody else's.",
        "If it is pending, run site with the consent that it needs. If it is meant to stay, describe it as a network.",
    ),
    "member_not_in_model": (
        "Its removal still waits, somebody else has added it, or its host has left the inventory.",
        "Do what is pending, or name it in extra_guids. On UFM, a GUID of no known host goes with fabric_adopt, "
        "fabric_prune_members and fabric_allow_disruption together.",
    ),
    "partitions_unread": (
        "UFM did not answer, so nobody knows who else is in the tenants' partitions.",
        "Do what the evidence says, and run again.",
    ),
    "subnet_manager_stale": (
        "It was down or out of reach while the fabric changed, and still has the configuration from before.",
        "Bring it back, leave the other subnet managers running, and run site with all of them.",
    ),
    "member_not_in_inventory": (
        "The host has left the inventory, or this inventory holds only part of the fabric.",
        "If it is gone for good, run once with fabric_prune_members.",
    ),
}
_NOTES = {
    "port_not_in_model": (
        "The model says which ports are in use.",
        "To have it tested, name it in a network. `rails` without a subnet changes nothing on the host.",
    ),
    "gpu_far_from_adapter": (
        "By default NCCL does not use GPUDirect across the CPU.",
        "None is needed if the host is built so. Otherwise check the adapters' slots and links.",
    ),
    "verbs_not_offered": (
        "This device's kernel driver has no user-space verbs.",
        "None is needed for IPoIB. Tests that use verbs are not run on it.",
    ),
}
KINDS = {
    **{code: Kind(code, "error", *advice) for code, advice in _ERRORS.items()},
    **{code: Kind(code, "warning", *advice) for code, advice in _WARNINGS.items()},
    **{code: Kind(code, "info", *advice) for code, advice in _NOTES.items()},
    **{kind.code: kind for kind in kinds.KINDS},
}


def finding(code: str, host: str | None, port: str | None, evidence: str, **details: Unpack[FindingDetails]) -> Finding:
    return KINDS[code].at(host, port, evidence, details)


def hosts_of(entry: Finding) -> list[str]:
    """The hosts that a finding is about. None, if it is about the fabric."""
    if entry.get("hosts"):
        return entry["hosts"]
    return [entry["host"]] if entry["host"] else []
