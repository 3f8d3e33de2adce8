"""Virtual functions' GUIDs and MAC addresses. They follow from their card's, so are stable and need no registry."""

from __future__ import annotations

import hashlib

# A locally administered prefix, which no vendor's GUID has. Among a million functions, 55 bits of hash collide
# with a chance of 1 in 70,000.
PREFIX = "0xfa"


def function_guids(card_guid: str, number: int) -> tuple[str, str]:
    """Give the node GUID and the port GUID."""
    value = int(hashlib.sha256(f"{card_guid} {number}".encode()).hexdigest()[:14], 16)
    return f"{PREFIX}{value & ~1:014x}", f"{PREFIX}{value | 1:014x}"


def function_mac(port_mac: str, number: int) -> str:
    """A locally administered unicast address, with 46 bits of hash."""
    octets = bytearray(hashlib.sha256(f"{port_mac} {number}".encode()).digest()[:6])
    octets[0] = octets[0] & 0xFC | 0x02
    return octets.hex(":")


def is_function_guid(guid: str) -> bool:
    return guid.startswith(PREFIX)
