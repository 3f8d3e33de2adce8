"""The virtual functions that the model gives a port."""

from __future__ import annotations

from ...module_utils._core.shapes import Port
from ...module_utils._fabric.function_guids import function_guids
from ...module_utils._subjects.sriov.options import AdapterOptions
from .._model.modules import SRIOV
from .._model.plan import Plan


def functions_on(plan: Plan, host: str, port: Port) -> AdapterOptions | None:
    entries = SRIOV.options_in(plan.settings_of(host).modules).get("adapters", [])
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
