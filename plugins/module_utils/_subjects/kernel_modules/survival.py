"""Whether the modules on which the running devices and interfaces stand would load again after a reboot."""

from __future__ import annotations

import os
from collections import defaultdict

from ..._core.host import Host
from ..._core.shapes import BootProblem, Facts
from ..._fabric.cards import FOR_ANY_DEVICE
from ..._host.module_directives import Directive, barring, confirmed, is_held_by, loaded_by_openibd, read_directives
from ..._host.next_boot import command_line, files, units
from ..._host.next_boot.problems import has_booted_with, problem
from . import next_boot
from .compare import BOOT_LIST

IPOIB = "ib_ipoib"
RDMA_CORE_LISTS = "/etc/rdma/modules"
LOADED_BY_NAME = ("rdma_rxe", "siw")  # `modprobe` in a script does not heed a blacklist.


def modules_in_use(host: Host, facts: Facts) -> dict[str, set[str]]:
    """Each with the devices and interfaces that need it."""
    users = defaultdict(set)
    by_address = {adapter["pci_address"]: adapter["modules"] for adapter in facts["adapters"]}
    for device in facts["devices"]:
        names = [*by_address.get(device["pci_address"] or "", []), device["driver"] or "", *FOR_ANY_DEVICE]
        if any(port["runs_subnet_manager"] for port in device["ports"]):
            names.append("ib_umad")
        for name in filter(None, names):
            users[name].add(device["name"])
    users[IPOIB].update(entry["name"] for entry in facts["interfaces"] if entry["kind"] != "ethernet")
    # A module that is built in has no initstate.
    return {
        name: needing for name, needing in users.items() if needing and host.exists(f"/sys/module/{name}/initstate")
    }


def lists_at_boot(host: Host) -> dict[str, str]:
    """Each file that names modules to load, with the unit that reads it."""
    lists = dict.fromkeys([*files.layered(host, "modules-load.d"), "/etc/modules"], next_boot.LOADER)
    for path in host.glob(f"{RDMA_CORE_LISTS}/*.conf"):
        lists[path] = f"rdma-load-modules@{os.path.basename(path).rpartition('.')[0]}.service"
    return lists


def listed_in(host: Host, path: str) -> set[str]:
    return {line.split()[0].replace("-", "_") for line in files.lines_of(host.read(path))}


def asked_for(host: Host, lists: dict[str, str]) -> set[str]:
    """The modules that something would load by name."""
    masked = {unit for unit in set(lists.values()) if units.mask(host, unit)}
    names = loaded_by_openibd(host)
    for path, unit in lists.items():
        names.update(() if unit in masked else listed_in(host, path))
    for argument in command_line.arguments(host):
        if argument.key in ("modules_load", "rd.modules_load", "rd.driver.pre", "rd.driver.post"):
            names.update(argument.value.split(","))
    return names


def is_untried(host: Host, entry: Directive) -> bool:
    """Whether this boot has not shown that the module loads despite the line."""
    if entry.path:
        return not has_booted_with(host, entry.path)
    running = [argument.value for argument in command_line.running(host) if "blacklist" in argument.key]
    return entry.module not in ",".join(running).replace("-", "_").split(",")


def barred(host: Host, in_use: dict[str, set[str]], asked: set[str], is_ours: bool) -> list[BootProblem]:
    directives = read_directives(host)
    pulling = asked - {entry.module for entry in directives if entry.verb == "blacklist"}
    effects = {}
    concerns: dict[Directive, set[str]] = defaultdict(set)
    for name, users in in_use.items():
        others = pulling | set(in_use) - {name} if name in FOR_ANY_DEVICE else pulling
        for entry, effect in barring(host, directives, {name}).items():
            loads_anyway = entry.verb == "blacklist" and (name in LOADED_BY_NAME or is_held_by(host, name, others))
            if not loads_anyway and (is_ours or is_untried(host, entry)):
                effects[entry] = effect
                concerns[entry] |= users
    return [
        problem(f"{entry.source} {effects[entry]}, so it would not load at boot. {entry.remedy}", concerns[entry], True)
        for entry in confirmed(host, list(effects))
    ]


def why_unasked(host: Host, lists: dict[str, str]) -> str:
    for path, unit in lists.items():
        if IPOIB in listed_in(host, path) and (masked := units.mask(host, unit)):
            return masked
    if host.exists("/etc/infiniband/openib.conf"):
        return (
            "openibd.service is disabled, or /etc/infiniband/openib.conf lacks ONBOOT=yes or IPOIB_LOAD=yes. Mend that"
        )
    return f"it is not in {BOOT_LIST}, in another file there or in {RDMA_CORE_LISTS}. List it in one"


def is_loaded_by_a_hook(host: Host) -> bool:
    paths = host.glob("/etc/network/interfaces", "/etc/network/interfaces.d/*", "/etc/rc.local", "/etc/rc.d/rc.local")
    return any(IPOIB in line for path in paths for line in files.lines_of(host.read(path)))


def problems(host: Host, in_use: dict[str, set[str]], is_ours: bool) -> list[BootProblem]:
    """The kernel asks for a card's driver by itself, and libibverbs for the core's modules. Nothing does for IPoIB."""
    lists = lists_at_boot(host)
    asked = asked_for(host, lists)
    found = barred(host, in_use, asked, is_ours)
    is_asked_for = IPOIB in asked or is_held_by(host, IPOIB, asked)
    if IPOIB in in_use and not is_asked_for and not is_loaded_by_a_hook(host):
        found.append(problem(f"nothing would load {IPOIB} at boot: {why_unasked(host, lists)}", in_use[IPOIB], is_ours))
    return found
