"""RDMA devices and their ports, from sysfs."""

from __future__ import annotations

import ipaddress
import re

from .._core.host import Host
from .._core.identifiers import guid_text, pkey_text
from .._core.types import Json
from .adapters import numa_node

DEVICES = "/sys/class/infiniband"
IS_SUBNET_MANAGER = 0x2
ERROR_COUNTERS = (
    *("symbol_error", "link_error_recovery", "link_downed", "port_rcv_errors", "port_rcv_remote_physical_errors"),
    *("local_link_integrity_errors", "excessive_buffer_overrun_errors"),
)
GID_TYPES = {"IB/RoCE v1": "v1", "RoCE v2": "v2"}


def enumerated(text: str | None) -> str | None:
    """Turn '4: ACTIVE' into 'active'."""
    return (text.rpartition(":")[2].strip().lower() or None) if text else None


def hexadecimal(text: str | None) -> int | None:
    try:
        return int((text or "").replace(":", ""), 16)
    except ValueError:
        return None


def indexes(host: Host, folder: str) -> list[int]:
    return sorted(int(name) for name in host.names(folder) if name.isdigit())


def read_pkeys(host: Host, port_folder: str) -> list[str]:
    keys = (host.number(f"{port_folder}/pkeys/{index}", 16) for index in indexes(host, f"{port_folder}/pkeys"))
    return [pkey_text(key) for key in keys if key and key & 0x7FFF]


def read_error_counters(host: Host, port_folder: str) -> dict[str, int]:
    values = {name: host.number(f"{port_folder}/counters/{name}") for name in ERROR_COUNTERS}
    return {name: value for name, value in values.items() if value is not None}


def interface_with_address(host: Host, address: str) -> str | None:
    """An iWARP GID is its interface's MAC address, which a bond's members and a VLAN share."""
    folders = [path.rpartition("/")[0] for path in host.glob("/sys/class/net/*/address") if host.value(path) == address]
    folders.sort(
        key=lambda own: (host.exists(f"{own}/master"), host.value(f"{own}/iflink") != host.value(f"{own}/ifindex"))
    )
    return folders[0].rpartition("/")[2] if folders else None


def read_gids(host: Host, port_folder: str, transport: str | None) -> list[Json]:
    gids = []
    for index in indexes(host, f"{port_folder}/gids"):
        text = host.value(f"{port_folder}/gids/{index}")
        value = hexadecimal(text)
        if not value or value >> 128 or (transport != "iwarp" and not value & (2**64 - 1)):
            continue
        gid: Json = {"index": index, "gid": text, "roce_version": None, "interface": None, "address": None}
        if transport in ("roce", "iwarp"):
            gid["interface"] = host.value(f"{port_folder}/gid_attrs/ndevs/{index}")
        if transport == "iwarp":
            gid["interface"] = gid["interface"] or interface_with_address(
                host, (value >> 80).to_bytes(6, "big").hex(":")
            )
        if transport == "roce":
            address = ipaddress.IPv6Address(value)
            gid["roce_version"] = GID_TYPES.get(host.value(f"{port_folder}/gid_attrs/types/{index}") or "")
            gid["address"] = str(address.ipv4_mapped or address)
        gids.append(gid)
    return gids


def gid_indexes(gids: list[Json]) -> dict[str, dict[str, int]]:
    """By address and RoCE version, as NCCL and UCX need them."""
    indexes_by_address: dict[str, dict[str, int]] = {}
    for gid in gids:
        if gid["address"] and gid["roce_version"]:
            indexes_by_address.setdefault(gid["address"], {})[gid["roce_version"]] = gid["index"]
    return indexes_by_address


def read_rate(text: str | None, state: str | None) -> Json:
    match = re.match(r"(\d+(?:\.\d+)?) Gb/sec(?: \((\d+)X ?(\w*)\))?", text or "")
    if not match or state == "down":  # A port without a link shows a rate that means nothing.
        return {"rate_gbps": None, "width": None, "speed": None}
    rate = float(match[1])
    return {
        "rate_gbps": int(rate) if rate.is_integer() else rate,
        "width": int(match[2]) if match[2] else None,
        "speed": (match[3] or "SDR") if match[2] else None,
    }


def port_transport(device: Json, link_layer: str | None) -> str | None:
    if device["node_type"] == "rnic":
        return "iwarp"
    if link_layer == "infiniband":  # Omni-Path ports claim this link layer too.
        return "omni_path" if device["driver"] == "hfi1" or device["name"].startswith("hfi1") else "infiniband"
    return "roce" if link_layer == "ethernet" else None


def read_port(host: Host, device: Json, number: int) -> Json:
    folder = f"{DEVICES}/{device['name']}/ports/{number}"
    state = enumerated(host.value(f"{folder}/state"))
    link_layer = (host.value(f"{folder}/link_layer") or "").lower()
    transport = port_transport(device, link_layer)
    first_gid = hexadecimal(host.value(f"{folder}/gids/0")) if link_layer == "infiniband" else None
    guid = (first_gid or 0) & (2**64 - 1)
    capabilities = host.number(f"{folder}/cap_mask", 16)
    gids = read_gids(host, folder, transport)
    interface = gids[0]["interface"] if gids else None
    if device["driver"] == "siw" and host.number(f"/sys/class/net/{interface}/carrier") == 0:
        state = "down"  # Linux 6.1's siw stays Active when the cable is pulled.
    return {
        "number": number,
        "state": state,
        "physical_state": enumerated(host.value(f"{folder}/phys_state")),
        "link_layer": link_layer if link_layer in ("infiniband", "ethernet") else None,
        "transport": transport,
        **read_rate(host.value(f"{folder}/rate"), state),
        "guid": guid_text(guid) if guid else None,
        "lid": host.number(f"{folder}/lid", 16),
        "sm_lid": host.number(f"{folder}/sm_lid", 16),
        "runs_subnet_manager": None if capabilities is None else bool(capabilities & IS_SUBNET_MANAGER),
        "pkeys": read_pkeys(host, folder),
        "gids": gids,
        "gid_indexes": gid_indexes(gids),
        "error_counters": read_error_counters(host, folder),
        "interface": interface,
    }


def read_device(host: Host, name: str) -> Json:
    folder = f"{DEVICES}/{name}"
    parent = host.link_name(f"{folder}/device") or ""
    node_guid = hexadecimal(host.value(f"{folder}/node_guid"))
    device: Json = {
        "name": name,
        "node_guid": guid_text(node_guid) if node_guid else None,
        "node_type": enumerated(host.value(f"{folder}/node_type")),
        "node_description": host.value(f"{folder}/node_desc"),
        "firmware": host.value(f"{folder}/fw_ver") or None,
        "board_id": host.value(f"{folder}/board_id") or None,
        "pci_address": parent if re.fullmatch(r"[0-9a-f]+:[0-9a-f]{2}:[0-9a-f]{2}\.\d", parent) else None,
        "driver": host.link_name(f"{folder}/device/driver"),
        "numa_node": numa_node(host, f"{folder}/device"),
        "virtual_function": host.exists(f"{folder}/device/physfn"),
    }
    if host.exists(f"{folder}/parent"):
        device["driver"] = "rdma_rxe"
    elif device["node_type"] == "rnic" and (not parent or "siw" in (device["node_description"] or "").lower()):
        device["driver"] = "siw"
    device["ports"] = [read_port(host, device, number) for number in indexes(host, f"{folder}/ports")]
    return device


def read_devices(host: Host) -> list[Json]:
    return [read_device(host, name) for name in host.names(DEVICES)]
