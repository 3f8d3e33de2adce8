"""Which of a site's settings adoption would drop. Only keys and addresses are shown: a value may be a secret. Pure."""

from __future__ import annotations

import contextlib
import ipaddress
import re

from ..._fabric.interface import Interface
from .providers.base import Rival


def addresses_in(text: str) -> list[str]:
    """The IP addresses in a text, without their prefix lengths, which the back ends spell in many ways."""
    found = []
    for word in re.split(r"""[\s,;="'\[\]{}]+""", text):
        with contextlib.suppress(ValueError):
            address = ipaddress.ip_address(word.partition("/")[0])
            if not address.is_unspecified and not str(address).startswith("255."):
                found.append(str(address))
    return found


def dropped_settings(rivals: list[Rival], wanted: Interface, carried_over: set[str]) -> list[str]:
    """Each setting that would go: its key, and those of its addresses that the model lacks."""
    hops = [f"{route['to']} {route['via']}" for route in wanted.all_routes]
    modelled = set(addresses_in(" ".join([*wanted.addresses, *wanted.dns, *hops])))
    kept_keys = carried_over | {"ZONE", "connection.zone"} if wanted.zone else carried_over
    dropped = []
    for rival in rivals:
        for key, value in rival.settings:
            addresses = addresses_in(value)
            unmodelled = [address for address in addresses if address not in modelled]
            is_restated = bool(addresses) and not unmodelled
            if key not in kept_keys and not is_restated:
                dropped.append(" ".join([key, *unmodelled]))
    return list(dict.fromkeys(dropped))
