"""What a host's networks will be, for check mode on a host whose ports have no interfaces yet. Pure."""

from __future__ import annotations

from ..._core.identifiers import DEFAULT_PKEY
from ..._fabric.addressing import MTU_DEFAULTS
from ..._fabric.interface_layout import bond_name
from ..._fabric.network import HostNetwork


def link_words(network: HostNetwork, port: str | int | None) -> str:
    """The kernel chooses the port's name, so it cannot be given yet."""
    where = f"port {port}" if port else "the cabled port"
    has_child = network["pkey"] != DEFAULT_PKEY or network["exact_pkey"]
    return f"child .{network['pkey']:04x} of {where}" if has_child else where


def preview(networks: list[HostNetwork], provider: str) -> list[str]:
    lines = []
    for network in networks:
        interfaces = [(link_words(network, rail["port"]), rail["addresses"]) for rail in network["rails"]]
        if network["bond"]:
            members = " and ".join(link_words(network, port) for port in network["bond"])
            interfaces = [(f"bond {bond_name(network)} of {members}", network["addresses"])]
        mtu = network["mtu"] or MTU_DEFAULTS[network["mode"]]
        for link, addresses in interfaces or [(link_words(network, network["port"]), network["addresses"])]:
            given = " ".join(["DHCP"] * network["dhcp"] + addresses) or "no address"
            lines.append(f"{network['name']}: {given}, MTU {mtu}, {network['mode']}, on {link}, by {provider}")
    return lines
