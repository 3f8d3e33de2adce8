"""The Omni-Path fabric manager."""

from __future__ import annotations

from functools import partial

from ..._core import processes, services, stored
from ..._core.changes import Changes
from ..._core.errors import FabricError
from ..._core.host import Host
from ..._core.shapes import Port
from ..._core.values import read_with
from ..._core.waiting import wait_until
from ..._fabric import ports
from ..._host.facts.gather import read_links
from ..._host.opensm.layout import installed_planes
from ..._host.packages.choice import package_manager
from . import configuration
from .options import Options, read_options

UNITS = ("opa-fm.service", "opafm.service")
CHECKER = "/usr/lib/opa-fm/bin/config_check"


def omni_path_port(host: Host, name: str | int | None) -> Port:
    facts = read_links(host)
    port = ports.find_port(facts, name) if name else ports.only_port(facts, "the fabric manager")
    if port["transport"] != "omni_path":
        raise FabricError(f"Port {ports.label(port)} is InfiniBand, which opa-fm cannot manage. Use opensm.")
    return port


def install_without_starting(host: Host) -> None:
    """With its stock configuration it would manage whatever is on the first port."""
    masks = [f"{services.ADMIN_UNITS}/{unit}" for unit in UNITS]
    sites_own = [host.snapshot(path) for path in masks if host.link(path) != "/dev/null" and host.exists(path)]
    for unit in sites_own:
        stored.back_up(host, unit.path)  # In case the run is cut off while a mask has its place.
    try:
        for mask in masks:
            host.symlink(mask, "/dev/null")
        package_manager(host).install(["opa-fm"])
    finally:
        for unit in sites_own:
            host.restore(unit)


def check_configuration(host: Host) -> None:
    result = host.run([CHECKER, "-s", "-c", configuration.PATH], check=False)
    if not result.ok or "Unexpected tag" in result.output:  # A misspelt element is only a warning to it.
        raise FabricError(f"The fabric manager rejects {configuration.PATH}: {result.output[-1000:]}")


def restart(host: Host, unit: str, guid: str, timeout: int) -> None:
    services.systemctl(host, "daemon-reload")
    services.systemctl(host, "restart", unit)

    def works() -> bool:
        return services.has_processes(host, unit) and omni_path_port(host, guid)["state"] == "active"

    if not wait_until(works, timeout, interval=1):
        raise FabricError(f"{timeout} s after {unit} started, port {guid} is not Active. See `journalctl -u {unit}`.")


def compare_absent(changes: Changes, unit: str | None, options: Options) -> Changes:
    host = changes.host
    if unit and stored.is_ours(configuration.PATH, host.read(configuration.PATH)):
        if services.has_processes(host, unit) and not options["allow_disruption"]:
            changes.note_pending(f"{unit} keeps running", "disruption")
            return changes
        if services.has_processes(host, unit):
            changes.command(f"stop {unit}", ["systemctl", "stop", unit], undo=["systemctl", "start", unit])
            changes.mark_daemon_action("stop")
        services.disable(changes, unit)
    return changes


def compare(host: Host, options: Options) -> Changes:
    wanted = read_with(read_options, options)
    changes = Changes(host)
    unit = next((name for name in UNITS if services.packaged_unit(host, name)), None)
    if options["state"] == "absent":
        return compare_absent(changes, unit, options)
    if installed_planes(host) or (host.booted and processes.running(host, "opensm")):
        raise FabricError("This host runs opensm. The Omni-Path fabric manager needs another host.")
    guid = omni_path_port(host, wanted.port)["guid"] if host.booted else "0x0000000000000000"
    text = host.read(configuration.PATH)
    if not unit or text is None:
        changes.add("install opa-fm", partial(install_without_starting, host))
        changes.deferred.append(f"{configuration.PATH} comes with the package.")
        return changes
    if not stored.is_ours(configuration.PATH, text) and not package_manager(host).is_pristine(configuration.PATH):
        if not options["adopt"]:
            changes.note_pending(f"{configuration.PATH} was edited outside the collection", "adopt")
            return changes
        changes.back_up(configuration.PATH)
    fixed = {"Fm/Shared/Start": "1", "Fm/Shared/PortGUID": guid, "Fm/Shared/Priority": str(wanted.priority)}
    rewritten = changes.edit(configuration.PATH, configuration.with_settings(text, {**wanted.settings, **fixed}))
    if rewritten:
        changes.add(f"check {configuration.PATH}", partial(check_configuration, host))
    for name in UNITS:
        if host.link(f"{services.ADMIN_UNITS}/{name}") == "/dev/null":
            changes.symlink(f"unmask {name}", f"{services.ADMIN_UNITS}/{name}", None)
    services.enable(changes, unit, services.packaged_unit(host, unit) or "")
    running = services.has_processes(host, unit)
    if host.booted and (rewritten or not running or changes.unfinished("opa-fm")):
        action = "restart" if running else "start"
        changes.follow_up("opa-fm", f"{action} {unit}", partial(restart, host, unit, guid, options["timeout"]))
        changes.mark_daemon_action(action)
        changes.recovery.append(partial(services.systemctl, host, "restart" if running else "stop", unit))
    changes.report.update({"guid": guid, "unit": unit})
    return changes
