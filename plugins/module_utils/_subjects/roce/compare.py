"""RoCE ports: the connection manager's defaults, and what makes the Ethernet under them lossless."""

from __future__ import annotations

from ..._core import reapply, stored
from ..._core.changes import Changes
from ..._core.errors import FabricError, NotYet, Unfit
from ..._core.host import Host
from ..._core.shapes import Links, Port
from ..._core.values import read_with
from ..._fabric import ports
from ..._host.facts.adapters import PCI
from ..._host.facts.devices import DEVICES, GID_TYPES
from ..._host.facts.gather import no_links, read_links
from ..._host.facts.interfaces import NET, is_working
from ..._host.facts.roce_defaults import CONFIGFS, read_roce_defaults
from . import qos
from .ecn import compare_ecn
from .options import Options, WantedPort, read_options


def chosen_ports(facts: Links, entries: list[WantedPort]) -> list[tuple[Port, WantedPort]]:
    """An entry that names a port wins over one for all."""
    candidates = [port for port in ports.all_ports(facts) if port["transport"] == "roce"]
    if entries and not candidates:
        raise NotYet(f"This host has no RoCE port. Ports: {ports.catalogue(ports.all_ports(facts))}.")
    chosen = {}
    for entry in sorted(entries, key=lambda entry: entry["port"] is not None):
        matches = [ports.find_port(facts, entry["port"], candidates)] if entry["port"] else candidates
        chosen.update({ports.label(port): (port, entry) for port in matches})
    return [chosen[label] for label in sorted(chosen)]


def default_settings(host: Host, port: Port, wanted: WantedPort) -> list[reapply.Setting]:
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

    def setting(what: str, file: str, text: object, holds: bool) -> reapply.Setting:
        write = f"echo '{text}' > $folder/ports/{port['number']}/default_roce_{file}"
        # While its folder exists, the driver cannot be unloaded.
        return reapply.Setting(f"RoCE {what} on {port['interface']}", [*opening, write, "rmdir $folder"], holds, home)

    now, settings = read_roce_defaults(host, port["device"], port["number"]), []
    version, tos = wanted["version"], wanted["tos"]
    if version is not None:
        modes = {short: text for text, short in GID_TYPES.items()}
        settings.append(setting(f"version {version}", "mode", modes[version], now["version"] == version))
    if tos is not None:
        settings.append(setting(f"tos {tos}", "tos", tos, now["tos"] == tos))
    return settings


def physical_interfaces(host: Host, name: str) -> list[str]:
    return sorted((host.value(f"{NET}/{name}/bonding/slaves") or name).split())


def compare_flow_control(changes: Changes, name: str, wanted: WantedPort, may_retrain: bool) -> list[reapply.Setting]:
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


def compare(host: Host, options: Options) -> Changes:
    given_ports = read_with(read_options, options)
    changes = Changes(host)
    entries = given_ports if options["state"] == "present" else []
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
