"""What a simulated host has besides its files."""

from dataclasses import dataclass, field

from stand_ins.mstconfig import Firmware
from stand_ins.mstflint import Flash

from . import distributions
from .catalogue import Card, Gpu


@dataclass
class Port:
    card: Card
    pci_address: str
    guid: int
    lid: int  # The one that any subnet manager gives it.
    subnet: str | None
    switch_port: int  # Counted across the subnet's leaves.
    plugged: bool = True
    forwards: bool = True  # False for a link that is up, and passes no packet.
    hears_broadcasts: bool = True  # False for one that the switches have dropped from its multicast groups.
    lossy: bool = False  # It loses every fifth ping.
    counters: dict[str, int] = field(default_factory=dict)  # The adapter's, by their file below the port's folder.
    switch_counters: dict[str, int] = field(default_factory=dict)  # At the cable's other end, as perfquery names them.
    noise: int = 0  # The symbol errors that the switch counts between two readings.
    pcie_width: int | None = None  # If not the card's.
    rate: str | None = None  # Likewise.
    # How often its subnet had lost its master when the link came up. None while there is no link.
    linked_after: int | None = None

    @property
    def gbps(self):
        return float((self.rate or self.card.rate).split()[0])


@dataclass
class Link:
    """A network interface."""

    name: str
    index: int
    kind: str  # port, child, bond or ethernet
    guid: int | None = None
    parent: str | None = None
    pkey: int | None = None
    bond: str | None = None
    up: bool = False
    arp: bool = True
    mode: str = "datagram"
    mtu: int = 4092  # What was asked for. The broadcast group may cap it.
    addresses: list[str] = field(default_factory=list)
    sysctls: dict[str, str] = field(default_factory=dict)
    vrf: "Vrf | None" = None
    lag: tuple["LagMember", ...] = ()  # It is an 802.3ad bond of these, which its card does in hardware.


@dataclass(frozen=True)
class Vrf:
    name: str
    table: int


@dataclass(frozen=True)
class LagMember:
    name: str
    carrier: bool = True
    megabits: int = 400_000
    aggregator: int = 1  # The bond's active one.


@dataclass(frozen=True)
class Route:
    to: str
    device: str
    via: str | None = None
    metric: int = 0
    table: int = 254
    protocol: str = "boot"


@dataclass(frozen=True)
class Rule:
    source: str
    table: int
    priority: int


@dataclass
class Process:
    argv: list[str]
    unit: str | None = None
    guid: int | None = None  # The port that it has open.
    tcp_port: int | None = None
    vrf: str | None = None
    offer: dict | None = None  # The servers that it starts on demand.


@dataclass
class Live:
    """What a reboot forgets."""

    kernel: str | None = None
    modules: dict[str, dict[str, str]] = field(default_factory=dict)  # With their files in /sys/module.
    devices: dict[int, str] = field(default_factory=dict)  # The RDMA device of each port GUID.
    links: dict[str, Link] = field(default_factory=dict)
    routes: list[Route] = field(default_factory=list)
    rules: list[Rule] = field(default_factory=list)
    processes: dict[int, Process] = field(default_factory=dict)
    loaded_units: dict[str, str] = field(default_factory=dict)
    active_units: list[str] = field(default_factory=list)
    default_memlock: str = ""
    sysctls: dict[str, str] = field(default_factory=dict)  # Those of no interface, by their path in /proc/sys.
    profiles: dict = field(default_factory=dict)  # NetworkManager's, by UUID.
    applied: dict = field(default_factory=dict)  # For each interface its profile, as it was when it was activated.
    ignored_carriers: list[str] = field(default_factory=list)  # The interfaces that it keeps up without one.
    carrying: list[str] = field(default_factory=list)  # Its active interfaces that had a carrier when it last looked.
    held_down: list[str] = field(default_factory=list)  # The profiles that must not connect by themselves.
    seen_links: list[str] = field(default_factory=list)  # The interfaces that NetworkManager knows of.
    network_settings: dict = field(default_factory=dict)  # What wicked or systemd-networkd has read.
    configured_links: dict = field(default_factory=dict)  # What that has applied, by the interface's index.
    last_pid: int = 1000
    last_index: int = 1


@dataclass
class Machine:
    number: int
    ports: list[Port]
    firmware: dict[str, Firmware]  # By slot.
    distribution_name: str
    gpus: tuple[Gpu, ...] = ()
    flashes: dict[str, Flash] = field(default_factory=dict)  # By slot.
    powered: bool = False
    boots: int = 0
    live: Live = field(default_factory=Live)
    packages: dict[str, str] = field(default_factory=dict)
    held_packages: list[str] = field(default_factory=list)
    answers: dict[str, str] = field(default_factory=dict)
    reachable: bool = True
    faults: list = field(default_factory=list)
    failing_commands: list = field(default_factory=list)
    other_files: dict = field(default_factory=dict)  # What the kernel shows of devices that no stand-in drives.

    @property
    def distribution(self):
        return distributions.BY_NAME[self.distribution_name]

    def port(self, guid):
        return next(port for port in self.ports if port.guid == guid)

    def is_infiniband(self, port):
        function = int(port.pci_address[-1])
        return self.firmware[port.card.slot].current[f"LINK_TYPE_P{function + 1}"] == "1"

    def start_process(self, process):
        self.live.last_pid += 1
        self.live.processes[self.live.last_pid] = process
        return self.live.last_pid
