"""NetworkManager: ordinary keyfile profiles, activated with nmcli."""

from __future__ import annotations

import hashlib
import os
import re
from typing import NamedTuple

from ..._core import services
from ..._core.changes import Changes
from ..._core.host import Host
from ..._core.identifiers import FULL_MEMBER, guid_bytes
from ..._core.shapes import LiveInterface
from ..addressing import version
from ..interface import Interface
from . import keyfile, networkmanager_conf
from .base import Provider, Rival, whole_file
from .default_child import default_child_files

PROFILES = "/etc/NetworkManager/system-connections"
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


class Binding(NamedTuple):
    """What a keyfile or an ifcfg file says about the interface that it is for."""

    name: str | None
    address: str
    parent: str | None
    pkey: int | None
    automatic: bool


def binding(text: str) -> Binding:
    sections = keyfile.parse(text)
    if sections:
        connection, link = sections.get("connection", {}), sections.get("infiniband", {})
        name, address, parent = connection.get("interface-name"), link.get("mac-address"), link.get("parent")
        key, automatic = link.get("p-key"), connection.get("autoconnect") != "false"
    else:
        keys = dict(re.findall(r"""^\s*(\w+)=["']?([^"'\n]*)""", text, re.MULTILINE))
        name, address, parent = keys.get("DEVICE"), keys.get("HWADDR"), keys.get("PHYSDEV")
        key, automatic = keys.get("PKEY_ID"), keys.get("ONBOOT") != "no"
    pkey = int(key, 0) | FULL_MEMBER if key and re.fullmatch(r"[1-9]\d*|0[xX][0-9a-fA-F]+", key) else None
    return Binding(name, (address or "").lower(), parent, pkey, automatic)


def would_claim(bound: Binding, kind: str, name: str, live: LiveInterface | None) -> bool:
    if not bound.automatic:
        return False
    if bound.pkey and bound.parent:
        return name == f"{bound.parent}.{bound.pkey:04x}"
    if bound.name or bound.pkey or kind != "infiniband" or not live or live["kind"] != "port":
        return bound.name == name
    return not bound.address or bound.address.endswith(guid_bytes(live["port_guid"] or ""))


class NetworkManager(Provider):
    name = "networkmanager"
    unit = UNIT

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
            return would_claim(binding(self.host.read(profile.path) or ""), profile.kind, name, live)

        return [
            profile
            for profile in self.profiles
            if not profile.path.startswith(f"{PROFILES}/fabricops-") and claims(profile)
        ]

    def rivals(self, name: str, live: LiveInterface | None) -> list[Rival]:
        rivals = []
        for profile in self.foreign_profiles(name, live):
            if "[.nmmeta]" in (self.host.read(profile.path) or "") and "/run/" in profile.path:
                continue  # NetworkManager's own note of an interface that was set up behind its back.
            # Ubuntu's NetworkManager keeps its profiles in netplan.
            paths = [profile.path, *self.host.glob(f"/etc/netplan/90-NM-{profile.uuid}.yaml")]
            rivals += [Rival(f"NetworkManager profile {path}", path, whole_file) for path in paths]
        return rivals

    def present(self, name: str) -> tuple[str, keyfile.Keyfile]:
        """The profile to go on from. Keeping an adopted profile's UUID keeps its interface up."""
        text = self.host.read(profile_path(name)) or ""
        sections = keyfile.parse(text)
        if "uuid" in sections.get("connection", {}):
            return text, sections
        for profile in self.foreign_profiles(name, None):
            sections = keyfile.parse(self.host.read(profile.path) or "")
            if profile.device == name and ".nmmeta" not in sections:
                return "", {**sections, "connection": {**sections.get("connection", {}), "uuid": profile.uuid}}
        return "", {"connection": {"uuid": derived_uuid(name)}}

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
        if not text or keyfile.meaning(present) != keyfile.meaning(wanted):
            text = keyfile.render(keyfile.merged(wanted, present))
        return {profile_path(interface.name): text, **default_child_files(interface)}

    def file_mode(self, path: str) -> int:
        return 0o600 if path.startswith(PROFILES) else 0o644

    def mend_owner(self, changes: Changes, path: str) -> None:
        status = self.host.stat(path)
        if status and path.startswith(PROFILES) and status.st_uid not in (0, os.geteuid()):  # It would be ignored.
            changes.command(f"give {path} to root", ["chown", "0:0", path], undo=["chown", str(status.st_uid), path])

    def unread_rivals(self, name: str, live: LiveInterface) -> list[str]:
        """A file that was put there without a reload, which nmcli does not list yet."""
        loaded = {word for profile in self.profiles for word in (profile.path, profile.uuid)}
        found = []
        for path in self.host.glob(f"{PROFILES}/*[!~]"):
            text, status = self.host.read(path) or "", self.host.stat(path)
            connection = keyfile.parse(text).get("connection", {})
            is_new = path not in loaded and connection.get("uuid") not in (*loaded, self.uuid(name))
            is_readable = status and not status.st_mode & 0o077 and connection.get("type") in ("infiniband", "bond")
            if is_new and is_readable and would_claim(binding(text), connection["type"], name, live):
                found.append(
                    f"{path} is another profile for {name}, which NetworkManager would read at boot. Remove it"
                )
        return found

    def obstacles_at_boot(self, interfaces: dict[str, Interface], live: dict[str, LiveInterface]) -> list[str]:
        present = [live[name] for name in interfaces if name in live]
        found = networkmanager_conf.problems(self.host, PROFILES, present)
        for now in present:
            name = now["name"]
            found += self.unread_rivals(name, now)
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
            settings += [word for key, value in values.items() for word in (f"ipv{family}.{key}", value)]
        self.host.run(["nmcli", "device", "modify", interface.name, *settings])

    def deactivate(self, interface: Interface) -> None:
        self.host.run(["nmcli", "connection", "down", "uuid", self.uuid(interface.name)], check=False)
        self._profiles = None
