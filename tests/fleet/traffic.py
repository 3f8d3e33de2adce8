"""Whether a packet gets from one host to another. Nothing forwards: both ends must be in one IP subnet."""

import ipaddress

from . import links, subnet

SMALL_PACKET = 84


def holders(host, address):
    """Every interface in the cluster that has the address, each with its host."""
    wanted = ipaddress.ip_address(address)
    for name in host.store.get("address", str(wanted)) or []:
        peer = host.peer(name)
        for link in peer.live.links.values():
            if any(ipaddress.ip_interface(held).ip == wanted for held in link.addresses):
                yield peer, link


def own_address_near(link, address):
    own = map(ipaddress.ip_interface, link.addresses)
    return next((held.ip for held in own if ipaddress.ip_address(address) in held.network), None)


def outgoing_link(host, address):
    return next((link for link in host.live.links.values() if link.up and own_address_near(link, address)), None)


def on_the_wire(host, link):
    return links.active_member(host, link) if link.kind == "bond" else link


def are_neighbours(host, link, peer, far):
    if not links.has_carrier(host, link) or not links.has_carrier(peer, far):
        return False
    if "ethernet" in (link.kind, far.kind):
        return link.kind == far.kind
    link, far = on_the_wire(host, link), on_the_wire(peer, far)
    pkey = links.pkey(host, link)
    return (
        host.machine.port(link.guid).subnet == peer.machine.port(far.guid).subnet
        and pkey == links.pkey(peer, far)
        and subnet.share_partition(links.port_state(host, link), links.port_state(peer, far), pkey)
    )


def answering_host(host, address, size=SMALL_PACKET, link=None):
    """The host that answers an unfragmented packet of that size, if any."""
    link = link or outgoing_link(host, address)
    source = link and own_address_near(link, address)
    if not source:
        return None
    for peer, far in holders(host, address):
        fits = size <= min(links.mtu(host, link), links.mtu(peer, far))
        if fits and own_address_near(far, source) and are_neighbours(host, link, peer, far):
            return peer
    return None
