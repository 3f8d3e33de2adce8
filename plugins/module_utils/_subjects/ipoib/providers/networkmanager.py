"""NetworkManager: ordinary keyfile profiles, activated with nmcli."""

from __future__ import annotations

import hashlib
import os
from typing import NamedTuple

from ...._core import services
from ...._core.changes import Changes
from ...._core.host import Host
from ...._core.shapes import LiveInterface
from ...._fabric.addressing import version
from ...._fabric.interface import Interface
from ...._host.network_files import keyfile
from ...._host.network_files.keyfile import PROFILES
from . import ifcfg, networkmanager_conf
from .base import Provider, Rival
from .boot_units import default_child_files
from .networkmanager_rivals import as_rivals, binding, files_claiming, would_claim

UNIT = "NetworkManager.service"


class Profile(NamedTuple):
    uuid: str
    kind: str
    device: str
    path: str


def profile_path(name: str) -> str:
    return f"{PROFILES}/fabricops-{name}.nmconnection"


def derived_uuid(name: str) -> str:
    digits = hashlib.sha256(f"fabricops.rdma {name}".encode()).hexdigest()
    return f"{digits[:8]}-{digits[8:12]}-8{digits[13:16]}-8{digits[17:20]}-{digits[20:32]}"


class NetworkManager(Provider):
    name = "networkmanager"
    unit = UNIT
    holds_the_zone = True

    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self._profiles: list[Profile] | None = None

    def is_in_use(self) -> bool:
        if self.host.booted:
            return services.has_processes(self.host, UNIT)
        return bool(services.enabling_links(self.host, UNIT))

    @property
    def profiles(self) -> list[Profile]:
        if self._profiles is None:
            argv = ["nmcli", "--terse", "--escape", "no", "--fields", "UUID,TYPE,DEVICE,FILENAME", "connection", "show"]
            lines = self.host.run(argv).out.splitlines() if self.host.booted and self.is_in_use() else []
            listed = [Profile(*line.split(":", 3)) for line in lines if line.count(":") >= 3]
            self._profiles = [profile for profile in listed if profile.kind in ("infiniband", "bond")]
        return self._profiles

    def foreign_profiles(self, name: str, live: LiveInterface | None) -> list[Profile]:
        def claims(profile: Profile) -> bool:
            if profile.device not in ("", "--"):  # One that is bound to nothing belongs where it is active.
                return profile.device == name
            return would_claim(binding(self.host.read(profile.path) or "")._replace(kind=profile.kind), name, live)

        return [
            profile
            for profile in self.profiles
            if not profile.path.startswith(f"{PROFILES}/fabricops-") and claims(profile)
        ]

    def unlisted_files(self, name: str, live: LiveInterface | None) -> list[str]:
        """The interface's files that the daemon has not loaded: put there without a reload, or NM_CONTROLLED=no."""
        loaded_paths = {profile.path for profile in self.profiles}
        loaded_uuids = {profile.uuid for profile in self.profiles} | {self.uuid(name)}
        unlisted = []
        for path in files_claiming(self.host, name, live):
            uuid = keyfile.parse(self.host.read(path) or "").get("connection", {}).get("uuid")
            if path not in loaded_paths and uuid not in loaded_uuids:
                unlisted.append(path)
        return unlisted

    def is_only_a_note(self, profile: Profile) -> bool:
        """Whether it is NetworkManager's own note of an interface that was set up behind its back."""
        return "/run/" in profile.path and "[.nmmeta]" in (self.host.read(profile.path) or "")

    def rivals(self, name: str, live: LiveInterface | None) -> list[Rival]:
        paths = [profile.path for profile in self.foreign_profiles(name, live) if not self.is_only_a_note(profile)]
        if not self.host.exists(profile_path(name)):  # Afterwards they are obstacles at boot.
            paths += self.unlisted_files(name, live)
        rivals = []
        for path in paths:
            rivals += as_rivals(self.host, path)
        return rivals

    def barred_from(self, interfaces: list[LiveInterface]) -> list[str]:
        return networkmanager_conf.bars(self.host, interfaces)

    def carried_over(self, name: str) -> set[str]:
        kept: set[str] = set()
        for section, keys in self.present(name)[1].items():
            kept.update(f"{section}.{key}" for key in keys if not keyfile.is_managed(section, key))
        return kept | {"ZONE"} if "connection.zone" in kept else kept

    def adopted_zone(self, name: str) -> str | None:
        """The firewall zone of a site's file that is no keyfile, or is not in effect."""
        paths = [profile.path for profile in self.foreign_profiles(name, None)] + files_claiming(self.host, name, None)
        texts = [self.host.read(path) or "" for path in paths]
        zones = [
            keyfile.parse(text).get("connection", {}).get("zone") or ifcfg.parse(text).get("ZONE") for text in texts
        ]
        return next(filter(None, zones), None)

    def present(self, name: str) -> tuple[str, keyfile.Keyfile]:
        """The profile to go on from. Keeping an adopted profile's UUID keeps its interface up."""
        text = self.host.read(profile_path(name)) or ""
        sections = keyfile.parse(text)
        if "uuid" in sections.get("connection", {}):
            return text, sections
        zone = self.adopted_zone(name)
        connection = {"zone": zone} if zone else {}
        for profile in self.foreign_profiles(name, None):
            sections = keyfile.parse(self.host.read(profile.path) or "")
            if profile.device == name and ".nmmeta" not in sections:
                return "", {**sections, "connection": {**sections.get("connection", connection), "uuid": profile.uuid}}
        return "", {"connection": {**connection, "uuid": derived_uuid(name)}}

    def uuid(self, name: str) -> str:
        return self.present(name)[1]["connection"]["uuid"]

    def check(self, interface: Interface, changes: Changes) -> list[str]:
        families = {version(address) for address in interface.addresses}
        if interface.dhcp:
            families.add(4)
        destinations = [route["to"] for route in interface.routes]
        strays = [entry for entry in [*interface.dns, *destinations] if version(entry) not in families]
        return [f"hold {stray} on an interface with no IPv{version(stray)} address" for stray in strays]

    def render(self, interface: Interface, others: dict[str, Interface]) -> dict[str, str]:
        text, present = self.present(interface.name)
        wanted = keyfile.profile(interface, present["connection"]["uuid"])
        if interface.zone and present["connection"].get("zone") != interface.zone:
            text, present["connection"]["zone"] = "", interface.zone
        if not text or keyfile.meaning(present) != keyfile.meaning(wanted):
            text = keyfile.render(keyfile.merged(wanted, present))
        path, uuid = profile_path(interface.name), present["connection"]["uuid"]
        # It leaves alone a child that it did not make, and may not have heard of it yet.
        start = f"until nmcli connection up uuid {uuid} || [ ! -e {path} ]; do sleep 2; done"
        return {path: text, **default_child_files(interface, UNIT, [start])}

    def file_mode(self, path: str) -> int:
        return 0o600 if path.startswith(PROFILES) else 0o644

    def mend_owner(self, changes: Changes, path: str) -> None:
        status = self.host.stat(path)
        if status and path.startswith(PROFILES) and status.st_uid not in (0, os.geteuid()):  # It would be ignored.
            changes.command(f"give {path} to root", ["chown", "0:0", path], undo=["chown", str(status.st_uid), path])

    def obstacles_at_boot(self, interfaces: dict[str, Interface], live: dict[str, LiveInterface]) -> list[str]:
        present = [live[name] for name in interfaces if name in live]
        found = networkmanager_conf.problems(self.host, PROFILES, present)
        for now in present:
            name = now["name"]
            found += [
                f"{path} is another profile for {name}, which NetworkManager would read at boot. Remove it"
                for path in self.unlisted_files(name, now)
            ]
            found += [
                f"{profile_path(name)} puts the routes of {name} into table {table}. "
                f"Run `nmcli connection modify {self.uuid(name)} {family}.route-table 0`"
                for family in ("ipv4", "ipv6")
                if (table := self.present(name)[1].get(family, {}).get("route-table", "0")) not in ("0", "254")
            ]
        return found

    def is_active(self, interface: Interface) -> bool:
        uuid = self.uuid(interface.name)
        return any(profile.uuid == uuid and profile.device == interface.name for profile in self.profiles)

    def reload(self) -> None:
        self.host.run(["nmcli", "connection", "reload"])
        self._profiles = None

    def activate(self, interface: Interface, timeout: int) -> None:
        argv = ["nmcli", "--wait", str(timeout), "connection", "up", "uuid", self.uuid(interface.name)]
        self._profiles = None
        if not self.host.run(argv, check=False, timeout=timeout + 30).ok:
            # Either it was left to another back end, or NetworkManager had begun by itself and was interrupted.
            self.host.run(["nmcli", "device", "set", interface.name, "managed", "yes"], check=False)
            self.host.run(argv, timeout=timeout + 30)

    def refresh(self, interface: Interface) -> None:
        if self.host.run(["nmcli", "device", "reapply", interface.name], check=False).ok or interface.bond:
            return
        # Reapply refuses a new mode, and activating again would take the children down too.
        settings = ["infiniband.mtu" if interface.kind != "bond" else "ethernet.mtu", str(interface.mtu or 0)]
        for family in (4, 6):
            keys = keyfile.ip_section(interface, family)
            routes = [
                f"{route['to']} {route['via'] or ''} {route['metric']} table={route['table'] or 0}"
                for route in keyfile.routes(interface, family)
            ]
            values = {
                "method": keys["method"],
                "addresses": ",".join(interface.addresses_of(family)),
                "gateway": keys.get("gateway", ""),
                "route-metric": keys.get("route-metric", "-1"),
                "dns": keys.get("dns", "").replace(";", " ").strip(),
                "routes": ",".join(routes),
                "routing-rules": ",".join(keyfile.rules(interface, family)),
            }
            for key, value in values.items():
                settings += [f"ipv{family}.{key}", value]
        self.host.run(["nmcli", "device", "modify", interface.name, *settings])

    def deactivate(self, interface: Interface) -> None:
        self.host.run(["nmcli", "connection", "down", "uuid", self.uuid(interface.name)], check=False)
        self._profiles = None
