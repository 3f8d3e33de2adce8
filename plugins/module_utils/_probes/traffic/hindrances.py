"""What a host does to packets on purpose. Alone it is no fault, but it explains a test that has failed."""

from __future__ import annotations

import re

from ..._core import firewalld
from ..._core.errors import FabricError
from ..._core.host import Host
from ..._core.shapes import Hindrance
from ..._host.facts.interfaces import NET, ip_json

NO_ARP = 0x80
MOST_RULES = 3
SHAPING = re.compile(r"^qdisc (?:netem|tbf|htb|hfsc|cbq|blackhole|plug)\b.*", re.MULTILINE)
DROPPING_ACTION = re.compile(r"\baction (?:drop|shot|stolen)\b|\bpolice\b|\bmirred\b")
DROPPING_RULE = re.compile(r"\b(?:drop|reject)\b", re.IGNORECASE)


def output_of(host: Host, *argv: str) -> str:
    return host.run(list(argv), check=False, timeout=30).out if host.has(argv[0]) else ""


def one_line(text: str) -> str:
    return " ".join(text.split())[:160]


def sysctls(host: Host, interface: str) -> list[Hindrance]:
    harmful = {
        "net/ipv4/icmp_echo_ignore_all": 1,
        "net/ipv6/icmp/echo_ignore_all": 1,
        "net/ipv4/conf/all/arp_ignore": 8,
        f"net/ipv4/conf/{interface}/arp_ignore": 8,
    }
    found: list[Hindrance] = []
    for name, value in harmful.items():
        if host.number(f"/proc/sys/{name}") != value:
            continue
        remedy = f"Run `sysctl {name}=0`, and look for what set it in /etc/sysctl.d."
        evidence = f"sysctl {name} is {value}"
        found.append({"kind": "ping" if "icmp" in name else "filter", "evidence": evidence, "remedy": remedy})
    return found


def traffic_control(host: Host, interface: str) -> list[Hindrance]:
    queues = output_of(host, "tc", "qdisc", "show", "dev", interface)
    found: list[Hindrance] = [
        {
            "kind": "shaping",
            "evidence": f"{interface} has `{one_line(line)}`",
            "remedy": f"Remove it with `tc qdisc del dev {interface} root`.",
        }
        for line in SHAPING.findall(queues)[:1]
    ]
    sides = ["root"]
    if re.search(r"^qdisc (?:ingress|clsact)\b", queues, re.MULTILINE):
        sides = ["ingress", "egress", "root"]
    for side in sides:
        if action := DROPPING_ACTION.search(output_of(host, "tc", "filter", "show", "dev", interface, side)):
            evidence = f"{interface} has a tc filter with `{action[0]}`"
            remedy = f"See `tc filter show dev {interface} {side}`, and delete the filter."
            return [*found, {"kind": "filter", "evidence": evidence, "remedy": remedy}]
    return found


def of_interface(host: Host, interface: str) -> list[Hindrance]:
    found = sysctls(host, interface) + traffic_control(host, interface)
    if (host.number(f"{NET}/{interface}/flags", 16) or 0) & NO_ARP:
        remedy = f"Run `ip link set {interface} arp on`."
        found.append({"kind": "filter", "evidence": f"{interface} has ARP switched off", "remedy": remedy})
    return found


def packet_filters(host: Host) -> list[Hindrance]:
    """The tools load their kernel modules, so each is asked only where its module is there already."""
    listings = {"nf_tables": ("nft", "list", "ruleset"), "ip_tables": ("iptables-save",)}
    for module, argv in listings.items():
        text = output_of(host, *argv) if host.exists(f"/sys/module/{module}") else ""
        if rules := [f"`{one_line(line)}`" for line in text.splitlines() if DROPPING_RULE.search(line)]:
            evidence = f"`{' '.join(argv)}` shows {', '.join(rules[:MOST_RULES])}"
            remedy = "Let the fabric's interfaces, or ICMP and TCP ports from 18515, through those rules."
            return [{"kind": "firewall", "evidence": evidence, "remedy": remedy}]
    return []


def firewall_zones(host: Host) -> list[firewalld.Zone]:
    try:
        return firewalld.running_zones(host)
    except FabricError:  # Only an explanation is lost.
        return []


def closing_zone(host: Host, zones: list[firewalld.Zone], address: str, port: int) -> str | None:
    """A zone that goes by the client's address comes first, and whether the client is in it is not known here."""
    if not zones or any(zone.sources and zone.may_admit(port) for zone in zones):
        return None
    for link in ip_json(host, "address", "show"):
        if address in (entry.get("local") for entry in link.get("addr_info", [])):
            zone = firewalld.zone_of(zones, link["ifname"])
            return f"zone {zone.name} on {link['ifname']}" if zone and not zone.may_admit(port) else None
    return None


def ipsec_policies(host: Host) -> list[Hindrance]:
    if not host.exists("/sys/module/xfrm_user") or "action block" not in output_of(host, "ip", "xfrm", "policy"):
        return []
    return [{"kind": "filter", "evidence": "an IPsec policy blocks traffic", "remedy": "See `ip xfrm policy`."}]
