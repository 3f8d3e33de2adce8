"""NetworkManager's keyfile format, compared by meaning: its own tools respell a profile when they save it."""

from __future__ import annotations

import contextlib
import ipaddress
import re
from typing import Dict

from ..._core import identifiers, stored
from ..._core.shapes import KernelRoute
from ..._fabric.addressing import version
from ..._fabric.interface import RULE_PRIORITY, Interface

PROFILES = "/etc/NetworkManager/system-connections"

Keyfile = Dict[str, Dict[str, str]]
# Any other key, such as a firewall zone that someone added, is kept.
MANAGED = {
    "connection": r"uuid|type|interface-name|autoconnect(-retries|-slaves|-ports)?|master|controller|.*-type"
    r"|permissions",  # With these it waits for a user to log in.
    "infiniband": r"transport-mode|mtu|p-key|parent|mac-address",
    "ethernet": r"mtu",
    "bond": r"mode|miimon",
    "ipv4": r"method|address(es)?\d*|gateway|dns|route(\d+(_options)?|-metric)|routing-rule\d+|never-default|may-fail",
}
MANAGED["ipv6"] = MANAGED["ipv4"]
SYNONYMS = {"controller": "master", "port-type": "slave-type", "autoconnect-ports": "autoconnect-slaves"}
UNSAID = {("autoconnect", "true"), ("never-default", "false"), ("may-fail", "true")}


def parse(text: str) -> Keyfile:
    sections: Keyfile = {}
    section: dict[str, str] = {}
    for line in map(str.strip, text.splitlines()):
        if line.startswith("["):
            section = sections.setdefault(line.strip("[]").replace("802-3-", ""), {})
        elif "=" in line and not line.startswith("#"):
            key, value = line.split("=", 1)
            section[key.strip()] = value.strip()
    return sections


def render(sections: Keyfile) -> str:
    lines = []
    for name, keys in sections.items():
        lines += [f"[{name}]", *(f"{key}={value}" for key, value in keys.items()), ""]
    return stored.marked(lines[:-1])


def is_managed(section: str, key: str) -> bool:
    return section in MANAGED and bool(re.fullmatch(MANAGED[section], key))


def canonical(key: str, value: str) -> str:
    if key == "p-key":
        with contextlib.suppress(ValueError):
            return str(int(value, 0) | identifiers.FULL_MEMBER)
    words = []
    for word in filter(None, re.split(r"[;, ]", value.lower())):
        try:
            address = ipaddress.ip_interface(word)
            words.append(str(address.ip if address.network.num_addresses == 1 else address))
        except ValueError:
            words.append(word)
    return " ".join(word for word in words if word not in ("0.0.0.0", "::"))


def meaning(sections: Keyfile) -> dict[tuple[str, str], str]:
    found = {}
    for section, keys in sections.items():
        for key, value in keys.items():
            if not is_managed(section, key) or (key, value) in UNSAID or not value:
                continue
            spelt = value
            if key.startswith("address") and "," in value:  # Older releases append the gateway.
                spelt, gateway = value.split(",", 1)
                found[section, "gateway"] = canonical("gateway", gateway)
            found[section, SYNONYMS.get(key, key)] = canonical(key, spelt)
    return found


def merged(wanted: Keyfile, present: Keyfile) -> Keyfile:
    sections = {name: dict(keys) for name, keys in wanted.items()}
    for name, keys in present.items():
        if name in wanted or name not in MANAGED:
            kept = {key: value for key, value in keys.items() if not is_managed(name, key)}
            if kept:
                sections.setdefault(name, {}).update(kept)
    return sections


def rules(interface: Interface, family: int) -> list[str]:
    sources = [source for source in interface.sources if version(source) == family]
    return [f"priority {RULE_PRIORITY} from {source} table {interface.table}" for source in sources]


def routes(interface: Interface, family: int) -> list[KernelRoute]:
    return [route for route in interface.routes if version(route["to"]) == family]


def ip_section(interface: Interface, family: int) -> dict[str, str]:
    addresses = interface.addresses_of(family)
    if family == 4 and interface.dhcp:
        keys = {"method": "auto", "may-fail": "false", "route-metric": str(interface.gateway_metric)}
    elif addresses:
        keys = {"method": "manual"}
    else:
        # 'ignore' leaves IPv6 to the kernel, as the other back ends do.
        return {"method": "disabled" if family == 4 else "ignore"}
    keys.update({f"address{number}": address for number, address in enumerate(addresses, 1)})
    for gateway in interface.gateways:
        if version(gateway) == family:
            keys.update({"gateway": gateway, "route-metric": str(interface.gateway_metric)})
    servers = [server for server in interface.dns if version(server) == family]
    if servers:
        keys["dns"] = ";".join(servers) + ";"
    for number, route in enumerate(routes(interface, family), 1):
        no_gateway = "::" if family == 6 else "0.0.0.0"
        keys[f"route{number}"] = f"{route['to']},{route['via'] or no_gateway},{route['metric']}"
        if route["table"]:
            keys[f"route{number}_options"] = f"table={route['table']}"
    keys.update({f"routing-rule{number}": rule for number, rule in enumerate(rules(interface, family), 1)})
    return keys


def profile(interface: Interface, uuid: str) -> Keyfile:
    is_bond = interface.kind == "bond"
    sections: Keyfile = {
        "connection": {
            "id": f"fabricops-{interface.name}",
            "uuid": uuid,
            "type": "bond" if is_bond else "infiniband",
            "interface-name": interface.name,
            "autoconnect-retries": "0",  # For ever: the subnet manager may boot later than this host.
        }
    }
    mtu = {"mtu": str(interface.mtu)} if interface.mtu else {}
    if is_bond:
        sections["connection"]["autoconnect-slaves"] = "1"
        sections.update({"ethernet": mtu, "bond": {"mode": "active-backup", "miimon": "100"}})
    else:
        sections["infiniband"] = {"transport-mode": interface.mode or "datagram", **mtu}
    if interface.parent:
        sections["infiniband"].update({"parent": interface.parent, "p-key": str(interface.pkey)})
    if interface.bond:
        sections["connection"].update({"master": interface.bond, "slave-type": "bond"})
    else:
        sections.update({"ipv4": ip_section(interface, 4), "ipv6": ip_section(interface, 6)})
    return sections
