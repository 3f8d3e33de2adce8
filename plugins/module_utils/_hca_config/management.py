"""The cards through which a host is managed."""

from __future__ import annotations

from .._core.host import Host
from .._facts.interfaces import NET
from .._stack.driver import lower_interfaces, management_interfaces


def card_of(address: str) -> str:
    """A card's functions share one firmware."""
    return address.rpartition(".")[0]


def cards_under(host: Host, name: str, above: tuple[str, ...] = ()) -> list[str]:
    """Look through bonds, bridges and VLANs, and from a virtual function to its card."""
    address = host.link_name(f"{NET}/{name}/device/physfn") or host.link_name(f"{NET}/{name}/device")
    cards = [card_of(address)] if address else []
    for below in lower_interfaces(host, name):
        if below not in above:  # A VLAN on one Open vSwitch bridge can be a port of another.
            cards += cards_under(host, below, (*above, name))
    return cards


def management_cards(host: Host) -> dict[str, str]:
    """Each with the interface that has Ansible's connection or the default route."""
    return {card: name for name in management_interfaces(host) for card in cards_under(host, name)}
