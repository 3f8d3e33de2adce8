"""What the playbooks ask through the _run lookup: a play's hosts and batches, and a host's work."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import Literal

from .._model.inventory import exact_pattern
from .gate.orders import orders
from .gate.outlook import needs_a_survey
from .gate.permits import decide, goes_alone, permit_once_drained, ufm_planes_to_change
from .gate.sparing import witnesses
from .gate.trials import is_on_trial, plan_trials
from .gate.upgrade import is_out_of_service, marked_as_updated, may_begin_a_batch, may_resume
from .state import RunState, Stage
from .steps.testing import stops_of_a_turn

NOBODY = ["!all"]
Share = Literal["all", "first", "others"]


def patterns(hosts: list[str]) -> list[str]:
    return list(map(exact_pattern, hosts)) or NOBODY


def batches_of(state: RunState, stage: Stage, which: Share) -> list[list[str]]:
    """Hosts that try a change or need a standby checked have a play of their own, which spares the others tasks."""
    batches = decide(state, stage).batches
    if which == "all":
        return batches
    managers = [batch for batch in batches if goes_alone(state, stage, state.hosts[batch[0]])]
    others = [name for batch in batches if batch not in managers for name in batch]
    if which == "others":
        return list(filter(None, [[name for name in others if name not in state.trial_outcomes]]))
    if state.planned_trials is None:  # Here, since a step for it would cost every run a task.
        state.planned_trials = plan_trials(state, list(itertools.chain(*batches)))
    if state.run.check_mode:
        return managers
    lost_before = [[name] for name in sorted(state.trials.managers) if state.hosts[name].seen.lost_in_a_trial]
    forgiven = [name for name in state.trials.forgiven if [name] not in managers]
    first = [*state.trials.waves, *lost_before, *(batch for batch in managers if batch not in lost_before), forgiven]
    return list(filter(None, first))


def goes_first(state: RunState, host: str) -> bool:
    """A substitute whom its kind does not need goes with the others."""
    return is_on_trial(state, host) or goes_alone(state, "host", state.hosts[host])


def is_forgiven(state: RunState, host: str) -> bool:
    return host in state.trials.forgiven


def hosts_to_change(state: RunState, stage: Stage, which: Share = "all") -> list[str]:
    return patterns([host for batch in batches_of(state, stage, which) for host in batch])


def batch_sizes(state: RunState, stage: Stage, which: Share = "all") -> list[int]:
    return [len(batch) for batch in batches_of(state, stage, which)] or [1]


def hosts_to_survey(state: RunState) -> list[str]:
    return patterns([host.name for host in state.hosts.values() if needs_a_survey(state, host)])


def hosts_that_answered(state: RunState) -> list[str]:
    """Ansible gives a step of the controller's to whichever of these it still has. Failing them, to any host."""
    answered = [host.name for host in state.hosts.values() if host.sighting]
    return patterns(answered) if answered else ["all"]


def hosts_with_an_update_mark(state: RunState) -> list[str]:
    return patterns(marked_as_updated(state))


def hosts_to_fail(state: RunState) -> list[str]:
    return patterns(state.blamed_hosts)


def may_take_out_of_service(state: RunState, host: str) -> bool:
    return not permit_once_drained(state, "upgrade", host).why_not


def may_go_ahead(state: RunState, host: str) -> bool:
    """With its drain, and then with its update."""
    return is_out_of_service(state, host) and may_take_out_of_service(state, host)


def hosts_for_ufm(state: RunState) -> list[str]:
    return hosts_that_answered(state) if ufm_planes_to_change(state) else NOBODY


def hosts_to_finish_ufm(state: RunState) -> list[str]:
    is_halfway = any(outcome.is_halfway for outcome in state.ufm_outcomes.values())
    return hosts_that_answered(state) if is_halfway else NOBODY


def hosts_for_ufm_ledger(state: RunState) -> list[str]:
    return patterns([host for host in state.ufm_records if host in state.surveys])


def is_blamed(state: RunState, host: str) -> bool:
    return host in state.blame


def drain_tasks(state: RunState) -> str:
    return state.run.upgrade.drain_tasks or ""


def update_tasks(state: RunState) -> str:
    return state.run.upgrade.update_tasks or ""


def resume_tasks(state: RunState) -> str:
    return state.run.upgrade.resume_tasks or ""


FOR_HOSTS: tuple[Callable[..., object], ...] = (
    hosts_to_change,
    hosts_to_survey,
    hosts_that_answered,
    hosts_for_ufm,
    hosts_to_finish_ufm,
    hosts_for_ufm_ledger,
    hosts_with_an_update_mark,
    hosts_to_fail,
)
OTHERS: tuple[Callable[..., object], ...] = (
    batch_sizes,
    orders,
    goes_first,
    is_forgiven,
    may_take_out_of_service,
    may_go_ahead,
    witnesses,
    may_begin_a_batch,
    may_resume,
    is_out_of_service,
    stops_of_a_turn,
    is_blamed,
    drain_tasks,
    update_tasks,
    resume_tasks,
)
QUESTIONS = {question.__name__: question for question in (*FOR_HOSTS, *OTHERS)}


def answer(state: RunState, name: str, subjects: list[str], hosts_to_list: Callable[[], list[str]]) -> object:
    """Without a run, Ansible is only listing the plays, or the run's first step has failed."""
    question = QUESTIONS[name]
    if state.has_begun:
        return question(state, *subjects)
    return patterns(hosts_to_list()) if question in FOR_HOSTS else [1]
