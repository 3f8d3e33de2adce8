"""What a survey's differences and errors mean for the rest of the run."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from ....module_utils._core.shapes import SubjectDrift
from ....module_utils._core.types import ModuleName
from ....module_utils._subjects.table import SUBJECTS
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


def will_act(state: RunState, drift: SubjectDrift) -> bool:
    reboots = state.run.consent.allow_reboot and any(entry["needs"] == "reboot" for entry in drift["pending"])
    return bool(drift["changes"] or drift["deferred"] or reboots)


def outlook(state: RunState, host: HostState) -> Outlook:
    """New devices give every later module a new host to look at, and new partitions do so for the interfaces."""
    result, sighting = Outlook(), host.seen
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
