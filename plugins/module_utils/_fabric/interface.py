"""One interface as it should be: the form that every back end renders, and that the host's record keeps."""

from __future__ import annotations

from typing import NamedTuple, Sequence

from .._core.identifiers import DEFAULT_PKEY
from .._core.shapes import KernelRoute
from .addressing import default_destination, version

KINDS_IN_ORDER = ("port", "child", "bond")
RULE_PRIORITY = 30000
# Each port answers ARP for its own address only, and accepts what its siblings send.
SHARED_SUBNET_SETTINGS = {"arp_ignore": "1", "arp_announce": "2", "rp_filter": "2", "accept_local": "1"}
# Above what any back end gives a management network, so that a fabric's gateway never displaces that one.
GATEWAY_METRIC = 2048


class Interface(NamedTuple):
    name: str
    kind: str
    network: str | None = None  # None for a port that is only kept up for its children.
    port_guid: str | None = None
    parent: str | None = None
    pkey: int = DEFAULT_PKEY
    mode: str | None = None
    mtu: int | None = None
    bond: str | None = None
    members: Sequence[str] = []
    addresses: Sequence[str] = []
    dhcp: bool = False
    dns: Sequence[str] = []
    gateways: Sequence[str] = []
    gateway_metric: int = GATEWAY_METRIC
    routes: Sequence[KernelRoute] = []
    table: int | None = None  # Its own routing table, when it shares a subnet with other rails.
    zone: str | None = None  # firewalld's. None leaves it as it is.

    @staticmethod
    def may_be_missing(field: str) -> bool:
        """Whether an entry of the record is whole without this field."""
        return field in ("gateway_metric", "zone")

    def addresses_of(self, ip_version: int) -> list[str]:
        return [address for address in self.addresses if version(address) == ip_version]

    @property
    def sources(self) -> list[str]:
        """The addresses whose traffic must leave by this interface."""
        return [address.split("/")[0] for address in self.addresses] if self.table else []

    @property
    def sysctls(self) -> dict[str, str]:
        """What keeps the ports of one subnet apart, by path under /proc/sys."""
        if not self.network:  # It is in the default partition all the same, and would answer for another port.
            return {f"net/ipv4/conf/{self.name}/arp_ignore": SHARED_SUBNET_SETTINGS["arp_ignore"]}
        if not self.table:
            return {}
        settings = {f"net/ipv4/conf/{self.name}/{key}": value for key, value in SHARED_SUBNET_SETTINGS.items()}
        # A rail keeps its addresses and routes without a carrier. Its siblings must then take the subnet's traffic.
        for family in sorted({version(address) for address in self.addresses}):
            settings[f"net/ipv{family}/conf/{self.name}/ignore_routes_with_linkdown"] = "1"
        return settings

    @property
    def is_default_child(self) -> bool:
        """Whether it is a child on the default key. At boot its parent is too, and then only netlink can make it."""
        return self.kind == "child" and self.pkey == DEFAULT_PKEY

    @property
    def all_routes(self) -> list[KernelRoute]:
        defaults: list[KernelRoute] = [
            {"to": default_destination(version(via)), "via": via, "metric": self.gateway_metric, "table": None}
            for via in self.gateways
        ]
        return [*self.routes, *defaults]


def in_order(interfaces: Sequence[Interface]) -> list[Interface]:
    return sorted(interfaces, key=lambda interface: (KINDS_IN_ORDER.index(interface.kind), interface.name))


def route_arguments(route: KernelRoute, name: str) -> list[str]:
    """The words after `ip route replace`."""
    via = ["via", route["via"]] if route["via"] else []
    table = ["table", str(route["table"])] if route["table"] else []
    return [route["to"], *via, "dev", name, "metric", str(route["metric"]), *table]


def rule_arguments(source: str, table: int | None) -> list[str]:
    """The words after `ip rule add`."""
    return ["from", source, "table", str(table), "priority", str(RULE_PRIORITY)]
