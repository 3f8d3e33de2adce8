"""Fixed names for IPoIB interfaces."""

from __future__ import annotations

import re
from functools import partial
from typing import NamedTuple

from .._core import callers
from .._core.changes import Changes
from .._core.connection import carrying_interface
from .._core.errors import FabricError, NotYet
from .._core.host import Host
from .._core.shapes import Links, LiveInterface
from .._fabric import ports
from .contested_names import CLAIMS, KEPT, PORT_APPEARS, address_of, claims
from .facts.interfaces import NET, is_working
from .next_boot import name_races

RULES = "/etc/udev/rules.d/71-fabricops-rdma-ipoib.rules"


class WantedName(NamedTuple):
    name: str
    port: str | int | None  # None for the port that has the name already, or else the only one.


def rule(guid: str, name: str) -> str:
    return f'{PORT_APPEARS}, ATTR{{address}}=="{address_of(guid)}", NAME="{name}"'


def write_rules(changes: Changes, facts: Links, names: dict[str, str]) -> None:
    changes.config(RULES, [rule(guid, name) for guid, name in names.items()])
    changes.config(CLAIMS, claims(facts, names))


def parse_rules(text: str) -> dict[str, str]:
    """Give the name that a rules file has for each port GUID."""
    pattern = r'^[^#\n]*ATTR\{address\}=="[^"]*?((?:[0-9a-f]{2}:){7}[0-9a-f]{2})"[^\n]*NAME:?="([^"]+)"'
    found = re.findall(pattern, text, re.MULTILINE | re.IGNORECASE)
    return {"0x" + address.replace(":", "").lower(): name for address, name in found}


def guid_to_name(facts: Links, wanted: WantedName, written: dict[str, str]) -> str:
    """The GUID of the port that is to have the name. `written` has the names in the rules now."""
    if wanted.port is not None:
        return ports.find_port(facts, wanted.port)["guid"]
    candidates = ports.managed_ports(facts)
    by_rule = {name: guid for guid, name in written.items()}.get(wanted.name)
    if by_rule and any(port["guid"] == by_rule for port in candidates):
        return by_rule
    for port in candidates:
        if port["interface"] == wanted.name:
            return port["guid"]
    return ports.only_port(facts, f"interface {wanted.name}")["guid"]


def is_named_by_its_old_name(facts: Links, wanted: WantedName, guid: str) -> bool:
    if not wanted.port or wanted.port == wanted.name:
        return False
    return any(port["interface"] == wanted.port and port["guid"] == guid for port in ports.all_ports(facts))


def named_ports(facts: Links, wanted: list[WantedName], written: dict[str, str]) -> dict[str, str]:
    """Give the wanted name of each port, by its GUID."""
    names: dict[str, str] = {}
    for entry in wanted:
        name, guid = entry.name, guid_to_name(facts, entry, written)
        if is_named_by_its_old_name(facts, entry, guid):
            raise FabricError(
                f"Port {entry.port} would stop answering to that name once it is {name}. "
                f"Name the port by its GUID ({guid}) or its PCI address."
            )
        if names.setdefault(guid, name) != name or list(names.values()).count(name) > 1:
            raise FabricError(f"Interface name {name} clashes: each port gets one name, and each name one port.")
    return names


def rename(host: Host, old: str, new: str) -> None:
    was_up = (host.number(f"{NET}/{old}/flags", 16) or 0) & 1
    host.run(["ip", "link", "set", "dev", old, "down"])
    if new in (host.run(["ip", "-oneline", "link", "show", "dev", old]).out.partition("altname")[2]).split():
        host.run(["ip", "link", "property", "del", "dev", old, "altname", new])
    host.run(["ip", "link", "set", "dev", old, "name", new])
    if was_up:
        host.run(["ip", "link", "set", "dev", new, "up"])


def rival_file(host: Host, guid: str, name: str) -> str | None:
    paths = (path for path in host.glob("/etc/udev/rules.d/*.rules") if path not in (RULES, KEPT, CLAIMS))
    return next((path for path in paths if parse_rules(host.read(path) or "").get(guid, name) != name), None)


def compare_names(
    changes: Changes, facts: Links, wanted: list[WantedName], *, may_adopt: bool, may_disrupt: bool
) -> None:
    host = changes.host
    written = parse_rules(host.read(RULES) or "")
    if not host.booted:
        write_rules(changes, facts, {guid_in_image(entry): entry.name for entry in wanted})
        return
    names = named_ports(facts, wanted, written)
    for guid in {**written, **names}:
        family = [entry for entry in facts["interfaces"] if entry.get("port_guid") == guid]
        old = next((entry["name"] for entry in family if entry["kind"] == "port"), None)
        new = names.get(guid)
        if old is None and new:
            raise NotYet(f"Port {guid} has no IPoIB interface to name {new}. {callers.NO_IPOIB}")
        if old is None or old == new:
            continue
        rival = rival_file(host, guid, new) if new else None
        # A rule without the rename, or the reverse, would break the interface's configuration at the next boot.
        if new and new == written.get(guid) and host.exists(f"{NET}/{new}"):
            await_its_name(changes, old, new, may_disrupt)
        elif rival and not may_adopt:
            changes.note_pending(f"{rival} names {old}; it does not become {new}", "adopt")
        elif any(map(is_working, family)) and not may_disrupt:
            changes.note_pending(f"{old} is in use and keeps its name", "disruption")
        elif new:
            check_renaming(host, family, old, new)
            changes.add(f"rename {old} to {new}", partial(rename, host, old, new), partial(rename, host, new, old))
            continue
        elif not any(entry["network"] for entry in family):
            continue
        else:
            changes.notes.append(f"{old} keeps its name, which its configuration uses. Set a name to change it.")
        names.pop(guid, None)
        if guid in written:
            names[guid] = written[guid]
    write_rules(changes, facts, dict(sorted(names.items())))


def await_its_name(changes: Changes, old: str, new: str, may_disrupt: bool) -> None:
    """For a port that lost its name to another at boot. The interfaces' files go by the right names, and must stay."""
    what = f"{old} should be {new}, and another interface took that name at boot"
    if may_disrupt:
        raise FabricError(f"{what}. Run once without consent to disruption, which secures the names, and reboot.")
    changes.note_pending(what, "reboot")


def check_renaming(host: Host, family: list[LiveInterface], old: str, new: str) -> None:
    if race := name_races.of_any_interface(new, is_bond=False):
        raise FabricError(f"{old} cannot become {new}: {race}.")
    if host.exists(f"{NET}/{new}"):
        raise FabricError(f"{old} cannot become {new}: another interface has that name. Choose a free one.")
    if carrying_interface(host, family):
        raise FabricError(f"{old} cannot become {new}: Ansible is connected through it. Connect by another network.")


def guid_in_image(entry: WantedName) -> str:
    if race := name_races.of_any_interface(entry.name, is_bond=False):
        raise FabricError(f"No port can be named {entry.name}: {race}.")
    if not str(entry.port).startswith("0x"):
        raise FabricError(f"Interface {entry.name} needs its port's GUID in quotes: an image has no adapter to ask.")
    return str(entry.port)
