"""The order of steps that takes a host from its recorded interfaces to the wanted ones, and back on failure."""

from __future__ import annotations

from functools import partial

from ..._core.changes import Changes
from ..._core.errors import FabricError, refuse
from ..._core.shapes import Port
from ..._fabric.interface import Interface, in_order
from ..._fabric.ports import managed_ports
from ..._host.ipoib_record import RECORD, record_of
from . import files, readiness
from .activation import Activator
from .consent import Situation, former_state, must_restart
from .live import Live, Repair, repairs
from .owners import Adoption
from .providers.base import Provider
from .scope import Scope
from .zones import Zones


class Transition:
    def __init__(self, changes: Changes, live: Live, situation: Situation, scope: Scope, timeout: int) -> None:
        self.changes = changes
        self.host = changes.host
        self.live = live
        self.situation = situation._replace(wanted=scope.interfaces)
        self.scope = scope
        self.timeout = timeout
        self.wanted, self.recorded = scope.interfaces, situation.recorded
        self.former = {name: former_state(name, self.situation) for name in {**self.recorded, **self.wanted}}
        self.ports = {port["guid"]: port for port in managed_ports(live.facts)}
        self.stopped: list[Interface] = []
        self.started: list[Interface] = []
        self.found_unready: list[readiness.Unready] = []

    def plan(self, provider: Provider, old_provider: Provider, zones: Zones, adoption: Adoption) -> None:
        changes, booted = self.changes, self.host.booted
        new, old = Activator(self.host, provider, self.timeout), Activator(self.host, old_provider, self.timeout)
        resumed = changes.unfinished("ipoib")
        self.record_newcomers(old_provider)
        if booted:
            self.stop_outgoing(old, changes_provider=provider is not old_provider)
        steps_before_the_files = len(changes.steps)
        if booted:
            self.tide_over(old_provider)
        files.edit_host_files(changes, provider, adoption, needed=bool(self.wanted))
        written = files.write_files(changes, provider, old_provider, self.wanted, self.recorded, adoption.spared_files)
        if booted and (resumed or len(changes.steps) > steps_before_the_files + written.for_boot_only):
            self.reload(old_provider, provider)
        zones.bind_for_boot(changes, provider, self.wanted, self.recorded)
        zones.bind_now(changes, [entry for entry in self.wanted.values() if entry.name not in self.scope.left_alone])
        if booted:
            self.confirm_removals(old)
            self.start_incoming(new, set(self.wanted) if resumed else written.interfaces)
            changes.recovery.append(partial(self.restore, old))
        changes.record(RECORD, record_of(provider.name, self.wanted))
        if booted and (resumed or changes.steps):
            changes.follow_up("ipoib", "confirm the interfaces", lambda: None)

    def record_newcomers(self, old_provider: Provider) -> None:
        """Record each new interface as it was found, first of all: a run that dies leaves nothing unaccounted for."""
        if set(self.wanted) - set(self.recorded):
            unproven = {name: self.former[name] or entry for name, entry in self.wanted.items()}
            self.changes.record(RECORD, record_of(old_provider.name, {**unproven, **self.recorded}))

    def tide_over(self, provider: Provider) -> None:
        for name, former in self.former.items():
            if former and former in self.stopped:
                provider.tide_over(self.changes, former, self.recorded, runs_on=False)
            elif name in self.wanted:  # Also one that waits, whose files are written all the same.
                provider.tide_over(self.changes, self.wanted[name], self.wanted, runs_on=True)

    def reload(self, *back_ends: Provider) -> None:
        for back_end in dict.fromkeys(back_ends):
            if back_end.is_in_use():
                self.changes.add(f"reload {back_end.name}", back_end.reload)
                self.changes.recovery.append(back_end.reload)

    def was_set_up(self, former: Interface) -> bool:
        return bool(former.name in self.recorded or former.bond or former.addresses or former.dhcp)

    def must_stop(self, former: Interface, changes_provider: bool) -> bool:
        """Whether the interface goes down, for good or to be started anew."""
        if not self.was_set_up(former):
            return False
        wanted = self.wanted.get(former.name)
        if wanted:
            return changes_provider or must_restart(former, wanted)
        # A parent that has become the site's stays up for the children.
        return not any(entry.parent == former.name for entry in self.wanted.values())

    def stop_outgoing(self, activator: Activator, changes_provider: bool) -> None:
        formers = [former for former in self.former.values() if former]
        for former in reversed(in_order(formers)):
            if self.must_stop(former, changes_provider):
                verb = "stop" if former.name in self.wanted else "remove"
                self.changes.add(f"{verb} {former.name}", partial(activator.stop, former))
                self.stopped.append(former)

    def confirm_removals(self, activator: Activator) -> None:
        for entry in self.stopped:
            if entry.name not in self.wanted:
                self.changes.add(f"confirm that {entry.name} is gone", partial(activator.confirm_gone, entry))

    def is_a_member_without_link(self, entry: Interface) -> bool:
        ports = self.ports_under(entry)
        return bool(entry.bond and ports and ports[0]["state"] != "active")

    def may_be_touched(self, name: str, is_running: bool) -> bool:
        """Whether it may be started or repaired. One that waits is repaired if it runs and nobody else claims it."""
        if name not in self.scope.left_alone:
            return True
        return is_running and not self.situation.rivals.get(name)

    def is_in_use(self, name: str) -> bool:
        """Whether the interface may carry traffic when its turn comes."""
        now = self.live.interfaces.get(name)
        if not now or self.former[name] in self.stopped:
            return False
        return bool(now["addresses"] or now["bond"] or name in self.recorded)

    def start_incoming(self, activator: Activator, rewritten: set[str]) -> None:
        for entry in in_order(list(self.wanted.values())):
            name, former = entry.name, self.former[entry.name]
            if name in self.scope.unready:
                continue
            if self.is_a_member_without_link(entry):
                self.changes.notes.append(f"{name} has no link; {entry.bond} runs without it.")
                continue
            is_running = former not in self.stopped and activator.is_started(entry, self.live)
            if not self.may_be_touched(name, is_running):
                continue
            if not is_running:
                self.start(activator, entry, "start", name in rewritten)
            else:
                self.bring_up_to_date(activator, entry, repairs(entry, former, self.live), name in rewritten)
        for entry in self.started:  # Afterwards, since a member is complete only once its bond has started.
            read_back = partial(activator.repair_until_right, entry, self.former[entry.name])
            self.changes.add(f"read {entry.name} back", read_back)

    def bring_up_to_date(self, activator: Activator, entry: Interface, needed: list[Repair], rewritten: bool) -> None:
        detail = ", ".join(repair.summary for repair in needed) or "its new files"
        if rewritten or not all(repair.is_a_sysctl for repair in needed):
            self.start(activator, entry, detail, rewritten)
            return
        for repair in needed:  # These need no carrier, so a dead rail does not fail the others.
            self.changes.add(f"configure {entry.name}: {repair.summary}", partial(repair.apply, self.host))

    def start(self, activator: Activator, entry: Interface, detail: str, is_rewritten: bool) -> None:
        self.check_fabric(entry)
        is_in_use = self.is_in_use(entry.name)
        start = partial(activator.start, entry, self.former[entry.name], is_rewritten, fresh=not is_in_use)
        undo = None if is_in_use else partial(activator.stop, entry)
        self.changes.add(f"configure {entry.name}: {detail}", start, undo)
        self.started.append(entry)

    def ports_under(self, entry: Interface) -> list[Port]:
        links = [self.wanted[name] for name in entry.members] or [entry]
        return [self.ports[link.port_guid] for link in links if link.port_guid in self.ports]

    def check_fabric(self, entry: Interface) -> None:
        """Note what the fabric does not offer the interface yet. A bond needs only one Active port."""
        ports, reasons = self.ports_under(entry), []
        if entry.kind != "bond" and ports:
            reasons = readiness.unmet(self.host, entry, ports[0])
        elif not any(port["state"] == "active" for port in ports):
            reasons = [readiness.why_not_active(port) for port in ports]
        self.changes.unmet += reasons
        self.found_unready += [readiness.Unready(entry, reason) for reason in reasons]

    def restore(self, activator: Activator) -> None:
        """With the old files back in place, bring what was running before back too."""
        touched = {entry.name for entry in (*self.stopped, *self.started)}
        formers = [former for former in self.former.values() if former and former.name in touched]
        before = in_order([former for former in formers if self.was_set_up(former)])
        failures = []
        for step in (partial(activator.start, rewritten=True, fresh=False), activator.repair_until_right):
            for entry in before:
                try:
                    step(entry, self.wanted.get(entry.name))
                except FabricError as error:
                    failures.append(str(error))
        refuse(failures)
