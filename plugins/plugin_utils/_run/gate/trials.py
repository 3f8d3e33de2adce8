"""Which hosts try a reboot or a driver's restart for the others in `site`, and what follows from how they fare."""

from __future__ import annotations

import itertools
import json
import random
from collections import defaultdict
from collections.abc import Iterable

from ....module_utils._core.names import name_a_few
from ....module_utils._core.shapes import Survey
from ....module_utils._core.types import ModuleName
from ....module_utils._host.facts.installed import VENDOR_STACKS
from ....module_utils._host.facts.interfaces import is_working
from ....module_utils._subjects.kernel_modules.compare import BOOT_LIST
from ....module_utils._subjects.table import SUBJECTS
from ..._model.modules import RDMA_STACK
from ..._verify.returning_ports import Parts, ports_at_stake
from ..state import HostState, RunState, Trials
from .halting import halt
from .outlook import outlook, waits_for
from .reboots import may_be_rebooted

OF_THE_DRIVER: tuple[ModuleName, ...] = ("rdma_stack", *(name for name in SUBJECTS if SUBJECTS[name].before_reboot))
# How rdma_stack's changes of that kind begin.
TO_ANOTHER_DRIVER = ("restart the driver", "leave the vendor's stack", *(f"install {name} " for name in VENDOR_STACKS))
MOST_INTERRUPTED_OF_A_KIND = 3
MOST_TRIES_OF_A_KIND = 20  # They go one by one, and a fault may be the whole fleet's.


def may_interrupt(state: RunState, host: HostState, module: ModuleName) -> bool:
    """Whether a module that is due may end in a reboot or a restart of the driver."""
    drift = host.seen.drift[module]
    if may_be_rebooted(state, host) and (waits_for(drift, "reboot") or drift["error"]):
        return True
    if module != "rdma_stack":
        return module == "hca_config" and bool(drift["changes"])
    stacks = (
        RDMA_STACK.options_in(state.slices[host.name].modules).get("stack"),
        state.surveys[host.name]["facts"]["stack"]["name"],
    )
    return bool(drift["changes"]) and any(stack in VENDOR_STACKS for stack in stacks)


def interrupting_modules(state: RunState, host: HostState) -> list[ModuleName]:
    due = outlook(state, host).due
    return [module for module in OF_THE_DRIVER if module in due and may_interrupt(state, host, module)]


def kind_of(state: RunState, host: HostState, interrupting: list[ModuleName]) -> str:
    """Hosts are of one kind if they have the same cards, kernel and stack, and get the same change."""
    facts, wanted = state.surveys[host.name]["facts"], state.slices[host.name].modules
    cards = {(card["vendor_id"], card["device_id"]) for card in facts["adapters"] if not card["physical_function"]}
    options = [wanted.get(module) for module in OF_THE_DRIVER]
    traits = [sorted(cards), facts["kernel"], facts["stack"], host.seen.root_in_memory, interrupting, options]
    return json.dumps(traits, sort_keys=True, default=str)


def in_waves(kinds: list[list[str]]) -> list[list[str]]:
    """One host alone, since most slips hit every kind. Then one of each other kind, and then their substitutes."""
    waves = [[hosts[turn] for hosts in kinds if turn < len(hosts)] for turn in range(MOST_TRIES_OF_A_KIND)]
    return [waves[0][:1], waves[0][1:], *waves[1:]]


def candidates(able: list[str]) -> list[str]:
    """The later ones are drawn by lot, or the same hosts that cannot try would stand in every run's way."""
    first, rest = able[:MOST_INTERRUPTED_OF_A_KIND], able[MOST_INTERRUPTED_OF_A_KIND:]
    room = MOST_TRIES_OF_A_KIND - len(first)
    return first + (rest if len(rest) <= room else random.sample(rest, room))


def is_bare(host: HostState, survey: Survey) -> bool:
    """Whether neither the collection nor anybody else has put the host on the fabric yet."""
    kernel = host.seen.drift.get("kernel_modules")
    if not kernel or f"create {BOOT_LIST}" not in kernel["changes"] or host.seen.manager_ports:
        return False
    return not any(is_working(entry) for entry in survey["facts"]["interfaces"])


def is_sure_to_be_interrupted(state: RunState, host: HostState) -> bool:
    """`may_interrupt` also allows for what a change may turn out to need."""
    drifts = {module: drift for module, drift in host.seen.drift.items() if module in OF_THE_DRIVER}
    if may_be_rebooted(state, host) and any(waits_for(drift, "reboot") for drift in drifts.values()):
        return True
    changes = drifts["rdma_stack"]["changes"] if "rdma_stack" in drifts else []
    return any(change.startswith(TO_ANOTHER_DRIVER) for change in changes)


def at_stake_on(state: RunState, name: str) -> Parts:
    """With what the host lost in an earlier run's trial. A host that looks bare may run jobs on verbs alone."""
    host, survey = state.hosts[name], state.surveys[name]
    is_idle = is_bare(host, survey) and not is_sure_to_be_interrupted(state, host)
    working = {} if is_idle else ports_at_stake(survey, uses_ipoib=bool(host.planes))
    return {**working, **host.seen.lost_in_a_trial}


def by_kind(state: RunState, due: list[str]) -> list[list[str]]:
    """Those of the hosts that may be interrupted."""
    kinds = defaultdict(list)
    for host in (state.hosts[name] for name in due):
        if interrupting := interrupting_modules(state, host):
            kinds[kind_of(state, host, interrupting)].append(host.name)
    return list(kinds.values())


def plan_trials(state: RunState, due: list[str]) -> Trials:
    """Only a host with a working port can show that it comes back. A subnet manager tries only if no other can."""
    if state.run.playbook != "site" or not state.run.consent.to_interrupt or halt(state):
        return Trials()
    kinds = by_kind(state, due)
    again = [host.name for host in state.hosts.values() if host.seen.lost_in_a_trial]
    if sum(map(len, kinds)) < 2 and not again:
        return Trials()
    waivers = [waiver for waiver in state.plan.verify.waivers if waiver.code == "trial_failed"]
    waived = {name for waiver in waivers for name in (state.host_names if waiver.hosts is None else waiver.hosts)}
    at_stake = {name: at_stake_on(state, name) for name in itertools.chain(again, *kinds) if name not in waived}
    managers = {name for name, parts in at_stake.items() if parts and state.hosts[name].seen.manager_ports}
    tries, clients = [], set()
    for names in kinds:
        able = [name for name in names if at_stake.get(name) and name not in managers and name not in again]
        able.sort(key=lambda name: -len(at_stake[name]))  # One with a dark port shows less.
        tries.append(candidates(able))
        clients.update(able)
    waves = [[name for name in again if name not in waived | managers], *in_waves(tries)]
    return Trials(
        kinds={name: number for number, names in enumerate(kinds) for name in names},
        waves=list(filter(None, waves)),
        ports={name: at_stake[name] for name in itertools.chain(*waves, sorted(managers))},
        managers=frozenset(managers),
        clients=frozenset(clients),
        forgiven=[name for name in again if name in waived],
    )


def planned_first(state: RunState) -> list[str]:
    """The first host of each kind, as far as that is no subnet manager."""
    first: dict[int | None, str] = {}
    for name in itertools.chain(*state.trials.waves):
        first.setdefault(state.trials.kinds.get(name), name)
    return list(first.values())


def failed_trials(state: RunState) -> list[str]:
    return [name for name, outcome in state.trial_outcomes.items() if outcome.problem]


def of_its_kind(state: RunState, name: str, others: Iterable[str]) -> list[str]:
    kinds = state.trials.kinds
    return [other for other in others if other != name and kinds.get(other) == kinds.get(name)]


def has_been_vouched_for(state: RunState, name: str) -> bool:
    return any(state.trial_outcomes[other].vouches for other in of_its_kind(state, name, state.trial_outcomes))


def is_on_trial(state: RunState, name: str) -> bool:
    """Whether the others wait to see this host come back. It is asked at the host's turn."""
    trials = state.trials
    if name not in trials.ports or name in state.trial_outcomes or state.run.check_mode:
        return False
    if state.hosts[name].seen.lost_in_a_trial:
        return True
    tried = of_its_kind(state, name, state.trial_outcomes)
    if sum(state.trial_outcomes[other].was_interrupted for other in tried) >= MOST_INTERRUPTED_OF_A_KIND:
        return False
    if name in trials.managers and not set(of_its_kind(state, name, trials.clients)) <= set(tried):
        return False
    return not failed_trials(state) and not has_been_vouched_for(state, name)


def follows_the_trial(state: RunState, name: str) -> bool:
    return name in state.trials.kinds and name not in state.trial_outcomes and not state.run.check_mode


def why_driver_unchanged(state: RunState, name: str) -> str | None:
    """After a failed trial the change is not even written, or the host's next boot would bring it."""
    failed = failed_trials(state) if follows_the_trial(state, name) else []
    return f"{name_a_few(failed)} went first, and did not come back as it was" if failed else None


def why_driver_not_loaded(state: RunState, name: str) -> str | None:
    """Why a host may have its driver changed, but is not rebooted and does not have it restarted."""
    if not follows_the_trial(state, name) or has_been_vouched_for(state, name):
        return None
    if tried := of_its_kind(state, name, state.trial_outcomes):
        return f"{name_a_few(tried)} went first for its kind, and did not get as far as loading the change"
    planned = of_its_kind(state, name, state.trials.ports)
    return f"{name_a_few(planned)} was to go first for its kind, and has not" if planned else None


def held_back(state: RunState, host: HostState) -> str | None:
    """For the report. A subnet manager may have had its turn before a trial failed."""
    has_changed = any(attempt.module in OF_THE_DRIVER for attempt in host.attempts)
    return None if has_changed else why_driver_unchanged(state, host.name)
