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
    now, wanted = situation.live.get(name), situation.wanted.get(name)
    if name in situation.recorded:
        return situation.recorded[name]
    return as_found(name, now, wanted) if now and wanted else None


def must_restart(former: Interface, wanted: Interface) -> bool:
    return (former.bond, former.dhcp) != (wanted.bond, wanted.dhcp)


def harm(name: str, situation: Situation) -> str | None:
    """Say what applying would do to traffic."""
    now, wanted, former = situation.live.get(name), situation.wanted.get(name), former_state(name, situation)
    if not now or not former:
        return None
    restarts = wanted and (must_restart(former, wanted) or name in situation.inactive or situation.new_provider)
    children = [entry["name"] for entry in situation.live.values() if entry.get("parent") == name and is_working(entry)]
    if restarts and children:
        return f"{name} would be restarted, and {children[0]} with it"
    if not is_working(now):
        return None
    if not wanted:
        return f"{name} would be removed"
    lost = [address for address in now["addresses"] if address in former.addresses and address not in wanted.addresses]
    if lost:
        return f"{name} would lose {', '.join(lost)}"
    if name in situation.closing:
        return f"{name} would move to firewall zone {wanted.zone}, which may refuse what it carries now"
    return f"{name} would be restarted" if restarts else None


def obstacles(situation: Situation, options: Options) -> dict[str, tuple[str, Needs]]:
    """Give what stands in each interface's way, and the consent that would clear it."""
    found: dict[str, tuple[str, Needs]] = {}
    for name in {**situation.recorded, **situation.wanted}:
        rivals, now = situation.rivals.get(name), situation.live.get(name)
        by_hand = name not in situation.recorded and now and harm(name, situation) and now["addresses"]
        if rivals and not options["adopt"]:
            loss = f". Adopting it would drop {', '.join(dropped)}" if (dropped := situation.dropped[name]) else ""
            found[name] = (f"{name} is configured by {' and '.join(rivals)}, which is left alone{loss}", "adopt")
        elif by_hand and now and not options["adopt"]:
            found[name] = (f"{name} has {', '.join(now['addresses'])}, which the collection did not set", "adopt")
        elif not options["allow_disruption"] and (reason := harm(name, situation)):
            found[name] = (reason, "disruption")
    return found


def networks_waiting_with(blocked: set[str], situation: Situation) -> set[str | None]:
    """A network waits as a whole, and with it any other that wants one of its interfaces."""
    everything = [entry for entry in (*situation.recorded.values(), *situation.wanted.values()) if entry.network]
    names = set(blocked)
    while True:
        networks = {entry.network for entry in everything if entry.name in names}
        grown = names | {entry.name for entry in everything if entry.network in networks}
        if grown == names:
            return networks
        names = grown
