"""NetworkManager's daemon. It leaves Ethernet alone."""

from .. import links
from . import keyfiles, network_manager_conf

UNIT = "NetworkManager.service"


def is_running(host):
    return UNIT in host.live.active_units


def read_settings(host):
    host.live.ignored_carriers = network_manager_conf.ignored_carriers(host)


def read_profiles(host):
    live, before = host.live, host.live.profiles
    live.profiles = keyfiles.read_all(host)
    live.held_down = [uuid for uuid in live.held_down if live.profiles.get(uuid) == before[uuid]]
    for uuid in before.keys() - live.profiles.keys():
        take_down(host, before[uuid])
    for profile in live.profiles.values():
        for address in profile.addresses:
            links.expect_address(host, address)


def device_of(host, profile):
    return next((name for name, applied in host.live.applied.items() if applied.uuid == profile.uuid), None)


def make_link(host, profile):
    """Give the profile's interface. A bond or a P_Key child is made if it is not there."""
    known = host.live.links
    if profile.interface in known:
        return known[profile.interface]
    if profile.type == "bond":
        return links.add(host, profile.interface, "bond", up=True, mtu=1500)
    if profile.pkey and profile.parent in known:
        guid = known[profile.parent].guid
        return links.add(host, profile.interface, "child", up=True, guid=guid, parent=profile.parent, pkey=profile.pkey)
    return None


def can_activate(host, profile, link):
    if not link or profile.mode != "datagram":  # Enhanced IPoIB has no other.
        return False
    if profile.bond and profile.bond not in host.live.links:
        return False
    return link.kind == "bond" or link.name in host.live.ignored_carriers or links.has_carrier(host, link)


def withdraw(host, name):
    """Take away an interface's IP configuration."""
    live, applied = host.live, host.live.applied.pop(name)
    live.routes = [route for route in live.routes if route.device != name]
    live.rules = [rule for rule in live.rules if rule not in applied.rules]
    if name in live.links:
        live.links[name].addresses, live.links[name].bond = [], None


def apply(host, profile, link):
    if link.name in host.live.applied:
        withdraw(host, link.name)
    host.live.applied[link.name] = profile
    link.mtu, link.bond = profile.mtu or link.mtu, profile.bond
    for address in profile.addresses:
        links.add_address(host, link, address)
    host.live.routes += profile.routes
    host.live.rules += profile.rules


def take_down(host, profile):
    name = device_of(host, profile)
    link = host.live.links.get(profile.interface)
    if name:
        links.note_deactivation(host, host.live.links[name])
        withdraw(host, name)
    if link and link.kind != "port":
        links.delete(host, link)


def settle(host):
    live = host.live
    if not is_running(host):
        return
    for link in live.links.values():
        if link.kind == "port" and link.name not in live.seen_links:  # It sets a new one up, to learn of its carrier.
            link.up = True
    live.seen_links = list(live.links)
    carrying = [name for name in live.applied if name in live.links and links.has_carrier(host, live.links[name])]
    for name in live.carrying:
        if name in live.applied and name in live.ignored_carriers and name in live.links and name not in carrying:
            host.log("carrier_lost", name)
    for name, profile in list(live.applied.items()):
        link = live.links.get(name)
        if not link:
            withdraw(host, name)
        elif link.up and not can_activate(host, profile, link):
            host.log("carrier_lost", name)
            withdraw(host, name)
    for profile in sorted(live.profiles.values(), key=lambda profile: profile.type != "bond"):
        link = make_link(host, profile) if profile.autoconnect else None
        is_free = profile.interface not in live.applied and profile.uuid not in live.held_down
        if is_free and can_activate(host, profile, link):
            apply(host, profile, link)
    live.carrying = [name for name in live.applied if links.has_carrier(host, live.links[name])]
