"""The order of steps that takes a host from its recorded interfaces to the wanted ones, and back on failure."""

from __future__ import annotations

from functools import partial

from ..._core.changes import Changes
from ..._core.errors import FabricError, refuse
from ..._core.shapes import Port
from ..._core.types import Json
from ..._fabric.interface import Interface, in_order
from ..._fabric.ports import managed_ports
from . import files, readiness
from .activation import Activator
from .consent import Situation, former_state, must_restart
from .live import Live, repairs
from .providers.base import Provider, Rival
from .zones import Zones


def record_of(provider: Provider, interfaces: dict[str, Interface]) -> Json | None:
    entries = [entry._asdict() for entry in in_order(list(interfaces.values()))]
    for entry in entries:
        if not entry["zone"]:  # So that a record from before there were zones stays as it is.
            del entry["zone"]
    return {"provider": provider.name, "interfaces": entries} if entries else None


class Transition:
    def __init__(
        self, changes: Changes, live: Live, situation: Situation, timeout: int, unready_names: set[str]
    ) -> None:
        self.changes = changes
        self.host = changes.host
        self.live = live
        self.situation = situation
        self.timeout = timeout
        self.wanted, self.recorded = situation.wanted, situation.recorded
        self.former = {name: former_state(name, situation) for name in {**self.recorded, **self.wanted}}
        self.ports = {port["guid"]: port for port in managed_ports(live.facts)}
        self.touched: list[str] = []
        self.unready_names = unready_names  # Not even repaired: an earlier look found the fabric not ready for them.
        self.found_unready: list[readiness.Unready] = []

    def plan(
        self,
        provider: Provider,
        old_provider: Provider,
        zones: Zones,
        adopted: list[Rival],
        spared: set[str],
        left_alone: set[str],
    ) -> None:
        changes, booted = self.changes, self.host.booted
        new, old = (Activator(self.host, back_end, self.timeout) for back_end in (provider, old_provider))
        resumed = changes.unfinished("ipoib")
        if set(self.wanted) - set(self.recorded):  # First, so that a run that dies leaves nothing unaccounted for.
            unproven = {name: self.former[name] or entry for name, entry in self.wanted.items()}
            changes.record("ipoib", record_of(old_provider, {**unproven, **self.recorded}))
        stopped = self.stop_outgoing(old, provider is not old_provider) if booted else []
        count = len(changes.steps)
        files.edit_host_files(changes, provider, adopted, needed=bool(self.wanted))
        rewritten = files.write_files(changes, provider, old_provider, self.wanted, self.recorded, spared)
        if booted and (resumed or len(changes.steps) > count):
            for back_end in dict.fromkeys([old_provider, provider]):
                if back_end.is_in_use():
                    changes.add(f"reload {back_end.name}", back_end.reload)
                    changes.recovery.append(back_end.reload)
        zones.bind_for_boot(changes, provider, self.wanted, self.recorded)
        zones.bind_now(changes, [entry for entry in self.wanted.values() if entry.name not in left_alone])
        for entry in stopped:
            if entry.name not in self.wanted:
                changes.add(f"confirm that {entry.name} is gone", partial(old.confirm_gone, entry))
        if booted:
            self.start_incoming(new, set(self.wanted) if resumed else rewritten, stopped, left_alone)
            changes.recovery.append(partial(self.restore, old))
        changes.record("ipoib", record_of(provider, self.wanted))
        if booted and (resumed or changes.steps):
            changes.follow_up("ipoib", "confirm the interfaces", lambda: None)

    def was_set_up(self, former: Interface) -> bool:
        return bool(former.name in self.recorded or former.bond or former.addresses or former.dhcp)

    def stop_outgoing(self, activator: Activator, everything: bool) -> list[Interface]:
        stopped = []
        for former in reversed(in_order([entry for entry in self.former.values() if entry])):
            wanted = self.wanted.get(former.name)
            if not wanted and any(entry.parent == former.name for entry in self.wanted.values()):
                continue  # It has become the site's, and stays up for the children.
            if (not wanted or everything or must_restart(former, wanted)) and self.was_set_up(former):
                self.changes.add(f"{'stop' if wanted else 'remove'} {former.name}", partial(activator.stop, former))
                self.touched.append(former.name)
                stopped.append(former)
        return stopped

    def start_incoming(
        self, activator: Activator, rewritten: set[str], stopped: list[Interface], left_alone: set[str]
    ) -> None:
        started = []
        for entry in in_order(list(self.wanted.values())):
            name, former, now = entry.name, self.former[entry.name], self.live.interfaces.get(entry.name)
            if name in self.unready_names:
                continue
            ports = self.ports_under(entry)
            if entry.bond and ports and ports[0]["state"] != "active":
                self.changes.notes.append(f"{name} has no link; {entry.bond} runs without it.")
                continue
            running = former not in stopped and activator.is_started(entry, self.live)
            if name in left_alone and (not running or self.situation.rivals.get(name)):
                continue
            needed = repairs(entry, former, self.live) if running else []
            if running and not needed and name not in rewritten:
                continue
            self.check_fabric(entry, ports)
            in_use = bool(now and former not in stopped and (now["addresses"] or now["bond"] or name in self.recorded))
            detail = ", ".join(repair.summary for repair in needed) or ("its new files" if running else "start")
            start = partial(activator.start, entry, former, name in rewritten, fresh=not in_use)
            self.changes.add(f"configure {name}: {detail}", start, None if in_use else partial(activator.stop, entry))
            self.touched.append(name)
            started.append(entry)
        for entry in started:  # Afterwards, since a member is complete only once its bond has started.
            self.changes.add(
                f"read {entry.name} back", partial(activator.repair_until_right, entry, self.former[entry.name])
            )

    def ports_under(self, entry: Interface) -> list[Port]:
        links = [self.wanted[name] for name in entry.members] or [entry]
        return [self.ports[link.port_guid] for link in links if link.port_guid in self.ports]

    def check_fabric(self, entry: Interface, ports: list[Port]) -> None:
        reasons = []
        if entry.kind != "bond" and ports:
            reasons = readiness.unmet(self.host, entry, ports[0])
        elif not any(port["state"] == "active" for port in ports):
            reasons = [readiness.why_not_active(port) for port in ports]
        self.changes.unmet += reasons
        self.found_unready += [readiness.Unready(entry, reason) for reason in reasons]

    def restore(self, activator: Activator) -> None:
        """With the old files back in place, bring what was running before back too."""
        formers = in_order([former for name in set(self.touched) if (former := self.former[name])])
        before = list(filter(self.was_set_up, formers))
        failures = []
        for step in (partial(activator.start, rewritten=True, fresh=False), activator.repair_until_right):
            for entry in before:
                try:
                    step(entry, self.wanted.get(entry.name))
                except FabricError as error:
                    failures.append(str(error))
        refuse(failures)
