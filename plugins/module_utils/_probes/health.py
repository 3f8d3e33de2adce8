"""What a diagnosis needs beyond the facts. The costly parts are read only where there is a reason."""

from __future__ import annotations

import math

from .._core import stored
from .._core.connection import carrying_interface, local_address
from .._core.errors import FabricError
from .._core.host import Host
from .._core.shapes import ConnectionPath, Facts, Health, Links, RoceDefaults
from .._fabric.checks.user_checks import NEW_SERVICES
from .._host import marks, memlock_limits
from .._host.driver_health import read_driver_health
from .._host.facts.dependents import read_dependents
from .._host.facts.gpus import read_gpudirect
from .._host.facts.installed import VENDOR_STACKS, stray_packages
from .._host.facts.interfaces import ip_json
from .._host.facts.roce_defaults import read_roce_defaults
from .._host.facts.routing import read_routing
from .._host.next_boot.problems import is_root_in_memory
from .._host.ufm_records import groups_in_force, read_ufm_records
from .._host.users.reading import read_user_view

MOST_ADDRESSES = 32


def default_memlock_kib(host: Host) -> dict[str, int]:
    """That of new services, unless it is unlimited."""
    limit = memlock_limits.of_new_services(host) if host.booted else None
    return {} if limit is None or limit == math.inf else {NEW_SERVICES: int(limit) // 1024}


def connected_through(host: Host, facts: Links) -> ConnectionPath | None:
    """The partition and ports that carry the controller's connection."""
    interface = carrying_interface(host, facts["interfaces"])
    if not interface or not interface["pkey"]:
        return None
    names = interface.get("members") or [interface["name"]]
    guids = [entry["port_guid"] for entry in facts["interfaces"] if entry["name"] in names]
    return {"pkey": interface["pkey"], "guids": [guid for guid in guids if guid]}


def stands_in_for(host: Host) -> dict[str, list[str]]:
    if not host.exists(stored.record_path("opensm-ledger")):
        return {}
    from .._host.opensm.ledger import (
        stand_ins,  # Few hosts are subnet managers, and every import costs the others time.
    )

    try:
        return stand_ins(host)
    except FabricError:  # opensm's own comparison reports a damaged record.
        return {}


def routing_engines(host: Host) -> dict[str, str]:
    if not host.exists(stored.record_path("opensm-ledger")):
        return {}
    from .._host.opensm import routing

    return routing.routing_engines(host)


def own_addresses(host: Host) -> list[str]:
    """Where the test programs of two ports without addresses can meet."""
    connection = local_address(host)
    addresses = []
    for link in ip_json(host, "address", "show"):
        if link.get("operstate") == "DOWN":
            continue
        for entry in link.get("addr_info", []):
            if entry.get("scope") == "global":
                addresses.append(f"{entry['local']}/{entry['prefixlen']}")
    return sorted(addresses, key=lambda address: address.partition("/")[0] != connection)


def neighbour_limits(host: Host) -> dict[str, int]:
    names = [f"net.ipv{version}.neigh.default.gc_thresh3" for version in (4, 6)]
    return {name: limit for name in names if (limit := host.number(f"/proc/sys/{name.replace('.', '/')}"))}


def roce_defaults(host: Host, facts: Facts) -> dict[str, RoceDefaults]:
    """By the label of each RoCE port."""
    found = {}
    for device in facts["devices"]:
        for port in device["ports"]:
            if port["transport"] == "roce":
                found[f"{device['name']}:{port['number']}"] = read_roce_defaults(host, device["name"], port["number"])
    return found


def read_health(host: Host, facts: Facts) -> Health:
    has_vendor_parts = facts["stack"]["name"] in VENDOR_STACKS or host.exists("/etc/infiniband/openib.conf")
    try:
        strays = stray_packages(host) if has_vendor_parts else {}
    except FabricError:  # An unknown distribution.
        strays = {}
    drivers, ufm_records = read_driver_health(host, facts), read_ufm_records(host)
    users = read_user_view(host)
    return {
        "loaded_modules": drivers["loaded_modules"],
        "module_obstacles": drivers["module_obstacles"],
        "kernel_messages": drivers["kernel_messages"],
        "idle_links": drivers["idle_links"],
        "gpudirect": read_gpudirect(host, facts),
        "boot_id": host.boot_id,
        "upgrade_unfinished": host.exists(stored.record_path("upgrading")),
        "update_mark": marks.update_mark(host),
        "trial_mark": marks.trial_mark(host),
        "root_in_memory": is_root_in_memory(host),
        "connected_through": connected_through(host, facts),
        "memlock_kib": {**default_memlock_kib(host), **users.memlock_kib},
        "memlock_sources": users.memlock_sources,
        "users": users.opening,
        "mixed_packages": strays,
        "stands_in_for": stands_in_for(host),
        "routing_engines": routing_engines(host),
        "ufm_records": ufm_records,
        "ufm_groups": groups_in_force(host, facts, ufm_records),
        "machine": host.value("/sys/class/dmi/id/product_name"),
        "addresses": own_addresses(host)[:MOST_ADDRESSES] if facts["devices"] else [],
        "routing": read_routing(host, facts["interfaces"]),
        "neighbour_limits": neighbour_limits(host),
        "dependent_modules": read_dependents(host, facts["kernel"]),
        "roce_defaults": roce_defaults(host, facts),
    }
