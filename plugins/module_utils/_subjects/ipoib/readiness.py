"""What the fabric must offer before an interface is touched."""

from __future__ import annotations

from typing import NamedTuple

from ..._core import callers
from ..._core.host import Host
from ..._core.identifiers import DEFAULT_PKEY, pkey_text
from ..._core.shapes import Port
from ..._fabric.interface import Interface
from ..._fabric.interface_layout import IPOIB_HEADER
from ..._fabric.ports import holds_key, label
from ..._host.opensm import queries


class Unready(NamedTuple):
    interface: Interface
    reason: str


def why_not_active(port: Port) -> str:
    if port["state"] == "down":
        return f"Port {label(port)} has no link ({port['physical_state']}). Check its cable and the switch's port."
    return f"Port {label(port)} has a link but is not Active: no subnet manager has configured it. {callers.NO_MANAGER}"


def unmet(host: Host, interface: Interface, port: Port) -> list[str]:
    if port["state"] != "active":
        return [why_not_active(port)]
    if not interface.network:
        return []
    key = pkey_text(interface.pkey)
    if interface.pkey != DEFAULT_PKEY and not holds_key(port, interface.pkey):
        return [
            f"Network {interface.network}: the P_Key table of port {label(port)} lacks {key} "
            f"(it has {', '.join(port['pkeys'])}), so the subnet manager has not made {port['guid']} a member. "
            f"{callers.NO_MEMBERSHIP}; if a switch runs the SM, add the port there."
        ]
    if interface.mode == "datagram" and interface.mtu and port["transport"] == "infiniband":
        group = queries.broadcast_mtu(host, port, interface.pkey)
        if group and interface.mtu > group - IPOIB_HEADER:
            return [
                f"Network {interface.network}: mtu {interface.mtu} is above the {group - IPOIB_HEADER} that partition "
                f"{key} carries, and the kernel would cap it silently. Lower it, or raise the partition's MTU."
            ]
    return []
