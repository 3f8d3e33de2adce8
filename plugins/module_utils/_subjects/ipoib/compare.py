"""IPoIB interfaces: the wanted ones against the files, the record and the running kernel."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial
from typing import cast

from ..._core import stored
from ..._core.changes import Changes
from ..._core.errors import FabricError, NotYet, Unfit, refuse
from ..._core.host import Host
from ..._core.shapes import LiveInterface
from ..._core.values import Problems
from ..._fabric.interface import Interface
from ..._fabric.interface_layout import may_become_a_child, wanted_interfaces
from ..._fabric.network import HostNetwork, read_networks
from ..._host import interface_names
from ..._host.next_boot.files import ask_attention
from . import consent, neighbours, next_boot
from .dropping import dropped_settings
from .in_an_image import imagined_facts
from .live import Live
from .options import Options
from .preview import preview
from .providers.base import Provider, Rival
from .providers.choice import Providers
from .readiness import Unready
from .transition import Transition
from .zones import Zones


def with_parents(interfaces: dict[str, Interface], is_foreign: dict[str, bool]) -> dict[str, Interface]:
    """A child works only while its parent is up. A parent that someone else configures is theirs to keep up."""
    parents = {
        entry.parent: Interface(entry.parent, "port", port_guid=entry.port_guid)
        for entry in interfaces.values()
        if entry.parent and not is_foreign.get(entry.parent)
    }
    return {**parents, **interfaces}


def has_passed_on(parent: Interface, now: LiveInterface | None, provider: Provider) -> bool:
    """Letting go of a parent before the site's own configuration is in effect would take its children down."""
    return not now or bool(now["addresses"] or now["bond"]) or not provider.is_active(parent)


def is_the_sites(recorded: Interface | None, now: LiveInterface | None, has_rivals: bool, provider: Provider) -> bool:
    if recorded:
        return has_rivals and not recorded.network and has_passed_on(recorded, now, provider)
    return has_rivals or bool(now and (now["addresses"] or now["bond"]))


def as_it_would_appear(interface: Interface) -> LiveInterface:
    """Enough of one that is not there yet for a back end's rules to be tried on it."""
    return cast("LiveInterface", {"name": interface.name, "kind": interface.kind, "parent": interface.parent})


def refuse_to_lose_names(host: Host, provider: Provider, adopted: dict[str, list[Rival]]) -> None:
    by_rule = interface_names.parse_rules(host.read(interface_names.RULES) or "").values()
    refuse(
        [
            f"{name} has its name from {rival.where}, and under {provider.name} would lose it at the next boot. "
            f"Give its network `interface: {name}`, or choose provider netplan."
            for name, rivals in adopted.items()
            for rival in rivals
            if rival.gives_the_name and not provider.keeps_a_given_name and name not in by_rule
        ]
    )


def children_to_come(interfaces: dict[str, Interface], networks: list[HostNetwork]) -> list[Interface]:
    """What a new key at index 0 will call for. Once it is there, a refusal would leave the host without the network."""
    moving = {network["name"] for network in networks if may_become_a_child(network)}
    return [
        entry._replace(name=f"{entry.name}.{entry.pkey:04x}", kind="child", parent=entry.name)
        for entry in interfaces.values()
        if entry.kind == "port" and entry.network in moving
    ]


def impossibilities(provider: Provider, interfaces: Iterable[Interface], changes: Changes) -> list[str]:
    return [
        f"Network {entry.network}: {provider.name} cannot {limit}. Change the network, or choose another provider."
        for entry in interfaces
        for limit in provider.check(entry, changes)
    ]


def unready_interfaces(unready: Sequence[Unready], situation: consent.Situation) -> list[Interface]:
    """A parent that is only kept up for its children takes them along."""
    found = [entry.interface for entry in unready]
    bare_parents = {interface.name for interface in found if not interface.network}
    everything = [*situation.recorded.values(), *situation.wanted.values()]
    return found + [interface for interface in everything if interface.parent in bare_parents]


def wanted_networks(options: Options, recorded: dict[str, Interface]) -> list[HostNetwork]:
    if options["state"] == "absent":
        return []
    if options["networks"] is None:
        raise FabricError("networks is required. To remove every interface, give an empty list or state: absent.")
    problems = Problems()
    networks = read_networks(options["networks"], problems)
    problems.raise_any()
    # These go back to the port's own interface only once that is in the default partition again.
    moved = {entry.network for entry in recorded.values() if entry.is_default_child}
    for network in networks:
        network["exact_pkey"] |= network["name"] in moved
    return networks


def compare(host: Host, options: Options, unready: Sequence[Unready] = ()) -> Changes:
    """`unready` is what earlier looks found the fabric not ready for. Those networks stay as they are."""
    changes = compare_interfaces(host, options, unready)
    # Afterwards: a run that dies among these steps has not left the interfaces half done.
    if options["state"] == "absent":
        changes.file(neighbours.SETTINGS, None)
    elif options["neighbours"]:
        neighbours.compare(changes, options["neighbours"])
    return changes


def compare_interfaces(host: Host, options: Options, unready: Sequence[Unready]) -> Changes:
    changes, live = Changes(host), Live(host)
    record = stored.read_record(host, "ipoib")
    recorded = {
        entry["name"]: Interface(**{key: entry[key] for key in Interface._fields if key in entry})
        for entry in record.get("interfaces", [])
    }
    networks = wanted_networks(options, recorded)
    try:
        wanted = (
            wanted_interfaces(networks, live.facts if host.booted else imagined_facts(networks)) if networks else {}
        )
    except NotYet as missing:
        changes.unmet.append(str(missing))
        changes.preview = preview(networks, Providers(host).likely(options["provider"], record.get("provider")))
        return changes
    changes.report.update({"provider": None, "interfaces": []})
    if not wanted and not recorded:
        return changes

    providers = Providers(host)
    found = {name: live.interfaces.get(name) for name in with_parents({**recorded, **wanted}, {})}
    appearing = [found[name] or as_it_would_appear(entry) for name, entry in wanted.items()]
    new = [entry for entry in appearing if entry["name"] not in recorded]
    provider = providers.choose(options["provider"], record.get("provider"), found, new)
    zones = Zones(host, wanted)
    zones.refuse_unknown()
    old_provider = providers.by_name[record.get("provider", provider.name)]
    refuse(provider.barred_from(new if provider is old_provider else appearing))
    rivals = {name: providers.rivals(name, now) for name, now in found.items()}
    is_foreign = {
        name: is_the_sites(recorded.get(name), now, bool(rivals[name]), old_provider) for name, now in found.items()
    }
    situation = consent.Situation(
        wanted=with_parents(wanted, is_foreign),
        recorded=recorded,
        live=live.interfaces,
        rivals={name: [rival.where for rival in rivals[name]] for name in wanted},
        inactive={name for name, entry in wanted.items() if host.booted and not provider.is_active(entry)},
        new_provider=provider is not old_provider,
        dropped={
            name: dropped_settings(rivals[name], entry, provider.carried_over(name))
            for name, entry in wanted.items()
            if rivals[name]
        },
        closing=zones.closing(),
    )
    obstacles = consent.obstacles(situation, options)
    not_ready = unready_interfaces(unready, situation)
    unready_networks = consent.networks_waiting_with({entry.name for entry in not_ready}, situation)
    waiting = consent.networks_waiting_with(set(obstacles), situation) | unready_networks
    for name, (reason, needs) in obstacles.items():
        changes.pending.append(
            {"what": reason, "needs": needs, "network": (wanted.get(name) or recorded[name]).network}
        )
    if (obstacles or unready) and situation.new_provider:  # A host's interfaces move to another back end all together.
        provider, waiting = old_provider, {entry.network for entry in (*recorded.values(), *wanted.values())}
    effective = {name: entry for name, entry in recorded.items() if entry.network and entry.network in waiting}
    effective.update({name: entry for name, entry in wanted.items() if entry.network not in waiting})
    effective = with_parents(effective, is_foreign)
    # Only Unfit keeps the subnet managers from moving the key. What would be pending for those is not pending yet.
    refuse(impossibilities(provider, children_to_come(effective, networks), Changes(host)), Unfit)
    refuse(impossibilities(provider, effective.values(), changes))

    left_alone = {name for name, entry in effective.items() if name in obstacles or entry.network in waiting}
    configured = [name for name in effective if name in wanted and wanted[name].network not in unready_networks]
    taken_over = {name: rivals[name] for name in configured if name not in left_alone and rivals[name]}
    refuse_to_lose_names(host, provider, taken_over)
    provider.adopting = set(taken_over)
    for name in taken_over:
        if dropped := situation.dropped[name]:  # As a step, so that the result still names it afterwards.
            changes.add(f"adopt {name} without {', '.join(dropped)}", lambda: None, lambda: None)
    adopted = [rival for own in taken_over.values() for rival in own]
    spared = {rival.path for own in rivals.values() for rival in own} - {rival.path for rival in adopted}
    unready_names = {
        name for name, entry in effective.items() if entry.network in unready_networks or entry in not_ready
    }
    transition = Transition(changes, live, situation._replace(wanted=effective), options["timeout"], unready_names)
    transition.plan(provider, old_provider, zones, adopted, spared, left_alone)
    # Where the site has configuration of its own for an interface, that is what waits to be settled.
    undisputed = {name: entry for name, entry in effective.items() if not rivals[name]}
    if host.booted and undisputed:
        ask_attention(changes, next_boot.problems(providers, provider, undisputed, recorded, live.interfaces))
    if options["partial"] and any(entry not in unready for entry in transition.found_unready):
        changes.compare_the_rest = partial(compare, unready=[*unready, *transition.found_unready])
    if unready:
        changes.left_undone = [entry.reason for entry in unready]
        changes.report["unready_networks"] = sorted({entry.network for entry in not_ready if entry.network})
    changes.report.update({"provider": provider.name, "interfaces": [entry._asdict() for entry in effective.values()]})
    return changes
