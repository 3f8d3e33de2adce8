"""The virtual functions that the model gives a port."""

from __future__ import annotations

from typing import TypedDict, cast

from ...module_utils._core.shapes import Port
from ...module_utils._fabric.function_guids import function_guids
from .._model.plan import Plan


class Functions(TypedDict, total=False):
    """An item of the sriov module's list."""

    adapter: str
    count: int
    join_partitions: bool


def functions_on(plan: Plan, host: str, port: Port) -> Functions | None:
    entries = cast("list[Functions]", plan.settings_of(host).modules.get("sriov", {}).get("adapters", []))
    address = port["pci_address"] or ""
    names = (address, address.removeprefix("0000:"), port["device"], port["interface"])
    named = [entry for entry in entries if str(entry.get("adapter")).lower() in names]
    for_any_adapter = [entry for entry in entries if "adapter" not in entry]
    entry = next(iter(named + for_any_adapter), None)
    return entry if entry and entry["count"] else None


def joining_guids(plan: Plan, host: str, ports: list[Port]) -> list[str]:
    """The GUIDs of the ports' virtual functions that are to join the host's partitions."""
    return [
        function_guids(port["guid"], number)[1]
        for port in ports
        if (entry := functions_on(plan, host, port)) and entry["join_partitions"]
        for number in range(entry["count"])
    ]
