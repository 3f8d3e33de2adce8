"""What a run makes of a host's interfaces while some networks wait, for consent or for the fabric. Pure."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ..._fabric.interface import Interface
from .consent import Obstacle, Situation
from .owners import with_parents
from .readiness import Unready


class Scope(NamedTuple):
    interfaces: dict[str, Interface]  # As they are to be after this run. A network that waits stays as recorded.
    to_adopt: list[str]  # Those on which the site's configuration may be replaced.
    left_alone: set[str]  # Not started, and not moved to another zone. Repaired only if they run and have no rival.
    unready: set[str]  # Not even repaired: an earlier look found the fabric not ready for them.
    unready_networks: list[str]
    keeps_the_old_provider: bool


def networks_waiting_with(blocked: set[str], situation: Situation) -> set[str | None]:
    """The networks that wait for these interfaces. One waits as a whole, and with it any that wants one of its own."""
    everything = [entry for entry in situation.recorded_and_wanted if entry.network]
    names = set(blocked)
    while True:
        networks = {entry.network for entry in everything if entry.name in names}
        grown = names | {entry.name for entry in everything if entry.network in networks}
        if grown == names:
            return networks
        names = grown


def unready_interfaces(unready: Sequence[Unready], situation: Situation) -> list[Interface]:
    """Those that the fabric is not ready for. A parent that is only kept up for its children takes them along."""
    found = [entry.interface for entry in unready]
    bare_parents = {interface.name for interface in found if not interface.network}
    return found + [interface for interface in situation.recorded_and_wanted if interface.parent in bare_parents]


def interfaces_while_waiting(
    waiting: set[str | None], wanted: dict[str, Interface], recorded: dict[str, Interface]
) -> dict[str, Interface]:
    """The recorded interfaces of the networks that wait, and the wanted ones of all others."""
    kept = {name: entry for name, entry in recorded.items() if entry.network and entry.network in waiting}
    changed = {name: entry for name, entry in wanted.items() if entry.network not in waiting}
    return {**kept, **changed}


def scope_of(
    situation: Situation,
    wanted: dict[str, Interface],
    the_sites: set[str],
    obstacles: dict[str, Obstacle],
    unready: Sequence[Unready],
) -> Scope:
    """`wanted` has the networks' own interfaces, without the parents that those need."""
    not_ready = unready_interfaces(unready, situation)
    waiting_for_the_fabric = networks_waiting_with({entry.name for entry in not_ready}, situation)
    waiting = networks_waiting_with(set(obstacles), situation) | waiting_for_the_fabric
    # A host's interfaces move to another back end all together.
    keeps_the_old_provider = situation.new_provider and bool(obstacles or unready)
    if keeps_the_old_provider:
        waiting = {entry.network for entry in (*situation.recorded.values(), *wanted.values())}

    scope = Scope(
        interfaces=with_parents(interfaces_while_waiting(waiting, wanted, situation.recorded), the_sites),
        to_adopt=[],
        left_alone=set(),
        unready=set(),
        unready_networks=sorted({entry.network for entry in not_ready if entry.network}),
        keeps_the_old_provider=keeps_the_old_provider,
    )
    for name, entry in scope.interfaces.items():
        if entry.network in waiting_for_the_fabric or entry in not_ready:
            scope.unready.add(name)
        if name in obstacles or entry.network in waiting:
            scope.left_alone.add(name)
        elif name in wanted and wanted[name].network not in waiting_for_the_fabric:
            scope.to_adopt.append(name)
    return scope
