"""In which batches an upgrade takes the hosts that are due, and when the next may begin."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Collection, Mapping

from ....module_utils._core.names import name_a_few
from ..state import HostState, RunState, Stage, Upgrade
from .absence import excused_hosts
from .admission import is_fit
from .halting import halt
from .managers import masters_last
from .rolling import is_due_for_upgrade, why_a_drain_would_not_help
from .sparing import why_left_without_a_standby


def its_batch_has_not_begun(state: RunState, stage: Stage, host: HostState) -> str | None:
    if state.run.playbook != "upgrade":
        return None
    return None if state.upgrade.phase == "begun" and host.name in state.upgrade.batch else "its batch has not begun"


def why_not_drained(state: RunState, host: HostState) -> str | None:
    """A host that was refused its drain or its update stays refused, also if the cause has gone since."""
    if state.run.playbook != "upgrade" or (host.is_out_of_service and host.has_had_its_turn):
        return None
    return "no other subnet manager was known to work when it was to be drained and updated. Run upgrade again"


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


def starts_or_stops_a_manager(state: RunState, host: HostState) -> bool:
    """That takes site, which works out the partitions and the order."""
    named = {plane for plane, names in state.run.managers.items() if host.name in names}
    opensm = host.seen.drift.get("opensm")
    return named != host.seen.recorded_planes and bool(opensm and (opensm["changes"] or opensm["deferred"]))


def may_have_failed_before(state: RunState, host: HostState) -> bool:
    """Whether an earlier run may have left it drained, without this one being able to finish it."""
    return not host.sighting or (host.seen.upgrade_unfinished and not is_fit(state, "upgrade", host.name))


def batches_for(state: RunState, due: list[str]) -> list[list[str]]:
    """A batch that failed before comes first. The subnet managers come last, and singly."""
    unfinished = {name for name in due if state.hosts[name].seen.upgrade_unfinished}
    managers = masters_last(state, due)
    others = [name for name in due if name not in managers]
    batches = [[name for name in others if name in unfinished]]
    batches += [[name] for name in managers if name in unfinished]
    batches += in_batches([name for name in others if name not in unfinished], state.run.upgrade.batches)
    batches += [[name] for name in managers if name not in unfinished]
    return [batch for batch in batches if batch]


def why_untestable(state: RunState, due: list[str], down: set[str]) -> dict[str, str]:
    """By host, if every partner of one of its ports is down. Its batch would fail for that, and stay drained."""
    if not down:
        return {}
    plan = state.plan
    lost: dict[tuple[str, str | None, object], list[str]] = defaultdict(list)  # By host, plane and port.
    partnered = set()
    for network in plan.networks:
        full = [host for host, level in network.members.items() if level == "full"]
        up, gone = [host for host in full if host not in down], [host for host in full if host in down]
        for host in network.members.keys() & due:
            for port in plan.settings_of(host).ports_in(network).values() or [None]:
                if any(other != host for other in up):
                    partnered.add((host, network.plane, port))
                else:
                    lost[host, network.plane, port] += gone
    return {
        place[0]: f"it could be tested only with {name_a_few(partners)}, which cannot be reached"
        for place, partners in lost.items()
        if partners and place not in partnered
    }


def plan_upgrade(
    state: RunState, to_update: Collection[str] = (), for_site: Mapping[str, str] | None = None
) -> Upgrade:
    """An excused host is left to a later run, and so is one that only such hosts could stand in for or test.

    `to_update` have yet to get the site's update_tasks. `for_site` says by host why its interfaces cannot be rolled.
    """
    excused, for_site = set(excused_hosts(state)), for_site or {}
    hosts = [host for host in state.hosts.values() if host.name not in excused]
    if doubtful := [host.name for host in hosts if may_have_failed_before(state, host)]:
        remedy = "Mend that, or leave it out with --limit. fabric_max_down allows for hosts that are off"
        return Upgrade(refusal=f"an earlier batch may have failed on {name_a_few(doubtful)}. {remedy}")
    due = [host.name for host in hosts if is_due_for_upgrade(state, host, host.name in to_update)]
    if changing := [name for name in due if starts_or_stops_a_manager(state, state.hosts[name])]:
        return Upgrade(refusal=f"the model starts or stops a subnet manager on {name_a_few(changing)}. Run site first")
    if drained := [name for name in due if name in for_site and state.hosts[name].seen.upgrade_unfinished]:
        return Upgrade(refusal=f"{drained[0]} is still drained, and {for_site[drained[0]]}")
    spared, untestable = {}, why_untestable(state, due, excused)
    for host in (state.hosts[name] for name in due):
        reason = why_left_without_a_standby(state, host, excused) or untestable.get(host.name)
        reason = reason or for_site.get(host.name) or why_a_drain_would_not_help(state, host)
        if reason and not host.seen.upgrade_unfinished:
            spared[host.name] = reason
    return Upgrade(batches_for(state, [name for name in due if name not in spared]), spared=spared)


def hosts_of_the_batch(state: RunState) -> list[str]:
    """Without those that went down while they waited for it, and are excused."""
    excused = set(excused_hosts(state))
    return [name for name in state.upgrade.batch if name not in excused]


def was_upgraded(host: HostState) -> bool:
    """Whether it has had its turn and its stack. The model may leave the stack alone."""
    if "rdma_stack" in host.seen.drift or any(attempt.stage == "upgrade" for attempt in host.attempts):
        return host.has_finished("upgrade")
    return host.has_had_its_turn


def why_no_trial(state: RunState) -> str | None:
    """A small first batch is there to try the change, so a larger one must not take its place."""
    upgrade = state.upgrade
    begun, later = upgrade.batches[: upgrade.number + 1], upgrade.batches[upgrade.number + 1 :]
    if not later or len(later[0]) <= len(upgrade.batch):
        return None
    if any(was_upgraded(state.hosts[name]) for name in itertools.chain(*begun)):
        return None
    return f"{name_a_few(upgrade.batch)} went down before the change had been tried on any host. Run upgrade again"


def is_out_of_service(state: RunState, host: str) -> bool:
    return state.hosts[host].is_out_of_service


def may_begin_a_batch(state: RunState) -> bool:
    """Only once the one before is back in service, or the whole fleet could end up drained."""
    return state.upgrade.phase == "resumed"


def may_resume(state: RunState) -> bool:
    return state.upgrade.phase == "passed"


def marked_as_updated(state: RunState) -> list[str]:
    """Those whose mark may go, since the upgrade has reached its end. The next one then takes every host again."""
    if state.upgrade.refusal or halt(state) or not may_begin_a_batch(state):
        return []
    has_marked = bool(state.upgrade.update_checksum)
    hosts = [host for host in state.hosts.values() if host.sighting]
    return [host.name for host in hosts if host.seen.update_mark or (has_marked and host.has_had_its_turn)]
