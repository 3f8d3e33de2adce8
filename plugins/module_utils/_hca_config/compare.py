"""The settings in an NVIDIA adapter's firmware, now and from the next boot."""

from __future__ import annotations

import stat
from functools import partial

from .._core import reapply, stored
from .._core.changes import Changes
from .._core.errors import FabricError, Unfit
from .._core.host import Host
from .._core.shapes import Adapter
from .._core.types import Json
from .._core.values import read_with
from .._facts import functions
from .._facts.adapters import PCI
from .._facts.gather import read_links
from .._facts.interfaces import NET, ip_json, is_working
from .._facts.ports import all_ports
from .._facts.programs import is_open, verbs_programs
from .._packages.choice import package_manager
from . import keys
from .management import card_of, management_cards
from .mstconfig import TOOLS, Card, as_argument, means, number_of
from .options import read_options

RECORD = "hca-config"
NVIDIA = "15b3"


def has_plain_traffic(host: Host, address: str, known: set[str]) -> bool:
    """The facts know an Ethernet interface by its GIDs. Without mlx4_ib, or with RoCE off, it has none."""
    names = {path.rpartition("/")[2] for path in host.glob(f"{PCI}/{card_of(address)}.*/net/*")} - known
    up = {name for name in names if (host.number(f"{NET}/{name}/flags", 16) or 0) & 1}
    if any(host.glob(f"{NET}/{name}/upper_*") for name in up):
        return True
    return bool(up) and any(
        entry.get("ifname") in up and assigned.get("scope") == "global"
        for entry in ip_json(host, "address", "show", check=True)
        for assigned in entry.get("addr_info", [])
    )


def is_carrying(host: Host, address: str) -> bool:
    facts = read_links(host)
    ports = [port for port in all_ports(facts) if card_of(port["pci_address"] or "") == card_of(address)]
    names = {port["interface"] for port in ports} | {gid["interface"] for port in ports for gid in port["gids"]}
    riding = [entry for entry in facts["interfaces"] if (names - {None}) & {entry["name"], entry.get("parent")}]
    if any(map(is_working, riding)) or any(port["runs_subnet_manager"] for port in ports):
        return True
    if has_plain_traffic(host, address, {entry["name"] for entry in riding}):
        return True
    programs = verbs_programs(host)
    return any(is_open(host, f"{PCI}/{port['pci_address']}", programs) for port in ports)


def by_card(host: Host, entries: list[Json]) -> list[tuple[str, tuple[Adapter, Json]]]:
    candidates = [adapter for adapter in functions.physical_functions(host) if adapter["vendor_id"] == NVIDIA]
    cards: dict[str, tuple[Adapter, Json]] = {}
    for adapter, entry in functions.choose(host, entries, candidates, "NVIDIA adapter"):
        card = card_of(adapter["pci_address"])
        other = cards.setdefault(card, (adapter, entry))[1]
        if entry["adapter"] and other["adapter"] and entry is not other:
            raise Unfit(
                f"{other['adapter']} and {entry['adapter']} are one card, with one firmware. Join their settings."
            )
        if entry["adapter"]:
            cards[card] = adapter, entry
    return sorted(cards.items())


def mlx4_setting(host: Host, address: str, path: str, kind: str) -> reapply.Setting:
    command = f"grep -qx {kind} {path} || echo {kind} > {path}"
    return reapply.Setting(f"port {path[-1]} of {address} as {kind}", [command], host.value(path) == kind, path)


def mlx4_port_settings(changes: Changes, address: str, kinds: list[str], may_disrupt: bool) -> list[reapply.Setting]:
    """mlx4 switches a port at once, and on every card, also those whose firmware has no key for it."""
    host = changes.host
    paths, settings = host.glob(f"{PCI}/{address}/mlx4_port[12]"), []
    for path, kind in zip(paths, keys.per_port(kinds, len(paths), address)):
        setting = mlx4_setting(host, address, path, kind)
        has_sensed_it = host.value(path) == f"auto ({kind})"  # Pinning that type resets nothing.
        status = host.stat(path)
        if not setting.holds and status and not status.st_mode & stat.S_IWUSR:
            if has_sensed_it:
                continue
            raise Unfit(
                f"{address}: with SR-IOV on, mlx4 takes its port types when it loads. "
                "Set port_type_array of mlx4_core with kernel_modules."
            )
        if setting.holds or has_sensed_it or may_disrupt or not is_carrying(host, address):
            reapply.apply(changes, setting)
            settings.append(setting)
        else:
            changes.note_pending(f"{setting.summary} would end its traffic", "disruption")
    return settings


def mlx4_ports_as_they_are(host: Host, address: str) -> list[reapply.Setting]:
    """The boot script may be all that gives them the types that they have."""
    kinds = {path: host.value(path) for path in host.glob(f"{PCI}/{address}/mlx4_port[12]")}
    return [mlx4_setting(host, address, path, kind) for path, kind in kinds.items() if kind and kind in keys.LINK_TYPES]


def note_left_alone(changes: Changes, adapter: Adapter, reason: str) -> None:
    changes.notes.append(f"The {adapter['product']} at {adapter['pci_address']} is left as it is: {reason}.")


def compare_firmware(changes: Changes, adapter: Adapter, entry: Json, noted: Json, may_disrupt: bool) -> Json:
    """Return the note for this card: which values have waited for a reboot since which boot."""
    host, address = changes.host, adapter["pci_address"]
    card, elements = Card(host, address), [key.upper() for key in entry["settings"] if "[" in key]
    present = card.query()
    if elements:
        present.update(card.query(*elements))
    if not entry["adapter"] and keys.is_fixed_otherwise(entry["port_types"], present, adapter):
        note_left_alone(changes, adapter, "its port type is fixed, and differs from port_types")
        return {}
    wanted = keys.wanted_keys(entry, present, adapter)
    for key in sorted(set(wanted) - set(present)):
        changes.deferred.append(f"{key} of {address} cannot be read before the key that unlocks it is set.")
        del wanted[key]
    unset = {key: value for key, value in wanted.items() if not means(present[key].next_boot, value)}
    retyped = [key for key in unset if key.startswith("LINK_TYPE")]
    if retyped and not may_disrupt and is_carrying(host, address):
        changes.note_pending(f"a new port type would end the traffic of {address} at its next boot", "disruption")
        unset = {key: value for key, value in unset.items() if key not in retyped}
    if unset:
        summary = f"set {', '.join(f'{key}={value}' for key, value in sorted(unset.items()))} on {address}"
        shown = {key: present[key].next_boot for key in unset}
        new = {key: as_argument(shown[key], unset[key]) for key in unset}
        old = {key: as_argument(shown[key], number_of(shown[key])) for key in unset}
        changes.add(summary, partial(card.set, new), partial(card.set, old))
    is_this_boot = noted.get("boot") == host.boot_id
    waiting = {
        key: value
        for key, value in wanted.items()
        if key in unset
        or present[key].current not in (None, present[key].next_boot)
        or (present[key].current is None and is_this_boot and key in noted["values"])
    }
    if not waiting:
        return noted
    if not unset and not is_this_boot and waiting.items() <= noted.get("values", {}).items():
        what = f"{', '.join(waiting)} of {address} did not take effect with a reboot. Power the host off and on"
        changes.note_pending(what, "attention")
        return noted
    changes.note_pending(f"{address} takes its new {', '.join(waiting)} at the next boot", "reboot")
    return {"boot": host.boot_id, "values": waiting}


def compare(host: Host, options: Json) -> Changes:
    options = read_with(read_options, options)
    changes = Changes(host)
    entries = options["adapters"] if options["state"] == "present" else []
    if entries and not host.booted:
        raise FabricError(
            "Firmware settings belong to an adapter, and an image has none. Apply them on the running host."
        )
    before, notes, settings = stored.read_record(host, RECORD).get("cards", {}), {}, []
    management = management_cards(host) if any(entry["adapter"] is None for entry in entries) else {}
    for card, (adapter, given) in by_card(host, entries):
        entry, address = given, adapter["pci_address"]
        if card in management and not entry["adapter"]:
            reason = f"{management[card]} has Ansible's connection or the default route. To set it, name it as adapter"
            note_left_alone(changes, adapter, reason)
            if entry["port_types"]:
                settings += mlx4_ports_as_they_are(host, address)
            continue
        if host.exists(f"{PCI}/{address}/mlx4_port1"):
            settings += mlx4_port_settings(changes, address, entry["port_types"], options["allow_disruption"])
            entry = {**entry, "port_types": []}
        if not (entry["port_types"] or entry["boot_rom"] or entry["settings"]) and entry["virtual_functions"] is None:
            continue
        if not any(map(host.has, TOOLS)):
            changes.add("install mstflint", partial(package_manager(host).install, ["mstflint"]))
            changes.deferred.append("The firmware's settings cannot be read before mstflint is installed.")
            return changes
        notes[card] = compare_firmware(changes, adapter, entry, before.get(card, {}), options["allow_disruption"])
    notes = {card: note for card, note in notes.items() if note}
    changes.record(RECORD, {"cards": notes} if notes else None)
    reapply.persist_first(changes, "port-types", settings)
    return changes
