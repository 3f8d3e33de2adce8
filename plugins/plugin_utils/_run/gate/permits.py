"""Who may do what next, and why not: the rules of this folder, put together. They only look at the run's state."""

from __future__ import annotations

import itertools
from dataclasses import dataclass, field

from ....module_utils._core.types import ModuleName
from ....module_utils._subjects.table import SUBJECTS
from ..state import HostState, RunState, Stage
from .admission import ADMISSION, Rule, conflicts_of, first_reason
from .halting import halt
from .managers import an_earlier_manager_failed, masters_last
from .moves import joining_managers, why_nobody_joins
from .outlook import outlook
from .rolling import is_to_be_flashed
from .sparing import SPARING, may_be_interrupted_in
from .standbys import standbys_ahead, why_not_realigned
from .trials import OF_THE_DRIVER, why_driver_not_loaded, why_driver_unchanged
from .upgrade import its_batch_has_not_begun, why_not_drained

AT_ITS_TURN: tuple[Rule, ...] = (an_earlier_manager_failed, its_batch_has_not_begun)


@dataclass(frozen=True)
class Permit:
    modules: tuple[ModuleName, ...] = ()
    why_not: str | None = None  # Why it may run no module.
    spared: str | None = None  # Why they run without the user's consent to interrupt the host.
    untried: str | None = None  # Why it is not rebooted and keeps the driver that runs, whatever else they do.


@dataclass(frozen=True)
class Decision:
    batches: list[list[str]]
    why_not: dict[str, str] = field(default_factory=dict)  # By host.


def decide(state: RunState, stage: Stage) -> Decision:
    """The hosts of a stage's play, in their batches."""
    if reason := halt(state):
        return Decision([], dict.fromkeys(state.host_names, reason))
    if stage == "upgrade":
        return Decision(state.upgrade.batches)
    if stage == "realign":
        return Decision([[name] for name in standbys_ahead(state)])
    if stage == "join":
        return Decision([[name] for name in joining_managers(state) if not why_nobody_joins(state)])
    due, why_not = [], {}
    for host in state.hosts.values():
        if reason := first_reason(ADMISSION, state, stage, host):
            why_not[host.name] = reason
        elif due_modules(state, stage, host):
            due.append(host.name)
    return Decision(in_order(state, stage, due), why_not)


def in_order(state: RunState, stage: Stage, due: list[str]) -> list[list[str]]:
    """Subnet managers one by one, then the others together, and last those that take over another's address."""
    singly: list[str] = []
    last: list[str] = []
    if stage == "host":
        singly = masters_last(state, [name for name in due if goes_alone(state, stage, state.hosts[name])])
    elif stage == "subnet_manager" and state.partitioning:
        singly = [name for name in state.partitioning.turns if name in due]
    elif stage == "ipoib":
        last = [name for name in due if conflicts_of(state, name)]
    apart = {*singly, *last}
    together = [name for name in due if name not in apart]
    return [[name] for name in singly] + [batch for batch in (together, last) if batch]


def goes_alone(state: RunState, stage: Stage, host: HostState) -> bool:
    return stage == "host" and state.run.consent.to_interrupt and bool(host.seen.manager_ports)


def permit(state: RunState, stage: Stage, name: str) -> Permit:
    """What a host may do now. It is asked again for each of the host's tasks, since another may have failed since."""
    allowed = permit_once_drained(state, stage, name)
    reason = None if allowed.why_not else why_not_drained(state, state.hosts[name])
    return Permit(why_not=reason) if reason else allowed


def permit_once_drained(state: RunState, stage: Stage, name: str) -> Permit:
    host = state.hosts[name]
    if stage in ("realign", "join"):
        reason = why_not_realigned(state, host) if stage == "realign" else why_nobody_joins(state)
        return Permit(why_not=reason) if reason else Permit(("opensm",))
    if reason := first_reason((*ADMISSION, *AT_ITS_TURN), state, stage, host):
        return Permit(why_not=reason)
    spared = first_reason(SPARING, state, stage, host) if may_be_interrupted_in(state, stage) else None
    if spared and stage == "upgrade":  # An upgrade that cannot load its driver must not begin.
        return Permit(why_not=spared)
    modules = due_modules(state, stage, host)
    if stage == "host" and (reason := why_driver_unchanged(state, name)):
        return Permit(tuple(module for module in modules if module not in OF_THE_DRIVER), spared=reason)
    return Permit(modules, spared=spared, untried=why_driver_not_loaded(state, name) if stage == "host" else None)


def due_modules(state: RunState, stage: Stage, host: HostState) -> tuple[ModuleName, ...]:
    if stage == "upgrade":
        flash: tuple[ModuleName, ...] = ("hca_firmware",) if is_to_be_flashed(state, host) else ()
        return (*flash, "rdma_stack") if "rdma_stack" in host.seen.drift else flash
    if stage == "subnet_manager" and state.partitioning and host.name in state.partitioning.outdated:
        return ("opensm",)
    if stage == "ipoib" and state.partitioning and host.name in state.partitioning.moving:
        return ("ipoib",)
    return tuple(module for module in outlook(state, host).due if SUBJECTS[module].stage == stage)


def ufm_planes_to_change(state: RunState) -> list[str]:
    if not state.partitioning or state.run.playbook not in ("site", "teardown") or halt(state):
        return []
    return list(state.partitioning.ufm_planes)


def manager_turns(state: RunState) -> list[str]:
    """Standbys before masters, and a stand-in after those that it holds back. Those that stop come last."""
    due = [name for batch in decide(state, "subnet_manager").batches for name in batch]
    named = [name for name in dict.fromkeys(itertools.chain(*state.run.managers.values())) if name in due]
    sightings = {name: state.hosts[name].seen for name in named}
    named.sort(key=lambda name: (bool(sightings[name].stands_in_for), sightings[name].mastered_ports))
    return named + masters_last(state, sorted(set(due) - set(named)))
