"""The settings in an NVIDIA adapter's firmware, now and from the next boot."""

from __future__ import annotations

import stat
from functools import partial
from typing import NamedTuple

from ..._core import callers, reapply, stored
from ..._core.changes import Changes
from ..._core.errors import FabricError, Unfit
from ..._core.host import Host
from ..._core.shapes import Adapter, FirmwareNote, FirmwareNotes, Links, LiveInterface, Port
from ..._core.values import read_with
from ..._fabric.cards import card_of
from ..._fabric.ports import all_ports
from ..._host.facts.adapters import PCI
from ..._host.facts.gather import read_links
from ..._host.facts.interfaces import NET, ip_json, is_in_use, is_ipoib, is_working
from ..._host.facts.programs import is_open, verbs_programs
from ..._host.management import management_cards
from ..._host.packages.choice import package_manager
from . import keys, mlx4
from .grouping import Function, by_card, shared_settings
from .mstconfig import TOOLS, Card, Value, as_argument, means, number_of
from .options import Options, WantedAdapter, read_options

RECORD = "hca-config"


def has_plain_traffic(host: Host, address: str, known: set[str]) -> bool:
    """Whether one of the card's interfaces that are not `known` is up, and has an address or another on top of it.

    The facts know an Ethernet interface by its GIDs. Without mlx4_ib, or with RoCE off, it has none.
    """
    names = {path.rpartition("/")[2] for path in host.glob(f"{PCI}/{card_of(address)}.*/net/*")} - known
    up = {name for name in names if (host.number(f"{NET}/{name}/flags", 16) or 0) & 1}
    if not up:
        return False
    if any(host.glob(f"{NET}/{name}/upper_*") for name in up):
        return True
    for entry in ip_json(host, "address", "show", check=True):
        name, addresses = entry.get("ifname"), entry.get("addr_info", [])
        if name in up and any(is_in_use(address, not is_ipoib(host, name)) for address in addresses):
            return True
    return False


def interfaces_on(facts: Links, ports: list[Port]) -> list[LiveInterface]:
    """The ports' interfaces, with their children and their VLANs."""
    names: set[str | None] = set()
    for port in ports:
        names.add(port["interface"])
        names.update(gid["interface"] for gid in port["gids"])
    names.discard(None)
    return [entry for entry in facts["interfaces"] if entry["name"] in names or entry.get("parent") in names]


def is_carrying(host: Host, address: str) -> bool:
    """Whether anything relies on the card: an interface, a subnet manager or a program."""
    facts = read_links(host)
    ports = [port for port in all_ports(facts) if card_of(port["pci_address"] or "") == card_of(address)]
    riding = interfaces_on(facts, ports)
    if any(map(is_working, riding)) or any(port["runs_subnet_manager"] for port in ports):
        return True
    if has_plain_traffic(host, address, {entry["name"] for entry in riding}):
        return True
    programs = verbs_programs(host)
    return any(is_open(host, f"{PCI}/{port['pci_address']}", programs) for port in ports)


def mlx4_port_settings(changes: Changes, address: str, kinds: list[str], may_disrupt: bool) -> list[reapply.Setting]:
    """Switch the ports that may be switched now, and give their settings for the boot script.

    mlx4 switches a port at once, and on every card, also those whose firmware has no key for it.
    """
    host = changes.host
    paths, allowed = host.glob(f"{PCI}/{address}/mlx4_port[12]"), {}
    for path, kind in zip(paths, keys.per_port(kinds, len(paths), address)):
        holds = host.value(path) == kind
        has_sensed_it = host.value(path) == f"auto ({kind})"  # Pinning that type resets nothing.
        status = host.stat(path)
        if not holds and status and not status.st_mode & stat.S_IWUSR:
            if has_sensed_it:
                continue
            raise Unfit(
                f"{address}: with SR-IOV on, mlx4 takes its port types when it loads. "
                f"Set port_type_array of mlx4_core with {callers.KERNEL_MODULES}."
            )
        if holds or has_sensed_it or may_disrupt or not is_carrying(host, address):
            allowed[path] = kind
        else:
            changes.note_pending(f"port {path[-1]} of {address} as {kind} would end its traffic", "disruption")
    settings = mlx4.port_settings(host, address, allowed)
    for setting in settings:
        reapply.apply(changes, setting)
    return settings


def mlx4_ports_as_they_are(host: Host, address: str) -> list[reapply.Setting]:
    """Settings that keep the ports' present types. The boot script may be all that gives them those."""
    kinds = {path: host.value(path) or "" for path in host.glob(f"{PCI}/{address}/mlx4_port[12]")}
    return mlx4.port_settings(host, address, {path: kind for path, kind in kinds.items() if kind in keys.LINK_TYPES})


def note_left_alone(changes: Changes, adapter: Adapter, reason: str) -> None:
    changes.notes.append(f"The {adapter['product']} at {adapter['pci_address']} is left as it is: {reason}.")


class Reading(NamedTuple):
    card: Card
    present: dict[str, Value]
    wanted: dict[str, str]


def read_firmware(changes: Changes, adapter: Adapter, entry: WantedAdapter, per_function_only: bool) -> Reading | None:
    """Ask the card for its keys, and work out the wanted ones. None for a card that an item for all does not mean."""
    card = Card(changes.host, adapter["pci_address"])
    present = card.query()
    if elements := [key.upper() for key in entry["settings"] if "[" in key]:
        present.update(card.query(*elements))
    if not entry["adapter"] and not card.unread and keys.is_fixed_otherwise(entry["port_types"], present, adapter):
        note_left_alone(changes, adapter, "its port type is fixed, and differs from port_types")
        return None
    gap = f"{card.argv[0]} could not read these groups of keys of {card.address}: {', '.join(card.unread)}."
    try:
        wanted = keys.wanted_keys(entry, present, adapter, per_function_only)
    except Unfit as error:
        if card.unread:  # Then it is not known what the card lacks.
            raise FabricError(f"{gap} They may hold what seems to be missing: {error}") from error
        raise
    if card.unread:
        changes.notes.append(gap)
    return Reading(card, present, wanted)


def set_keys(changes: Changes, reading: Reading, may_disrupt: bool) -> dict[str, str]:
    """Add the step that sets the keys which differ for the next boot, and give those. A port type may have to wait."""
    card, present, wanted = reading
    unset = {key: value for key, value in wanted.items() if not means(present[key].next_boot, value)}
    retyped = [key for key in unset if key.startswith("LINK_TYPE")]
    if retyped and not may_disrupt and is_carrying(changes.host, card.address):
        changes.note_pending(f"a new port type would end the traffic of {card.address} at its next boot", "disruption")
        unset = {key: value for key, value in unset.items() if key not in retyped}
    if unset:
        summary = f"set {', '.join(f'{key}={value}' for key, value in sorted(unset.items()))} on {card.address}"
        shown = {key: present[key].next_boot for key in unset}
        new = {key: as_argument(shown[key], unset[key]) for key in unset}
        old = {key: as_argument(shown[key], number_of(shown[key])) for key in unset}
        changes.add(summary, partial(card.set, new), partial(card.set, old))
    return unset


def awaits_reboot(value: Value, was_set_in_this_boot: bool) -> bool:
    if value.current is None:  # The card does not tell.
        return was_set_in_this_boot
    return value.current != value.next_boot


def compare_firmware(changes: Changes, reading: Reading, noted: FirmwareNote, may_disrupt: bool) -> FirmwareNote:
    """Set one function's keys, say what waits for a reboot, and give the function's new note."""
    card, present, wanted = reading
    host, address = changes.host, card.address
    for key in sorted(set(wanted) - set(present)):
        changes.deferred.append(f"{key} of {address} cannot be read before the key that unlocks it is set.")
        del wanted[key]
    unset = set_keys(changes, reading, may_disrupt)
    is_this_boot, noted_values = noted.get("boot") == host.boot_id, noted.get("values", {})
    waiting = {}
    for key, value in wanted.items():
        if key in unset or awaits_reboot(present[key], is_this_boot and key in noted_values):
            waiting[key] = value
    if not waiting:
        return noted
    if not unset and not is_this_boot and waiting.items() <= noted_values.items():
        what = f"{', '.join(waiting)} of {address} did not take effect with a reboot. Power the host off and on"
        changes.note_pending(what, "attention")
        changes.report.setdefault("awaiting_power_cycle", []).extend(f"{key} of {address}" for key in waiting)
        return noted
    changes.note_pending(f"{address} takes its new {', '.join(waiting)} at the next boot", "reboot")
    return {"boot": host.boot_id, "values": waiting}


def compare_card(
    changes: Changes, functions: list[Function], before: dict[str, FirmwareNote], may_disrupt: bool
) -> dict[str, FirmwareNote]:
    """Return the notes: the first function's under the card's address, and each other's under its own."""
    first, *others = functions
    reading = read_firmware(changes, first.adapter, first.entry, per_function_only=False)
    if not reading:
        return {}
    card = card_of(first.adapter["pci_address"])
    notes = {card: compare_firmware(changes, reading, before.get(card, {}), may_disrupt)}
    for adapter, entry in others:
        if not entry["boot_rom"] and not any(map(keys.is_per_function, entry["settings"])):
            continue
        settings = {**shared_settings(first.entry), **entry["settings"]}  # A shared key may unlock one of its own.
        reading = read_firmware(
            changes, adapter, {**entry, "port_types": [], "settings": settings}, per_function_only=True
        )
        if reading:
            address = adapter["pci_address"]
            notes[address] = compare_firmware(changes, reading, before.get(address, {}), may_disrupt)
    return notes


def wants_firmware(entry: WantedAdapter) -> bool:
    return bool(entry["port_types"] or entry["boot_rom"] or entry["settings"]) or entry["virtual_functions"] is not None


def compare(host: Host, options: Options) -> Changes:
    adapters = read_with(read_options, options)
    changes = Changes(host)
    entries = adapters if options["state"] == "present" else []
    if entries and not host.booted:
        raise FabricError(
            "Firmware settings belong to an adapter, and an image has none. Apply them on the running host."
        )
    before, notes, settings = stored.read_record(host, RECORD, FirmwareNotes).get("cards", {}), {}, []
    management = management_cards(host) if any(entry["adapter"] is None for entry in entries) else {}
    for card, functions in by_card(host, entries).items():
        adapter, entry = functions[0]
        address = adapter["pci_address"]
        if card in management and not entry["adapter"]:
            reason = f"{management[card]} has Ansible's connection or the default route. To set it, name it as adapter"
            note_left_alone(changes, adapter, reason)
            if entry["port_types"]:
                settings += mlx4_ports_as_they_are(host, address)
            continue
        if host.exists(f"{PCI}/{address}/mlx4_port1"):
            settings += mlx4_port_settings(changes, address, entry["port_types"], options["allow_disruption"])
            functions[0] = Function(adapter, {**entry, "port_types": []})
        if not any(wants_firmware(function.entry) for function in functions):
            continue
        if not any(map(host.has, TOOLS)):
            changes.add("install mstflint", partial(package_manager(host).install, ["mstflint"]))
            changes.deferred.append("The firmware's settings cannot be read before mstflint is installed.")
            return changes
        notes.update(compare_card(changes, functions, before, options["allow_disruption"]))
    notes = {card: note for card, note in notes.items() if note}
    changes.record(RECORD, {"cards": notes} if notes else None)
    reapply.persist_first(changes, "port-types", settings)
    return changes
