"""Whose each interface is, and which of the site's configuration a run takes over."""

from __future__ import annotations

from typing import NamedTuple

from ..._core.errors import refuse
from ..._core.host import Host
from ..._core.shapes import LiveInterface
from ..._fabric.interface import Interface
from ..._host import interface_names
from .providers.base import Provider, Rival
from .providers.choice import Providers


class Owners(NamedTuple):
    rivals: dict[str, list[Rival]]  # For each interface, the configuration that the collection did not write.
    the_sites: set[str]  # Those that the site keeps up, if they are only needed as parents.


class Adoption(NamedTuple):
    rivals: dict[str, list[Rival]]  # What goes, by interface.
    spared_files: set[str]  # The site's other files, which stay even if one has the name of a file of the collection's.


def with_parents(interfaces: dict[str, Interface], the_sites: set[str]) -> dict[str, Interface]:
    """The interfaces and their parents, without which a child is down. The site's own parents are its to keep up."""
    parents = {}
    for child in interfaces.values():
        if child.parent and child.parent not in the_sites:
            parents[child.parent] = Interface(child.parent, "port", port_guid=child.port_guid)
    return {**parents, **interfaces}


def is_configured(now: LiveInterface | None) -> bool:
    return bool(now and (now["addresses"] or now["bond"]))


def has_passed_on(parent: Interface, now: LiveInterface | None, provider: Provider) -> bool:
    """Whether the site's own configuration is in effect. To let go of a parent sooner would take its children down."""
    return not now or is_configured(now) or not provider.is_active(parent)


def is_the_sites(recorded: Interface | None, now: LiveInterface | None, has_rivals: bool, provider: Provider) -> bool:
    if not recorded:
        return has_rivals or is_configured(now)
    if recorded.network:
        return False
    return has_rivals and has_passed_on(recorded, now, provider)


def find_owners(
    providers: Providers, old_provider: Provider, found: dict[str, LiveInterface | None], recorded: dict[str, Interface]
) -> Owners:
    owners = Owners(rivals={}, the_sites=set())
    for name, now in found.items():
        owners.rivals[name] = providers.rivals(name, now)
        if is_the_sites(recorded.get(name), now, bool(owners.rivals[name]), old_provider):
            owners.the_sites.add(name)
    return owners


def adoption_of(names: list[str], owners: Owners) -> Adoption:
    """What it takes to make these interfaces the collection's alone."""
    adopted = {name: owners.rivals[name] for name in names if owners.rivals[name]}
    return Adoption(adopted, spared_files=files_of(owners.rivals) - files_of(adopted))


def files_of(rivals: dict[str, list[Rival]]) -> set[str]:
    paths: set[str] = set()
    for of_interface in rivals.values():
        paths.update(rival.path for rival in of_interface)
    return paths


def refuse_to_lose_names(host: Host, provider: Provider, adoption: Adoption) -> None:
    if provider.keeps_a_given_name:
        return
    named_by_our_rule = interface_names.parse_rules(host.read(interface_names.RULES) or "").values()
    problems = []
    for name, rivals in adoption.rivals.items():
        if name in named_by_our_rule:
            continue
        problems += [
            f"{name} has its name from {rival.where}, and under {provider.name} would lose it at the next boot. "
            f"Give its network `interface: {name}`, or choose provider netplan."
            for rival in rivals
            if rival.gives_the_name
        ]
    refuse(problems)
