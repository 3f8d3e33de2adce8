"""RoCE ports: the connection manager's defaults, and what makes the Ethernet under them lossless."""

from __future__ import annotations

from ..._core import reapply, stored
from ..._core.changes import Changes
from ..._core.errors import FabricError, NotYet, Unfit
from ..._core.host import Host
from ..._core.shapes import Links, Port
from ..._core.types import Json
from ..._core.values import read_with
from ..._fabric import ports
from ..._host.facts.adapters import PCI
from ..._host.facts.devices import DEVICES, GID_TYPES
from ..._host.facts.gather import no_links, read_links
from ..._host.facts.interfaces import NET, is_working
from ..._host.facts.roce_defaults import CONFIGFS, read_roce_defaults
from . import qos
from .ecn import compare_ecn
from .options import read_options


def chosen_ports(facts: Links, entries: list[Json]) -> list[tuple[Port, Json]]:
    """An entry that names a port wins over one for all."""
    candidates = [port for port in ports.all_ports(facts) if port["transport"] == "roce"]
    if entries and not candidates:
        raise NotYet(f"This host has no RoCE port. Ports: {ports.catalogue(ports.all_ports(facts))}.")
    chosen = {}
    for entry in sorted(entries, key=lambda entry: entry["port"] is not None):
        matches = [ports.find_port(facts, entry["port"], candidates)] if entry["port"] else candidates
        chosen.update({ports.label(port): (port, entry) for port in matches})
    return [chosen[label] for label in sorted(chosen)]


def default_settings(host: Host, port: Port, wanted: Json) -> list[reapply.Setting]:
    offered = sorted({gid["roce_version"] for gid in port["gids"] if gid["roce_version"]})
    if wanted["version"] and offered and wanted["version"] not in offered:
        raise Unfit(f"Port {ports.label(port)} cannot do RoCE {wanted['version']}. Use {' or '.join(offered)}.")
    # A card's device may have another name under another stack. A software link has the one it was given.
    is_card = port["pci_address"] and not host.exists(f"{DEVICES}/{port['device']}/parent")
    home = f"{PCI}/{port['pci_address']}/infiniband" if is_card else f"{DEVICES}/{port['device']}"
    opening = [
        "modprobe rdma_cm",
        f"[ -d {CONFIGFS} ] || mount -t configfs none /sys/kernel/config",
        f"folder={CONFIGFS}/" + (f"$(ls {home})" if is_card else port["device"]),
        "mkdir -p $folder",
    ]
    now, settings = read_roce_defaults(host, port["device"], port["number"]), []
    modes = {version: text for text, version in GID_TYPES.items()}
    for key, file, value, live in (
        ("version", "mode", modes.get(wanted["version"]), now["version"]),
        ("tos", "tos", wanted["tos"], now["tos"]),
    ):
        if wanted[key] is not None:
            # While its folder exists, the driver cannot be unloaded.
            commands = [
                *opening,
                f"echo '{value}' > $folder/ports/{port['number']}/default_roce_{file}",
                "rmdir $folder",
            ]
            summary = f"RoCE {key} {wanted[key]} on {port['interface']}"
            settings.append(reapply.Setting(summary, commands, live == wanted[key], home))
    return settings


def physical_interfaces(host: Host, name: str) -> list[str]:
    return sorted((host.value(f"{NET}/{name}/bonding/slaves") or name).split())


def compare_flow_control(changes: Changes, name: str, wanted: Json, may_retrain: bool) -> list[reapply.Setting]:
    hold = f"{stored.RUN_FOLDER}/hold-{name}"  # Any new RDMA device runs the script.
    settings = [setting._replace(unless=hold) for setting in qos.link_settings(changes.host, name, wanted)]
    changes.file(hold, None if may_retrain or all(setting.holds for setting in settings) else "")
    for setting in settings:
        if may_retrain:
            reapply.apply(changes, setting)
        elif not setting.holds:
            changes.note_pending(
                f"{setting.summary} waits for the next boot, since it takes the link down briefly", "disruption"
            )
    return settings


def compare(host: Host, options: Json) -> Changes:
    options = read_with(read_options, options)
    changes = Changes(host)
    entries = options["ports"] if options["state"] == "present" else []
    if entries and not host.booted:
        raise FabricError("RoCE settings belong to an adapter, and an image has none. Apply them on the running host.")
    facts = read_links(host) if entries else no_links()
    interfaces, settings = {entry["name"]: entry for entry in facts["interfaces"]}, []
    for port, wanted in chosen_ports(facts, entries):
        for setting in default_settings(host, port, wanted):
            reapply.apply(changes, setting)
            settings.append(setting)
        is_idle = not any(is_working(interfaces.get(gid["interface"] or "")) for gid in port["gids"])  # VLANs too.
        may_retrain = options["allow_disruption"] or is_idle
        for name in physical_interfaces(host, port["interface"] or ""):
            settings += compare_flow_control(changes, name, wanted, may_retrain)
            if wanted["lossless"] or wanted["ecn"] is not None:
                settings += compare_ecn(changes, name, wanted["ecn"], options["allow_disruption"])
    reapply.persist(changes, "roce", settings)
    return changes
