"""Soft-RoCE and Soft-iWARP links."""

from __future__ import annotations

from typing import TypedDict

from ..._core import reapply, stored
from ..._core.changes import Changes
from ..._core.errors import FabricError, Unfit
from ..._core.host import Host
from ..._core.values import read_with, suggestion
from ..._host import modprobe
from ..._host.facts.devices import DEVICES, read_devices
from ..._host.facts.installed import has_vendor_stack
from ..._host.facts.interfaces import NET
from .options import Link, Options, read_options

RECORD = "soft-rdma"
MODULES = {"rxe": "rdma_rxe", "siw": "siw"}
CARRIERS = (1, 772)  # Ethernet and loopback.
CARRIER_WAIT_SECONDS = 30


class Record(TypedDict, total=False):
    links: list[Link]


def live_links(host: Host) -> list[Link]:
    kinds = {module: kind for kind, module in MODULES.items()}
    links: list[Link] = []
    for device in read_devices(host):
        kind = kinds.get(device["driver"] or "")
        if not kind:
            continue
        for port in device["ports"]:
            interface = host.value(f"{DEVICES}/{device['name']}/parent") or port["interface"] or ""
            links.append({"name": device["name"], "type": kind, "interface": interface})
    return links


def check(host: Host, link: Link) -> None:
    name, module = link["interface"], MODULES[link["type"]]
    if not host.exists(f"{NET}/{name}"):
        raise FabricError(f"interface = '{name}': this host has none of that name. {suggestion(name, host.names(NET))}")
    if host.number(f"{NET}/{name}/type") not in CARRIERS:
        raise Unfit(f"interface = '{name}': it is not Ethernet. Name an Ethernet interface.")
    if link["type"] == "rxe" and "DEVTYPE=vlan" in (host.read(f"{NET}/{name}/uevent") or ""):
        raise Unfit(f"interface = '{name}': Soft-RoCE refuses a VLAN. Name its parent, whose link serves the VLAN too.")
    if link["type"] == "rxe" and has_vendor_stack(host):
        raise Unfit("NVIDIA's stacks have no Soft-RoCE. Use the inbox stack.")
    if modprobe.real_name(host, module) is None:
        raise FabricError(f"Kernel {host.kernel} has no module {module}. {modprobe.MISSING_REMEDY}")


def named(link: Link, known: list[Link]) -> Link:
    """The link with a name. Without one of its own it keeps the one that it has."""
    same = [
        other["name"] for other in known if (other["type"], other["interface"]) == (link["type"], link["interface"])
    ]
    return {**link, "name": link["name"] or (same[0] if same else f"{link['type']}_{link['interface']}")}


def is_stuck(host: Host, link: Link) -> bool:
    """Whether its port is Down for good. Linux 6.1's siw ignores a carrier that comes after the link was added."""
    down = "DOWN" in (host.value(f"{DEVICES}/{link['name']}/ports/1/state") or "")
    return link["type"] == "siw" and down and host.number(f"{NET}/{link['interface']}/carrier") == 1


def setting(link: Link, live: list[Link]) -> reapply.Setting:
    name, kind, interface = link["name"], link["type"], link["interface"]
    add, carrier = f"rdma link add {name} type {kind} netdev {interface}", f"{NET}/{interface}/carrier"
    commands = [f"modprobe {MODULES[kind]}", f"[ ! -e {DEVICES}/{name} ] || exit 0", add]
    if kind == "siw":  # See is_stuck. An interface that is still down has no carrier to read, and siw follows it up.
        commands += [
            f"grep -qs . {carrier} && grep -q DOWN {DEVICES}/{name}/ports/1/state || exit 0",
            f"timeout {CARRIER_WAIT_SECONDS} sh -c 'until grep -qs 1 {carrier}; do sleep 1; done' || exit 0",
            f"rdma link delete {name}",
            add,
        ]
    return reapply.Setting(f"add {name} on {interface}", commands, link in live, f"{NET}/{interface}")


def delete_unwanted(
    changes: Changes, wanted: list[Link], live: list[Link], recorded: list[Link], may_disrupt: bool
) -> list[Link]:
    """Delete the links that are no longer wanted or are in the way of one that is. Give those that can be had now."""
    for old in live:
        if old in wanted:
            continue
        clashing = [link for link in wanted if old["name"] == link["name"] or old["interface"] == link["interface"]]
        if old not in recorded and not clashing:
            continue
        if may_disrupt:
            changes.command(f"delete {old['name']}", ["rdma", "link", "delete", old["name"]])
            continue
        changes.note_pending(f"{old['name']} on {old['interface']} would be deleted", "disruption")
        wanted = [link for link in wanted if link not in clashing]
        if old in recorded:
            wanted.append(old)
    return wanted


def delete_stuck(changes: Changes, wanted: list[Link], live: list[Link], may_disrupt: bool) -> list[Link]:
    """Delete the links that must be made anew, and give the live ones that are left."""
    left = list(live)
    for link in wanted:
        if link not in left or not is_stuck(changes.host, link):
            continue
        if may_disrupt:
            changes.command(f"delete {link['name']}, which is stuck Down", ["rdma", "link", "delete", link["name"]])
            left.remove(link)
        else:
            what = f"{link['name']} is Down although its interface has a link, and would be made anew"
            changes.note_pending(what, "disruption")
    return left


def compare(host: Host, options: Options) -> Changes:
    links = read_with(read_options, options)
    changes, recorded = Changes(host), stored.read_record(host, RECORD, Record).get("links", [])
    live = live_links(host) if host.booted else []
    wanted = [named(link, live + recorded) for link in links if options["state"] == "present"]
    for link in wanted:
        if host.booted and link not in live:
            check(host, link)
    wanted = delete_unwanted(changes, wanted, live, recorded, options["allow_disruption"])
    live = delete_stuck(changes, wanted, live, options["allow_disruption"])
    settings = [setting(link, live) for link in wanted]
    changes.record(RECORD, {"links": wanted} if wanted else None)
    reapply.persist(changes, "soft-rdma", settings, on_rdma_devices=False)
    for entry in settings:
        reapply.apply(changes, entry)
    changes.report["links"] = [dict(link) for link in wanted]
    return changes
