"""systemd-networkd."""

from __future__ import annotations

import fnmatch
import os
import re
from functools import cached_property, partial

from ...._core import services, stored
from ...._core.changes import Change, Changes, file_diff
from ...._core.shapes import LiveInterface
from ...._fabric.addressing import version
from ...._fabric.interface import RULE_PRIORITY, Interface
from ...._host.facts.interfaces import NET, ip_json
from ...._host.next_boot import matching
from . import networkd_rivals
from .base import Provider, Rival, whole_file
from .boot_units import link_unit_files

FOLDER = "/etc/systemd/network"
PREFIX = f"{FOLDER}/05-fabricops-"  # The first file that matches wins, and sites have catch-all files.
UNTIL_BOOT = "/run/systemd/network"
UNIT = "systemd-networkd.service"
FIRST_VERSION_WITH_IPOIB = 250
# cloud-init, and so SSH and the subnet manager, come after networkd's own wait. boot_wait.py waits in its place.
# " no" is as long as the "yes" of earlier releases, which `overwrite_unnoticed` needs. "off" would name a link's state.
REQUIRED, NO_LONGER_REQUIRED, NOT_REQUIRED = (f"RequiredForOnline={word}" for word in ("yes", " no", "no"))


def section(title: str, *lines: str) -> list[str]:
    """A section's lines. A key whose value is None is left out, and so is a section with no key."""
    kept = [line for line in lines if not line.endswith("=None")]
    return ["", f"[{title}]", *kept] if kept else []


def must_ignore_advertisements(interface: Interface) -> bool:
    """Whether heeding IPv6 routers would fail the link.

    A bond is Ethernet until it has a member, and networkd keeps the type that it first saw. Its DHCP clients then
    refuse the long hardware address. Each link that heeds routers gets the DHCPv6 one, even with DHCPv6Client=no.
    """
    return interface.kind == "bond" and not interface.dhcp


def network_file(interface: Interface, knows_ipoib: bool) -> list[str]:
    waiting = NO_LONGER_REQUIRED if interface.addresses or interface.dhcp else NOT_REQUIRED
    lines = section("Match", f"Name={interface.name}")
    lines += section("Link", f"MTUBytes={interface.mtu}", waiting)
    if knows_ipoib:  # networkd ignores it, but a file without it would restart the links of a running host.
        lines += section("IPoIB", f"Mode={interface.mode}")
    network = [f"Bond={interface.bond}"]
    if interface.dhcp:
        network.append("DHCP=ipv4")
    network += [f"Address={address}" for address in interface.addresses]
    network += [f"DNS={server}" for server in interface.dns]
    if not interface.dhcp and not interface.bond:
        # A subnet manager's hiccup must not take the addresses away.
        network.append("ConfigureWithoutCarrier=yes")
        # Nor may a reload take those that others have added, such as a failover service's.
        network.append("KeepConfiguration=static")
    if must_ignore_advertisements(interface):
        network.append("IPv6AcceptRA=no")
    lines += section("Network", *network)
    if interface.dhcp:
        lines += section("DHCPv4", f"RouteMetric={interface.gateway_metric}")
    for route in interface.all_routes:
        scope = "link" if not route["via"] and version(route["to"]) == 4 else None
        lines += section(
            "Route",
            f"Destination={route['to']}",
            f"Gateway={route['via']}",
            f"Metric={route['metric']}",
            f"Table={route['table']}",
            f"Scope={scope}",
        )
    for source in interface.sources:
        lines += section("RoutingPolicyRule", f"From={source}", f"Table={interface.table}", f"Priority={RULE_PRIORITY}")
    return lines


def netdev_file(interface: Interface) -> list[str]:
    if interface.kind == "bond":
        device = section(
            "NetDev", f"Name={interface.name}", "Kind=bond", "MACAddress=none", f"MTUBytes={interface.mtu}"
        )
        return device + section("Bond", "Mode=active-backup", "MIIMonitorSec=100ms")
    # networkd would make up an address, and with it a GUID that the subnet manager does not know.
    device = section("NetDev", f"Name={interface.name}", "Kind=ipoib", "MACAddress=none")
    return device + section("IPoIB", f"PartitionKey=0x{interface.pkey:04x}", f"Mode={interface.mode}")


def only_ends_the_wait(old: str, new: str) -> bool:
    return old != new and old.replace(REQUIRED, NO_LONGER_REQUIRED) == new


def overwrite_unnoticed(path: str, text: str) -> None:
    """At any later reload networkd starts a link afresh, and drops its lease, if its file has another inode or time."""
    before = os.stat(path)
    with open(path, "r+", encoding="utf-8") as file:
        file.write(text)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def matched_names(text: str) -> list[str]:
    return " ".join(re.findall(r"^\s*Name\s*=(.*)", text, re.MULTILINE)).split()


class Networkd(Provider):
    name = "networkd"
    unit = UNIT

    def is_in_use(self) -> bool:
        if self.host.booted:
            return services.has_processes(self.host, UNIT)
        return bool(services.enabling_links(self.host, UNIT))

    @cached_property
    def knows_ipoib(self) -> bool:
        folders = ("/lib/systemd", "/usr/lib*/systemd", "/usr/lib/*/systemd")
        libraries = self.host.glob(*(f"{folder}/libsystemd-shared-*" for folder in folders))
        versions = list(map(int, re.findall(r"shared-(\d+)", " ".join(libraries))))
        return not versions or max(versions) >= FIRST_VERSION_WITH_IPOIB

    def files_naming(self, name: str) -> list[str]:
        paths = self.host.glob(f"{FOLDER}/*.net[wd]*")
        return [
            path for path in paths if not path.startswith(PREFIX) and name in matched_names(self.host.read(path) or "")
        ]

    def rivals(self, name: str, live: LiveInterface | None) -> list[Rival]:
        """A file that other interfaces share stays: the collection's comes first, and so takes over this one alone."""
        rivals = []
        for path in self.files_naming(name):
            if set(matched_names(self.host.read(path) or "")) == {name}:
                rivals.append(Rival(path, path, whole_file, networkd_rivals.settings(self.host, path)))
            elif not self.host.exists(f"{PREFIX}{name}.network"):
                rivals.append(Rival(path, path, lambda text: text, networkd_rivals.settings(self.host, path)))
        named = {rival.path for rival in rivals}
        for path in self.host.glob(f"{FOLDER}/*.network"):
            if not live or path.startswith(PREFIX) or path in named:
                continue
            if matching.singles_out(self.host, matching.with_drop_ins(self.host, path), live):
                rivals.append(Rival(path, path, whole_file, networkd_rivals.settings(self.host, path)))
        return rivals

    def has_dynamic_address(self, name: str, family: int) -> bool:
        listing = ip_json(self.host, f"-{family}", "address", "show", "dev", name, "dynamic")
        return any(any(entry["addr_info"]) for entry in listing)

    def has_learnt_from_routers(self, name: str) -> bool:
        routes = ip_json(self.host, "-6", "route", "show", "dev", name, "protocol", "ra")
        return bool(routes) or self.has_dynamic_address(name, 6)

    def tide_over(self, changes: Changes, interface: Interface, others: dict[str, Interface], runs_on: bool) -> None:
        """Let a bond go on heeding routers. It can, if networkd was restarted after the bond had got its members."""
        if not must_ignore_advertisements(interface):
            return
        name, network_file_name = interface.name, os.path.basename(self.files_at_boot(interface, others)[0])
        path = f"{UNTIL_BOOT}/{network_file_name}.d/fabricops-routers.conf"
        # A bond that is made anew would fail by this file. Its presence counts: a reload drops what was learnt.
        is_the_same_bond = runs_on and self.host.exists(f"{NET}/{name}")
        heeds_routers = is_the_same_bond and (self.host.exists(path) or self.has_learnt_from_routers(name))
        changes.config(path, section("Network", "IPv6AcceptRA=yes") if heeds_routers else [])
        if heeds_routers:
            changes.notes.append(
                f"{name} keeps what IPv6 routers advertise only until the next boot, after which systemd-networkd "
                "cannot heed them on a bond. Give its network fixed IPv6 addresses and routes."
            )

    def check(self, interface: Interface, changes: Changes) -> list[str]:
        if interface.dns and self.host.booted and not services.has_processes(self.host, "systemd-resolved.service"):
            changes.note_pending(f"the DNS servers of {interface.name} are unused. Start systemd-resolved", "attention")
        if interface.kind == "bond" and interface.dhcp:  # As must_ignore_advertisements explains.
            if not self.host.booted or not self.has_dynamic_address(interface.name, 4):
                return ["use DHCP on a bond, which it takes for Ethernet"]
            changes.note_pending(
                f"{interface.name} would get no lease after a boot, when systemd-networkd takes a bond for Ethernet. "
                "Give its network fixed addresses, or choose another provider",
                "attention",
            )
        if interface.parent and self.knows_ipoib and self.host.booted and not self.file_in_use(interface.parent):
            listing = ip_json(self.host, "address", "show", "dev", interface.parent, "scope", "global")
            if any(any(entry["addr_info"]) for entry in listing):
                return [f"keep a child of {interface.parent}, which has an address but no .network file"]
        return []

    def file_in_use(self, name: str) -> str | None:
        state = self.host.read(f"/run/systemd/netif/links/{self.host.number(f'{NET}/{name}/ifindex')}") or ""
        match = re.search(r"^NETWORK_FILE=(.+)", state, re.MULTILINE)
        return match[1] if match else None

    def own_network_file(self, interface: Interface) -> str:
        return f"{PREFIX}{interface.name}.network"

    def files_at_boot(self, interface: Interface, others: dict[str, Interface]) -> list[str]:
        """The interface's .network file, and its .netdev file if it has one."""
        return [f"{PREFIX}{interface.name}.{kind}" for kind in ("network", "netdev")]

    def obstacles_at_boot(self, interfaces: dict[str, Interface], live: dict[str, LiveInterface]) -> list[str]:
        found = []
        for name, entry in interfaces.items():
            found += networkd_rivals.problems(self.host, name, self.files_at_boot(entry, interfaces), live.get(name))
        return found

    def parent_file(self, parent: str, others: dict[str, Interface]) -> str:
        if parent in others:
            return self.own_network_file(others[parent])
        if in_use := self.file_in_use(parent):
            return f"{FOLDER}/{os.path.basename(in_use)}"
        paths = self.host.glob(f"{FOLDER}/*.network", "/run/systemd/network/*.network")
        for path in sorted(paths, key=os.path.basename):
            if any(fnmatch.fnmatch(parent, pattern) for pattern in matched_names(self.host.read(path) or "")):
                return f"{FOLDER}/{os.path.basename(path)}"
        return f"{PREFIX}{parent}.network"

    def link_files(self, interface: Interface, others: dict[str, Interface], knows_ipoib: bool) -> dict[str, str]:
        """The files that make a child, or set a port's mode. Even systemd 252 ignores a .network file's [IPoIB]."""
        if not interface.parent:
            return link_unit_files(interface) if interface.mode == "connected" else {}
        if not knows_ipoib:
            return link_unit_files(interface)
        drop_in = f"{self.parent_file(interface.parent, others)}.d/fabricops-{interface.name}.conf"
        return {
            f"{PREFIX}{interface.name}.netdev": stored.marked(netdev_file(interface)),
            drop_in: stored.marked(section("Network", f"IPoIB={interface.name}")),
        }

    def render(self, interface: Interface, others: dict[str, Interface]) -> dict[str, str]:
        files = {f"{PREFIX}{interface.name}.network": stored.marked(network_file(interface, self.knows_ipoib))}
        if interface.kind == "bond":
            files[f"{PREFIX}{interface.name}.netdev"] = stored.marked(netdev_file(interface))
        return {**files, **self.link_files(interface, others, self.knows_ipoib)}

    def outdated_files(self, interface: Interface, others: dict[str, Interface]) -> list[str]:
        return list(self.link_files(interface, others, not self.knows_ipoib))

    def write(self, changes: Changes, path: str, text: str) -> bool:
        old = self.host.read(path) or ""
        if not only_ends_the_wait(old, text):
            return super().write(changes, path, text)
        apply, undo = (partial(overwrite_unnoticed, self.host.root + path, content) for content in (text, old))
        changes.steps.append(Change(f"update {path}", apply, undo, file_diff(path, old, text), updates_our_file=True))
        return True

    def acts_only_at_boot(self, path: str, old: str | None, new: str) -> bool:
        return only_ends_the_wait(old or "", new) or super().acts_only_at_boot(path, old, new)

    def reload(self) -> None:
        self.host.run(["networkctl", "reload"])

    def activate(self, interface: Interface, timeout: int) -> None:
        """Reloading has started new interfaces. One that someone deleted or detached needs a push."""
        if not self.host.exists(f"/sys/class/net/{interface.name}"):
            words = ["type", "bond", "mode", "active-backup", "miimon", "100"]
            if interface.parent:
                words = ["link", interface.parent, "type", "ipoib", "pkey", f"0x{interface.pkey:04x}"]
            self.host.run(["ip", "link", "add", "name", interface.name, *words], check=False)
        elif interface.bond or interface.dhcp:
            self.host.run(["networkctl", "reconfigure", interface.name])
