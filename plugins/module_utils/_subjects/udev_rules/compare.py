"""udev rules for RDMA devices, written and applied."""

from __future__ import annotations

import grp
import re
import stat

from ..._core import stored
from ..._core.changes import Changes
from ..._core.host import Host
from ..._core.shapes import Links
from ..._core.values import read_with
from ..._host import interface_names
from ..._host.facts.gather import no_links, read_links
from ..._host.facts.interfaces import is_working
from ..._host.next_boot import name_races
from ..._host.next_boot.files import ask_attention
from ..._host.next_boot.renaming import renaming
from . import next_boot
from .options import Options, Wanted, read_options

# It has the name of rdma-core's own file, and so replaces it.
NAMING_RULES = "/etc/udev/rules.d/60-rdma-persistent-naming.rules"
UMAD_RULES = "/etc/udev/rules.d/91-fabricops-rdma-umad.rules"
RENAMERS = ("/usr/lib/udev/rdma_rename", "/lib/udev/rdma_rename")
_PREFIX = "(ib|roce|iw|opa|rdma)"
_BY_PCI, _BY_GUID, _ONBOARD = rf"{_PREFIX}(P\d+)?p\d+s\d+.*", rf"{_PREFIX}x[0-9a-f]+", rf"{_PREFIX}o\d+.*"
NAME_SHAPES = {
    "pci": _BY_PCI,
    "guid": _BY_GUID,
    "fallback": f"{_BY_PCI}|{_ONBOARD}",
    "kernel": f"(?!{_BY_PCI}|{_BY_GUID}|{_ONBOARD}).*",
    "onboard": ".*",  # A card in a slot has no onboard index, and keeps whatever name it has.
}


def compare_device_names(changes: Changes, facts: Links, options: Wanted) -> None:
    host, policy = changes.host, options["device_naming"]
    text = host.read(NAMING_RULES)
    foreign = text is not None and not stored.is_ours(NAMING_RULES, text)
    if policy == "keep":
        if not foreign:
            changes.file(NAMING_RULES, None)
        return
    if foreign and not options["adopt"]:
        changes.note_pending(f"{NAMING_RULES} was not written by the collection", "adopt")
        return
    if foreign:
        changes.back_up(NAMING_RULES)
    word = f"NAME_{policy.upper()}"
    changes.config(NAMING_RULES, [f'ACTION=="add", SUBSYSTEM=="infiniband", PROGRAM="rdma_rename %k {word}"'])
    renamer = next(filter(host.exists, RENAMERS), RENAMERS[0])
    for device in facts["devices"]:
        name = device["name"]
        if not device["pci_address"] or re.fullmatch(NAME_SHAPES[policy], name):
            continue
        if policy == "kernel":  # The kernel's name for a renamed device is not kept anywhere.
            changes.note_pending(f"RDMA device {name} gets the kernel's name when its driver is loaded again", "reboot")
        elif any(map(is_working, facts["interfaces"])) and not options["allow_disruption"]:
            changes.note_pending(f"RDMA device {name} is in use and keeps its name until the next boot", "disruption")
        else:
            changes.command(f"rename RDMA device {name} by {policy}", [renamer, name, word])


def group_id(name: str) -> int | None:
    try:
        return grp.getgrnam(name).gr_gid
    except KeyError:
        return None


def compare_umad(changes: Changes, options: Wanted) -> None:
    host, group, mode = changes.host, options["umad_group"], options["umad_mode"]
    if group and group_id(group) is None:
        changes.command(f"create group {group}", ["groupadd", "--system", group], undo=["groupdel", group])
    # Not issm: opening that device announces a subnet manager.
    rule = f'SUBSYSTEM=="infiniband_mad", KERNEL=="umad*", GROUP="{group}", MODE="{mode}"'
    was_managed = host.exists(UMAD_RULES)
    changes.config(UMAD_RULES, [rule] if group else [])
    if not host.booted or not (group or was_managed):
        return
    owner, bits = (group, mode) if group else ("root", "0600")
    for path in host.glob("/dev/infiniband/umad*"):
        status = host.stat(path)
        if status and (status.st_gid, stat.S_IMODE(status.st_mode)) != (group_id(owner), int(bits, 8)):
            changes.command(f"give {path} to group {owner}", ["chgrp", owner, path])
            changes.command(f"set mode {bits} on {path}", ["chmod", bits, path])


def note_obstacles(changes: Changes, facts: Links, options: Wanted) -> None:
    host = changes.host
    problems = next_boot.unit_problems(host) + next_boot.rules_against_users(host)
    given = interface_names.parse_rules(host.read(interface_names.RULES) or "")
    for live in facts["interfaces"]:
        if live["kind"] == "port" and given.get(live["port_guid"] or "") == live["name"]:
            problems += renaming(host, live)
            if race := name_races.of_any_interface(live["name"], is_bond=False):
                problems.append(race)
    if options["umad_group"]:
        problems += next_boot.other_umad_permissions(host, UMAD_RULES, options["umad_group"], options["umad_mode"])
    ask_attention(changes, problems)


def compare(host: Host, given: Options) -> Changes:
    options = read_with(read_options, given)
    if options["state"] == "absent":
        options = {**options, "interfaces": [], "device_naming": "keep", "umad_group": None}
    changes = Changes(host)
    has_names = options["interfaces"] or host.exists(interface_names.RULES)
    needs_facts = host.booted and (has_names or options["device_naming"] != "keep")
    facts = read_links(host) if needs_facts else no_links()
    interface_names.compare_names(
        changes, facts, options["interfaces"], may_adopt=options["adopt"], may_disrupt=options["allow_disruption"]
    )
    compare_device_names(changes, facts, options)
    compare_umad(changes, options)
    if host.booted and options["state"] == "present":
        note_obstacles(changes, facts, options)
    if host.booted and (changes.steps or changes.unfinished("udev")):
        changes.follow_up("udev", "reload udev's rules", lambda: host.run(["udevadm", "control", "--reload"]))
    return changes
