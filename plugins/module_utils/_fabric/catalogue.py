"""Every kind of finding, and all that follows from being of that kind."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal, NamedTuple

from .._core.codes import Code
from .._core.shapes import Finding, FindingDetails, Severity

if TYPE_CHECKING:
    from typing_extensions import Unpack

# What can give a fault to every host at once: a change of the subnet manager, one of the hosts' configuration, or
# the site: a slip in the model's ports or rate, a slot that is too slow in each host of a kind, work on the switches.
CommonCause = Literal["subnet_manager", "configuration", "site"]


class Kind(NamedTuple):
    severity: Severity
    cause: str
    remedy: str
    remedy_with_roles: str | None = None  # For the role rdma_verify without a model, where the other names the model.
    # One cause is one finding.
    explains: tuple[Code, ...] = ()  # On the same host, these only follow from it.
    hides_ports: bool = False  # The adapter that it names shows no ports, so none is reported missing.
    holds_up_interfaces: bool = False  # It explains why the host's interfaces did not converge.
    follows_from_no_manager: bool = False  # Every port shows it while there is no subnet manager.
    follows_from_unexpected_master: bool = False
    # Several findings are one.
    is_same_on_each_network: bool = False  # It is about the port, whatever that carries.
    is_of_a_partition: bool = False  # When every member has it, the cause is in one place: the subnet manager.
    is_seen_from_the_subnet_too: bool = False  # The subnet's finding is kept, and not the host's.
    is_said_once: bool = False  # It is commonly true of a whole fleet.
    # What it says of a port.
    is_of_a_device: bool = False  # It bears on no other, so on a foreign one it is only `foreign_device`.
    is_of_a_cable: bool = False  # Its evidence gets the cable's other end.
    names_a_lacking_port: bool = False  # One that should be in use, and could not even be traced.
    fails_the_port_as_a_warning: bool = False  # Every error does.
    fails_every_port: bool = False  # Of its host, if it names none.
    # The standing check drains only a tenth of the nodes for faults that have one.
    common_cause: CommonCause | None = None


# In place of those of a fault of the configuration, on an interface that another tool writes.
NOT_WRITTEN_BY_US = Kind(
    "error",
    "The site's own network configuration sets this interface, and the collection does not.",
    "Correct it there, or change what is expected of it.",
)
SLOWNESS: tuple[Code, ...] = ("bandwidth_low", "latency_high", "performance_outlier", "path_slow")
KINDS: dict[Code, Kind] = {
    "host_unreachable": Kind(
        "error",
        "The host is off, or Ansible cannot log in to it.",
        "Bring it back and run again. Meanwhile it keeps the addresses and partitions that the model gives it.",
        explains=("not_converged", "step_failed", "cable_missing"),
    ),
    "hosts_down": Kind(
        "warning",
        "The hosts are off, or Ansible cannot log in to them. No more are down than fabric_max_down allows.",
        "Bring them back, and run site or upgrade again for what they have missed.",
        explains=(
            "cable_missing",
            "counters_unread",
            "error_counters_rising",
            "foreign_cable",  # A card that does not bear its host's name is taken for another's.
            "link_congested",
            "link_flapping",
            "link_speed_degraded",
            "link_width_degraded",
        ),
    ),
    "hosts_undiscovered": Kind(
        "warning",
        "They were down or outside --limit when discover wrote the model, or have joined the inventory since.",
        "Run discover again, or add each to fabric_hosts or to fabric_other_hosts.",
    ),
    "step_failed": Kind(
        "error",
        "A module refused a change or could not make it, or Ansible could not run it.",
        "Do what its message says, and run again.",
        explains=(
            "not_converged",
            "adapter_without_driver",
            "interface_missing",
            "address_missing",
            "port_not_found",
            "memlock_too_low",
            "memlock_default_low",
            "subnet_manager_down",
        ),
    ),
    "not_converged": Kind(
        "error",
        "Something undid the change, or the host was lost while it was made.",
        "Look for another tool that manages the same setting, and run again.",
    ),
    "upgrade_stopped": Kind(
        "error",
        "A batch did not make its change, load it or pass its verification. Its hosts stay drained.",
        "Mend them, and run upgrade again; it goes on where it stopped.",
    ),
    "trial_failed": Kind(
        "error",
        "The new driver, module parameter or firmware setting does not work, or this host has a fault of its own.",
        "Correct the model, bring the host back, by a reboot if need be, and run again. "
        "If the fault is the host's own, leave it out with --limit. "
        "If its ports are not meant to come back, delete /var/lib/fabricops-rdma/trial.json on it.",
    ),
    "root_in_memory": Kind(
        "warning",
        "The host boots from an image, so a reboot throws away what the collection has set up on it.",
        "Put that into the image, as the manual's Building images says, or run site after each boot. Then waive this.",
        is_said_once=True,
    ),
    "slice_missing": Kind(
        "error",
        "A slice did not run or ended before its report, or its report was not given to merge or was left out.",
        "Run that slice again with fabric_partial_inventory and this job's fabric_job_id. Check fabric_merge_reports.",
    ),
    "drift": Kind(
        "error",
        "The host was changed by hand, or the model has changed.",
        "Run site, or change the model.",
    ),
    "no_adapter": Kind(
        "error",
        "No RDMA adapter is on the PCI bus: none is fitted, it is badly seated, or the slot is disabled.",
        "Check `lspci` and the BIOS, or leave the host out of fabric_hosts.",
        "Check `lspci` and the BIOS, or leave the host out of the play.",
        hides_ports=True,
    ),
    "adapter_without_driver": Kind(
        "error",
        "The driver is not installed, is blacklisted, or failed to start the card.",
        "Read the kernel's message; run site to install and load the driver.",
        "Read the kernel's message. The role rdma_stack installs the driver, and rdma_host loads it.",
        hides_ports=True,
        names_a_lacking_port=True,
        is_of_a_device=True,
    ),
    "firmware_missing": Kind(
        "error",
        "The driver needs a firmware file that is not in /lib/firmware.",
        "Install the distribution's firmware package (fabric_protocols has `firmware`), and reload the driver.",
        "Install the distribution's firmware package (rdma_host_protocols has `firmware`), and reload.",
        hides_ports=True,
        names_a_lacking_port=True,
        is_of_a_device=True,
    ),
    "module_not_loaded": Kind(
        "error",
        "A kernel module is not loaded.",
        "Remove any line that bars it. Run site, or load it with modprobe and list it for boot.",
        "Remove any line that bars it. Run the role rdma_host, or load it with modprobe and list it for boot.",
        hides_ports=True,
        is_of_a_device=True,
        fails_every_port=True,
    ),
    "no_verbs_provider": Kind(
        "error",
        "libibverbs is missing, or has no provider for this device, or one from another stack.",
        "Install ibverbs-providers (Debian) or libibverbs (EL, SUSE) of the stack in use.",
        is_of_a_device=True,
        explains=("rdma_test_failed",),
        is_said_once=True,
        common_cause="site",
    ),
    "verbs_device_missing": Kind(
        "error",
        "The node that programs open was removed, or was never made.",
        "Read the kernel's log. Load the adapter's driver again when the host is idle, or reboot it.",
        explains=("rdma_test_failed",),
        is_said_once=True,
        fails_every_port=True,
        common_cause="site",
        is_of_a_device=True,
    ),
    "users_denied": Kind(
        "error",
        "Root can use the device, but an ordinary user may not open it, or read a file that verbs needs.",
        "Give the nodes mode 0666, or 0660 and a group of your users, also in the rule named. Make the files readable.",
        is_said_once=True,
        fails_every_port=True,
        common_cause="site",
        is_of_a_device=True,
    ),
    "users_confined": Kind(
        "error",
        "A control group or a unit's setting keeps logins or jobs from the device.",
        "Raise or remove the setting named. After a change to a unit, reload systemd and restart it when it is idle.",
        explains=("rdma_test_failed",),
        is_said_once=True,
        fails_every_port=True,
        common_cause="site",
        is_of_a_device=True,
    ),
    "users_denied_at_boot": Kind(
        "warning",
        "Users can open the device now, but a udev rule will leave it to root when it appears again.",
        "Remove that rule, or give it mode 0660 and a GROUP of your users.",
        is_said_once=True,
        is_of_a_device=True,
    ),
    "users_firewalled": Kind(
        "error",
        "A firewall rule goes by the owner of a socket, and lets only some through.",
        "Keep that rule off the fabric's interfaces.",
    ),
    "mixed_stacks": Kind(
        "error",
        "Some RDMA packages are the vendor's and some the distribution's.",
        "Install one stack whole: set fabric_stack and run upgrade.",
        "Install one stack whole: set `stack` in rdma_stack_options, of the role rdma_stack.",
        explains=("no_verbs_provider",),
    ),
    "dependent_module_mismatch": Kind(
        "error",
        "The module was built against another RDMA stack, and will not load.",
        "Rebuild it against the installed stack; for Lustre, with --with-o2ib.",
    ),
    "port_not_found": Kind(
        "error",
        "The model names a port that this host lacks, or leaves the choice open.",
        "Set the network's port, or fabric_ports for this host.",
        names_a_lacking_port=True,
        common_cause="site",
    ),
    "adapter_missing": Kind(
        "error",
        "The card has dropped off the PCI bus, was taken out, or is set to another link type.",
        "Check `lspci` and the kernel's log, and power the host off and on. If it is built so, write a model.",
        names_a_lacking_port=True,
    ),
    "pcie_link_too_slow": Kind(
        "error",
        "The card or its riser is badly seated, or its slot has too few lanes or is of an older generation.",
        "Reseat what is at the ends of that link, or move the card to a slot that matches it.",
        explains=SLOWNESS,
        common_cause="site",
        is_of_a_device=True,
    ),
    "port_untested": Kind(
        "error",
        "No test could send traffic through the port, so nothing shows that it works.",
        "Mend what the evidence names, or include a partner in the run. To accept the gap, waive this code.",
        is_said_once=True,
    ),
    "nothing_tested": Kind(
        "error",
        "No traffic was sent through any port, so this verify shows nothing. No waiver changes that.",
        "Mend what the evidence names. Devices that are not InfiniBand, Omni-Path, RoCE or iWARP need their own tools.",
    ),
    "no_link": Kind(
        "error",
        "The cable is unplugged or broken, or the switch's port is off.",
        "Check the cable at both ends, and the switch's port.",
        explains=("cable_missing",),
        is_same_on_each_network=True,
        holds_up_interfaces=True,
        is_of_a_cable=True,
    ),
    "port_not_active": Kind(
        "error",
        "The subnet manager has not configured this port, or it is cabled to another subnet.",
        "Check which switch it is on, and the subnet manager's log.",
        is_same_on_each_network=True,
        holds_up_interfaces=True,
        follows_from_no_manager=True,
        common_cause="subnet_manager",
    ),
    "no_subnet_manager": Kind(
        "error",
        "No subnet manager runs. Ports that are Active keep working only until something changes.",
        "Run site, start opensm on a subnet manager's host, or enable the switch's.",
        "Run the role subnet_manager with subnet_manager_opensm: true on one host, or enable the switch's.",
    ),
    "subnet_manager_down": Kind(
        "error",
        "opensm is not running on a host that the model names.",
        "Run site, or see `systemctl status opensm` there.",
    ),
    "unexpected_subnet_manager": Kind(
        "error",
        "Someone installed or started opensm, or a switch runs its own. As master it would replace the partitions.",
        "Stop it, or name it in the model. With fabric_adopt, site stops one that is on a fabric host.",
        explains=("boot_in_doubt",),
    ),
    "subnet_manager_silent": Kind(
        "error",
        "The process is stopped or hangs. While it holds its port, systemd takes it for sound.",
        "See its state with `ps`, and restart it with `systemctl restart opensm`.",
    ),
    "routing_engine_not_used": Kind(
        "error",
        "The engine found the topology unfit, or lacks a file such as its root GUIDs, and opensm fell back.",
        "The master's log says why. Mend the cabling or the options, or name the engine in use.",
    ),
    "wrong_master": Kind(
        "error",
        "The priorities differ from the model's order, or a handover is under way.",
        "Run site, which sets the priorities.",
    ),
    "link_width_degraded": Kind(
        "error",
        "A lane of the cable has failed, or the cable is badly seated.",
        "Reseat or replace the cable; then reset the port with `ibportstate`.",
        explains=("link_degraded", *SLOWNESS),
        is_of_a_cable=True,
    ),
    "link_speed_degraded": Kind(
        "error",
        "The cable is of an older generation or is failing, or a port is forced to a lower speed.",
        "Check the cable's type, and the speeds enabled at both ends.",
        explains=("link_degraded", *SLOWNESS),
        is_of_a_cable=True,
        common_cause="site",
    ),
    "bit_errors_high": Kind(
        "error",
        "The signal is too poor for the error correction: a dirty connector, a bent fibre or a failing transceiver.",
        "Clean and reseat both ends; if that does not help, replace the cable.",
        is_of_a_cable=True,
    ),
    "pkey_missing": Kind(
        "error",
        "The subnet manager has not made this port a member of the partition.",
        "Run site with the subnet managers included, or add the port's GUID on the switch.",
        "Add the port to the partitions in subnet_manager_opensm, or add its GUID on the switch.",
        holds_up_interfaces=True,
        is_of_a_partition=True,
        follows_from_unexpected_master=True,
        common_cause="subnet_manager",
    ),
    "pkey_membership_wrong": Kind(
        "error",
        "The subnet manager's partitions differ from the model's. After a syntax error opensm opens the fabric.",
        "Run site, and look for PARSE ERROR in the master's log.",
        "Check the partitions in subnet_manager_opensm, and look for PARSE ERROR in the master's log.",
        follows_from_unexpected_master=True,
    ),
    "pkey_unexpected": Kind(
        "error",
        "The partitions were changed by hand, or the host's removal from one still waits.",
        "Run site with fabric_allow_disruption, or add the host to the network. Remove another's key at its manager.",
        follows_from_unexpected_master=True,
    ),
    "isolation_broken": Kind(
        "error",
        "A full member forwards their packets, or the ports do not enforce partitions.",
        "Check ip_forward and proxy ARP on the full members, and part_enforce in the opensm options.",
    ),
    "partitions_joined": Kind(
        "error",
        "The host passes packets between members that the partitions keep apart.",
        "Turn the setting off for the fabric's interfaces, or drop that traffic in the forward chain. If the host "
        "is meant as a gateway, name it in the network's routes.",
    ),
    "interface_missing": Kind(
        "error",
        "The interface was never made, or was deleted.",
        "Run site.",
        "Run the role ipoib.",
        common_cause="configuration",
    ),
    "interface_down": Kind(
        "error", "The interface was taken down.", "Run site.", "Run the role ipoib.", common_cause="configuration"
    ),
    "broadcast_group_not_joined": Kind(
        "error",
        "The partition has no `ipoib` flag, or its MTU or rate is above what this port can do.",
        "Check the partition's rule and the master's log; run site.",
        "Check the partition's rule and the master's log; run the role ipoib.",
        is_of_a_partition=True,
        follows_from_no_manager=True,
        common_cause="subnet_manager",
    ),
    "address_missing": Kind(
        "error",
        "The address was removed or changed, or DHCP gave none.",
        "Run site, or check the DHCP server.",
        "Run the role ipoib, or check the DHCP server.",
        names_a_lacking_port=True,
        common_cause="configuration",
    ),
    "duplicate_address": Kind(
        "error",
        "Two ports have the same address, so traffic for it reaches either.",
        "Remove it from the one that should not have it.",
        explains=("route_wrong",),
    ),
    "mtu_capped": Kind(
        "error",
        "The partition's broadcast group carries less than the interface asks for, so the kernel capped it.",
        "Raise the partition's MTU and restart the subnet managers, or lower the network's mtu.",
        is_of_a_partition=True,
        follows_from_unexpected_master=True,
        common_cause="subnet_manager",
    ),
    "mtu_mismatch": Kind(
        "error",
        "The MTU was changed on this host.",
        "Run site, or set the same MTU on every member.",
        "Give every member the same `mtu` in ipoib_options, of the role ipoib.",
        common_cause="configuration",
    ),
    "mode_mismatch": Kind(
        "error",
        "The IPoIB mode was changed on this host.",
        "Run site.",
        "Give every member the same `mode` in ipoib_options, of the role ipoib.",
        common_cause="configuration",
    ),
    "memlock_too_low": Kind(
        "error",
        "Jobs inherit this limit, and cannot register enough memory.",
        "Raise or remove the setting named, or else run site. Restart the daemons named when they are idle.",
        "Raise or remove the setting named, or else run the role rdma_host. Restart the daemons named when idle.",
        is_said_once=True,
        fails_every_port=True,
        common_cause="site",
    ),
    "memlock_default_low": Kind(
        "warning",
        "No running job daemon has this limit. A service or a login that is given none of its own would.",
        "Run site, which lifts it for both.",
        "Run the role rdma_host, which lifts it for both.",
        is_said_once=True,
    ),
    "roce_version_mismatch": Kind(
        "error",
        "RoCE v1 and v2 cannot connect to each other.",
        "Set one version everywhere with fabric_roce.",
        "Set one version everywhere with rdma_host_roce.",
    ),
    "route_wrong": Kind(
        "error",
        "A route, a rule or reverse-path filtering takes an application's packets off the fabric, or drops them.",
        "Find it with `ip route show table all` and `ip rule`, and delete it. Run site for routes of the model.",
        "Find it with `ip route show table all` and `ip rule`, and delete it. The role ipoib restores its own.",
    ),
    "ports_share_subnet": Kind(
        "error",
        "By default the kernel sends all of a subnet by one port, and each port answers ARP for the others. "
        "Each works alone, and jobs that use several fail.",
        "Give each port a rule and a routing table for its address, and the sysctls; or a subnet or a VRF of its own.",
    ),
    "neighbour_wrong": Kind(
        "error",
        "A permanent neighbour entry names another port than the one that has the address.",
        "Delete it with `ip neighbour del`.",
    ),
    "address_unresolved": Kind(
        "error",
        "Only peers that know its hardware address reach it. Broadcast or multicast does not get through.",
        "Check the multicast groups in the subnet manager's log or the switch's snooping, and follow the request "
        "with `tcpdump`.",
        explains=("traffic_shaped",),
        follows_from_no_manager=True,
    ),
    "neighbour_table_too_small": Kind(
        "error",
        "Once the table is full, the kernel drops packets for further peers.",
        "Run site, which sizes it for IPoIB networks, or raise gc_thresh2 and gc_thresh3.",
        "Set `neighbours` in ipoib_options, or raise gc_thresh2 and gc_thresh3.",
        is_said_once=True,
    ),
    "lost_at_boot": Kind(
        "error",
        "The fabric works now, and would not come back after a reboot.",
        "Do what the evidence says. Run site to restore the collection's own files.",
        "Do what the evidence says. The roles restore their own files.",
        is_said_once=True,
    ),
    "ping_failed": Kind(
        "error",
        "No route, filter or setting that was read on the hosts explains it.",
        "Check the switch's port, and follow the packets with `tcpdump` on both hosts.",
        explains=("traffic_shaped",),
        follows_from_no_manager=True,
    ),
    "packets_lost": Kind(
        "error",
        "No queue or filter that was read on the hosts explains it.",
        "Read the error and discard counters along the path, with `ibqueryerrors` or on the switches.",
        explains=("traffic_shaped",),
    ),
    "path_slow": Kind(
        "error",
        "No queue that was read on the hosts explains it. A link between switches may be degraded or congested.",
        "Follow the path with `ibtracert`, and repeat when the hosts are idle.",
        explains=("traffic_shaped",),
    ),
    "tcp_failed": Kind(
        "error",
        "Pings pass, so something treats TCP apart; no rule that was read on the hosts does.",
        "Try the port by hand, and follow the packets with `tcpdump` on both hosts.",
        explains=("traffic_shaped",),
        follows_from_no_manager=True,
    ),
    "firewall_closed": Kind(
        "error",
        "firewalld keeps the tests' TCP ports closed, and with them perhaps those of MPI, NCCL and NFS.",
        "Give the network `zone: trusted` and run site, or open TCP ports from 18515 in the zone.",
        "Give the network `zone: trusted` in ipoib_options, or open TCP ports from 18515 in the zone.",
    ),
    "large_packets_lost": Kind(
        "error",
        "A hop carries less than the interfaces' MTU, or the subnet manager is too old for the switches.",
        "Compare the MTU along the path. On NDR and later, use NVIDIA's subnet manager.",
        explains=("traffic_shaped",),
        is_of_a_cable=True,
    ),
    "rdma_test_failed": Kind(
        "error",
        "The port is Active, but the tool's packets do not pass, or it could not set up its connection.",
        "The evidence has the tool's own message. Run it by hand between the hosts; it uses ports from 18515.",
        follows_from_no_manager=True,
    ),
    "bandwidth_low": Kind(
        "error",
        "A slow link or PCIe slot, power saving, or other traffic.",
        "Check the link's rate, the slot and the CPU governor, and repeat on an idle host.",
        explains=("performance_outlier",),
    ),
    "latency_high": Kind(
        "error",
        "Power saving, a distant NUMA node, or other traffic.",
        "Check the CPU governor and C-states, and repeat on an idle host.",
    ),
    "driver_not_current": Kind(
        "warning",
        "A driver was installed, and the one from before still runs.",
        "Reboot, or run upgrade with fabric_allow_reboot or fabric_allow_disruption.",
        "Reboot, or run the role rdma_stack with rdma_stack_allow_reboot.",
    ),
    "boot_in_doubt": Kind(
        "warning",
        "The fabric may not come back after a reboot, unless something that was not read sees to it.",
        "Do what the evidence says, or try a reboot of one host and waive this code.",
        is_said_once=True,
    ),
    "bond_degraded": Kind(
        "warning",
        "The bond works, but has lost its spare.",
        "Check the member's cable; run site if it is detached.",
        "Check the member's cable; run the role ipoib if it is detached.",
        is_same_on_each_network=True,
        fails_the_port_as_a_warning=True,
    ),
    "pcie_link_degraded": Kind(
        "warning",
        "A PCIe link has fewer lanes or a lower speed than its ends can do, though enough for the port.",
        "Reseat what is at the ends of that link, and check the speed that the BIOS allows it.",
        explains=("performance_outlier",),
        is_of_a_device=True,
    ),
    "traffic_shaped": Kind(
        "warning",
        "A queueing discipline delays, limits or drops the interface's packets.",
        "Remove it with `tc qdisc del`, unless it is meant to be there.",
    ),
    "optics_out_of_range": Kind(
        "warning",
        "The transceiver is beyond its own limits: too little light comes in, or it is too hot.",
        "Clean the fibre's connectors, check the airflow, and compare with `mstlink -m` at the other end.",
        is_of_a_cable=True,
    ),
    "roce_packets_lost": Kind(
        "warning",
        "The Ethernet dropped or reordered RDMA packets, and they were sent again.",
        "Check that PFC and ECN are on for this traffic class, on the hosts and on every switch.",
    ),
    "congestion_control_off": Kind(
        "warning",
        "The port was told to slow down, and did not: ECN is off for this priority.",
        "Turn it on with fabric_roce.",
        "Turn it on with rdma_host_roce.",
    ),
    "gpudirect_unavailable": Kind(
        "warning",
        "RDMA cannot reach GPU memory, so NCCL copies everything through the host's.",
        "Install the open GPU driver, or with NVIDIA's RDMA stack set `peermem: true` in fabric_jobs.",
        "Install the open GPU driver, or with NVIDIA's stack set `peermem: true` in ipoib_job_config.",
        is_said_once=True,
    ),
    "gpu_traffic_through_cpu": Kind(
        "warning",
        "Traffic between a GPU and its adapter is sent through the CPU, which is slow and can hang.",
        "Turn ACS off in the BIOS, and boot with iommu=pt. The collection does not change PCI settings.",
        is_said_once=True,
    ),
    "firmware_mismatch": Kind(
        "warning",
        "Like cards were flashed at different times.",
        "Pin one version with fabric_firmware.",
        "Pin one version with rdma_host_hca_firmware.",
    ),
    "firmware_pin_unmatched": Kind(
        "warning",
        "The PSID is misspelt, or its cards are gone. The pin holds no card to its version.",
        "Compare it with `board_id` in `ibv_devinfo`, and correct or remove the pin.",
    ),
    "performance_outlier": Kind(
        "warning",
        "This host does worse than the rest with every partner.",
        "Check its link, PCIe slot and CPU governor, and repeat when it is idle.",
    ),
    "virtual_functions_unserved": Kind(
        "warning",
        "The subnet manager does not know virtual ports, so the functions' links stay down.",
        "Run NVIDIA's opensm with virt_enabled: 2 in the opensm options, or use the switch's.",
    ),
    "number_ambiguous": Kind(
        "warning",
        "Only reports before 2.0.0 have it: plan now refuses an octal number, and a P_Key of four digits without 0x.",
        "Write the number as plan says, and drop its waiver.",
    ),
    "opensm_options_unused": Kind(
        "warning",
        "The plane's subnet manager is not an opensm that the collection runs.",
        "Set these on that manager, and remove them from the model.",
    ),
    "tenant_not_isolated": Kind(
        "warning",
        "A partition that others share lets them reach the tenant's hosts.",
        "Give a network pkey: 0x7fff, keep tenants limited in shared ones, and keep subnet managers out of tenants.",
    ),
    "forwarding_open": Kind(
        "warning",
        "A sender that takes this host for its router may get into a partition that is closed to it.",
        "Drop traffic between the fabric's interfaces in the forward chain, or turn the setting off for them.",
        is_said_once=True,
    ),
    "pkey_not_in_model": Kind(
        "warning",
        "Its removal still waits, or the partition is somebody else's.",
        "If it is pending, run site with the consent that it needs. If it is meant to stay, describe it as a network.",
    ),
    "member_not_in_model": Kind(
        "warning",
        "Its removal still waits, somebody else has added it, or its host has left the inventory.",
        "Do what is pending, or name it in extra_guids. On UFM, a GUID of no known host goes with fabric_adopt, "
        "fabric_prune_members and fabric_allow_disruption together.",
    ),
    "partitions_unread": Kind(
        "warning",
        "UFM did not answer, so nobody knows who else is in the tenants' partitions.",
        "Do what the evidence says, and run again.",
    ),
    "subnet_manager_stale": Kind(
        "warning",
        "It was down or out of reach while the fabric changed, and still has the configuration from before.",
        "Bring it back, leave the other subnet managers running, and run site with all of them.",
    ),
    "member_not_in_inventory": Kind(
        "warning",
        "The host has left the inventory, or this inventory holds only part of the fabric.",
        "If it is gone for good, run once with fabric_prune_members.",
    ),
    "port_not_in_model": Kind(
        "info",
        "The model says which ports are in use.",
        "To have it tested, name it in a network. `rails` without a subnet changes nothing on the host.",
        is_said_once=True,
    ),
    "foreign_device": Kind(
        "info",
        "Something is wrong with a device that the fabric does not use.",
        "None is needed for the fabric. To have the device judged, name its port in a network.",
        is_said_once=True,
    ),
    "gpu_far_from_adapter": Kind(
        "info",
        "By default NCCL does not use GPUDirect across the CPU.",
        "None is needed if the host is built so. Otherwise check the adapters' slots and links.",
        is_said_once=True,
    ),
    "verbs_not_offered": Kind(
        "info",
        "This device's kernel driver has no user-space verbs.",
        "None is needed for IPoIB. Tests that use verbs are not run on it.",
        is_said_once=True,
        is_of_a_device=True,
    ),
    # Of the subnet's cables.
    "link_degraded": Kind(
        "error",
        "A badly seated, damaged or wrong cable, or a port that is forced to a lower rate.",
        "Reseat or replace the cable; then reset the port with `ibportstate`. If it is built so, save a baseline.",
    ),
    "links_slower_alike": Kind(
        "info",
        "One device ID covers cards of several rates, so these may well be built so.",
        "If they are, save a baseline. To have them judged, set expected_rate_gbps.",
    ),
    "cable_missing": Kind(
        "error",
        "A cable of the baseline is unplugged, or the node at one end is off.",
        "Check both ends. If the change is meant, save a new baseline.",
    ),
    "foreign_cable": Kind(
        "warning",
        "Something is wrong with the cable of a host outside this run, or of a port that the fabric does not use.",
        "Run verify with that host to have it judged, or tell whoever owns it.",
    ),
    "cable_moved": Kind(
        "warning",
        "A cable was plugged into another port than in the baseline.",
        "Move it back, since routing may depend on it, or save a new baseline.",
    ),
    "cables_unplanned": Kind(
        "info",
        "The cable plan covers only a part of the fabric, or is out of date.",
        "Add these cables to the plan to have them checked.",
    ),
    "baseline_not_compared": Kind(
        "error",
        "The topology could not be read, or the baseline is another subnet's, or its names do not tell the nodes "
        "apart.",
        "Mend what the evidence names, or take topology_baseline out of the model.",
    ),
    "rail_miscabled": Kind(
        "warning",
        "The adapter is on another leaf than the same adapter of its neighbours, so their traffic crosses the spines.",
        "Move the cables as the evidence says.",
    ),
    "uplinks_missing": Kind(
        "warning",
        "Cables to the spines are unplugged or dead, so the leaf's hosts share less bandwidth than others.",
        "Find the dark ports with `iblinkinfo --down`, and mend their cables. If it is meant, save a baseline.",
    ),
    "topology_incomplete": Kind(
        "warning",
        "Some nodes did not answer, or the saved output is cut off.",
        "Look at the ports that the messages name, and run the discovery again.",
    ),
    "topology_unread": Kind(
        "warning",
        "No cable and no switch's counter was checked. A management key may keep the answers back, and a virtual "
        "function gets none.",
        "Mend what the evidence names. Give a management key as `m_key` in /etc/infiniband-diags/ibdiag.conf on "
        "that host. If the subnet is not yours to read, waive this.",
    ),
    "ibdiagnet_problem": Kind(
        "warning",
        "ibdiagnet reported an error.",
        "Run ibdiagnet by hand and read its report.",
    ),
    "error_counters_rising": Kind(
        "error",
        "A failing cable or transceiver corrupts packets.",
        "Reseat the cable at both ends, and clean its connectors. If the counters go on rising, replace it.",
        explains=("packets_lost", "path_slow", "roce_packets_lost", "bit_errors_high"),
        is_of_a_cable=True,
        is_seen_from_the_subnet_too=True,
    ),
    "link_flapping": Kind(
        "error",
        "A loose or failing cable or transceiver drops the link, unless somebody has been replugging it.",
        "Reseat the cable at both ends. If the link drops again, replace it.",
        explains=("packets_lost", "path_slow"),
        is_of_a_cable=True,
        is_seen_from_the_subnet_too=True,
        common_cause="site",
    ),
    "link_congested": Kind(
        "warning",
        "Packets waited so long that the port dropped them. The cable is not at fault.",
        "Look for a slow or hung receiver behind this port, and for missing uplinks.",
    ),
    "counters_unread": Kind(
        "warning",
        "A counter that is full no longer rises, and a port that does not answer shows none. Damage there goes unseen.",
        "Clear a full one with `perfquery -R <LID> <port>`, and verify again. For a silent port, check its node. "
        "If no full member asked, put one in the run, such as the subnet manager's host.",
        is_seen_from_the_subnet_too=True,
    ),
}


def finding(
    code: Code, host: str | None, port: str | None, evidence: str, **details: Unpack[FindingDetails]
) -> Finding:
    kind = KINDS[code]
    return {
        "code": code,
        "severity": kind.severity,
        "cause": kind.cause,
        "remedy": kind.remedy,
        "host": host,
        "port": port,
        "evidence": evidence,
        **details,
    }


def kind_of(entry: Finding) -> Kind:
    return KINDS[entry["code"]]


def hosts_of(entry: Finding) -> list[str]:
    """The hosts that a finding is about. None, if it is about the fabric."""
    if entry.get("hosts"):
        return entry["hosts"]
    return [entry["host"]] if entry["host"] else []


def all_hosts_of(findings: Iterable[Finding]) -> set[str]:
    hosts: set[str] = set()
    for entry in findings:
        hosts.update(hosts_of(entry))
    return hosts
