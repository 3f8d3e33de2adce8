"""Findings that come from comparing hosts."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from ...module_utils._core.types import Json
from ...module_utils._facts.ports import label
from .catalogue import finding
from .endpoints import Endpoint

UsedPorts = dict[str, dict[str, tuple[str | None, Json]]]


def usual(values: Iterable[Any]) -> Any:
    """The most common value; of equally common ones, the highest."""
    counts = Counter(values)
    return max(counts, key=lambda value: (counts[value], value))


def card_of(facts: Json, device_name: str) -> tuple[Json, tuple[Any, ...]]:
    """Give a device, and what it has in common with cards of its model."""
    device = next(device for device in facts["devices"] if device["name"] == device_name)
    adapter: Json = next((a for a in facts["adapters"] if a["pci_address"] == device["pci_address"]), {})
    return device, (device["driver"], adapter.get("device_id"), device["board_id"])


def link_rate_findings(used: UsedPorts, facts: dict[str, Json], expected: float | None) -> list[Json]:
    alike = defaultdict(list)
    for host, entries in used.items():
        for plane, port in entries.values():
            if port["rate_gbps"] and port["width"] and port["pci_address"]:
                alike[plane, port["transport"], card_of(facts[host], port["device"])[1]].append((host, port))
    found = []
    for members in alike.values():
        rate, width = usual((port["rate_gbps"], port["width"]) for _host, port in members)
        for host, port in members:
            is_infiniband = port["link_layer"] == "infiniband"  # An Ethernet port's width is made up from its speed.
            narrow = is_infiniband and (port["width"] == 1 or port["width"] < width)
            if port["rate_gbps"] < (expected or rate) or (narrow and not expected):
                others = f"{expected:g} Gb/s is expected" if expected else f"like ports have {rate:g} Gb/s"
                norm = "one lane of four" if narrow and port["rate_gbps"] >= rate and not expected else others
                evidence = f"{port['rate_gbps']:g} Gb/s ({port['width']}X {port['speed']}); {norm}"
                found.append(finding(f"link_{'width' if narrow else 'speed'}_degraded", host, label(port), evidence))
    return found


def firmware_findings(used: UsedPorts, facts: dict[str, Json]) -> list[Json]:
    alike = defaultdict(list)
    for host, entries in used.items():
        for name in sorted({port["device"] for _plane, port in entries.values()}):
            device, model = card_of(facts[host], name)
            if device["firmware"]:
                alike[model].append((host, device))
    found = []
    for members in alike.values():
        common = usual(device["firmware"] for _host, device in members)
        found += [
            finding(
                "firmware_mismatch", host, device["name"], f"firmware {device['firmware']}; like cards have {common}"
            )
            for host, device in members
            if device["firmware"] != common
        ]
    return found


def mtu_findings(endpoints: list[Endpoint]) -> list[Json]:
    """For a network whose model names no MTU."""
    common = usual(endpoint.mtu for endpoint in endpoints)
    return [
        finding("mtu_mismatch", e.host, e.interface, f"MTU is {e.mtu}; its peers have {common}", network=e.network)
        for e in endpoints
        if e.mtu != common
    ]


def roce_version(endpoint: Endpoint, health: Json) -> str | None:
    offered = sorted({gid["roce_version"] for gid in endpoint.port["gids"] if gid["roce_version"]})
    default = health["roce_defaults"].get(label(endpoint.port), {}).get("version")
    return default or (offered[-1] if offered else None)


def roce_findings(endpoints: list[Endpoint], health: dict[str, Json]) -> list[Json]:
    versions = [(e, version) for e in endpoints if (version := roce_version(e, health[e.host]))]
    common = usual(version for _endpoint, version in versions) if versions else None
    return [
        finding(
            "roce_version_mismatch", e.host, label(e.port), f"RoCE {version}; its peers use {common}", network=e.network
        )
        for e, version in versions
        if version != common
    ]


def duplicate_findings(facts: dict[str, Json], endpoints: list[Endpoint], planned: dict[str, str]) -> list[Json]:
    """Blame whoever has an address that the plan gives to another; without a plan, name all who have it."""
    tested = {address.partition("/")[0] for endpoint in endpoints for address in endpoint.addresses}
    holders: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for host, own in facts.items():
        for interface in own["interfaces"]:
            for address in (address.partition("/")[0] for address in interface["addresses"]):
                if address in tested and host not in (name for name, _interface in holders[address]):
                    holders[address].append((host, interface["name"]))
    found = []
    for address, places in ((address, places) for address, places in holders.items() if len(places) > 1):
        evidence = f"{address} is on {' and '.join(f'{host} ({name})' for host, name in places[:10])}"
        wrong = [place for place in places if place[0] != planned.get(address)]
        culprits = wrong if address in planned else wrong[-1:]
        found += [finding("duplicate_address", host, name, evidence, address=address) for host, name in culprits]
    return found
