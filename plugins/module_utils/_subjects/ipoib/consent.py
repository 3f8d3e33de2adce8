"""Which of the wanted interfaces may be applied now, and which wait for consent. Pure."""

from __future__ import annotations

from typing import NamedTuple

from ..._core.shapes import LiveInterface, Needs
from ..._fabric.interface import Interface
from ..._host.facts.interfaces import is_working
from .options import Options


class Situation(NamedTuple):
    wanted: dict[str, Interface]
    recorded: dict[str, Interface]
    live: dict[str, LiveInterface]
    rivals: dict[str, list[str]]  # Where each interface has foreign configuration.
    inactive: set[str]  # Interfaces that the back end would have to start afresh.
    new_provider: bool
    dropped: dict[str, list[str]]  # The settings that each would lose with that configuration.
    closing: set[str]  # Interfaces that would move to a firewall zone which refuses some traffic.

    @property
    def recorded_and_wanted(self) -> list[Interface]:
        return [*self.recorded.values(), *self.wanted.values()]


class Obstacle(NamedTuple):
    what: str
    needs: Needs  # The consent that would clear it.


def as_found(name: str, now: LiveInterface, wanted: Interface) -> Interface:
    """Describe an interface that the collection did not set up, so that it can be compared and restored."""
    fixed = [address for address in now["addresses"] if address not in now["leased"]]
    taken_for_leases = now["addresses"] if wanted.dhcp else now["leased"]
    return Interface(
        name=name,
        kind=wanted.kind,
        network=wanted.network,
        port_guid=wanted.port_guid,
        parent=wanted.parent,
        pkey=wanted.pkey,
        mode=now.get("mode"),
        mtu=now["mtu"],
        bond=now["bond"],
        members=now.get("members", []),
        addresses=[] if wanted.dhcp else fixed,
        dhcp=any("." in address for address in taken_for_leases),
    )


def former_state(name: str, situation: Situation) -> Interface | None:
    """What the interface was before this run: as recorded, or else as found. None if it is new."""
    if name in situation.recorded:
        return situation.recorded[name]
    now, wanted = situation.live.get(name), situation.wanted.get(name)
    return as_found(name, now, wanted) if now and wanted else None


def must_restart(former: Interface, wanted: Interface) -> bool:
    """Whether the change is one that no back end makes to a running interface."""
    return (former.bond, former.dhcp) != (wanted.bond, wanted.dhcp)


def would_restart(former: Interface, wanted: Interface, situation: Situation) -> bool:
    return must_restart(former, wanted) or wanted.name in situation.inactive or situation.new_provider


def working_children(name: str, situation: Situation) -> list[str]:
    children = [entry for entry in situation.live.values() if entry.get("parent") == name]
    return [child["name"] for child in children if is_working(child)]


def lost_addresses(now: LiveInterface, former: Interface, wanted: Interface) -> list[str]:
    """Those that it has and would lose. One that somebody added beside the collection's is never taken away."""
    unwanted = set(former.addresses) - set(wanted.addresses)
    return [address for address in now["addresses"] if address in unwanted]


def harm(name: str, situation: Situation) -> str | None:
    """What applying would do to the interface's traffic, if anything."""
    now, wanted, former = situation.live.get(name), situation.wanted.get(name), former_state(name, situation)
    if not now or not former:
        return None
    restarts = wanted is not None and would_restart(former, wanted, situation)
    if restarts and (children := working_children(name, situation)):
        return f"{name} would be restarted, and {children[0]} with it"
    if not is_working(now):
        return None
    if not wanted:
        return f"{name} would be removed"
    if lost := lost_addresses(now, former, wanted):
        return f"{name} would lose {', '.join(lost)}"
    if name in situation.closing:
        return f"{name} would move to firewall zone {wanted.zone}, which may refuse what it carries now"
    if restarts:
        return f"{name} would be restarted"
    return None


def configured_by_the_site(name: str, situation: Situation) -> str | None:
    """Which of the site's files configure the interface, and what adopting it would drop."""
    rivals = situation.rivals.get(name)
    if not rivals:
        return None
    claim = f"{name} is configured by {' and '.join(rivals)}, which is left alone"
    if dropped := situation.dropped[name]:
        return f"{claim}. Adopting it would drop {', '.join(dropped)}"
    return claim


def addressed_by_hand(name: str, situation: Situation) -> str | None:
    """Which addresses somebody gave an interface that is not yet the collection's, if applying would harm it."""
    now = situation.live.get(name)
    if name in situation.recorded or not now or not now["addresses"] or not harm(name, situation):
        return None
    return f"{name} has {', '.join(now['addresses'])}, which the collection did not set"


def obstacle(name: str, situation: Situation, options: Options) -> Obstacle | None:
    if not options["adopt"]:
        claim = configured_by_the_site(name, situation) or addressed_by_hand(name, situation)
        if claim:
            return Obstacle(claim, "adopt")
    if not options["allow_disruption"] and (damage := harm(name, situation)):
        return Obstacle(damage, "disruption")
    return None


def obstacles(situation: Situation, options: Options) -> dict[str, Obstacle]:
    """What stands in each interface's way."""
    found = {}
    for name in {**situation.recorded, **situation.wanted}:
        if in_the_way := obstacle(name, situation, options):
            found[name] = in_the_way
    return found
