"""What the report says of the subnet managers after one's turn has failed."""

from __future__ import annotations

from ...module_utils._core.names import name_a_few
from .gate.managers import an_earlier_manager_failed, planes_of
from .gate.standbys import has_changed_its_manager, hosts_in_turn, why_not_realigned
from .state import HostState, RunState


def fate_of_its_change(state: RunState, host: HostState) -> str:
    if host.has_finished("realign"):
        return f"{host.name} had changed before it, and agrees with the master again."
    reason = why_not_realigned(state, host) if "opensm" in host.seen.drift else None
    since = f", since {reason}" if reason else ""
    return f"{host.name} changed before it, and keeps the new configuration{since}. A failover may change the fabric."


def managers_left_alone(state: RunState) -> str | None:
    """Say what a failed turn has left behind."""
    turns = hosts_in_turn(state)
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
