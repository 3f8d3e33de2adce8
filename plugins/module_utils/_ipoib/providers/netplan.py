"""netplan over systemd-networkd. netplan has no P_Key children, so those are networkd units beside its own."""

from __future__ import annotations

import json
import os
import re
from functools import partial

from ..._core import stored
from ..._core.shapes import KernelRoute, LiveInterface
from ..._core.types import Json
from ..addressing import version
from ..interface import RULE_PRIORITY, Interface
from . import netplan_rivals
from .base import Rival
from .networkd import FOLDER, Networkd

PREFIX = "/etc/netplan/70-fabricops-"
GENERATED = ("/run/systemd/network/10-netplan-*.network", "/run/systemd/network/10-netplan-*.netdev")


def key_pattern(name: str) -> re.Pattern[str]:
    return re.compile(rf"""^( +)["']?{re.escape(name)}["']?\s*:""", re.MULTILINE)


def without_entry(name: str, text: str) -> str:
    """Cut one interface from a file in block style. Hosts need not have a YAML library."""
    match = key_pattern(name).search(text)
    if not match:
        return text
    depth, before = len(match[1]), text[: match.start()]
    block = re.compile(rf".*\n?(?: {{{depth + 1},}}.*\n?|\s*#.*\n|[ \t]*\n)*").match(text, match.start())
    after = text[block.end() :] if block else ""
    if before.rstrip().endswith(":") and not after.startswith(" " * depth):  # It was its section's only entry.
        before = before.rstrip() + " {}\n"
    return before + after


def route_definition(route: KernelRoute) -> dict[str, object]:
    """In a fixed order: a route that comes from the record has its keys in another."""
    entry = {"to": route["to"], "via": route["via"], "metric": route["metric"], "table": route["table"]}
    if not route["via"]:
        entry["scope"] = "link"
    return {key: value for key, value in entry.items() if value}


def definition(interface: Interface) -> Json:
    routes = [route_definition(route) for route in interface.all_routes]
    rules = [
        {"from": f"{source}/{128 if version(source) == 6 else 32}", "table": interface.table, "priority": RULE_PRIORITY}
        for source in interface.sources
    ]
    entry = {
        "renderer": "networkd",
        "infiniband-mode": "connected" if interface.mode == "connected" else None,
        "mtu": interface.mtu,
        "optional": not interface.addresses and not interface.dhcp,
        "ignore-carrier": bool(interface.addresses) and not interface.dhcp,
        "critical": not interface.dhcp and not interface.bond,  # Keeps the addresses that others have added.
        "addresses": interface.addresses,
        "dhcp4": interface.dhcp,
        "dhcp4-overrides": {"route-metric": interface.gateway_metric} if interface.dhcp else None,
        "nameservers": {"addresses": interface.dns} if interface.dns else None,
        "routes": routes,
        "routing-policy": rules,
        "interfaces": interface.members,
        "parameters": {"mode": "active-backup", "mii-monitor-interval": 100} if interface.members else None,
    }
    return {key: value for key, value in entry.items() if value}


def is_expressible(interface: Interface, others: dict[str, Interface]) -> bool:
    kinds = [others[name].kind for name in interface.members if name in others]
    return "child" not in [interface.kind, *kinds]


class Netplan(Networkd):
    name = "netplan"
    must_be_enabled = False  # Its generator starts systemd-networkd.

    def is_in_use(self) -> bool:
        return self.host.has("netplan") and bool(self.host.glob("/etc/netplan/*.yaml")) and super().is_in_use()

    def file_mode(self, path: str) -> int:
        return 0o600 if path.startswith(PREFIX) else 0o644

    def rivals(self, name: str, live: LiveInterface | None) -> list[Rival]:
        paths = [path for path in self.host.glob("/etc/netplan/*.yaml") if not path.startswith(PREFIX)]
        return [
            Rival(f"the entry in {path}", path, partial(without_entry, name))
            for path in paths
            if key_pattern(name).search(self.host.read(path) or "")
        ]

    def own_network_file(self, interface: Interface) -> str:
        return f"{FOLDER}/10-netplan-{interface.name}.network"

    def files_at_boot(self, interface: Interface, others: dict[str, Interface]) -> list[str]:
        if not is_expressible(interface, others):
            return super().files_at_boot(interface, others)
        return [pattern.replace("*", interface.name) for pattern in GENERATED]

    def obstacles_at_boot(self, interfaces: dict[str, Interface], live: dict[str, LiveInterface]) -> list[str]:
        # The others' files are networkd's own, and come before all of netplan's.
        defined = [
            live[name] for name, entry in interfaces.items() if name in live and is_expressible(entry, interfaces)
        ]
        return netplan_rivals.problems(self.host, PREFIX, defined) + super().obstacles_at_boot(interfaces, live)

    def render(self, interface: Interface, others: dict[str, Interface]) -> dict[str, str]:
        if not is_expressible(interface, others):
            return super().render(interface, others)
        # JSON is YAML. Members sort before their bond, which netplan needs.
        group, order = ("bonds", 1) if interface.kind == "bond" else ("ethernets", 0)
        document = {"network": {"version": 2, group: {interface.name: definition(interface)}}}
        return {f"{PREFIX}{order}-{interface.name}.yaml": stored.marked([json.dumps(document, indent=2)])}

    def reload(self) -> None:
        """`netplan apply` would restart every interface."""
        host, kept = self.host, f"{stored.RUN_FOLDER}/netplan"
        host.remove_tree(kept)
        host.make_folder(kept)
        generated = {path: f"{kept}/{os.path.basename(path)}" for path in host.glob(*GENERATED)}
        for path, link in generated.items():
            os.link(host.root + path, host.root + link)
        host.run(["netplan", "generate"])
        # It writes every file anew, and networkd reconfigures each link whose file is another one.
        for path, link in generated.items():
            if host.read(path) == host.read(link):
                os.replace(host.root + link, host.root + path)
        host.remove_tree(kept)
        super().reload()
