"""What a host's IPoIB interfaces have beyond their addresses."""

from __future__ import annotations

import re

from ..._core.host import Host
from ..._core.shapes import DescribedInterface
from ..._fabric.interface_layout import free_table
from ..._host.facts.interfaces import ip_json, normal_route
from ..._host.network_files import interfaces_file, keyfile
from ..._host.network_files.keyfile import PROFILES

# Their effect shows in the running interface, from which the model is made.
EXPRESSED = re.compile(
    r"(address|netmask|network|broadcast|gateway|metric|mtu|dns-nameservers|dad-attempts|bond[-_]\S+|slaves) .*"
    r"|(pre-|post-)?(up|down) .*(/mode\b|create_child|delete_child|\bmtu\b|modprobe"
    r"|\broute\b(?!.*\btable\b)|link set \S+ up).*"
)
NOT_SET_BY_HAND = ("kernel", "dhcp", "ra")


def unexpressed_options(files: dict[str, list[interfaces_file.Stanza]], name: str) -> list[str]:
    return [
        f"{path}, line {line}: `{key} {value}` of {name}"
        for path, stanzas in files.items()
        for stanza in stanzas
        for key, value, line in stanza.options
        if stanza.configures(name) and "fabricops-" not in path and not EXPRESSED.fullmatch(f"{key} {value}")
    ]


def name_servers(host: Host, files: dict[str, list[interfaces_file.Stanza]], name: str) -> list[str]:
    stanzas = [stanza for in_file in files.values() for stanza in in_file if stanza.configures(name)]
    lists = [value for stanza in stanzas for key, value, _line in stanza.options if key == "dns-nameservers"]
    for path in host.glob(f"{PROFILES}/*"):
        profile = keyfile.parse(host.read(path) or "")
        if profile.get("connection", {}).get("interface-name") == name:
            lists += [profile.get(section, {}).get("dns", "") for section in ("ipv4", "ipv6")]
    return [server for entry in lists for server in entry.replace(";", " ").split()]


def policy_routes(host: Host, name: str) -> list[str]:
    """Whichever back end made them, but not the table that the collection gives a rail."""
    tables = {
        str(entry["table"])
        for family in (4, 6)
        for entry in ip_json(host, f"-{family}", "route", "show", "table", "all", "dev", name)
        if entry.get("table", "main") not in ("main", "local")
    }
    tables.discard(str(free_table(name, set())))
    return [f"the routes of {name} in table {table}, and the rules that lead there" for table in sorted(tables)]


def describe_interfaces(host: Host, names: list[str]) -> dict[str, DescribedInterface]:
    files = interfaces_file.read_all(host)
    routes = [
        (entry["dev"], normal_route(entry, family))
        for family in (4, 6)
        for entry in ip_json(host, f"-{family}", "route", "show")
        if entry.get("dev") in names and entry.get("protocol") not in NOT_SET_BY_HAND
    ]
    return {
        name: {
            "routes": [route for device, route in routes if device == name],
            "dns": name_servers(host, files, name),
            "unexpressed": unexpressed_options(files, name) + policy_routes(host, name),
        }
        for name in names
    }
