"""Reading firewalld: the zones that it runs with, and those that it would start with."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from . import services
from .host import Host

UNIT = "firewalld.service"
SETTINGS = "/etc/firewalld/firewalld.conf"
SITE_ZONES = "/etc/firewalld/zones"
PACKAGED_ZONES = "/usr/lib/firewalld/zones"


class Zone(NamedTuple):
    name: str
    is_default: bool
    accepts_all: bool
    interfaces: list[str]
    sources: list[str]
    protocols: list[str]
    tcp_ports: list[range]
    has_accepting_rule: bool

    def may_admit(self, port: int) -> bool:
        is_listed = "tcp" in self.protocols or any(port in span for span in self.tcp_ports)
        return self.accepts_all or is_listed or self.has_accepting_rule


def is_running(host: Host) -> bool:
    return host.booted and services.has_processes(host, UNIT)


def is_in_use(host: Host) -> bool:
    return is_running(host) or (bool(services.enabling_links(host, UNIT)) and not services.is_masked(host, UNIT))


def zone_files(host: Host) -> dict[str, str]:
    """By the zone's name. The site's file hides the package's."""
    paths = [*host.glob(f"{PACKAGED_ZONES}/*.xml"), *host.glob(f"{SITE_ZONES}/*.xml")]
    return {os.path.splitext(os.path.basename(path))[0]: path for path in paths}


def without_binding(text: str, name: str) -> str:
    element = rf"""<interface\s+name\s*=\s*["']{re.escape(name)}["']\s*(?:/>|>\s*</interface>)"""
    return re.sub(rf"[ \t]*{element}[ \t]*(?:\r?\n)?", "", text)


def parse_zone(block: str, default: str) -> Zone:
    name = block.split()[0]
    values = {key: words.split() for key, words in re.findall(r"^  ([a-z -]+):(.*)", block, re.MULTILINE)}
    spans = re.findall(r"(\d+)(?:-(\d+))?/tcp", " ".join(values.get("ports", [])))
    return Zone(
        name=name,
        is_default=name == default,
        accepts_all=values.get("target") == ["ACCEPT"],
        interfaces=values.get("interfaces", []),
        sources=values.get("sources", []),
        protocols=values.get("protocols", []),
        tcp_ports=[range(int(first), int(last or first) + 1) for first, last in spans],
        has_accepting_rule=bool(re.search(r"^\trule .*\baccept\b", block, re.MULTILINE)),
    )


def running_zones(host: Host) -> list[Zone]:
    if not is_running(host):
        return []
    # Only later releases mark the default zone in their listing.
    defaults = ["public", *re.findall(r"^\s*DefaultZone\s*=\s*(\S+)", host.read(SETTINGS) or "", re.MULTILINE)]
    listing = host.run(["firewall-cmd", "--list-all-zones"]).out
    return [parse_zone(block, defaults[-1]) for block in re.findall(r"^\S.*\n(?:[ \t].*\n?)+", listing, re.MULTILINE)]


def zone_of(zones: list[Zone], interface: str) -> Zone | None:
    bound = [zone for zone in zones if interface in zone.interfaces]
    return next(iter(bound + [zone for zone in zones if zone.is_default]), None)


def bound_zone(host: Host, interface: str) -> str | None:
    """Where the site has put it, in a zone's file or only in the running daemon."""
    for name, path in zone_files(host).items():
        text = re.sub(r"(?s)<!--.*?-->", "", host.read(path) or "")
        if without_binding(text, interface) != text:
            return name
    zone = zone_of(running_zones(host), interface)
    return zone.name if zone and not zone.is_default else None
