"""How a running interface differs from the wanted one, and the smallest commands that close the gap."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

from ..._core.host import Host
from ..._core.shapes import KernelRoute, LiveInterface
from ..._fabric.addressing import version
from ..._fabric.interface import Interface, route_arguments, rule_arguments
from ..._host.facts.gather import read_links
from ..._host.facts.interfaces import ip_json, normal_route


class Repair(NamedTuple):
    summary: str
    argv: list[str] | None = None
    attribute: tuple[str, str] | None = None

    @property
    def is_a_sysctl(self) -> bool:
        return bool(self.attribute and self.attribute[0].startswith("/proc/sys/"))

    def apply(self, host: Host) -> None:
        if self.attribute:
            host.set(*self.attribute)
        elif self.argv:
            host.run(self.argv)


class Live:
    """One look at the host. Routes and rules are only fetched if an interface has some."""

    def __init__(self, host: Host) -> None:
        self.host = host
        self.facts = read_links(host)
        self.interfaces = {entry["name"]: entry for entry in self.facts["interfaces"]}

    @cached_property
    def routes(self) -> list[tuple[str, KernelRoute]]:
        """Each route of any table, with its interface."""
        found = []
        for family in (4, 6):
            for entry in ip_json(self.host, f"-{family}", "-Numeric", "route", "show", "table", "all"):
                found.append((entry.get("dev", ""), normal_route(entry, family)))
        return found

    @cached_property
    def rules(self) -> list[tuple[str, str]]:
        """Each routing rule's source address and table."""
        found = []
        for family in (4, 6):
            for entry in ip_json(self.host, f"-{family}", "-Numeric", "rule", "show"):
                found.append((entry.get("src", ""), str(entry.get("table"))))
        return found


def ip(address: str, *words: str) -> list[str]:
    return ["ip", f"-{version(address)}", *words]


def link_repairs(wanted: Interface, now: LiveInterface, host: Host) -> list[Repair]:
    name, repairs = wanted.name, []
    link = ["ip", "link", "set", "dev", name]
    new_mode = wanted.mode and now.get("mode") != wanted.mode
    if new_mode:
        summary, path = f"mode {wanted.mode}", f"/sys/class/net/{name}/mode"
        if host.exists(path):
            repairs.append(Repair(summary, attribute=(path, str(wanted.mode))))
        else:
            repairs.append(Repair(summary, [*link, "type", "ipoib", "mode", str(wanted.mode)]))
    if wanted.mtu and (new_mode or now["mtu"] != wanted.mtu):  # A new mode resets the MTU.
        repairs.append(Repair(f"MTU {wanted.mtu}", [*link, "mtu", str(wanted.mtu)]))
    monitor = f"/sys/class/net/{name}/bonding/miimon"
    # Without either monitor a bond stays on a member whose link has gone.
    if host.number(monitor) == 0 and not host.number(f"/sys/class/net/{name}/bonding/arp_interval"):
        repairs.append(Repair("link monitoring", attribute=(monitor, "100")))
    if not now["up"]:
        repairs.append(Repair("up", [*link, "up"]))
    return repairs


def address_repairs(wanted: Interface, former: Interface | None, now: LiveInterface) -> list[Repair]:
    """The addresses to drop and to add. One that the collection never set, such as a failover service's, stays."""
    unwanted = set(former.addresses) - set(wanted.addresses) if former else set()
    stale = [address for address in now["addresses"] if address in unwanted]
    repairs = []
    if stale:  # Otherwise the other addresses of a subnet go with its first.
        path = f"/proc/sys/net/ipv4/conf/{wanted.name}/promote_secondaries"
        repairs.append(Repair("keep other addresses", attribute=(path, "1")))
    for address in stale:
        repairs.append(Repair(f"drop {address}", ip(address, "address", "del", address, "dev", wanted.name)))
    return repairs + [
        Repair(f"address {address}", ip(address, "address", "replace", address, "dev", wanted.name))
        for address in wanted.addresses
        if address not in now["addresses"]
    ]


def route_repairs(wanted: Interface, former: Interface, live: Live) -> list[Repair]:
    name, repairs = wanted.name, []
    for route in former.all_routes:
        if route not in wanted.all_routes and (name, route) in live.routes:
            argv = ip(route["to"], "route", "del", *route_arguments(route, name))
            repairs.append(Repair(f"drop route to {route['to']}", argv))
    for route in wanted.all_routes:
        if (name, route) not in live.routes:
            argv = ip(route["to"], "route", "replace", *route_arguments(route, name))
            repairs.append(Repair(f"route to {route['to']}", argv))
    return repairs


def rule_repairs(wanted: Interface, former: Interface, live: Live) -> list[Repair]:
    repairs = []
    for source in former.sources:
        is_still_wanted = source in wanted.sources and former.table == wanted.table
        if not is_still_wanted and (source, str(former.table)) in live.rules:
            argv = ip(source, "rule", "del", *rule_arguments(source, former.table))
            repairs.append(Repair(f"drop rule for {source}", argv))
    for source in wanted.sources:
        if (source, str(wanted.table)) not in live.rules:
            argv = ip(source, "rule", "add", *rule_arguments(source, wanted.table))
            repairs.append(Repair(f"rule for {source}", argv))
    return repairs


def routing_repairs(wanted: Interface, former: Interface | None, live: Live) -> list[Repair]:
    former = former or Interface(wanted.name, wanted.kind)
    repairs = route_repairs(wanted, former, live) + rule_repairs(wanted, former, live)
    for key, value in wanted.sysctls.items():
        if live.host.value(f"/proc/sys/{key}") != value:
            repairs.append(Repair(f"{key.rpartition('/')[2]} {value}", attribute=(f"/proc/sys/{key}", value)))
    return repairs


def repairs(wanted: Interface, former: Interface | None, live: Live) -> list[Repair]:
    """All that an interface that exists needs."""
    now = live.interfaces[wanted.name]
    return (
        link_repairs(wanted, now, live.host)
        + address_repairs(wanted, former, now)
        + routing_repairs(wanted, former, live)
    )


def is_assembled(wanted: Interface, live: Live) -> bool:
    """Whether it has what only its back end can give it: its existence, its place in a bond, a lease."""
    now = live.interfaces.get(wanted.name)
    if not now or (wanted.bond and now["bond"] != wanted.bond):
        return False
    if wanted.kind == "bond" and now.get("bond_mode") != "active-backup":
        return False
    return not wanted.dhcp or any(
        version(address) == 4 for address in now["addresses"] if address not in wanted.addresses
    )
