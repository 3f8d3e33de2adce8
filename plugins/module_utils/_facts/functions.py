"""Choosing a host's adapters by name."""

from __future__ import annotations

from .._core import identifiers
from .._core.errors import FabricError
from .._core.host import Host
from .._core.types import Json
from .adapters import PCI, is_passed_through, read_adapters


def adapter_name(raw: object) -> str:
    if isinstance(raw, str) and raw[:1].isalpha() and ":" not in raw:
        return identifiers.plain_name(raw)
    return identifiers.pci_address(raw)


def physical_functions(host: Host) -> list[Json]:
    return [
        adapter
        for adapter in read_adapters(host)
        if not adapter["physical_function"] and not is_passed_through(adapter)
    ]


def choose(host: Host, entries: list[Json], candidates: list[Json], kind: str) -> list[tuple[Json, Json]]:
    """Pair adapters with entries. An entry that names one wins over an entry for all."""
    chosen = {}
    for entry in sorted(entries, key=lambda entry: entry["adapter"] is not None):
        name = entry["adapter"]
        own = [
            adapter
            for adapter in candidates
            if name
            in (None, adapter["pci_address"], *adapter["devices"], *host.names(f"{PCI}/{adapter['pci_address']}/net"))
        ]
        if not own:
            present = "; ".join(f"{adapter['pci_address']} ({adapter['product']})" for adapter in read_adapters(host))
            raise FabricError(f"This host has no {kind}{f' at {name}' if name else ''}. Adapters: {present or 'none'}.")
        chosen.update({adapter["pci_address"]: (adapter, entry) for adapter in own})
    return [chosen[address] for address in sorted(chosen)]
