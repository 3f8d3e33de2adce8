"""Which back end to use."""

from __future__ import annotations

from ...._core.errors import FabricError
from ...._core.host import Host
from ...._core.shapes import LiveInterface
from ...._host.next_boot import units
from .base import Provider, Rival
from .ifupdown import Ifupdown
from .netplan import Netplan
from .networkd import Networkd
from .networkmanager import NetworkManager
from .wicked import Wicked


class Providers:
    def __init__(self, host: Host) -> None:
        self.host = host
        kinds = (NetworkManager, Netplan, Networkd, Wicked, Ifupdown)
        self.by_name: dict[str, Provider] = {kind.name: kind(host) for kind in kinds}
        self.in_use = [provider for provider in self.by_name.values() if provider.is_in_use()]

    def rivals(self, name: str, live: LiveInterface | None) -> list[Rival]:
        """Ask every running back end: two that both want an interface fight over it at boot."""
        rivals = []
        for provider in self.in_use:
            rivals += provider.rivals(name, live)
        return rivals

    def likely(self, wanted: str, recorded: str | None) -> str:
        """The back end to expect, before the interfaces exist and perhaps before an earlier task has started it."""
        if wanted != "auto":
            return wanted
        return self.choose(wanted, recorded, {}, []).name if self.in_use else "a back end that is not running yet"

    def choose(
        self, wanted: str, recorded: str | None, interfaces: dict[str, LiveInterface | None], new: list[LiveInterface]
    ) -> Provider:
        """Prefer what the user says, what was used before, and what has the interfaces now and may keep them."""
        names = [provider.name for provider in self.in_use]
        if wanted != "auto" and wanted not in names:
            raise FabricError(
                f"provider = '{wanted}': that back end is not running on this host. "
                f"Start it, or choose among: {', '.join(names) or 'none'}."
            )
        if not names and recorded and (masked := units.mask(self.host, self.by_name[recorded].unit)):
            raise FabricError(f"Nothing would bring IPoIB up at boot: {masked}.")
        if not names:
            raise FabricError(
                "No network back end is running, so nothing would bring IPoIB up at boot. "
                "Enable NetworkManager, systemd-networkd, wicked or ifupdown."
            )
        for name in (wanted, recorded):
            if name and name in names:
                return self.by_name[name]
        free = [provider for provider in self.in_use if not provider.barred_from(new)] or self.in_use
        for provider in free:
            if any(provider.rivals(name, live) for name, live in interfaces.items()):
                return provider
        return free[0]
