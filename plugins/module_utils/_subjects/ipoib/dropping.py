"""Which of a site's settings adoption would drop. Only keys and addresses are shown: a value may be a secret. Pure."""

from __future__ import annotations

import contextlib
import ipaddress
import re

from ..._fabric.interface import Interface
from .providers.base import Rival


def addresses_in(text: str) -> list[str]:
    """Without their prefix lengths, which the back ends spell in many ways."""
    found = []
    for word in re.split(r"""[\s,;="'\[\]{}]+""", text):
        with contextlib.suppress(ValueError):
            address = ipaddress.ip_address(word.partition("/")[0])
            if not address.is_unspecified and not str(address).startswith("255."):
                found.append(str(address))
    return found


def dropped_settings(rivals: list[Rival], wanted: Interface, carried_over: set[str]) -> list[str]:
    hops = [f"{route['to']} {route['via']}" for route in wanted.all_routes]
    modelled = set(addresses_in(" ".join([*wanted.addresses, *wanted.dns, *hops])))
    dropped = []
    for key, value in (setting for rival in rivals for setting in rival.settings):
        if key in carried_over or (key in ("ZONE", "connection.zone") and wanted.zone):
            continue
        addresses = addresses_in(value)
        if not addresses or not modelled.issuperset(addresses):
            dropped.append(" ".join([key, *(address for address in addresses if address not in modelled)]))
    return list(dict.fromkeys(dropped))
