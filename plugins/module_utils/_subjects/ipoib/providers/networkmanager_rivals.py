"""The site's profiles: which interface each would take, and what it says."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from ...._core.host import Host
from ...._core.identifiers import FULL_MEMBER, guid_bytes
from ...._core.shapes import LiveInterface
from ...._host.network_files import keyfile
from ...._host.network_files.keyfile import PROFILES
from . import ifcfg
from .base import Rival, Setting, whole_file

NETWORK_SCRIPTS = "/etc/sysconfig/network-scripts"
BACKUPS = ("~", ".bak", ".orig", ".rej", ".rpmnew", ".augnew", ".augtmp")
# Beside what `keyfile.MANAGED` covers, these say nothing that could be missed.
UNREMARKABLE = ("id", "timestamp", "addr-gen-mode")


class Binding(NamedTuple):
    """What a keyfile or an ifcfg file says about the interface that it is for."""

    kind: str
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
        kind, key, automatic = connection.get("type", ""), link.get("p-key"), connection.get("autoconnect") != "false"
    else:
        keys = ifcfg.parse(text)
        name, address, parent = keys.get("DEVICE"), keys.get("HWADDR"), keys.get("PHYSDEV")
        kind, key = keys.get("TYPE", "").lower(), keys.get("PKEY_ID")
        # A file that keeps NetworkManager away does so also if it is never started.
        automatic = not ifcfg.is_off(keys.get("ONBOOT")) or ifcfg.is_off(keys.get("NM_CONTROLLED"))
    pkey = int(key, 0) | FULL_MEMBER if key and re.fullmatch(r"[1-9]\d*|0[xX][0-9a-fA-F]+", key) else None
    return Binding(kind, name, (address or "").lower(), parent, pkey, automatic)


def would_claim(bound: Binding, name: str, live: LiveInterface | None) -> bool:
    if not bound.automatic:
        return False
    if bound.pkey and bound.parent:
        return name == f"{bound.parent}.{bound.pkey:04x}"
    if bound.name or bound.pkey or not live or live["kind"] != "port":
        return bound.name == name
    if bound.address:
        return bool(live["port_guid"]) and bound.address.endswith(guid_bytes(live["port_guid"] or ""))
    return bound.kind == "infiniband"


def is_private(host: Host, path: str) -> bool:
    """Whether only root can read the keyfile. NetworkManager ignores any other."""
    status = host.stat(path)
    return status is not None and not status.st_mode & 0o077


def files_claiming(host: Host, name: str, live: LiveInterface | None) -> list[str]:
    """The site's files that would take the interface, whether or not the daemon has read them."""
    keyfiles = [path for path in host.glob(f"{PROFILES}/*") if is_private(host, path)]
    claiming = []
    for path in (*keyfiles, *host.glob(f"{NETWORK_SCRIPTS}/ifcfg-*")):
        if path.endswith(BACKUPS) or path.startswith(f"{PROFILES}/fabricops-"):
            continue
        if would_claim(binding(host.read(path) or ""), name, live):
            claiming.append(path)
    return claiming


def would_be_missed(section: str, key: str, value: str) -> bool:
    if not value or key in UNREMARKABLE:
        return False
    names_addresses = re.fullmatch(r"address(es)?\d*|gateway|dns|route\d+|routing-rule\d+", key)
    return bool(names_addresses) or not keyfile.is_managed(section, key)


def keyfile_settings(sections: keyfile.Keyfile) -> list[Setting]:
    settings = []
    for section, keys in sections.items():
        settings += [(f"{section}.{key}", value) for key, value in keys.items() if would_be_missed(section, key, value)]
    return settings


def as_rivals(host: Host, path: str) -> list[Rival]:
    """The profile, and the files that go with it."""
    text, where = host.read(path), f"NetworkManager profile {path}"
    if sections := keyfile.parse(text or ""):
        # Ubuntu's NetworkManager keeps its profiles in netplan.
        sources = host.glob(f"/etc/netplan/90-NM-{sections.get('connection', {}).get('uuid')}.yaml")
        return [
            Rival(where, path, whole_file, keyfile_settings(sections)),
            *(Rival(f"NetworkManager profile {source}", source, whole_file) for source in sources),
        ]
    rivals = [Rival(where, path, whole_file, ifcfg.settings(text))]
    for kind in ("route", "route6", "rule", "rule6"):
        beside = f"{NETWORK_SCRIPTS}/{os.path.basename(path).replace('ifcfg', kind, 1)}"
        if beside != path and host.exists(beside):
            rivals.append(Rival(beside, beside, whole_file, ifcfg.line_settings(kind, host.read(beside))))
    return rivals
