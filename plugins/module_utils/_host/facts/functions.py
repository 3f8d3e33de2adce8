"""Choosing a host's adapters by name."""

from __future__ import annotations

from typing import TypedDict, TypeVar

from ..._core import identifiers
from ..._core.errors import FabricError
from ..._core.host import Host
from ..._core.shapes import Adapter
from ..._fabric.cards import is_passed_through
from .adapters import PCI, read_adapters
from .special_devices import leads_to_nvswitches


class ForAdapters(TypedDict):
    """An item of a module's list of adapters."""

    adapter: str | None  # None for all.


Entry = TypeVar("Entry", bound=ForAdapters)


def adapter_name(raw: object) -> str:
    if isinstance(raw, str) and raw[:1].isalpha() and ":" not in raw:
        return identifiers.plain_name(raw)
    return identifiers.pci_address(raw)


def physical_functions(host: Host) -> list[Adapter]:
    """The adapters that are the host's to set: no virtual function, no guest's, and none for its NVSwitches."""
    found = []
    for adapter in read_adapters(host):
        if adapter["physical_function"] or is_passed_through(adapter):
            continue
        if not leads_to_nvswitches(host, adapter["pci_address"]):
            found.append(adapter)
    return found


def answers_to(host: Host, adapter: Adapter, name: str) -> bool:
    address = adapter["pci_address"]
    return name == address or name in adapter["devices"] or name in host.names(f"{PCI}/{address}/net")


def choose(host: Host, entries: list[Entry], candidates: list[Adapter], kind: str) -> list[tuple[Adapter, Entry]]:
    """Pair adapters with entries. An entry that names one wins over an entry for all."""
    chosen = {}
    for entry in sorted(entries, key=lambda entry: entry["adapter"] is not None):
        name = entry["adapter"]
        matches = [adapter for adapter in candidates if name is None or answers_to(host, adapter, name)]
        if not matches:
            present = "; ".join(f"{adapter['pci_address']} ({adapter['product']})" for adapter in read_adapters(host))
            missing = f"{kind} at {name}" if name else kind
            raise FabricError(f"This host has no {missing}. Adapters: {present or 'none'}.")
        chosen.update({adapter["pci_address"]: (adapter, entry) for adapter in matches})
    return [chosen[address] for address in sorted(chosen)]
