"""netplan over systemd-networkd. netplan has no P_Key children, so those are networkd units beside its own."""

from __future__ import annotations

import ipaddress
import json
import os
import re

from ...._core import stored
from ...._core.shapes import KernelRoute, LiveInterface
from ...._core.types import Json
from ...._fabric.interface import RULE_PRIORITY, Interface
from .base import Rival
from .networkd import FOLDER, Networkd, must_ignore_advertisements, section

PREFIX = "/etc/netplan/70-fabricops-"
GENERATED = ("/run/systemd/network/10-netplan-*.network", "/run/systemd/network/10-netplan-*.netdev")


def one_or_several(values: list[str]) -> str | list[str]:
    return values[0] if len(values) == 1 else values


def route_definition(route: KernelRoute) -> dict[str, object]:
    """In a fixed order: a route that comes from the record has its keys in another."""
    entry = {"to": route["to"], "via": route["via"], "metric": route["metric"], "table": route["table"]}
    if not route["via"]:
        entry["scope"] = "link"
    return {key: value for key, value in entry.items() if value}


def definition(interface: Interface, knows_ipoib: bool) -> Json:
    routes = [route_definition(route) for route in interface.all_routes]
    rules = [
        {"from": str(ipaddress.ip_network(source)), "table": interface.table, "priority": RULE_PRIORITY}
        for source in interface.sources
    ]
    entry = {
        "renderer": "networkd",
        "infiniband-mode": "connected" if interface.mode == "connected" and knows_ipoib else None,
        "mtu": interface.mtu,
        "optional": True,  # As in networkd's own files.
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
    kept: Json = {key: value for key, value in entry.items() if value}
    if must_ignore_advertisements(interface):
        kept["accept-ra"] = False
    return kept


def without_the_wait(text: str | None) -> str:
    """A .network file without the line that only networkd's wait heeds, nor a section that had no other."""
    return re.sub(r"\n\[Link\]\n(?=\n|$)", "", re.sub(r"(?m)^RequiredForOnline=.*\n", "", text or ""))


def is_expressible(interface: Interface, others: dict[str, Interface]) -> bool:
    kinds = [others[name].kind for name in interface.members if name in others]
    return "child" not in [interface.kind, *kinds]


class Netplan(Networkd):
    name = "netplan"
    must_be_enabled = False  # Its generator starts systemd-networkd.
    keeps_a_given_name = True

    def is_in_use(self) -> bool:
        return self.host.has("netplan") and bool(self.host.glob("/etc/netplan/*.yaml")) and super().is_in_use()

    def file_mode(self, path: str) -> int:
        return 0o600 if path.startswith(PREFIX) else 0o644

    def rivals(self, name: str, live: LiveInterface | None) -> list[Rival]:
        from . import netplan_rivals  # It loads YAML's library, which costs other hosts time.

        return netplan_rivals.rivals(self.host, PREFIX, name, live)

    def adopted_match(self, name: str) -> dict[str, object] | None:
        """The `match` of the site's entry that gives the port its name, if one does."""
        from . import netplan_rivals

        entries = [entry for _path, entry in netplan_rivals.entries_for(self.host, PREFIX, name, None)]
        naming = next((entry.name for entry in entries if entry.new_name == name), None)
        if not naming:
            return None
        match: dict[str, object] = {}
        for entry in entries:
            if entry.name == naming:
                match.update({key: one_or_several(values) for key, values in entry.match.items()})
        return match

    def naming(self, name: str, own_path: str) -> dict[str, object]:
        """The keys by which an adopted entry gave the port its name, which it would lose at the next boot."""
        if name in self.adopting and (match := self.adopted_match(name)):
            return {"match": match, "set-name": name}
        try:
            written = json.loads((self.host.read(own_path) or "").partition("\n")[2])["network"]["ethernets"][name]
            return {"match": written["match"], "set-name": written["set-name"]}
        except (ValueError, KeyError):
            return {}

    def own_network_file(self, interface: Interface) -> str:
        return f"{FOLDER}/10-netplan-{interface.name}.network"

    def files_at_boot(self, interface: Interface, others: dict[str, Interface]) -> list[str]:
        if not is_expressible(interface, others):
            return super().files_at_boot(interface, others)
        return [pattern.replace("*", interface.name) for pattern in GENERATED]

    def obstacles_at_boot(self, interfaces: dict[str, Interface], live: dict[str, LiveInterface]) -> list[str]:
        from . import netplan_rivals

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
        path = f"{PREFIX}{order}-{interface.name}.yaml"
        entry = {**self.naming(interface.name, path), **definition(interface, self.knows_ipoib)}
        document = {"network": {"version": 2, group: {interface.name: entry}}}
        rendered = {path: stored.marked([json.dumps(document, indent=2)])}
        # Only a bond's definition names its members, and netplan has none of a bond that holds a child too.
        if interface.bond in others and not is_expressible(others[interface.bond], others):
            drop_in = f"{self.own_network_file(interface)}.d/fabricops-{interface.bond}.conf"
            rendered[drop_in] = stored.marked(section("Network", f"Bond={interface.bond}"))
        return {**rendered, **self.link_files(interface, others, self.knows_ipoib)}

    def acts_only_at_boot(self, path: str, old: str | None, new: str) -> bool:
        only_the_wait = old != new and old == re.sub(r',\s*"optional": true', "", new)
        return only_the_wait or super().acts_only_at_boot(path, old, new)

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
            if without_the_wait(host.read(path)) == without_the_wait(host.read(link)):
                os.replace(host.root + link, host.root + path)
        host.remove_tree(kept)
        super().reload()
