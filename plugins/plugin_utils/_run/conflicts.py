"""Addresses that the plan gives to one host while another still has them."""

from __future__ import annotations

from ...module_utils._core.types import Json
from .store import Store
from .survey import note_failure


def bare(addresses: list[str]) -> set[str]:
    return {address.partition("/")[0] for address in addresses}


def refuse_conflicts(store: Store, plan: Json, surveys: dict[str, Json]) -> None:
    holders: dict[str, dict[str, Json]] = {}
    for host, survey in surveys.items():
        for interface in survey["facts"]["interfaces"]:
            for address in bare(interface["addresses"]):
                holders.setdefault(address, {})[host] = interface
    for host in surveys:
        for address in sorted(bare([a for planned in plan["hosts"][host]["addresses"].values() for a in planned])):
            others = {} if host in holders.get(address, {}) else holders.get(address, {})
            for other, interface in others.items():
                # One of the collection's own goes in this same run, if there is consent.
                if not (interface["network"] and plan["consent"]["allow_disruption"]):
                    message = (
                        f"{address} would be a duplicate: {other} has it on {interface['name']}. "
                        f"Remove it there, or give {host} another number."
                    )
                    note_failure(store, host, "ipoib", message)
