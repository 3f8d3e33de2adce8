"""The subnet managers of a host: those that are named run, and no other."""

from __future__ import annotations

from functools import partial

from ..._core import services
from ..._core.changes import Changes
from ..._core.errors import FabricError, Unfit
from ..._core.host import Host
from ..._core.shapes import Pending, Port
from ..._fabric import opensm_settings
from ..._fabric.ports import label
from ..._host.facts.gather import no_links, read_links
from ..._host.facts.installed import has_vendor_stack
from ..._host.opensm import foreign, ledger
from ..._host.opensm.layout import PACKAGED_UNIT, VENDOR_UNIT, Layout, installed_planes
from ..._host.packages.choice import package_manager
from . import fast_links, in_effect
from .instance import Instance
from .options import Options, read_instances
from .succession import answering_managers, hand_over, has_successor, mastered_ports

OMNI_PATH_UNITS = ("opa-fm.service", "opafm.service")


def bound_guid(host: Host, layout: Layout) -> str | None:
    return opensm_settings.parse(host.text(layout.settings) or "").get("guid")


def vacated_ports(host: Host, instances: list[Instance]) -> list[Port]:
    """Where someone else's daemon is master, and none of the collection's takes its place."""
    wanted = {instance.port["guid"] for instance in instances}
    installed = {bound_guid(host, layout) for layout in installed_planes(host).values()}
    return [port for port in mastered_ports(host) if port["guid"] not in wanted | installed]


def remove_plane(changes: Changes, layout: Layout, options: Options) -> bool:
    host = changes.host
    if host.booted and services.has_processes(host, layout.unit):
        mastered = [port for port in mastered_ports(host) if bound_guid(host, layout) in (None, port["guid"])]
        if not options["allow_disruption"] and not all(has_successor(host, port) for port in mastered):
            changes.note_pending(f"{layout.unit} is the fabric's only subnet manager, and keeps running", "disruption")
            return False
        changes.add(f"stop {layout.unit}", partial(services.systemctl, host, "stop", layout.unit))
        changes.mark_daemon_action("stop")
        hand_over(changes, mastered, options["timeout"])
        changes.recovery.append(partial(services.systemctl, host, "start", layout.unit))
    services.disable(changes, layout.unit)
    changes.back_up(layout.partitions)
    changes.file(layout.settings, None, shown=opensm_settings.hide_secrets)
    changes.file(layout.partitions, None)
    changes.file(layout.unit_path, None)
    changes.file(in_effect.stamp_path(layout), None)
    return True


def check_instances(host: Host, instances: list[Instance]) -> None:
    guids = [instance.port["guid"] for instance in instances]
    if len(set(guids)) < len(guids):
        raise FabricError(
            f"Two planes have their subnet manager on one port ({', '.join(guids)}). Set each one's port."
        )
    wanted = [instance.layout.plane for instance in instances]
    for plane, layout in installed_planes(host).items():
        guid = bound_guid(host, layout)
        if plane not in wanted and guid in guids:
            raise Unfit(
                f"Port {guid} manages plane {plane}, and under the name {wanted[guids.index(guid)]} the ledger of its "
                f"members would be lost. Keep the name {plane}."
            )
    if not instances:
        return
    for unit in OMNI_PATH_UNITS:
        if services.has_processes(host, unit) or (services.enabling_links(host, unit) and host.exists("/etc/opa-fm")):
            raise FabricError(f"This host has the Omni-Path fabric manager ({unit}). opensm needs another host.")


def obstacles(host: Host, instances: list[Instance], options: Options) -> list[Pending]:
    running = [f"{foreign.describe(process)} was not started by the collection" for process in foreign.daemons(host)]
    found = running + [obstacle for instance in instances if (obstacle := instance.obstacle())]
    if found and not options["adopt"]:
        return [{"what": obstacle, "needs": "adopt"} for obstacle in found]
    if not running or options["allow_disruption"]:
        return []
    return [
        {
            "what": f"the subnet manager on port {label(port)} is its subnet's only one, and keeps running",
            "needs": "disruption",
        }
        for port in vacated_ports(host, instances)
        if not has_successor(host, port)
    ]


def plan_around_risky_starts(changes: Changes, instances: list[Instance], options: Options) -> None:
    waits = {} if options["allow_disruption"] else {one: wait for one in instances if (wait := one.risky_start())}
    is_obstructed = bool(changes.pending)
    changes.pending += waits.values()
    # A new one gets no files, since its unit would start at the next boot. An old one's files must stay current.
    ready = [instance for instance in instances if not (instance.is_new and instance in waits)]
    # Someone else's daemons are stopped all together, so with those one plane that waits holds the others.
    if is_obstructed or (waits and (not ready or foreign.daemons(changes.host))):
        return
    plan_steps(changes, ready, list(waits), options)


def guard_packaged_units(changes: Changes, our_units: list[str]) -> None:
    host = changes.host
    vendor = [VENDOR_UNIT] if has_vendor_stack(host) else []
    for unit in [PACKAGED_UNIT, *vendor]:
        if unit not in our_units:
            foreign.disarm(changes, unit)
    foreign.disable_launchers(changes, keep=our_units)


def release_packaged_units(changes: Changes) -> None:
    for unit in (PACKAGED_UNIT, VENDOR_UNIT):
        path = f"{services.ADMIN_UNITS}/{unit}"
        if changes.host.link(path) == "/dev/null":
            services.disable(changes, unit)
            changes.symlink(f"unmask {unit}", path, None)


def compare(host: Host, options: Options) -> Changes:
    present = options["state"] == "present"
    wanted = read_instances(options) if present else []
    facts = read_links(host) if wanted and host.booted else no_links()
    changes, instances = Changes(host), [Instance(host, entry, facts) for entry in wanted]
    check_instances(host, instances)
    if present:
        changes.pending += obstacles(host, instances, options)
    kept = {instance.layout.plane for instance in instances}
    if present and (leaving := [layout for plane, layout in installed_planes(host).items() if plane not in kept]):
        changes.report["answering_managers"] = {
            layout.plane: answering_managers(host, bound_guid(host, layout)) for layout in leaving
        }
    changes.notes += [fast_links.warning(instance.port) for instance in instances if instance.is_at_risk]
    plan_around_risky_starts(changes, instances, options)
    # Only now, since an option that waits for consent has been put back to what the file has.
    changes.report["instances"] = [instance.describe() for instance in instances]
    return changes


def plan_steps(changes: Changes, instances: list[Instance], not_to_start: list[Instance], options: Options) -> None:
    host, present = changes.host, options["state"] == "present"

    planes, records = installed_planes(host), ledger.recorded_planes(host)
    for plane in set(planes) - {instance.layout.plane for instance in instances}:
        if remove_plane(changes, planes[plane], options):
            records.pop(plane, None)
            del planes[plane]
    installed = not instances or host.has("opensm")
    if not installed:
        if PACKAGED_UNIT not in (layout.unit for layout in planes.values()):
            foreign.disarm(changes, PACKAGED_UNIT)
            # The package stays if a later step fails, and must not start a subnet manager at the next boot.
            changes.recovery.append(partial(host.symlink, f"{services.ADMIN_UNITS}/{PACKAGED_UNIT}", "/dev/null"))
        changes.add("install opensm", partial(package_manager(host).install, ["opensm"]))
    for instance in instances:  # While someone else's daemon still runs, so that a refusal does not interrupt it.
        if not options["allow_disruption"]:
            instance.keep_addressing(changes)
        instance.check_options(changes, installed)
    # Before any file is written: someone else's daemon may reread them at any sweep, and would log a new key.
    stopped_foreign = present and foreign.stop_daemons(changes)
    verbs = []
    for instance in instances:
        records[instance.layout.plane] = record = instance.ledger_to_store(changes, options["allow_disruption"])
        verbs.append(instance.write_files(changes, record, installed))
    changes.record(ledger.RECORD, {"planes": records} if records else None)
    if stopped_foreign:
        hand_over(changes, vacated_ports(host, instances), options["timeout"])
    if present:
        layouts = [*planes.values(), *(instance.layout for instance in instances)]
        guard_packaged_units(changes, [layout.unit for layout in layouts])
    elif not foreign.daemons(host) and not planes:
        release_packaged_units(changes)
    if host.booted:
        reload_systemd = partial(services.systemctl, host, "daemon-reload")
        if changes.steps and (not any(verbs) or not_to_start):
            changes.add("reload systemd", reload_systemd)
        changes.recovery.insert(0, reload_systemd)
        for instance, verb in zip(instances, verbs):
            if instance not in not_to_start:
                in_effect.plan_daemon(changes, instance, records[instance.layout.plane], verb, options)
