"""What stops all hosts."""

from __future__ import annotations

from ....module_utils._core.names import name_a_few
from ..state import RunState
from .misnamed_ports import Misnamed, misnamed
from .outlook import outlook


def misnamed_ports(state: RunState) -> list[Misnamed]:
    return misnamed(state, lambda host: [refusal.module for refusal in outlook(state, host).refusals])


def halt(state: RunState) -> str | None:
    """Why no host changes any further: a model that one host cannot follow is wrong."""
    unfit = []
    for host in state.hosts.values():
        if any(refusal.stops_all_hosts for refusal in outlook(state, host).refusals):
            unfit.append(host.name)
    if state.partitioning:
        unfit += state.partitioning.refusals
    for port in misnamed_ports(state):
        unfit += port.hosts
    return f"{name_a_few(dict.fromkeys(unfit))} cannot do what the model asks" if unfit else None
