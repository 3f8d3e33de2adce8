"""The shapes that cross between host and controller. A class with total=False holds the keys that may be missing."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, TypedDict

from .codes import Code
from .types import ModuleName

if TYPE_CHECKING:
    from typing_extensions import NotRequired  # For what a record holds: Python 3.8 forgets a TypedDict's bases.

Needs = Literal["reboot", "disruption", "adopt", "flash", "attention"]
Severity = Literal["error", "warning", "info"]
TestStatus = Literal["passed", "failed", "not_run", "listening"]


# Facts


class Gid(TypedDict):
    index: int
    gid: str
    roce_version: str | None
    interface: str | None
    address: str | None


class _VerbsOfPort(TypedDict, total=False):
    max_mtu: int | None
    pkey_indexes: dict[str, int]


class DevicePort(_VerbsOfPort):
    number: int
    state: str | None
    physical_state: str | None
    link_layer: str | None
    transport: str | None
    rate_gbps: float | None
    width: int | None
    speed: str | None
    guid: str  # Of an InfiniBand or Omni-Path port. An Ethernet port has null here.
    lid: int | None
    sm_lid: int | None
    runs_subnet_manager: bool | None
    pkeys: list[str]
    gids: list[Gid]
    gid_indexes: dict[str, dict[str, int]]
    error_counters: dict[str, int]
    interface: str | None


class PortPlace(TypedDict):
    """As much of a port as a tool needs to be told."""

    device: str
    number: int


class Port(DevicePort):
    """A port, with what identifies its device."""

    device: str
    pci_address: str | None
    node_guid: str | None


class _DeviceDetails(TypedDict, total=False):
    nvlink: bool  # It leads to the host's own NVSwitches.
    management_device: str
    verbs_offered: bool | None
    verbs: bool | None


class Device(_DeviceDetails):
    name: str
    node_guid: str | None
    node_type: str | None
    node_description: str | None
    firmware: str | None
    board_id: str | None
    product: str | None
    pci_address: str | None
    driver: str | None
    numa_node: int | None
    virtual_function: bool
    ports: list[DevicePort]


class PcieLink(TypedDict):
    speed_gts: float | None
    width: int | None
    max_speed_gts: float | None
    max_width: int | None


class Bridge(TypedDict):
    pci_address: str
    pcie: PcieLink


class Adapter(TypedDict):
    pci_address: str
    vendor_id: str
    device_id: str
    product: str
    infiniband: bool
    driver: str | None
    modules: list[str]
    devices: list[str]
    numa_node: int | None
    pcie: PcieLink
    bridges: list[Bridge]  # From the one right above it to the root port.
    image_guid: str | None  # The same for all functions of one card.
    physical_function: str | None


class IpoibDetails(TypedDict, total=False):
    pkey: str | None
    parent: str | None
    port_guid: str | None
    mode: str | None
    offers_connected_mode: bool | None
    bond_mode: str
    hardware_address: str | None
    members: list[str]
    active_member: str | None


class BondMember(TypedDict):
    name: str
    pci_address: str | None
    carrier: bool
    rate_gbps: float | None
    aggregated: bool | None  # Whether it is in the bond's active aggregator. None without LACP.


class EthernetBond(TypedDict):
    name: str
    members: list[BondMember]


class _Stacking(TypedDict, total=False):
    vrf: str
    ethernet_bond: EthernetBond  # That which it is, or rides on.


class LiveInterface(IpoibDetails, _Stacking):
    name: str
    kind: Literal["ethernet", "port", "child", "bond"]
    up: bool
    carrier: bool
    mtu: int | None
    addresses: list[str]
    leased: list[str]
    bond: str | None
    network: str | None  # The network that the collection put on it.


class Stack(TypedDict):
    name: str | None
    version: str | None
    loaded_version: str | None
    stale_modules: list[str]


class Links(TypedDict):
    """The part of the facts that is cheap enough to poll."""

    devices: list[Device]
    interfaces: list[LiveInterface]


class Hardware(Links):
    adapters: list[Adapter]


class Facts(Hardware):
    kernel: str
    stack: Stack


# Health


class ConnectionPath(TypedDict):
    """The partition and ports that carry Ansible's connection."""

    pkey: str
    guids: list[str]


class DependentModule(TypedDict):
    name: str
    path: str
    loaded: bool
    mismatched_symbols: list[str]


class RoceDefaults(TypedDict):
    version: str | None
    tos: int | None


class Gpu(TypedDict):
    pci_address: str
    nearest: list[str]  # RDMA devices.
    distance: str  # As nvidia-smi names it: PIX, PXB, PHB or SYS.
    acs_bridges: list[str] | None  # Those between them that redirect. None if they could not be read.
    iommu_translates: bool


class GpuDirect(TypedDict):
    ways: list[str]  # dma-buf, peermem.
    obstacle: str | None  # Why there is none.
    not_judged: str | None  # Why ACS, the IOMMU and the distances mean nothing here.
    gpus: list[Gpu]  # In a report, one for each GPU. In a survey, one for each kind of way from it to an adapter.


class Barrier(TypedDict):
    """What keeps a user's process from a device."""

    kind: Literal["missing", "permissions", "refused", "confined", "at_boot"]
    device: str | None  # None if it is all of them.
    place: str  # A device node, or the file that is in the way.
    detail: str


class Opening(TypedDict):
    """What a process of an ordinary user met, which tried every device that has verbs."""

    failed: list[str]  # The devices that it could not open.
    barriers: list[Barrier]
    library_error: str | None  # Why it could not load libibverbs.
    untried: str | None  # Why no such process could try.


class Routing(TypedDict):
    """Of the Ethernet interfaces that carry RDMA."""

    routed: list[str]  # With a route beyond their subnets, in any table.
    default: list[str]  # With the main table's default route.


class BootProblem(TypedDict):
    what: str  # With its remedy.
    is_certain: bool
    concerns: list[str]  # Interfaces and RDMA devices. Empty if it is about the host's subnet manager.


class NextKernel(TypedDict):
    """The kernel that the next boot starts, where it is not the one that runs."""

    release: str
    problem: str | None  # Why the fabric would not work with it.


class UpdateMark(TypedDict, total=False):
    """The host has had the site's update_tasks, in an upgrade that has not reached its end."""

    checksum: str  # Of that file.
    at: int  # By the controller's clock.


class TrialMark(TypedDict, total=False):
    """The host tried a change for the others, and these of its ports and interfaces did not come back."""

    lost: dict[str, str]


class _HealthDetails(TypedDict, total=False):
    root_in_memory: bool
    next_kernel: NextKernel | None
    update_mark: UpdateMark | None
    trial_mark: TrialMark | None
    routing: Routing
    next_boot: list[BootProblem]
    gpudirect: GpuDirect | None
    boot_id: str | None
    stands_in_for: dict[str, list[str]]  # By plane: the higher subnet managers that have missed a change.
    routing_engines: dict[str, str]  # By plane: the one that this host's subnet manager used last.
    machine: str | None  # Its maker's name for it.
    addresses: list[str]  # Of all interfaces that are up, the one that Ansible came by first.
    neighbour_limits: dict[str, int]  # By sysctl.
    masters: dict[str, str]  # By a port's GUID: that of the subnet manager that answered it.
    ufm_records: dict[str, UfmRecord]  # By plane.
    ufm_groups: dict[str, dict[str, BroadcastGroup]]  # By plane and key: those whose QoS waits for UFM's restart.


class IdleLink(TypedDict):
    """Of an Ethernet card that could do RDMA, and has no RDMA device."""

    gbps: float | None
    addresses: list[str]
    has_default_route: bool


class DriverHealth(TypedDict):
    loaded_modules: list[str]
    module_obstacles: dict[str, str]  # By module that is not loaded: what keeps it out, where that is known.
    kernel_messages: dict[str, list[str]]
    idle_links: dict[str, IdleLink]  # By PCI address. Those that are known to have no link are left out.


class Health(DriverHealth, _HealthDetails):
    upgrade_unfinished: bool
    connected_through: ConnectionPath | None
    memlock_kib: dict[str, int]
    memlock_sources: dict[str, str]  # By who has the limit: the setting that it comes from.
    users: Opening
    mixed_packages: dict[str, str]
    dependent_modules: list[DependentModule]
    roce_defaults: dict[str, RoceDefaults]


# Partitions


class Partition(TypedDict):
    name: str
    pkey: int
    ipoib: bool
    mtu: int
    rate_gbps: float
    service_level: int
    multicast_groups: list[dict[str, str | int]]  # Each has `mgid`, and any of opensm's flags.
    flags: dict[str, int]
    members: dict[str, str]  # A port GUID or a keyword, and its membership.


class Ledger(TypedDict):
    partitions: list[Partition]
    hosts: dict[str, list[str]]
    stand_in_for: NotRequired[list[str]]


class SurveyedLedger(Ledger):
    recorded: bool  # The collection wrote it.
    in_use: bool  # A daemon that the collection did not start runs with it.
    checksum: str


class BroadcastGroup(TypedDict, total=False):
    mtu: int
    rate_gbps: float
    service_level: int


class UfmRecord(TypedDict):
    """What on a plane's UFM is the collection's."""

    members: dict[str, list[str]]  # By key, the GUIDs that it has put there.
    hosts: dict[str, list[str]]
    restart_due: NotRequired[list[str]]  # Keys whose new QoS is not known to be in force.


# The record of hca_config, which sriov reads too


class FirmwareNote(TypedDict, total=False):
    """Which values have waited for a reboot since which boot."""

    boot: str | None
    values: dict[str, str]


class FirmwareNotes(TypedDict, total=False):
    cards: dict[str, FirmwareNote]  # By PCI address: a card's, or that of a further function.


# What differs


class _PendingDetails(TypedDict, total=False):
    network: str | None
    members: list[str]  # Of a partition: every GUID and keyword that the change is about.


class Pending(_PendingDetails):
    what: str
    needs: Needs


class DifferingLine(TypedDict):
    """The first line in which a file differs from what it should hold. None where that side has no such line."""

    change: str  # The entry of `changes` that it belongs to.
    found: str | None
    wanted: str | None


class _InstanceDetails(TypedDict, total=False):
    member_checksums: dict[str, str]  # By a partition's key.
    options_differ: bool  # Other than its port, its priority and its files' paths.
    options_in_file: dict[str, str]  # Without those, and without keys. Not of a new instance.
    keys_differ: bool  # Not of a new instance.


class ManagerInstance(_InstanceDetails):
    plane: str
    guid: str
    unit: str


class SubjectResult(TypedDict, total=False):
    """The keys of the modules' results that the controller reads."""

    instances: list[ManagerInstance]  # opensm
    answering_managers: dict[str, list[str]]  # opensm: port GUIDs, by a plane that it would remove.
    unloaded_modules: list[str]  # kernel_modules: those that it would load.
    awaited_parameters: dict[str, dict[str, str]]  # kernel_modules: by module, the values that a reboot is to replace.
    differing_parameters: dict[str, dict[str, str]]  # kernel_modules: those that differ, and wait for none.
    awaiting_power_cycle: list[str]  # hca_config
    unmatched_pins: list[str]  # hca_firmware: the PSIDs that no card has.
    unpinned_cards: list[str]  # hca_firmware: the PSIDs that no pin has.
    blocking_mounts: list[str]  # lnet
    kernel_arguments: list[str]  # boot_image
    image: str  # boot_image


class _DriftDetails(TypedDict, total=False):
    differing_lines: list[DifferingLine]


class SubjectDrift(_DriftDetails):
    changes: list[str]
    pending: list[Pending]
    deferred: list[str]
    notes: list[str]
    result: SubjectResult
    error: str | None
    unfit: bool  # The error is one that stops a whole run.


# What discover reads


class Route(TypedDict):
    to: str
    via: str | None
    metric: int


class KernelRoute(Route):
    table: int | None  # None for the main one.


class DescribedInterface(TypedDict):
    routes: list[Route]
    dns: list[str]
    unexpressed: list[str]


class DescribedManager(TypedDict):
    guid: str | None  # Of its port.
    plane: str | None  # If the collection runs it.
    priority: int
    options: dict[str, str]
    partitions: list[Partition]
    unexpressed: list[str]


class Configuration(TypedDict):
    module_options: dict[str, dict[str, str]]
    interfaces: dict[str, DescribedInterface]
    managers: list[DescribedManager]
    unexpressed: list[str]
    error: str | None


class _SurveyForDiscover(TypedDict, total=False):
    configuration: Configuration


class Survey(_SurveyForDiscover):
    """What drift_info returns with `diagnose`."""

    facts: Facts
    health: Health
    drift: dict[ModuleName, SubjectDrift]
    ledgers: dict[str, SurveyedLedger]  # By plane. One that cannot be read is left out; opensm's error says why.


# A network's ports, as in an item of the ipoib module's list


class Rail(TypedDict, total=False):
    port: str | int
    addresses: list[str]


class PortChoice(TypedDict, total=False):
    name: str
    port: str | int | None
    bond: list[str | int]
    rails: list[Rail]
    addresses: list[str]


# Tests


class Measurements(TypedDict, total=False):
    bandwidth_gbps: float
    latency_us: float
    echo_gbps: float
    lost: int
    lacks_partner: bool  # It was not run for a reason that lies with the other host.
    small_packets_pass: bool
    holders: list[str]
    is_the_servers: bool  # The server did not start.
    closed_by: str  # The server's firewall zone and interface, if that zone does not admit the test.


class Verdict(Measurements):
    status: TestStatus
    detail: str


class TestOutcome(Verdict):
    id: str
    test: str
    role: Literal["client", "server"]


class AnsweringManager(TypedDict):
    lid: int
    guid: str
    priority: int
    state: str | None


class OpticReading(TypedDict):
    name: str
    values: list[float]  # One for each lane.
    lowest: float
    highest: float


class LinkQuality(TypedDict, total=False):
    error: str
    measure: str  # mstlink's name for the bit error rate that counts on this link.
    bit_error_rate: float
    minutes: float  # For how long it was measured.
    optics: list[OpticReading]


class _ReadOnRequest(TypedDict, total=False):
    subnet: SubnetReading
    link_quality: LinkQuality


class PortReading(_ReadOnRequest):
    device: str
    number: int
    subnet_managers: list[AnsweringManager] | None  # None if the fabric was not asked.
    is_silent: bool  # Nor does the subnet administrator answer, for which no management key is needed.
    error_counters: dict[str, int]


class _InAVrf(TypedDict, total=False):
    vrf: str | None


class PathQuestion(_InAVrf):
    """An item of link_test's `paths`."""

    interface: str
    address: str  # With its prefix.
    interfaces: list[str]  # All that the host has in this network.
    peers: list[str]


class Detour(TypedDict):
    to: str  # An address or a prefix.
    evidence: str


class _HindranceDetails(TypedDict, total=False):
    ip_version: int  # If it hinders only one.
    is_certain: bool  # It is a fault, whatever the tests show.


class Hindrance(_HindranceDetails):
    kind: Literal["ping", "resolution", "filter", "firewall", "shaping"]
    evidence: str
    remedy: str


class SharedSubnet(TypedDict):
    """What an interface lacks that has its subnet in common with another of the host."""

    leaves_by: str | None  # That other one, if this one's address goes out there.
    missing_sysctls: list[str]


class Relay(TypedDict):
    """The host forwards what comes in by an IPoIB interface."""

    inlet: str
    pkey: str  # That interface's.
    forwarding: str  # The setting.
    proxying: str | None  # The setting by which it also answers for the other side's addresses.
    may_be_dropped_by: str | None  # A filter's rule that drops some of it, or that could not be followed.


class _PathDetails(TypedDict, total=False):
    shared_subnet: SharedSubnet
    relays: list[Relay]  # To this interface.


class PathReading(_PathDetails):
    interface: str
    address: str
    detours: list[Detour]
    fixed_neighbours: dict[str, str]  # Hardware addresses, by address.
    hindrances: list[Hindrance]
    barred_users: str | None  # How the firewall keeps a user from a peer that root reaches.


# Topology


class Node(TypedDict):
    guid: str
    kind: str
    description: str
    port_count: int | None
    vendor_id: str | None
    device_id: str | None
    lid: int | None


class CableEnd(TypedDict):
    node: str
    port: int
    port_guid: str | None


class Cable(TypedDict):
    ends: list[CableEnd]
    width: int | None
    speed: str | None
    rate_gbps: float | None


class Cabling(TypedDict):
    switches: list[Node]
    adapters: list[Node]
    links: list[Cable]


class Topology(Cabling):
    version: int
    undescribed: list[str]
    messages: list[str]


WhyUnread = Literal["silent", "no_lid", "out_of_time", "not_a_full_member"]


class SubnetCounters(TypedDict):
    """Ports are named <node GUID>/<number>. One that did not answer is left out."""

    version: int
    read_at: float  # Seconds since 1970.
    ports: dict[str, dict[str, int]]  # Those counters that are not zero.
    full: dict[str, list[str]]  # Counters that have stopped at their maximum.
    unread: NotRequired[dict[str, WhyUnread]]  # The cabled ports that are left out.


class SubnetReading(TypedDict, total=False):
    error: str  # Why there is no topology, or there are no counters.
    topology: Topology
    counters: SubnetCounters
    ibdiagnet: Verdict
    findings: list[Finding]  # ibdiagnet's.


# Findings


class FindingDetails(TypedDict, total=False):
    hosts: list[str]  # Those that it is about, if it is about no single one.
    ports: list[tuple[str, str]]  # By host and label, of a path that no single end explains.
    network: str
    networks: list[str]  # Of a subnet manager: those on its plane.
    address: str
    ends: list[CableEnd]  # Of its cable.
    cables: list[list[CableEnd]]  # All that it is about, as they are plugged.
    switch_ends: list[CableEnd]  # Of foreign cables. Unlike the other ends, these tell nothing of anybody's host.
    switches: list[str]  # By GUID.
    actions: list[str]  # For the person at the rack.
    is_master: bool  # Of a subnet manager.
    is_excusable: bool  # Of a host that is down: fabric_max_down could cover it, since the run had not touched it.
    waived: bool
    waiver_reason: str


class Finding(FindingDetails):
    code: Code
    severity: Severity
    cause: str
    remedy: str
    host: str | None
    port: str | None
    evidence: str
