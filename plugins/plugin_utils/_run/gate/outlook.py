"""What a survey's differences and errors mean for the rest of the run."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from ....module_utils._core.shapes import Needs, SubjectDrift
from ....module_utils._core.types import ModuleName
from ....module_utils._subjects.table import SUBJECTS, Subject
from ..state import HostState, RunState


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


@dataclass
class Ahead:
    """What happens before a module's turn, and so may outdate its survey."""

    partitions_have_changed: bool
    interfaces_change: bool = False
    devices_change: bool = False
    devices_wait_for_consent: bool = False


def waits_for(drift: SubjectDrift, needs: Needs) -> bool:
    return any(entry["needs"] == needs for entry in drift["pending"])


def will_act(state: RunState, drift: SubjectDrift) -> bool:
    reboots = state.run.consent.allow_reboot and waits_for(drift, "reboot")
    # An upgrade first asks without that consent, to learn which hosts need a drain.
    disrupts = state.run.playbook == "upgrade" and state.run.consent.allow_disruption and waits_for(drift, "disruption")
    return bool(drift["changes"] or drift["deferred"] or reboots or disrupts)


def is_due(state: RunState, subject: Subject, drift: SubjectDrift, ahead: Ahead) -> bool:
    if subject.follows_the_fabric and (ahead.interfaces_change or ahead.partitions_have_changed):
        return True
    if subject.needs_devices and ahead.devices_change:
        return True
    if not drift["error"]:
        return will_act(state, drift)
    return may_be_cured_by_partitions(subject, ahead) and not state.run.check_mode


def may_be_cured_by_partitions(subject: Subject, ahead: Ahead) -> bool:
    return subject.stage in ("ipoib", "consumers") and ahead.partitions_have_changed


def outlook(state: RunState, host: HostState) -> Outlook:
    """Which of a host's modules are due, and what each error of its survey means.

    New devices give every later module a new host to look at, and new partitions do so for the interfaces.
    """
    result = Outlook()
    ahead = Ahead(partitions_have_changed=fabric_changes(state) > host.seen.fabric_changes)
    for module, subject in SUBJECTS.items():
        drift = host.seen.drift.get(module)
        if drift is None:
            continue
        error = drift["error"]
        if is_due(state, subject, drift, ahead):
            result.due.append(module)
        elif error and may_be_cured_by_partitions(subject, ahead):
            result.deferred.append(Refusal(module, error))
        elif error and subject.needs_devices and ahead.devices_wait_for_consent:
            result.postponed.append(Refusal(module, error))
        elif error:
            result.refusals.append(Refusal(module, error, stops_all_hosts=drift["unfit"]))
        ahead.interfaces_change = "ipoib" in result.due
        if subject.brings_devices:
            ahead.devices_change |= will_act(state, drift)
            ahead.devices_wait_for_consent |= any(entry["needs"] != "attention" for entry in drift["pending"])
    return result


def fabric_changes(state: RunState) -> int:
    """How many subnet managers' turns may have changed what the ports hold."""
    if not state.partitioning:
        return 0
    count = int(bool(state.ufm_changes))
    for name in state.partitioning.turns:
        for attempt in state.hosts[name].attempts:
            if attempt.stage == "subnet_manager" and (attempt.changes or not attempt.succeeded):
                count += 1
    return count


def needs_a_survey(state: RunState, host: HostState) -> bool:
    if host.is_stale or not host.sighting or state.run.check_mode:
        return host.is_stale
    return fabric_changes(state) > host.sighting.fabric_changes
