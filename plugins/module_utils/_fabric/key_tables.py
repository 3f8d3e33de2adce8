"""Whether a port's table of keys is the one that the partitions give it."""

from __future__ import annotations

from .._core.identifiers import DEFAULT_PKEY, pkey_text
from .._core.shapes import Partition
from .partitions import actual_table, expected_table, first_key, for_a_virtual_port

MOST_PORTS_ASKED = 8


def table_text(table: dict[int, bool]) -> str:
    return ", ".join(pkey_text(key if full else key & 0x7FFF) for key, full in sorted(table.items())) or "no key"


def table_difference(guid: str, pkeys: list[str], partitions: list[Partition], is_master: bool) -> str | None:
    actual, expected = actual_table(pkeys), expected_table(partitions, guid, is_master)
    if actual != expected:
        return f"port {guid} holds {table_text(actual)} and should hold {table_text(expected)}"
    first = first_key(partitions, guid)
    if first and first != DEFAULT_PKEY and first not in actual_table(pkeys[:1]):
        return f"port {guid} holds {pkeys[0]} at index 0 and should hold {pkey_text(first)}"
    return None


def table_problem(guid: str, pkeys: list[str], partitions: list[Partition], is_master: bool) -> str | None:
    """A GUID does not tell whether its port is virtual, so the table of either kind passes."""
    problem = table_difference(guid, pkeys, partitions, is_master)
    if problem and not is_master:
        as_virtual = [for_a_virtual_port(partition) for partition in partitions]
        return problem if table_difference(guid, pkeys, as_virtual, is_master) else None
    return problem
