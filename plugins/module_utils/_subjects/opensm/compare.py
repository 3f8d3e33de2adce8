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


def leaving_planes(host: Host, instances: list[Instance]) -> list[Layout]:
    wanted = {instance.layout.plane for instance in instances}
    return [layout for plane, layout in installed_planes(host).items() if plane not in wanted]


def vacated_ports(host: Host, instances: list[Instance]) -> list[Port]:
    """The ports where someone else's daemon is master, and none of the collection's takes its place."""
    wanted = {instance.port["guid"] for instance in instances}
    installed = {bound_guid(host, layout) for layout in installed_planes(host).values()}
    return [port for port in mastered_ports(host) if port["guid"] not in wanted | installed]


def remove_plane(changes: Changes, layout: Layout, options: Options) -> bool:
    """Stop a plane's subnet manager and remove its files. False if that must wait for consent."""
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


def refuse_shared_port(instances: list[Instance]) -> None:
    guids = [instance.port["guid"] for instance in instances]
    if len(set(guids)) < len(guids):
        raise FabricError(
            f"Two planes have their subnet manager on one port ({', '.join(guids)}). Set each one's port."
        )


def refuse_renamed_plane(host: Host, instances: list[Instance]) -> None:
    plane_of_port = {instance.port["guid"]: instance.layout.plane for instance in instances}
    for layout in leaving_planes(host, instances):
        guid = bound_guid(host, layout)
        if guid in plane_of_port:
            raise Unfit(
                f"Port {guid} manages plane {layout.plane}, and under the name {plane_of_port[guid]} the ledger of its "
                f"members would be lost. Keep the name {layout.plane}."
            )


def refuse_omni_path_manager(host: Host) -> None:
    for unit in OMNI_PATH_UNITS:
        if services.has_processes(host, unit) or (services.enabling_links(host, unit) and host.exists("/etc/opa-fm")):
            raise FabricError(f"This host has the Omni-Path fabric manager ({unit}). opensm needs another host.")


def obstacles(host: Host, instances: list[Instance], options: Options) -> list[Pending]:
    """What waits for consent because it is someone else's. Any of it holds back every step."""
    daemons = foreign.daemons(host)
    theirs = [f"{foreign.describe(process)} was not started by the collection" for process in daemons]
    for instance in instances:
        if obstacle := instance.obstacle():
            theirs.append(obstacle)
    if theirs and not options["adopt"]:
        return [{"what": what, "needs": "adopt"} for what in theirs]
    if not daemons or options["allow_disruption"]:
        return []
    found: list[Pending] = []
    for port in vacated_ports(host, instances):
        if not has_successor(host, port):
            what = f"the subnet manager on port {label(port)} is its subnet's only one, and keeps running"
            found.append({"what": what, "needs": "disruption"})
    return found


def hold_risky_starts(changes: Changes, instances: list[Instance]) -> list[Instance]:
    """Note each instance whose start needs consent as pending, and give those."""
    held = []
    for instance in instances:
        if risk := instance.risky_start():
            changes.pending.append(risk)
            held.append(instance)
    return held


def plan_around_risky_starts(changes: Changes, instances: list[Instance], options: Options) -> None:
    is_obstructed = bool(changes.pending)
    held = [] if options["allow_disruption"] else hold_risky_starts(changes, instances)
    if is_obstructed:
        return
    # A new one gets no files, since its unit would start at the next boot. An old one's files must stay current.
    ready = [instance for instance in instances if not (instance.is_new and instance in held)]
    if held and not ready:
        return
    # Someone else's daemons are stopped all together, so with those one plane that waits holds the others.
    if held and foreign.daemons(changes.host):
        return
    plan_steps(changes, ready, held, options)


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


def install_opensm(changes: Changes, planes: dict[str, Layout]) -> None:
    """Install the package, with its own unit masked unless that is one of the planes'."""
    host = changes.host
    if PACKAGED_UNIT not in (layout.unit for layout in planes.values()):
        foreign.disarm(changes, PACKAGED_UNIT)
        # The package stays if a later step fails, and must not start a subnet manager at the next boot.
        changes.recovery.append(partial(host.symlink, f"{services.ADMIN_UNITS}/{PACKAGED_UNIT}", "/dev/null"))
    changes.add("install opensm", partial(package_manager(host).install, ["opensm"]))


def plan_steps(changes: Changes, instances: list[Instance], not_to_start: list[Instance], options: Options) -> None:
    host, present = changes.host, options["state"] == "present"
    planes, records = installed_planes(host), ledger.recorded_planes(host)
    for layout in leaving_planes(host, instances):
        if remove_plane(changes, layout, options):
            records.pop(layout.plane, None)
            del planes[layout.plane]

    installed = not instances or host.has("opensm")
    if not installed:
        install_opensm(changes, planes)
    for instance in instances:  # While someone else's daemon still runs, so that a refusal does not interrupt it.
        if not options["allow_disruption"]:
            instance.keep_addressing(changes)
        instance.check_options(changes, installed)

    # Before any file is written: someone else's daemon may reread them at any sweep, and would log a new key.
    stopped_foreign = present and foreign.stop_daemons(changes)
    verbs: dict[Instance, str | None] = {}
    for instance in instances:
        records[instance.layout.plane] = record = instance.ledger_to_store(changes, options["allow_disruption"])
        verbs[instance] = instance.write_files(changes, record, installed)
    changes.record(ledger.RECORD, {"planes": records} if records else None)
    if stopped_foreign:
        hand_over(changes, vacated_ports(host, instances), options["timeout"])

    if present:
        layouts = [*planes.values(), *(instance.layout for instance in instances)]
        guard_packaged_units(changes, [layout.unit for layout in layouts])
    elif not foreign.daemons(host) and not planes:
        release_packaged_units(changes)

    if not host.booted:
        return
    reload_systemd = partial(services.systemctl, host, "daemon-reload")
    if changes.steps and (not any(verbs.values()) or not_to_start):  # Telling a daemon includes it.
        changes.add("reload systemd", reload_systemd)
    changes.recovery.insert(0, reload_systemd)
    for instance, verb in verbs.items():
        if instance not in not_to_start:
            in_effect.plan_daemon(changes, instance, records[instance.layout.plane], verb, options)


def compare(host: Host, options: Options) -> Changes:
    present = options["state"] == "present"
    wanted = read_instances(options) if present else []
    facts = read_links(host) if wanted and host.booted else no_links()
    changes, instances = Changes(host), [Instance(host, entry, facts) for entry in wanted]
    refuse_shared_port(instances)
    refuse_renamed_plane(host, instances)
    if instances:
        refuse_omni_path_manager(host)
    if present:
        changes.pending += obstacles(host, instances, options)
        if leaving := leaving_planes(host, instances):
            changes.report["answering_managers"] = {
                layout.plane: answering_managers(host, bound_guid(host, layout)) for layout in leaving
            }
    changes.notes += [fast_links.warning(instance.port) for instance in instances if instance.is_at_risk]
    plan_around_risky_starts(changes, instances, options)
    # Only now, since an option that waits for consent has been put back to what the file has.
    changes.report["instances"] = [instance.describe() for instance in instances]
    return changes
