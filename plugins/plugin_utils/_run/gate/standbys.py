"""Standbys that have a change which their master did not get, and how they give it up."""

from __future__ import annotations

from ....module_utils._core.shapes import ManagerInstance
from ....module_utils._host.opensm.ledger import checksum
from ....module_utils._subjects.opensm.options import InstanceOptions
from ..._partitions.delivery import as_options
from ..state import HostState, RunState


def hosts_in_turn(state: RunState) -> list[HostState]:
    """Those whose subnet managers were to change, in their order."""
    return [state.hosts[name] for name in state.partitioning.turns] if state.partitioning else []


def has_changed_its_manager(host: HostState) -> bool:
    has_changes = any(attempt.changes for attempt in host.attempts if attempt.stage == "subnet_manager")
    return has_changes and host.has_finished("subnet_manager")


def unchanged_masters(state: RunState, host: HostState) -> dict[str, str]:
    """By plane that this host is to manage, its master if that one's turn failed or never came."""
    masters = {}
    for other in hosts_in_turn(state):
        if other.name == host.name or other.has_finished("subnet_manager"):
            continue
        for port in other.seen.manager_ports:
            if port.is_master and port.plane and host.name in state.run.managers[port.plane]:
                masters[port.plane] = other.name
    return masters


def standbys_ahead(state: RunState) -> list[str]:
    if state.run.playbook != "site" or state.run.check_mode or not state.partitioning:
        return []
    changed = [host for host in hosts_in_turn(state) if has_changed_its_manager(host) and "opensm" in host.seen.drift]
    return [host.name for host in changed if unchanged_masters(state, host)]


def instance_on(host: HostState, plane: str) -> ManagerInstance | None:
    opensm = host.seen.drift.get("opensm")
    instances = opensm["result"].get("instances", []) if opensm else []
    return next((instance for instance in instances if instance["plane"] == plane), None)


def why_not_followed(host: HostState, plane: str, master: HostState) -> str | None:
    sighting = host.standby_check.looked_at.get(master.name)
    heard = [host.standby_check.heard.get(port.guid) for port in host.seen.manager_ports if port.plane == plane]
    states = [{manager["state"] for manager in managers} for managers in heard if managers is not None]
    if not sighting or not sighting.manages(plane) or any("master" not in found for found in states):
        return f"the subnet manager on {master.name} is not known to work"
    instance = instance_on(master, plane)
    if not instance or "options_in_file" not in instance or plane not in sighting.recorded_planes:
        return f"the configuration of {master.name} is not known"
    return f"{master.name} has other keys, which never leave a host" if instance["keys_differ"] else None


def why_not_realigned(state: RunState, host: HostState) -> str | None:
    """Why a standby keeps a change that its master lacks. Giving it up may restart it, so the master must work."""
    opensm, masters = host.seen.drift.get("opensm"), unchanged_masters(state, host)
    if not opensm:
        return "its configuration could not be read"
    if host.seen.mastered_ports:
        return "it is a master itself"
    if any(entry["needs"] == "disruption" for entry in opensm["pending"]):
        return "another change to it waits for consent"
    if not masters:
        return "no master is known to work with the old one"
    reasons = (why_not_followed(host, plane, state.hosts[master]) for plane, master in masters.items())
    return next(filter(None, reasons), None)


def like_its_master(state: RunState, standby: str, instance: InstanceOptions) -> InstanceOptions:
    """The standby's instance, with its unchanged master's settings and partitions. Port and priority stay."""
    plane = instance["plane"]
    master = unchanged_masters(state, state.hosts[standby]).get(plane)
    if not master:
        return instance
    ledger, theirs = state.surveys[master]["ledgers"][plane], instance_on(state.hosts[master], plane)
    return {
        **instance,
        "options": theirs["options_in_file"] if theirs else {},
        "partitions": as_options(ledger["partitions"]),
        "hosts": ledger["hosts"],
        "ledger_checksum": checksum(state.surveys[standby]["ledgers"].get(plane)),
        "confirm_guids": [],
    }
