"""Devices that look like ports of the fabric, and are not."""

from __future__ import annotations

from ..._core.host import Host
from ..._core.shapes import Device
from .adapters import PCI, pci_ids

CONNECTX_7 = ("15b3", "1021")
LEADS_TO_NVSWITCHES = "SMDL=SW_MNG"


def leads_to_nvswitches(host: Host, address: str) -> bool:
    """Whether the card leads only to the host's own NVSwitches.

    Only some of its functions carry the mark. Reading it asks the firmware, so other cards are spared.
    """
    functions = host.glob(f"{PCI}/{address.rpartition('.')[0]}.*")
    if len(functions) < 2 or pci_ids(host, f"{PCI}/{address}") != CONNECTX_7:
        return False
    return any(LEADS_TO_NVSWITCHES in (host.read(f"{folder}/vpd") or "") for folder in functions)


def mark_nvlink_devices(host: Host, devices: list[Device]) -> None:
    cards: dict[str, bool] = {}
    for device in devices:
        address = device["pci_address"]
        if not address or device["virtual_function"] or not device["ports"]:
            continue
        card = address.rpartition(".")[0]
        if card not in cards:
            cards[card] = device["ports"][0]["transport"] == "infiniband" and leads_to_nvswitches(host, address)
        device["nvlink"] = cards[card]


def is_twin(second: Device, first: Device) -> bool:
    """Whether `second` is the management device of `first`: the same function and GUID, with more ports."""
    if not first["pci_address"] or second["pci_address"] != first["pci_address"]:
        return False
    guids = {port["guid"] for port in second["ports"]}
    if len(guids) != 1 or not all(guids) or guids != {port["guid"] for port in first["ports"]}:
        return False
    return len(second["ports"]) > len(first["ports"])


def without_twins(devices: list[Device]) -> list[Device]:
    """Leave out each management device, and name it in its twin.

    On XDR a port has a second device for management packets, with one port for each of the link's planes.
    """
    kept = [device for device in devices if not any(is_twin(device, other) for other in devices)]
    for device in kept:
        for twin in devices:
            if not is_twin(twin, device):
                continue
            device["management_device"] = twin["name"]
            device["ports"][0]["runs_subnet_manager"] = any(port["runs_subnet_manager"] for port in twin["ports"])
    return kept
