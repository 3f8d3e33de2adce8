"""ifupdown and ifupdown2 (Proxmox). Neither knows IPoIB's mode, so hooks set what options cannot."""

from __future__ import annotations

import fnmatch
import re
from functools import cached_property, partial
from typing import Callable, Sequence

from ...._core import services, stored
from ...._core.changes import Changes
from ...._core.distribution import distribution
from ...._core.shapes import LiveInterface
from ...._fabric.addressing import version
from ...._fabric.interface import KINDS_IN_ORDER, Interface, route_arguments, rule_arguments
from ...._host.network_files import interfaces_file
from ...._host.next_boot import files
from .base import Provider, Rival
from .boot_units import default_child_files
from .link_commands import APPEARANCE_WAIT_S, link_hooks

PREFIX = "/etc/network/interfaces.d/fabricops-"
SOURCE_LINE = f"source {PREFIX}*\n"
SCRATCH = f"{stored.RUN_FOLDER}/interfaces"
DEFAULTS = "/etc/default/networking"
# What the collection's own stanzas say in their way, from the model.
RESTATED = re.compile(
    r"(netmask|network|broadcast|mtu|bond[-_]\S+|slaves) .*"
    r"|(pre-|post-)?(up|down) .*(/mode\b|create_child|delete_child|\bmtu\b|modprobe|link set \S+ up).*"
)


def file_path(interface: Interface) -> str:
    # Parents sort before their children, and source-directory skips names with a dot.
    return f"{PREFIX}{KINDS_IN_ORDER.index(interface.kind)}-{interface.name.replace('.', '_')}"


def routing_hooks(interface: Interface) -> tuple[list[str], list[str]]:
    up = [
        f"ip -{version(route['to'])} route replace {' '.join(route_arguments(route, interface.name))}"
        for route in interface.all_routes
    ]
    down = []
    for source in interface.sources:
        command, rule = f"ip -{version(source)} rule", " ".join(rule_arguments(source, interface.table))
        up.append(f"{command} show {rule} | grep -q . || {command} add {rule}")
        down.append(f"{command} del {rule} || true")
    return up, down


def address_hooks(name: str, addresses: list[str]) -> list[str]:
    return [f"ip address replace {address} dev {name}" for address in addresses]


def stanza(interface: Interface, members: Sequence[Interface] = ()) -> list[str]:
    name, first = interface.name, interface.addresses_of(4)[:1]
    method = "static" if first else "manual"
    options = [f"address {address}" for address in first]
    if interface.dhcp:
        method = "dhcp"
        options.append(f"metric {interface.gateway_metric}")
    if interface.mtu:
        options.append(f"mtu {interface.mtu}")
    if interface.dns:
        options.append(f"dns-nameservers {' '.join(interface.dns)}")
    parents = [Interface(member.parent, "port") for member in members if member.parent]
    for link in (*parents, *members, interface):
        options += [f"pre-up {hook}" for hook in link_hooks(link)]
    # An inet6 stanza waits for duplicate detection, and fails if the subnet manager is late.
    others = address_hooks(name, [address for address in interface.addresses if address not in first])
    up, down = routing_hooks(interface)
    if method == "manual":
        options.append(f"post-up ip link set dev {name} up")
    options += [f"post-up {hook}" for hook in others + up]
    options += [f"post-down {hook}" for hook in down]
    return [f"auto {name}", f"iface {name} inet {method}", *(f"    {option}" for option in options)]


def as_hooks(interface: Interface) -> list[str]:
    """The commands that set up a child or a bond without a stanza."""
    up, addresses = f"ip link set dev {interface.name} up", address_hooks(interface.name, list(interface.addresses))
    return [*link_hooks(interface), up, *addresses, *routing_hooks(interface)[0]]


def late_start(child: Interface, others: dict[str, Interface]) -> list[str]:
    """The commands that start a child after the boot. A bond takes it in, and loses its routes if it is the first."""
    return [f"ifup {child.name}", *(as_hooks(others[child.bond]) if child.bond in others else [])]


def with_source_line(text: str) -> str:
    return text + SOURCE_LINE if text.endswith("\n") else f"{text}\n{SOURCE_LINE}"


def as_rival(name: str, path: str, entry: interfaces_file.Stanza) -> Rival:
    settings = [(key, value) for key, value, _line in entry.options if not RESTATED.fullmatch(f"{key} {value}")]
    without = partial(interfaces_file.without_interface, name)
    return Rival(f"the stanza at {path}, line {entry.line}", path, without, settings)


class Ifupdown(Provider):
    name = "ifupdown"
    unit = "networking.service"
    enables_ipv6 = False
    starts_on_request = True

    @cached_property
    def files(self) -> dict[str, list[interfaces_file.Stanza]]:
        return interfaces_file.read_all(self.host)

    @cached_property
    def is_second_generation(self) -> bool:
        return "ifupdown2" in self.host.resolve("/sbin/ifup")

    def is_in_use(self) -> bool:
        installed = self.host.exists(interfaces_file.MAIN_FILE) and self.host.has("ifup")
        return installed and not services.is_masked(self.host, self.unit)

    def rivals(self, name: str, live: LiveInterface | None) -> list[Rival]:
        rivals = []
        for path, stanzas in self.files.items():
            if not path.startswith(PREFIX):
                rivals += [as_rival(name, path, entry) for entry in stanzas if entry.configures(name)]
        return rivals

    def rides_on_parent(self, interface: Interface) -> bool:
        """Whether it is made by hooks in a stanza for its parent: ifupdown2 takes a dotted name for a VLAN."""
        return self.is_second_generation and interface.kind == "child"

    def check(self, interface: Interface, changes: Changes) -> list[str]:
        if self.rides_on_parent(interface) and (interface.dhcp or interface.dns):
            return ["give DHCP or DNS to a P_Key child when it is ifupdown2"]
        if interface.dhcp and self.host.has("dhclient") and distribution(self.host).name == "debian":
            return ["use DHCP with Debian's dhclient, which does not know InfiniBand"]
        if interface.dns and not self.host.has("resolvconf"):
            changes.note_pending(
                f"ifupdown ignores the DNS servers of {interface.name}. Install resolvconf", "attention"
            )
        return []

    def excluded_at_boot(self, names: list[str]) -> list[str]:
        entries = files.assignments(self.host, DEFAULTS)
        settings = {entry.key: entry.value.partition("#")[0].strip("\"' ") for entry in entries}
        if settings.get("CONFIGURE_INTERFACES") == "no":
            return [
                files.Certain(
                    f"{DEFAULTS} has CONFIGURE_INTERFACES=no, so no interface would come up at boot. Remove that line"
                )
            ]
        patterns = settings.get("EXCLUDE_INTERFACES", "").split()
        return [
            files.Certain(f"EXCLUDE_INTERFACES in {DEFAULTS} keeps {name} down at boot. Take it out there")
            for name in names
            if any(fnmatch.fnmatchcase(name, pattern) for pattern in patterns)
        ]

    def unread_at_boot(self, interfaces: list[Interface]) -> list[str]:
        """Name the interfaces that an error hides: it ends the reading of its file, and of those that it sources."""
        if self.is_second_generation:  # It reads on.
            return []
        sourced = [entry.name for entry in interfaces if file_path(entry) in self.files]
        listing = self.host.run(["ifquery", "--list"], check=False)
        missing = [name for name in sourced if name not in listing.out.split()]
        if not missing or not listing.err.startswith("ifquery:") or PREFIX in listing.err:
            return []
        return [
            files.Certain(
                f"ifup would not start {', '.join(missing)} at boot. Mend this: {listing.err.splitlines()[0][:300]}"
            )
        ]

    def stray_copies(self, interfaces: list[Interface]) -> list[str]:
        """Name the copies of the collection's files, such as an editor's, that are read beside them."""
        originals, found = set(map(file_path, interfaces)), []
        for path, stanzas in self.files.items():
            if path in originals:
                continue
            for entry in interfaces:
                name = entry.name
                if path.startswith(file_path(entry)) and any(stanza.configures(name) for stanza in stanzas):
                    found.append(f"{path} is read too, and configures {name} a second time. Move it out of that folder")
        return found

    def obstacles_at_boot(self, interfaces: dict[str, Interface], live: dict[str, LiveInterface]) -> list[str]:
        entries = list(interfaces.values())
        return self.stray_copies(entries) + self.excluded_at_boot(list(interfaces)) + self.unread_at_boot(entries)

    def host_edits(self, needed: bool) -> dict[str, Callable[[str], str]]:
        if not needed:
            return {interfaces_file.MAIN_FILE: lambda text: text.replace(SOURCE_LINE, "")}
        if interfaces_file.includes(self.files, f"{PREFIX}0-name"):
            return {}
        return {interfaces_file.MAIN_FILE: with_source_line}

    def render(self, interface: Interface, others: dict[str, Interface]) -> dict[str, str]:
        if self.rides_on_parent(interface):  # It merges stanzas of one name.
            lines = [f"iface {interface.parent}", *(f"    post-up {hook}" for hook in as_hooks(interface))]
        else:  # ifupdown2 may come to a bond before the stanzas that make its members.
            lines = stanza(interface, [others[name] for name in interface.members if self.is_second_generation])
        rendered = {file_path(interface): stored.marked(lines)}
        if not self.is_second_generation:
            rendered.update(default_child_files(interface, self.unit, late_start(interface, others)))
        return rendered

    def activate(self, interface: Interface, timeout: int) -> None:
        if self.rides_on_parent(interface):
            self.host.run(["sh", "-e"], stdin="\n".join(as_hooks(interface)))
        elif interface.bond and self.host.exists(f"/sys/class/net/{interface.bond}"):
            self.host.run(["sh", "-e"], stdin="\n".join(link_hooks(interface)))
            self.host.run(["ip", "link", "set", "dev", interface.name, "down"])
            self.host.run(["ip", "link", "set", "dev", interface.name, "master", interface.bond])
        elif interface.parent:
            # ifup also starts a parent that it has not noted as up, and fails if that has its address already.
            self.host.write(SCRATCH, stored.marked([f"iface {interface.parent} inet manual", *stanza(interface)]))
            self.host.run(["ifup", "--force", "--interfaces", SCRATCH, interface.name], timeout=timeout)
        else:
            self.host.run(["ifup", "--force", interface.name], timeout=timeout + APPEARANCE_WAIT_S)

    def refresh(self, interface: Interface) -> None:
        if self.host.has("resolvconf"):  # Under the name that its ifupdown hook uses.
            servers = "".join(f"nameserver {server}\n" for server in interface.dns)
            argv = ["resolvconf", "-a" if servers else "-d", f"{interface.name}.inet"]
            self.host.run(argv, check=bool(servers), stdin=servers)

    def end_lease(self, name: str) -> None:
        if self.host.has("dhclient"):
            self.host.run(["dhclient", "-x", "-pf", f"/run/dhclient.{name}.pid", name], check=False)
        else:
            self.host.run(["dhcpcd", "--exit", name], check=False)
        self.host.run(["ip", "-4", "address", "flush", "dev", name, "dynamic"], check=False)

    def deactivate(self, interface: Interface) -> None:
        """ifdown on a port would delete its children. The caller removes the fixed addresses."""
        if interface.kind == "port" and interface.dhcp:
            self.end_lease(interface.name)
        elif interface.kind != "port" and not self.rides_on_parent(interface):
            self.host.run(["ifdown", "--force", interface.name], check=False)
