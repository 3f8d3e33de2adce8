"""The ports that an image is taken to have."""

from __future__ import annotations

import re

from ..._core.errors import FabricError
from ..._core.shapes import Links
from ..._fabric.network import HostNetwork
from ..._fabric.ports import named_ports
from ..._host.facts.devices import imagined_device


def imagined_facts(networks: list[HostNetwork]) -> Links:
    """In an image there is no adapter to ask, so each port must be given as its interface's name."""
    devices = {}
    for network in networks:
        names = named_ports(network)
        interfaces = [name for name in names if isinstance(name, str) and not re.search("^0x|[:=]", name)]
        if not names or interfaces != names:
            raise FabricError("With no running system, name each network's port by its interface, as in port: ib0.")
        devices.update({name: imagined_device(name) for name in interfaces})
    return {"devices": list(devices.values()), "interfaces": []}
