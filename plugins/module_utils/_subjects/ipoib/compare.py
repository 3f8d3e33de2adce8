"""IPoIB interfaces: the wanted ones against the files, the record and the running kernel."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial
from typing import cast

from ..._core.changes import Changes
from ..._core.errors import FabricError, NotYet, Unfit, refuse
from ..._core.host import Host
from ..._core.shapes import LiveInterface
from ..._core.values import Problems, checked
from ..._fabric.interface import Interface
from ..._fabric.interface_layout import may_become_a_child, wanted_interfaces
from ..._fabric.network import HostNetwork, read_networks
from ..._host.contested_names import KEPT, keeping
from ..._host.ipoib_record import Recorded, read_recorded
from ..._host.next_boot.files import ask_attention
from . import boot_wait, consent, neighbours, next_boot
from .dropping import dropped_settings
from .in_an_image import imagined_facts
from .live import Live
from .options import Options, read_boot_wait
from .owners import Adoption, Owners, adoption_of, find_owners, refuse_to_lose_names, with_parents
from .preview import preview
from .providers import idle_wait, ignored_carrier
from .providers.base import Provider
from .providers.choice import Providers
from .providers.networkd import Networkd
from .readiness import Unready
from .scope import Scope, scope_of
from .transition import Transition
from .zones import Zones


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


def lay_out(networks: list[HostNetwork], live: Live) -> dict[str, Interface]:
    """The interfaces that the networks need on this host's ports. NotYet if a port is still to appear."""
    return wanted_interfaces(networks, live.facts if live.host.booted else imagined_facts(networks))


def as_it_would_appear(interface: Interface) -> LiveInterface:
    """Enough of one that is not there yet for a back end's rules to be tried on it."""
    return cast("LiveInterface", {"name": interface.name, "kind": interface.kind, "parent": interface.parent})


def children_to_come(interfaces: dict[str, Interface], networks: list[HostNetwork]) -> list[Interface]:
    """What a new key at index 0 will call for. Once it is there, a refusal would leave the host without the network."""
    moving = {network["name"] for network in networks if may_become_a_child(network)}
    return [
        entry._replace(name=f"{entry.name}.{entry.pkey:04x}", kind="child", parent=entry.name)
        for entry in interfaces.values()
        if entry.kind == "port" and entry.network in moving
    ]


def impossibilities(provider: Provider, interfaces: Iterable[Interface], changes: Changes) -> list[str]:
    found = []
    for entry in interfaces:
        for limit in provider.check(entry, changes):
            remedy = "Change the network, or choose another provider."
            found.append(f"Network {entry.network}: {provider.name} cannot {limit}. {remedy}")
    return found


class Comparison:
    """One look at a host that has interfaces of the collection's, or is to get some."""

    def __init__(
        self, changes: Changes, options: Options, live: Live, record: Recorded, wanted: dict[str, Interface]
    ) -> None:
        self.changes, self.host, self.options, self.live = changes, changes.host, options, live
        self.recorded, self.wanted = record.interfaces, wanted
        concerned = with_parents({**self.recorded, **wanted}, the_sites=set())
        self.found = {name: live.interfaces.get(name) for name in concerned}
        self.providers = Providers(self.host)
        self.provider = self.providers.choose(options["provider"], record.provider, self.found, self.newcomers())
        self.old_provider = self.providers.by_name[record.provider or self.provider.name]
        self.zones = Zones(self.host, wanted)

    def plan(self, networks: list[HostNetwork], unready: Sequence[Unready]) -> dict[str, Interface]:
        """Give the interfaces as they will be."""
        self.zones.refuse_unknown()
        self.refuse_barred_interfaces()
        owners = find_owners(self.providers, self.old_provider, self.found, self.recorded)
        situation = self.situation(owners)
        obstacles = consent.obstacles(situation, self.options)
        self.note_pending(obstacles)
        scope = scope_of(situation, self.wanted, owners.the_sites, obstacles, unready)
        if scope.keeps_the_old_provider:
            self.provider = self.old_provider
        self.refuse_the_impossible(scope, networks)
        adoption = adoption_of(scope.to_adopt, owners)
        self.adopt(adoption, situation)
        ignored_carrier.compare(self.changes, scope.interfaces if self.provider.name == "networkmanager" else {})
        transition = Transition(self.changes, self.live, situation, scope, self.options["timeout"])
        transition.plan(self.provider, self.old_provider, self.zones, adoption)
        idle_wait.compare(self.changes, scope.interfaces if isinstance(self.provider, Networkd) else {})
        self.look_at_the_next_boot(scope, owners)
        self.leave_out_the_unready(unready, transition.found_unready, scope)
        self.changes.report["provider"] = self.provider.name
        self.changes.report["interfaces"] = [entry._asdict() for entry in scope.interfaces.values()]
        return scope.interfaces

    def as_seen(self, name: str) -> LiveInterface:
        return self.found[name] or as_it_would_appear(self.wanted[name])

    def newcomers(self) -> list[LiveInterface]:
        return [self.as_seen(name) for name in self.wanted if name not in self.recorded]

    def refuse_barred_interfaces(self) -> None:
        """Refuse to hand the back end an interface that the site has told it to leave alone."""
        if self.provider is self.old_provider:
            handed_over = self.newcomers()
        else:
            handed_over = [self.as_seen(name) for name in self.wanted]
        refuse(self.provider.barred_from(handed_over))

    def situation(self, owners: Owners) -> consent.Situation:
        """All that the rules of consent need to know of the host."""
        places, dropped, inactive = {}, {}, set()
        for name, entry in self.wanted.items():
            rivals = owners.rivals[name]
            places[name] = [rival.where for rival in rivals]
            if rivals:
                dropped[name] = dropped_settings(rivals, entry, self.provider.carried_over(name))
            if self.host.booted and not self.provider.is_active(entry):
                inactive.add(name)
        return consent.Situation(
            wanted=with_parents(self.wanted, owners.the_sites),
            recorded=self.recorded,
            live=self.live.interfaces,
            rivals=places,
            inactive=inactive,
            new_provider=self.provider is not self.old_provider,
            dropped=dropped,
            closing=self.zones.closing(),
        )

    def note_pending(self, obstacles: dict[str, consent.Obstacle]) -> None:
        networks = {name: entry.network for name, entry in {**self.recorded, **self.wanted}.items()}
        for name, obstacle in obstacles.items():
            self.changes.pending.append({"what": obstacle.what, "needs": obstacle.needs, "network": networks.get(name)})

    def refuse_the_impossible(self, scope: Scope, networks: list[HostNetwork]) -> None:
        """Refuse what the back end cannot do, now or once another key has taken index 0."""
        # Only Unfit keeps the subnet managers from moving the key. What would be pending for those is not pending yet.
        to_come = children_to_come(scope.interfaces, networks)
        refuse(impossibilities(self.provider, to_come, Changes(self.host)), Unfit)
        refuse(impossibilities(self.provider, scope.interfaces.values(), self.changes))

    def adopt(self, adoption: Adoption, situation: consent.Situation) -> None:
        """Tell the back end what it takes over, and name the settings that go."""
        refuse_to_lose_names(self.host, self.provider, adoption)
        self.provider.adopting = set(adoption.rivals)
        for name in adoption.rivals:
            if dropped := situation.dropped[name]:  # As a step, so that the result still names it afterwards.
                self.changes.add(f"adopt {name} without {', '.join(dropped)}", lambda: None, lambda: None)

    def look_at_the_next_boot(self, scope: Scope, owners: Owners) -> None:
        """Note what would not come back. Where the site has configuration of its own, that is to be settled first."""
        undisputed = {name: entry for name, entry in scope.interfaces.items() if not owners.rivals[name]}
        if self.host.booted and undisputed:
            found = next_boot.problems(self.providers, self.provider, undisputed, self.recorded, self.live.interfaces)
            ask_attention(self.changes, found)

    def leave_out_the_unready(self, earlier: Sequence[Unready], now: list[Unready], scope: Scope) -> None:
        """With `partial`, offer another comparison without what the fabric is not ready for. Report what waits."""
        if self.options["partial"] and any(entry not in earlier for entry in now):
            self.changes.compare_the_rest = partial(compare, unready=[*earlier, *now])
        if earlier:
            self.changes.left_undone = [entry.reason for entry in earlier]
            self.changes.report["unready_networks"] = scope.unready_networks


def compare_interfaces(host: Host, options: Options, unready: Sequence[Unready]) -> Changes:
    changes, live, record = Changes(host), Live(host), read_recorded(host)
    networks = wanted_networks(options, record.interfaces)
    wait_limit = checked("boot_wait", options["boot_wait"], read_boot_wait)
    try:
        wanted = lay_out(networks, live)
    except NotYet as missing:
        changes.unmet.append(str(missing))
        changes.preview = preview(networks, Providers(host).likely(options["provider"], record.provider))
        return changes
    changes.report.update({"provider": None, "interfaces": []})
    interfaces = {}
    if wanted or record.interfaces:
        interfaces = Comparison(changes, options, live, record, wanted).plan(networks, unready)
    boot_wait.compare(changes, interfaces, wait_limit)
    changes.config(KEPT, keeping(live.facts, next_boot.ports_as_found(host, interfaces.values())))
    return changes


def compare(host: Host, options: Options, unready: Sequence[Unready] = ()) -> Changes:
    """`unready` is what earlier looks found the fabric not ready for. Those networks stay as they are."""
    changes = compare_interfaces(host, options, unready)
    # Afterwards: a run that dies among these steps has not left the interfaces half done.
    if options["state"] == "absent":
        changes.file(neighbours.SETTINGS, None)
    elif options["neighbours"]:
        neighbours.compare(changes, options["neighbours"])
    return changes
