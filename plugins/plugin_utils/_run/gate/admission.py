"""Who takes part in a stage. What is not known to be safe is not allowed."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from ....module_utils._subjects.table import SUBJECTS
from ..state import Conflict, HostState, RunState, Stage
from .moves import keeps_its_old_networks
from .outlook import outlook

Rule = Callable[[RunState, Stage, HostState], str | None]  # It gives the reason why not, or None.
STAGES_BEFORE: dict[Stage, tuple[str, ...]] = {
    "host": ("host",),
    "subnet_manager": ("host", "subnet_manager"),
    "ipoib": ("host", "subnet_manager", "ipoib"),
    "consumers": ("host", "subnet_manager", "ipoib", "consumers"),
    "upgrade": ("host", "subnet_manager", "ipoib", "consumers"),
}


def first_reason(rules: Iterable[Rule], state: RunState, stage: Stage, host: HostState) -> str | None:
    return next(filter(None, (rule(state, stage, host) for rule in rules)), None)


def must_agree_with_its_peers(state: RunState, stage: Stage, host: HostState) -> bool:
    """A running subnet manager takes its turn whatever else is wrong with its host, or it would freeze its plane."""
    return stage == "subnet_manager" and state.run.playbook in ("site", "drift") and bool(host.seen.manager_ports)


def has_not_answered(state: RunState, stage: Stage, host: HostState) -> str | None:
    return None if host.sighting else f"{host.name} could not be read"


def has_no_adapter(state: RunState, stage: Stage, host: HostState) -> str | None:
    if state.run.playbook == "teardown" or host.seen.can_have_a_device:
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
