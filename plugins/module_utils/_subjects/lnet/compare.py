"""LNet on the fabric's interfaces. A running LNet is restarted only with consent, and never under a mount."""

from __future__ import annotations

import re

from ..._core import services
from ..._core.changes import Changes
from ..._core.errors import NotYet
from ..._core.host import Host
from ..._core.values import read_with
from ..._host.facts import network_interfaces
from . import files
from .files import Nets
from .options import NetOptions, Options, read_options

UNIT = "lnet.service"
PARAMETERS = "/sys/module/lnet/parameters"


def interfaces_of(host: Host, net: NetOptions) -> list[str]:
    found = net["interfaces"]
    if not found and net["network"]:
        found = network_interfaces.of_network(host, net["network"])
    if not found and net["subnets"]:
        found = network_interfaces.in_subnets(host, net["subnets"])
    if not found:
        raise NotYet(f"No interface has an address of {net['network'] or ', '.join(net['subnets'])} for {net['net']}.")
    return found


def running_nets(host: Host) -> Nets:
    """The nets that LNet has, or that a mount would give it from the options that it was loaded with."""
    if not host.booted or not host.exists("/sys/module/lnet"):
        return {}
    shown = files.parse_yaml(host.run(["lnetctl", "net", "show"], check=False).out)
    loaded_with = host.value(f"{PARAMETERS}/networks")
    if shown or loaded_with is None or host.value(f"{PARAMETERS}/ip2nets"):
        return shown
    return files.parse_networks(loaded_with or "tcp")


def compare_running(changes: Changes, nets: Nets, may_disrupt: bool) -> None:
    host, running = changes.host, running_nets(changes.host)
    if not running or files.agrees(running, nets):
        return
    listing = (
        ", ".join(f"{name}({','.join(interfaces)})" for name, interfaces in running.items() if name != "lo")
        or "no network"
    )
    what = f"LNet runs with {listing} until it is restarted"
    if mounts := re.findall(r"(?m)^\S+ (\S+) lustre(?:_tgt)? ", host.read("/proc/mounts") or ""):
        changes.note_pending(f"{what}. Unmount {mounts[0]} first, or reboot", "attention")
        changes.report["blocking_mounts"] = mounts
    elif not may_disrupt:
        changes.note_pending(what, "disruption")
    elif services.is_active(host, UNIT):
        changes.command("restart LNet", ["systemctl", "restart", UNIT], timeout=300)
        changes.recovery.append(lambda: services.systemctl(host, "restart", UNIT))
    else:
        changes.command("unload LNet, so that the next mount loads it anew", ["lustre_rmmod"], timeout=300)


def compare(host: Host, options: Options) -> Changes:
    options = read_with(read_options, options)
    changes = Changes(host)
    nets = {net["net"]: interfaces_of(host, net) for net in options["nets"] if options["state"] == "present"}
    files.keep_lnet_conf(changes, nets)
    files.keep_module_option(changes, nets)
    if not changes.pending:  # Otherwise a restart might not bring the model's networks.
        compare_running(changes, nets, options["allow_disruption"])
    return changes
