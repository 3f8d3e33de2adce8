"""NetworkManager's profiles, read as nm-settings-keyfile(5) describes them."""

import configparser
import ipaddress
import re
from dataclasses import dataclass, field

from ..errors import Unsimulated
from ..machine import Route, Rule
from .arguments import keywords
from .ip_routing import MAIN
from .partitions_conf import FULL_MEMBER

FOLDER = "/etc/NetworkManager/system-connections"
USUAL_METRIC = 150


@dataclass
class Profile:
    path: str
    uuid: str
    type: str
    interface: str
    autoconnect: bool
    bond: str | None
    mode: str
    mtu: int
    parent: str | None
    pkey: int | None
    addresses: list[str] = field(default_factory=list)
    routes: list[Route] = field(default_factory=list)
    rules: list[Rule] = field(default_factory=list)


def read_ip_section(profile, section, everywhere):
    if section.get("method") not in ("manual", "disabled", "ignore"):
        raise Unsimulated(f"DHCP or router advertisements, for {profile.path}")
    gateway, usual_metric = section.get("gateway"), int(section.get("route-metric", USUAL_METRIC))
    for key, value in section.items():
        first, *rest = value.split(",")
        if re.fullmatch(r"address(es)?\d+", key):
            profile.addresses.append(str(ipaddress.ip_interface(first)))
            gateway = rest[0] if rest else gateway
        elif re.fullmatch(r"route\d+", key):
            via = rest[0] if rest and not ipaddress.ip_address(rest[0]).is_unspecified else None
            metric = int(rest[1]) if rest[1:] else usual_metric
            table = re.search(r"table=(\d+)", section.get(f"{key}_options", ""))
            profile.routes.append(
                Route(first, profile.interface, via, metric, int(table[1]) if table else MAIN, "static")
            )
        elif re.fullmatch(r"routing-rule\d+", key):
            rule = keywords(value.split(), "priority", "from", "table")
            profile.rules.append(Rule(rule["from"], int(rule["table"]), int(rule["priority"])))
    if gateway:
        profile.routes.append(Route(everywhere, profile.interface, gateway, usual_metric, MAIN, "static"))


def read_profile(path, sections):
    connection, link = sections["connection"], sections.get("infiniband") or sections.get("ethernet", {})
    if connection["type"] not in ("infiniband", "bond") or "interface-name" not in connection:
        raise Unsimulated(f"a profile of another type, or with no interface-name: {path}")
    profile = Profile(
        path=path,
        uuid=connection["uuid"],
        type=connection["type"],
        interface=connection["interface-name"],
        autoconnect=connection.get("autoconnect") != "false",
        bond=connection.get("master"),
        mode=link.get("transport-mode", "datagram"),
        mtu=int(link.get("mtu", 0)),
        parent=link.get("parent"),
        pkey=int(link["p-key"], 0) | FULL_MEMBER if "p-key" in link else None,
    )
    if not profile.bond:
        read_ip_section(profile, sections.get("ipv4", {}), "0.0.0.0/0")
        read_ip_section(profile, sections.get("ipv6", {"method": "ignore"}), "::/0")
    return profile


def read_all(host):
    """A file that others can read, or that is no keyfile, is passed over."""
    profiles = {}
    for path in host.glob(f"{FOLDER}/*"):
        parser = configparser.ConfigParser(interpolation=None, strict=False, delimiters="=")
        try:
            parser.read_string(host.read(path))
        except configparser.Error:
            continue
        if not host.stat(path).st_mode & 0o077 and "connection" in parser:
            profile = read_profile(path, {name: dict(section) for name, section in parser.items()})
            profiles[profile.uuid] = profile
    return profiles
