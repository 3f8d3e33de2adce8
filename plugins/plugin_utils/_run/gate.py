"""Who may do what next, and why not. Every rule about halting, holding, order and sparing a subnet manager is here.

It only looks at the run's state. `decide` gives a play its hosts and batches, and `permit` is asked again for each
of a host's tasks. What is not known to be safe is not allowed.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from ...module_utils._core.names import name_a_few
from ...module_utils._core.shapes import ManagerInstance, SubjectDrift
from ...module_utils._core.types import ModuleName
from ...module_utils._subjects.table import SUBJECTS
from .misnamed_ports import Misnamed, misnamed
from .state import Conflict, HostState, ManagerPort, RunState, Sighting, Stage, Upgrade

Rule = Callable[[RunState, Stage, HostState], str | None]  # It gives the reason why not, or None.
STAGES_BEFORE: dict[Stage, tuple[str, ...]] = {
    "host": ("host",),
    "subnet_manager": ("host", "subnet_manager"),
    "ipoib": ("host", "subnet_manager", "ipoib"),
    "consumers": ("host", "subnet_manager", "ipoib", "consumers"),
    "upgrade": ("host", "subnet_manager", "ipoib", "consumers"),
}


@dataclass(frozen=True)
class Permit:
    modules: tuple[ModuleName, ...] = ()
    why_not: str | None = None  # Why it may run no module.
    spared: str | None = None  # Why they run without the user's consent to interrupt the host.


@dataclass(frozen=True)
class Decision:
    batches: list[list[str]]
    why_not: dict[str, str] = field(default_factory=dict)  # By host.


def decide(state: RunState, stage: Stage) -> Decision:
    if reason := halt(state):
        return Decision([], dict.fromkeys(state.host_names, reason))
    if stage == "upgrade":
        return Decision(state.upgrade.batches)
    if stage == "realign":
        return Decision([[name] for name in standbys_ahead(state)])
    hosts = list(state.hosts.values())
    why_not = {host.name: why for host in hosts if (why := first_reason(ADMISSION, state, stage, host))}
    due = [host.name for host in hosts if host.name not in why_not and due_modules(state, stage, host)]
    singly: list[str] = []
    if stage == "host":
        singly = masters_last(state, [name for name in due if goes_alone(state, stage, state.hosts[name])])
    elif stage == "subnet_manager" and state.partitioning:
        singly = [name for name in state.partitioning.turns if name in due]
    # A host that takes over another's address comes after that one.
    last = [name for name in due if stage == "ipoib" and conflicts_of(state, name)]
    apart = {*singly, *last}
    together = [name for name in due if name not in apart]
    return Decision([batch for batch in [*([name] for name in singly), together, last] if batch], why_not)


def goes_alone(state: RunState, stage: Stage, host: HostState) -> bool:
    return stage == "host" and state.run.consent.to_interrupt and bool(seen(host).manager_ports)


def permit(state: RunState, stage: Stage, name: str) -> Permit:
    host = state.hosts[name]
    if stage == "realign":
        reason = why_not_realigned(state, host)
        return Permit(why_not=reason) if reason else Permit(("opensm",))
    if reason := first_reason((*ADMISSION, *AT_ITS_TURN), state, stage, host):
        return Permit(why_not=reason)
    spared = first_reason(SPARING, state, stage, host) if may_be_interrupted_in(state, stage) else None
    if spared and stage == "upgrade":  # An upgrade that cannot load its driver must not begin.
        return Permit(why_not=spared)
    return Permit(due_modules(state, stage, host), spared=spared)


def first_reason(rules: Iterable[Rule], state: RunState, stage: Stage, host: HostState) -> str | None:
    return next(filter(None, (rule(state, stage, host) for rule in rules)), None)


def seen(host: HostState) -> Sighting:
    """Of a host that has not answered, nothing is known to run or to be due."""
    return host.sighting or Sighting()


# What a survey's differences and errors mean


class Refusal(NamedTuple):
    module: ModuleName
    message: str
    stops_all_hosts: bool = False


@dataclass
class Outlook:
    due: list[ModuleName] = field(default_factory=list)
    refusals: list[Refusal] = field(default_factory=list)  # No step of this run or a later one can cure these.
    postponed: list[Refusal] = field(default_factory=list)  # A step that waits for the user may cure these.
    deferred: list[Refusal] = field(default_factory=list)  # Check mode cannot know whether these would be cured.


def will_act(state: RunState, drift: SubjectDrift) -> bool:
    reboots = state.run.consent.allow_reboot and any(entry["needs"] == "reboot" for entry in drift["pending"])
    return bool(drift["changes"] or drift["deferred"] or reboots)


def outlook(state: RunState, host: HostState) -> Outlook:
    """New devices give every later module a new host to look at, and new partitions do so for the interfaces."""
    result, sighting = Outlook(), seen(host)
    devices_will_change = devices_wait_for_consent = False
    for module, subject in SUBJECTS.items():
        drift = sighting.drift.get(module)
        if drift is None:
            continue
        if subject.follows_the_fabric and ("ipoib" in result.due or fabric_changes(state) > sighting.fabric_changes):
            result.due.append(module)
        elif not drift["error"]:
            if will_act(state, drift) or (devices_will_change and subject.needs_devices):
                result.due.append(module)
        elif devices_will_change and subject.needs_devices:
            result.due.append(module)
        elif subject.stage in ("ipoib", "consumers") and fabric_changes(state) > sighting.fabric_changes:
            if state.run.check_mode:
                result.deferred.append(Refusal(module, drift["error"]))
            else:
                result.due.append(module)
        elif devices_wait_for_consent and subject.needs_devices:
            result.postponed.append(Refusal(module, drift["error"]))
        else:
            result.refusals.append(Refusal(module, drift["error"], stops_all_hosts=drift["unfit"]))
        if subject.brings_devices:
            devices_will_change |= will_act(state, drift)
            devices_wait_for_consent |= any(entry["needs"] != "attention" for entry in drift["pending"])
    return result


def due_modules(state: RunState, stage: Stage, host: HostState) -> tuple[ModuleName, ...]:
    if stage == "upgrade":
        return ("hca_firmware", "rdma_stack") if is_to_be_flashed(state, host) else ("rdma_stack",)
    if stage == "subnet_manager" and state.partitioning and host.name in state.partitioning.outdated:
        return ("opensm",)
    if stage == "ipoib" and state.partitioning and host.name in state.partitioning.moving:
        return ("ipoib",)
    return tuple(module for module in outlook(state, host).due if SUBJECTS[module].stage == stage)


def fabric_changes(state: RunState) -> int:
    """How many subnet managers' turns may have changed what the ports hold."""
    turns = state.partitioning.turns if state.partitioning else []
    on_ufm = bool(state.ufm_changes)
    return on_ufm + sum(
        attempt.stage == "subnet_manager" and (bool(attempt.changes) or not attempt.succeeded)
        for name in turns
        for attempt in state.hosts[name].attempts
    )


def needs_a_survey(state: RunState, host: HostState) -> bool:
    if host.is_stale or not host.sighting or state.run.check_mode:
        return host.is_stale
    return fabric_changes(state) > host.sighting.fabric_changes


# What stops all hosts


def misnamed_ports(state: RunState) -> list[Misnamed]:
    return misnamed(state, lambda host: [refusal.module for refusal in outlook(state, host).refusals])


def halt(state: RunState) -> str | None:
    """A model that one host cannot follow is wrong, and no host changes any further for it."""
    unfit = [
        host.name
        for host in state.hosts.values()
        if any(refusal.stops_all_hosts for refusal in outlook(state, host).refusals)
    ]
    if state.partitioning:
        unfit += state.partitioning.refusals
    unfit = list(dict.fromkeys([*unfit, *(host for port in misnamed_ports(state) for host in port.hosts)]))
    return f"{name_a_few(unfit)} cannot do what the model asks" if unfit else None


# Who takes part in a stage


def must_agree_with_its_peers(state: RunState, stage: Stage, host: HostState) -> bool:
    """A running subnet manager takes its turn whatever else is wrong with its host, or it would freeze its plane."""
    return stage == "subnet_manager" and state.run.playbook in ("site", "drift") and bool(seen(host).manager_ports)


def has_not_answered(state: RunState, stage: Stage, host: HostState) -> str | None:
    return None if host.sighting else f"{host.name} could not be read"


def has_no_adapter(state: RunState, stage: Stage, host: HostState) -> str | None:
    if state.run.playbook == "teardown" or seen(host).can_have_a_device:
        return None
    return f"{host.name} has no adapter"


def has_failed(state: RunState, stage: Stage, host: HostState) -> str | None:
    failures = host.failures
    if must_agree_with_its_peers(state, stage, host):
        failures = tuple(failure for failure in failures if failure.stage == stage)
    return f"{host.name} has failed in {failures[0].step}" if failures else None


def refuses_a_step(state: RunState, stage: Stage, host: HostState) -> str | None:
    """An error stops its own stage and the later ones. So the interfaces' never keeps the managers from mending it."""
    stages = (stage,) if must_agree_with_its_peers(state, stage, host) else STAGES_BEFORE[stage]
    errors = outlook(state, host)
    of_its_manager = [entry for entry in errors.postponed if SUBJECTS[entry.module].stage == stage == "subnet_manager"]
    for refusal in errors.refusals + of_its_manager:
        if SUBJECTS[refusal.module].stage in stages or state.run.playbook == "teardown":
            return f"{host.name} refuses {refusal.module}"
    return None


def partitions_are_not_worked_out(state: RunState, stage: Stage, host: HostState) -> str | None:
    """That step also finds duplicate addresses. An upgrade keeps the partitions and addresses that there are."""
    needs_them = stage == "subnet_manager" or (stage == "ipoib" and state.run.playbook == "site")
    if needs_them and state.run.playbook != "upgrade" and not state.partitioning:
        return "the partitions have not been worked out"
    return None


def its_plane_is_held(state: RunState, stage: Stage, host: HostState) -> str | None:
    return state.partitioning.held.get(host.name) if stage == "subnet_manager" and state.partitioning else None


def conflicts_of(state: RunState, name: str) -> list[Conflict]:
    return state.partitioning.conflicts.get(name, []) if state.partitioning else []


def its_address_is_taken(state: RunState, stage: Stage, host: HostState) -> str | None:
    """Unless its holder is sure to give it up, which may depend on another host in turn."""
    if stage != "ipoib":
        return None
    for conflict in conflicts_of(state, host.name):
        chain, holders = [conflict], {host.name}
        while chain:
            link = chain.pop()
            if not link.is_to_go or not is_fit(state, stage, link.holder) or keeps_its_old_networks(state, link.holder):
                return conflict.message
            if link.holder not in holders:
                holders.add(link.holder)
                chain += conflicts_of(state, link.holder)
    return None


FITNESS: tuple[Rule, ...] = (has_not_answered, has_no_adapter, has_failed, refuses_a_step)
ADMISSION: tuple[Rule, ...] = (*FITNESS, partitions_are_not_worked_out, its_plane_is_held, its_address_is_taken)


def is_fit(state: RunState, stage: Stage, name: str) -> bool:
    return name in state.hosts and not first_reason(FITNESS, state, stage, state.hosts[name])


# Whose turn may go ahead


def has_finished(host: HostState, stage: Stage) -> bool:
    attempts = [attempt for attempt in host.attempts if attempt.stage == stage]
    has_failed_there = any(failure.stage == stage for failure in host.failures)
    return bool(attempts) and all(attempt.succeeded for attempt in attempts) and not has_failed_there


def an_earlier_manager_failed(state: RunState, stage: Stage, host: HostState) -> str | None:
    """The same change may break the next one. A plane that had no manager has nothing to lose, and goes on."""
    partitioning = state.partitioning
    if stage != "subnet_manager" or not partitioning or host.name not in partitioning.turns:
        return None
    at_stake = planes_of(state, host) & partitioning.managed_planes
    for name in partitioning.turns[: partitioning.turns.index(host.name)]:
        if at_stake & planes_of(state, state.hosts[name]) and not has_finished(state.hosts[name], stage):
            return f"the subnet manager on {name} did not finish its change"
    return None


def its_batch_has_not_begun(state: RunState, stage: Stage, host: HostState) -> str | None:
    if state.run.playbook != "upgrade":
        return None
    return None if state.upgrade.phase == "begun" and host.name in state.upgrade.batch else "its batch has not begun"


AT_ITS_TURN: tuple[Rule, ...] = (an_earlier_manager_failed, its_batch_has_not_begun)


# Who is not interrupted, even with consent


def may_be_interrupted_in(state: RunState, stage: Stage) -> bool:
    return stage in ("host", "upgrade") and state.run.consent.to_interrupt and state.run.playbook != "teardown"


def other_managers(state: RunState, host: HostState, port: ManagerPort) -> list[tuple[str, str]]:
    """The planes and hosts that the model names to do this port's work too."""
    planes = [port.plane] if port.plane else list(state.run.managers)
    return [(plane, name) for plane in planes for name in state.run.managers[plane] if name != host.name]


def witnesses(state: RunState, stage: Stage, name: str) -> list[str]:
    """Who must be asked just before this host may be interrupted: the other managers, and then its own ports."""
    host = state.hosts[name]
    if stage == "realign":
        return [*dict.fromkeys(unchanged_masters(state, host).values()), name] if host.sighting else []
    if not may_be_interrupted_in(state, stage) or not is_fit(state, stage, name):
        return []
    others = [other for port in seen(host).manager_ports for _plane, other in other_managers(state, host, port)]
    if not seen(host).manager_ports or not (others or state.run.partial_inventory):
        return []
    return [*(other for other in dict.fromkeys(others) if other in state.hosts and state.hosts[other].sighting), name]


def another_is_heard(host: HostState, port: ManagerPort) -> bool | None:
    """None if the fabric could not be asked."""
    heard = host.standby_check.heard.get(port.guid)
    if heard is None:
        return None
    return any(other["guid"] != port.guid and other["state"] in ("master", "standby") for other in heard)


def another_was_seen(state: RunState, host: HostState, port: ManagerPort) -> bool:
    looked_at = host.standby_check.looked_at
    return any(
        name in looked_at and looked_at[name].manages(plane) for plane, name in other_managers(state, host, port)
    )


def is_the_last_working_manager(state: RunState, stage: Stage, host: HostState) -> str | None:
    """A plane's only named manager has no other way to change, so there consent is enough."""
    for port in seen(host).manager_ports:
        others = [name for _plane, name in other_managers(state, host, port)]
        if not port.is_active or not (others or state.run.partial_inventory):
            continue
        heard = another_is_heard(host, port)
        some_are_outside = state.run.partial_inventory or any(name not in state.hosts for name in others)
        if (another_was_seen(state, host, port) and heard is not False) or (some_are_outside and heard):
            continue
        who = name_a_few(others) or "another"
        return (
            f"{host.name} is the last subnet manager that is known to work. "
            f"Run again with {who} working and in the run, or take that out of the model's subnet managers"
        )
    return None


def could_not_rejoin(state: RunState, stage: Stage, host: HostState) -> str | None:
    """An Active port works on without a subnet manager, but does not come back without one."""
    if not seen(host).has_an_active_port:
        return None
    for plane in sorted(host.planes):
        named = state.run.managers.get(plane, [])
        if not named or host.name in named or any(name not in state.hosts for name in named):
            continue
        if not any(seen(state.hosts[name]).manages(plane) for name in named):
            return f"no subnet manager of plane {plane} was known to work. Run again once {name_a_few(named)} runs one"
    return None


SPARING: tuple[Rule, ...] = (is_the_last_working_manager, could_not_rejoin)


def has_its_partitions(state: RunState, plane: str) -> bool:
    """Whether the plane's managers now hold what was worked out for them."""
    partitioning = state.partitioning
    if not partitioning:
        return False
    if plane in partitioning.ufm_planes:
        outcome = state.ufm_outcomes.get(plane)
        return not partitioning.ufm_planes[plane] or bool(outcome and not outcome.is_halfway and not outcome.error)
    outdated = [state.hosts[name] for name in state.run.managers.get(plane, []) if name in partitioning.outdated]
    return plane in partitioning.whole_planes and all(has_finished(host, "subnet_manager") for host in outdated)


def planes_not_yet_left(state: RunState) -> list[str]:
    """Those on which a host that is to join a tenant on a UFM may still be in its old one."""
    failed = [plane for plane, outcome in state.ufm_outcomes.items() if outcome.error]
    to_leave = state.partitioning.to_leave_first if state.partitioning else set()
    return failed + [
        plane for plane in sorted(to_leave - set(state.ufm_outcomes)) if not has_its_partitions(state, plane)
    ]


def keeps_its_old_networks(state: RunState, name: str) -> str | None:
    """Say why, if it does. A host that moves to a partition which it cannot join yet would be left with neither."""
    allotment = state.allotments.get(name)
    if not allotment or not allotment.change_of_networks or not state.run.consent.allow_disruption:
        return None
    for network, plane in allotment.change_of_networks.awaited.items():
        if network in allotment.barred or not has_its_partitions(state, plane):
            return (
                f"{name} keeps its interface on {name_a_few(allotment.change_of_networks.old)} until it can join "
                f"{network}, and none of its others is interrupted either. Run site with it and every subnet manager"
            )
    return None


# Which planes' subnet managers change, and in which order


class PlaneKnowledge(NamedTuple):
    is_live: bool  # Some port is Active.
    has_a_current_ledger: bool
    unknown_members: list[str]  # Nobody has ever seen their GUIDs.


def absent_managers(state: RunState, plane: str) -> list[str]:
    return [name for name in state.run.managers[plane] if not is_fit(state, "subnet_manager", name)]


def planes_of(state: RunState, host: HostState) -> set[str]:
    """Those that it is to manage, or manages now. A manager that is not ours may be on any."""
    named = {plane for plane, names in state.run.managers.items() if host.name in names}
    if not seen(host).manager_ports:
        return named
    known = named | (seen(host).recorded_planes & set(state.run.managers))
    return known or set(state.run.managers)


def managing_hosts(state: RunState, plane: str) -> list[str]:
    hosts = [host for host in state.hosts.values() if host.sighting]
    return [host.name for host in hosts if plane in planes_of(state, host) or plane in seen(host).recorded_planes]


def planes_with_a_manager(state: RunState) -> set[str]:
    return {
        plane
        for host in state.hosts.values()
        for port in seen(host).manager_ports
        for plane in ([port.plane] if port.plane else planes_of(state, host))
    }


def why_held(state: RunState, plane: str, knowledge: PlaneKnowledge) -> str | None:
    """A plane's running managers must agree when one takes over, so all of them change, or none."""
    named = state.run.managers[plane]
    for host in (state.hosts[name] for name in named if name in state.hosts):
        opensm = seen(host).drift.get("opensm")
        if opensm and any(entry["needs"] == "adopt" for entry in opensm["pending"]):
            return f"{host.name} waits for fabric_adopt"
        if seen(host).manager_ports and (reason := first_reason(FITNESS, state, "subnet_manager", host)):
            return reason
    if absent_managers(state, plane) == named:
        return f"this run cannot change {name_a_few(named)}"
    unread = [name for name in named if name not in state.hosts or not state.hosts[name].sighting]
    if knowledge.is_live and not knowledge.has_a_current_ledger and (unread or knowledge.unknown_members):
        return (
            "the fabric is running, and no ledger in reach tells what its partitions hold. "
            f"Include {name_a_few(unread or knowledge.unknown_members)} in the run"
        )
    return None


def held_planes(state: RunState, planes: dict[str, PlaneKnowledge], held_already: dict[str, str]) -> dict[str, str]:
    """Give the reasons, by plane. A host changes all its managers in one step, so a hold spreads through it."""
    held = {plane: reason for plane, knowledge in planes.items() if (reason := why_held(state, plane, knowledge))}
    held.update(held_already)
    hosts = {
        plane: {name for name in managing_hosts(state, plane) if is_fit(state, "subnet_manager", name)}
        for plane in {*planes, *held}
    }
    spreading = list(held)
    while spreading:
        plane = spreading.pop()
        for other in planes:
            if other not in held and (shared := hosts[other] & hosts[plane]):
                held[other] = f"{min(shared)} also manages plane {plane}, which stays as it is"
                spreading.append(other)
    return held


def ufm_planes_to_change(state: RunState) -> list[str]:
    if not state.partitioning or state.run.playbook not in ("site", "teardown") or halt(state):
        return []
    return list(state.partitioning.ufm_planes)


class StandIn(NamedTuple):
    host: str  # The highest manager that takes part.
    stale: list[str]  # The higher ones, which would bring back the partitions that they had when last reached.
    held_back: list[str]  # Only the first of all is sure never to have had a stand-in's priority itself.


def stand_in(state: RunState, plane: str, managers_change: bool, interfaces_change: bool) -> StandIn:
    """New interfaces count too: they may rely on a change that an earlier run made on the standby alone."""
    named, absent = state.run.managers[plane], absent_managers(state, plane)
    present = [state.hosts[name] for name in named if name not in absent]
    known_stale = {name for host in present for name in seen(host).stands_in_for.get(plane, [])}
    has_taken_over = any(
        port.plane == plane and port.is_master for host in present for port in seen(host).manager_ports
    )

    def misses_a_change(name: str) -> bool:
        if name not in state.hosts:  # One outside the run that is master is left to be that.
            return has_taken_over and (managers_change or interfaces_change)
        sighting = state.hosts[name].sighting
        if sighting and plane not in sighting.recorded_planes:
            return False
        return managers_change or (interfaces_change and has_taken_over)

    higher = named[: named.index(present[0].name)]
    stale = [name for name in higher if name in known_stale or misses_a_change(name)]
    return StandIn(present[0].name, stale, [name for name in stale if name == named[0]])


def masters_last(state: RunState, names: Iterable[str]) -> list[str]:
    """Those that run a subnet manager."""
    running = [name for name in names if seen(state.hosts[name]).manager_ports]
    return sorted(running, key=lambda name: seen(state.hosts[name]).mastered_ports)


def manager_turns(state: RunState) -> list[str]:
    """Standbys before masters, and a stand-in after those that it holds back. Those that stop come last."""
    due = [name for batch in decide(state, "subnet_manager").batches for name in batch]
    named = [name for name in dict.fromkeys(itertools.chain(*state.run.managers.values())) if name in due]
    sightings = {name: seen(state.hosts[name]) for name in named}
    named.sort(key=lambda name: (bool(sightings[name].stands_in_for), sightings[name].mastered_ports))
    return named + masters_last(state, sorted(set(due) - set(named)))


# Standbys that have a change which their master did not get


def has_changed_its_manager(host: HostState) -> bool:
    has_changes = any(attempt.changes for attempt in host.attempts if attempt.stage == "subnet_manager")
    return has_changes and has_finished(host, "subnet_manager")


def unchanged_masters(state: RunState, host: HostState) -> dict[str, str]:
    """By plane that this host is to manage, its master if that one's turn failed or never came."""
    turns = [state.hosts[name] for name in state.partitioning.turns] if state.partitioning else []
    return {
        port.plane: other.name
        for other in turns
        if other.name != host.name and not has_finished(other, "subnet_manager")
        for port in seen(other).manager_ports
        if port.is_master and port.plane and host.name in state.run.managers[port.plane]
    }


def standbys_ahead(state: RunState) -> list[str]:
    if state.run.playbook != "site" or state.run.check_mode or not state.partitioning:
        return []
    turns = [state.hosts[name] for name in state.partitioning.turns]
    changed = [host for host in turns if has_changed_its_manager(host) and "opensm" in seen(host).drift]
    return [host.name for host in changed if unchanged_masters(state, host)]


def instance_on(host: HostState, plane: str) -> ManagerInstance | None:
    opensm = seen(host).drift.get("opensm")
    instances = opensm["result"].get("instances", []) if opensm else []
    return next((instance for instance in instances if instance["plane"] == plane), None)


def why_not_followed(host: HostState, plane: str, master: HostState) -> str | None:
    sighting = host.standby_check.looked_at.get(master.name)
    heard = [host.standby_check.heard.get(port.guid) for port in seen(host).manager_ports if port.plane == plane]
    states = [{manager["state"] for manager in managers} for managers in heard if managers is not None]
    if not sighting or not sighting.manages(plane) or any("master" not in found for found in states):
        return f"the subnet manager on {master.name} is not known to work"
    instance = instance_on(master, plane)
    if not instance or "options_in_file" not in instance or plane not in sighting.recorded_planes:
        return f"the configuration of {master.name} is not known"
    return f"{master.name} has other keys, which never leave a host" if instance["keys_differ"] else None


def why_not_realigned(state: RunState, host: HostState) -> str | None:
    """It may be restarted and lose partitions, so its host must be master of no plane, beside one that works."""
    opensm, masters = seen(host).drift.get("opensm"), unchanged_masters(state, host)
    if not opensm:
        return "its configuration could not be read"
    if seen(host).mastered_ports:
        return "it is a master itself"
    if any(entry["needs"] == "disruption" for entry in opensm["pending"]):
        return "another change to it waits for consent"
    if not masters:
        return "no master is known to work with the old one"
    reasons = (why_not_followed(host, plane, state.hosts[master]) for plane, master in masters.items())
    return next(filter(None, reasons), None)


def fate_of_its_change(state: RunState, host: HostState) -> str:
    if has_finished(host, "realign"):
        return f"{host.name} had changed before it, and agrees with the master again."
    reason = why_not_realigned(state, host) if "opensm" in seen(host).drift else None
    since = f", since {reason}" if reason else ""
    return f"{host.name} changed before it, and keeps the new configuration{since}. A failover may change the fabric."


def managers_left_alone(state: RunState) -> str | None:
    """Say what a failed turn has left behind."""
    turns = [state.hosts[name] for name in state.partitioning.turns] if state.partitioning else []
    left = [host for host in turns if an_earlier_manager_failed(state, "subnet_manager", host)]
    failed = [host for host in turns if any(failure.stage == "subnet_manager" for failure in host.failures)]
    if not failed or not state.partitioning or not planes_of(state, failed[0]) & state.partitioning.managed_planes:
        return None
    sentences = [f"The subnet manager on {failed[0].name} failed."]
    before = [host for host in turns[: turns.index(failed[0])] if planes_of(state, host) & planes_of(state, failed[0])]
    sentences += [fate_of_its_change(state, host) for host in before if has_changed_its_manager(host)]
    if left:
        sentences.append(f"{name_a_few(host.name for host in left)} stayed unchanged.")
    return " ".join(sentences)


# Upgrading


def in_batches(hosts: list[str], sizes: list[str]) -> list[list[str]]:
    """As Ansible's serial does: the last size repeats."""
    batches, rest = [], hosts
    for size in itertools.chain(sizes, itertools.repeat(sizes[-1])):
        if not rest:
            break
        count = max(len(hosts) * int(size[:-1]) // 100, 1) if size.endswith("%") else int(size)
        batches.append(rest[:count])
        rest = rest[count:]
    return batches


def firmware_needs(host: HostState) -> set[str]:
    firmware = seen(host).drift.get("hca_firmware")
    return {entry["needs"] for entry in firmware["pending"]} if firmware else set()


def is_to_be_flashed(state: RunState, host: HostState) -> bool:
    return state.run.consent.allow_flash and "flash" in firmware_needs(host)


def is_to_be_reset(state: RunState, host: HostState) -> bool:
    return state.run.consent.allow_reboot and "reboot" in firmware_needs(host)


def is_due_for_upgrade(state: RunState, host: HostState) -> bool:
    stack = seen(host).drift.get("rdma_stack")
    if not stack or not is_fit(state, "upgrade", host.name):
        return False
    has_new_firmware = is_to_be_flashed(state, host) or is_to_be_reset(state, host)
    return seen(host).upgrade_unfinished or has_new_firmware or bool(stack["changes"] or stack["pending"])


def starts_or_stops_a_manager(state: RunState, host: HostState) -> bool:
    """That takes site, which works out the partitions and the order."""
    named = {plane for plane, names in state.run.managers.items() if host.name in names}
    opensm = seen(host).drift.get("opensm")
    return named != seen(host).recorded_planes and bool(opensm and (opensm["changes"] or opensm["deferred"]))


def plan_upgrade(state: RunState) -> Upgrade:
    """A batch that failed before comes first. The subnet managers come last, and singly."""
    hosts = list(state.hosts.values())
    unfinished = {host.name for host in hosts if seen(host).upgrade_unfinished}
    doubtful = [
        host.name
        for host in hosts
        if not host.sighting or (host.name in unfinished and not is_fit(state, "upgrade", host.name))
    ]
    due = [host.name for host in hosts if is_due_for_upgrade(state, host)]
    if doubtful:
        remedy = "Mend that, or leave it out with --limit"
        return Upgrade(refusal=f"an earlier batch may have failed on {name_a_few(doubtful)}. {remedy}")
    if changing := [name for name in due if starts_or_stops_a_manager(state, state.hosts[name])]:
        return Upgrade(refusal=f"the model starts or stops a subnet manager on {name_a_few(changing)}. Run site first")
    managers = masters_last(state, due)
    others = [name for name in due if name not in managers]
    batches = [
        [name for name in others if name in unfinished],
        *([name] for name in managers if name in unfinished),
        *in_batches([name for name in others if name not in unfinished], state.run.upgrade.batches),
        *([name] for name in managers if name not in unfinished),
    ]
    notes = [
        f"{named[0]} is the only subnet manager of plane {plane}. "
        "While it is upgraded, no port can join and no new path can be found."
        for plane, named in state.run.managers.items()
        if len(named) == 1 and named[0] in managers
    ]
    return Upgrade([batch for batch in batches if batch], notes=notes)


def may_begin_a_batch(state: RunState) -> bool:
    """Only once the one before is back in service, or the whole fleet could end up drained."""
    return state.upgrade.phase == "resumed"


def may_resume(state: RunState) -> bool:
    return state.upgrade.phase == "passed"
