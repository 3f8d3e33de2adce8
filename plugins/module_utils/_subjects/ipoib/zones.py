"""The firewalld zone of each interface, now and at boot. An interface that names none stays where it is."""

from __future__ import annotations

import re

from ..._core import firewalld
from ..._core.changes import Changes
from ..._core.errors import refuse
from ..._core.firewalld import without_binding
from ..._core.host import Host
from ..._fabric.interface import Interface
from .providers.base import Provider


def with_binding(text: str, name: str) -> str:
    if without_binding(text, name) != text:
        return text
    opened = re.sub(r"(<zone\b[^>]*)/>", r"\1>\n</zone>", text)
    return opened.replace("</zone>", f'  <interface name="{name}"/>\n</zone>')


class Zones:
    def __init__(self, host: Host, wanted: dict[str, Interface]) -> None:
        self.host = host
        self.named = {name: entry.zone for name, entry in wanted.items() if entry.zone}
        self.is_in_use = bool(self.named) and firewalld.is_in_use(host)
        self.running = {zone.name: zone for zone in firewalld.running_zones(host)} if self.is_in_use else {}

    def refuse_unknown(self) -> None:
        if not self.is_in_use:
            return
        stored = firewalld.zone_files(self.host)
        problems = []
        for zone in sorted(set(self.named.values())):
            if zone not in stored:
                problems.append(f"zone = '{zone}': firewalld has no such zone here. Choose among: {', '.join(stored)}.")
            elif self.running and zone not in self.running:
                problems.append(f"zone = '{zone}': firewalld has not loaded it yet. Run `firewall-cmd --reload`.")
        refuse(problems)

    def present_zone(self, name: str) -> str | None:
        zone = firewalld.zone_of(list(self.running.values()), name)
        return zone.name if zone else None

    def closing(self) -> set[str]:
        """The interfaces whose new zone may refuse what their present one admits."""
        if not self.running:
            return set()
        moving = {name: zone for name, zone in self.named.items() if zone != self.present_zone(name)}
        return {name for name, zone in moving.items() if not self.running[zone].accepts_all}

    def bind_for_boot(
        self, changes: Changes, provider: Provider, wanted: dict[str, Interface], recorded: dict[str, Interface]
    ) -> None:
        """Edit the zones' own files: `firewall-cmd --permanent` would edit a back end's profile in their place."""
        gone = [entry for name, entry in recorded.items() if entry.zone and name not in wanted]
        placed = [entry for entry in wanted.values() if entry.zone and self.is_in_use]
        if not gone and not placed:
            return
        for zone, path in firewalld.zone_files(self.host).items():
            text = before = self.host.read(path) or ""
            for entry in gone:
                if entry.zone == zone:
                    text = without_binding(text, entry.name)
            for entry in placed:
                if entry.zone != zone:
                    text = without_binding(text, entry.name)
                elif not provider.holds_the_zone:
                    text = with_binding(text, entry.name)
            if text != before:
                self.store(changes, zone, text)

    def store(self, changes: Changes, zone: str, text: str) -> None:
        path = f"{firewalld.SITE_ZONES}/{zone}.xml"
        if text == self.host.read(f"{firewalld.PACKAGED_ZONES}/{zone}.xml"):
            changes.file(path, None)
        elif self.host.exists(path):
            changes.edit(path, text)
        else:
            changes.file(path, text)

    def bind_now(self, changes: Changes, interfaces: list[Interface]) -> None:
        """Tell the running firewalld. It goes by name, so it can be told before an interface is made."""
        if not self.running:
            return
        for entry in interfaces:
            present = self.present_zone(entry.name)
            if entry.zone and entry.zone != present:
                move = ["firewall-cmd", f"--change-interface={entry.name}"]
                summary = f"move {entry.name} from firewall zone {present} to {entry.zone}"
                changes.command(summary, [*move, f"--zone={entry.zone}"], undo=[*move, f"--zone={present}"])
