"""wicked, on SUSE. It finds an interface's files by their names, so a mark alone tells ours from the site's."""

from __future__ import annotations

import re
from functools import partial

from ...._core import firewalld, services, stored
from ...._core.changes import Changes
from ...._core.errors import FabricError
from ...._core.shapes import KernelRoute, LiveInterface
from ...._fabric.addressing import version
from ...._fabric.interface import RULE_PRIORITY, Interface
from ...._host.facts.gather import read_links
from . import ifcfg
from .base import Provider, Rival, whole_file

FOLDER = "/etc/sysconfig/network"
DAEMON = "wickedd.service"
BACKUPS = ("~", ".old", ".bak", ".orig", ".scpmbackup", ".rpmnew", ".rpmsave", ".rpmorig")
# The interface is still on its way, or has no carrier yet. Reading it back decides.
UNSETTLED_EXIT_CODES = (12, 162, 168)
# Not configured, not there, not running: ifup stops waiting for a member as soon as its bond is up.
EARLY_MEMBER_EXIT_CODES = (156, 157, 158)
MEMBER_VARIABLES = {"bond": "BONDING_SLAVE", "team": "TEAM_PORT_DEVICE"}
# Until then any name that starts with ib and a digit is taken for a port's, and a bond's file of that name is rejected.
ANY_BOND_NAME_SINCE = (0, 6, 76)


def link_variables(interface: Interface) -> dict[str, object]:
    if interface.kind == "bond":
        members = {f"BONDING_SLAVE{number}": name for number, name in enumerate(interface.members)}
        # An IPoIB port cannot take another's hardware address.
        options = "mode=active-backup fail_over_mac=active miimon=100"
        return {"BONDING_MASTER": "yes", "BONDING_MODULE_OPTS": options, **members}
    child = {"IPOIB_DEVICE": interface.parent, "IPOIB_PKEY": f"{interface.pkey:04x}"} if interface.parent else {}
    return {"IPOIB": "yes", "IPOIB_MODE": interface.mode, **child}


def address_variables(interface: Interface) -> dict[str, object]:
    if interface.bond:
        return {"STARTMODE": "hotplug", "BOOTPROTO": "none"}
    addresses = {f"IPADDR_{number}": address for number, address in enumerate(interface.addresses)}
    if interface.dhcp:
        return {
            "STARTMODE": "auto",
            "BOOTPROTO": "dhcp4",
            "DHCLIENT_ROUTE_PRIORITY": interface.gateway_metric,
            **addresses,
        }
    # The subnet manager may boot later than this host.
    return {"STARTMODE": "auto", "BOOTPROTO": "static", "LINK_REQUIRED": "no", **addresses}


def route_line(route: KernelRoute, name: str) -> str:
    table = f" table {route['table']}" if route["table"] else ""
    return f"{route['to']} {route['via'] or '-'} - {name} metric {route['metric']}{table}"


def child_described(name: str, variables: dict[str, str]) -> str | None:
    """The kernel's name for the child that an ifcfg file makes, whatever the file calls it."""
    by_name = re.fullmatch(r"(ib\d+)(?:\.((?:0[xX])?[0-9a-fA-F]+))?", name)
    if "IPOIB" in variables:
        is_ipoib = not ifcfg.is_off(variables["IPOIB"])
    else:
        is_ipoib = bool(by_name or variables.get("IPOIB_MODE") or variables.get("IPOIB_UMCAST"))
    named_parent, named_key = by_name.groups() if by_name and by_name[2] else ("", "")
    parent, key = variables.get("IPOIB_DEVICE") or named_parent, variables.get("IPOIB_PKEY") or named_key
    if not is_ipoib or not parent or not re.fullmatch(r"(0[xX])?[0-9a-fA-F]+", key):
        return None
    return f"{parent}.{int(key, 16):04x}"


def without_member(variable: str, name: str, text: str) -> str:
    return re.sub(rf"""(?m)^[ \t]*{variable}\w*=["']?{re.escape(name)}["']?(?:[ \t\r].*)?$\n?""", "", text)


class Wicked(Provider):
    name = "wicked"
    unit = "wicked.service"
    enables_ipv6 = False
    starts_on_request = True
    holds_the_zone = True

    def is_in_use(self) -> bool:
        if self.host.booted:
            return services.has_processes(self.host, DAEMON)
        return bool(services.enabling_links(self.host, self.unit))

    def sites_text(self, path: str) -> str | None:
        text = self.host.read(path)
        return None if stored.is_ours(path, text) else text

    def sites_interfaces(self) -> dict[str, str]:
        """The text of each one's ifcfg file, by its name."""
        paths = [path for path in self.host.glob(f"{FOLDER}/ifcfg-*") if not path.endswith(BACKUPS)]
        return {path.partition("/ifcfg-")[2]: self.sites_text(path) or "" for path in paths}

    def rivals(self, name: str, live: LiveInterface | None) -> list[Rival]:
        sites = self.sites_interfaces()
        aliases = [other for other, text in sites.items() if child_described(other, ifcfg.parse(text)) == name]
        rivals = []
        for called in dict.fromkeys([name, *aliases]):
            rivals += self.rivals_by_name(called, sites)
        return rivals

    def rivals_by_name(self, name: str, sites: dict[str, str]) -> list[Rival]:
        rivals = []
        for kind in ("cfg", "route", "rule"):
            path = f"{FOLDER}/if{kind}-{name}"
            if (text := self.sites_text(path)) is not None:
                settings = ifcfg.settings(text) if kind == "cfg" else ifcfg.line_settings(kind, text)
                rivals.append(Rival(path, path, whole_file, settings))
        for master, text in sites.items():
            path = f"{FOLDER}/ifcfg-{master}"
            for kind, variable in MEMBER_VARIABLES.items():
                if without_member(variable, name, text) != text:
                    rivals.append(Rival(f"the {kind} in {path}", path, partial(without_member, variable, name)))
        return rivals

    def carried_over(self, name: str) -> set[str]:
        return {"ZONE"} if self.present_zone(name) else set()

    def present_zone(self, name: str) -> str | None:
        """The zone that its file must name: wicked moves one that names none to the default zone."""
        in_file = ifcfg.parse(self.host.read(f"{FOLDER}/ifcfg-{name}")).get("ZONE")
        return in_file or firewalld.bound_zone(self.host, name)

    def check(self, interface: Interface, changes: Changes) -> list[str]:
        servers = ifcfg.parse(self.host.read(f"{FOLDER}/config")).get("NETCONFIG_DNS_STATIC_SERVERS", "").split()
        if not set(interface.dns) <= set(servers):
            remedy = f"Add them to NETCONFIG_DNS_STATIC_SERVERS in {FOLDER}/config"
            changes.note_pending(f"wicked ignores the DNS servers of {interface.name}. {remedy}", "attention")
        if interface.is_default_child:
            return ["make a child on the default partition, which it needs beside another key at index 0"]
        if interface.kind == "bond" and re.match(r"ib\d", interface.name) and self.release() < ANY_BOND_NAME_SINCE:
            return [f"name a bond {interface.name} before version 0.6.76, since it starts with ib and a digit"]
        if interface.parent and self.host.booted:
            self.refuse_a_second_child(interface)
        return []

    def release(self) -> tuple[int, ...]:
        """wicked's version. Empty, and so the oldest, if it cannot be told."""
        found = re.search(r"wicked (\d+)\.(\d+)\.(\d+)", self.host.run(["wicked", "--version"], check=False).output)
        return tuple(map(int, found.groups())) if found else ()

    def refuse_a_second_child(self, child: Interface) -> None:
        """wicked makes children through sysfs, where a port has one for each key."""
        twins = [
            entry["name"]
            for entry in read_links(self.host)["interfaces"]
            if entry.get("parent") == child.parent and int(entry.get("pkey") or "0", 16) == child.pkey
        ]
        if twins and child.name not in twins:
            raise FabricError(
                f"Network {child.network}: wicked cannot make {child.name} while {twins[0]} is on the same port and "
                f"partition. When its traffic may stop, run `wicked ifdown {twins[0]}`, and then run again."
            )

    def obstacles_at_boot(self, interfaces: dict[str, Interface], live: dict[str, LiveInterface]) -> list[str]:
        """None of its own: no file overrules an interface's ifcfg file."""
        return []

    def file_mode(self, path: str) -> int:
        """As firewalld leaves a file that it has written a zone to."""
        return 0o600 if path.startswith(f"{FOLDER}/ifcfg-") else 0o644

    def copies_of(self, path: str) -> list[str]:
        """firewalld makes one before it writes a zone into the file."""
        copy = f"{path}.bak"
        return [copy] if stored.is_ours(copy, self.host.read(copy)) else []

    def render(self, interface: Interface, others: dict[str, Interface]) -> dict[str, str]:
        name = interface.name
        variables = {**address_variables(interface), **link_variables(interface), "MTU": interface.mtu}
        assignments = [f"{key}='{value}'" for key, value in variables.items() if value]
        if zone := interface.zone or self.present_zone(name):
            # wicked reports each start to firewalld, which writes the zone back: last, and without quotes.
            assignments.append(f"ZONE={zone}")
        files = {
            "ifcfg": assignments,
            "ifroute": [route_line(route, name) for route in interface.all_routes],
            "ifrule": [
                f"ipv{version(source)} from {source} table {interface.table} priority {RULE_PRIORITY}"
                for source in interface.sources
            ],
        }
        return {f"{FOLDER}/{kind}-{name}": stored.marked(lines) for kind, lines in files.items() if lines}

    def activate(self, interface: Interface, timeout: int) -> None:
        """For a child it applies the parent's file again too. That leaves a parent which matches it untouched."""
        argv = ["wicked", "ifup", "--timeout", str(timeout), interface.name]
        result = self.host.run(argv, check=False, timeout=timeout + 30)
        unsettled = UNSETTLED_EXIT_CODES + (EARLY_MEMBER_EXIT_CODES if interface.bond else ())
        if not result.ok and result.code not in unsettled:
            raise FabricError(f"`{' '.join(argv)}` failed: {result.output[-300:]}")

    def refresh(self, interface: Interface) -> None:
        """`wicked ifreload` would take it down first."""
        if self.host.exists(f"{FOLDER}/ifcfg-{interface.name}"):  # A rollback may leave none, and ifup would fail.
            self.activate(interface, 30)

    def deactivate(self, interface: Interface) -> None:
        """Not a port that still has children: recent releases delete them with it, and ifup does not remake them."""
        if not any(entry.get("parent") == interface.name for entry in read_links(self.host)["interfaces"]):
            self.host.run(["wicked", "ifdown", interface.name], check=False)
