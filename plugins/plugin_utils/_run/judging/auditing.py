"""Who has access that the model does not give, by the ports and by what the plane's manager holds now."""

from __future__ import annotations

from collections.abc import Mapping

from ....module_utils._core.errors import FabricError
from ....module_utils._core.shapes import Finding, Survey
from ....module_utils._fabric.catalogue import finding
from ....module_utils._fabric.partitions import new_partition
from ..._model.planes import Plane
from ..._partitions.ledger import JoinedLedger, joined_ledger
from ..._ufm.reading import read_ufm
from ..._verify.key_checks import key_findings, member_findings
from ..state import RunState

AUDITED = ("site", "drift", "verify")


def held_by_the_manager(state: RunState, plane: Plane, surveys: Mapping[str, Survey]) -> JoinedLedger:
    if not plane.ufm:
        return joined_ledger(plane, surveys)
    outcome, reading = state.ufm_outcomes.get(plane.name), state.ufm_readings.get(plane.name)
    if not reading or (outcome and outcome.changes):
        reading = read_ufm(state.plan, plane, plane.ufm, surveys)
    partitions = [
        new_partition("", pkey, members={guid: member.level for guid, member in partition.members.items()})
        for pkey, partition in reading.found.items()
    ]
    return JoinedLedger(partitions, reading.ledger.hosts)


def stranger_findings(state: RunState, plane: Plane, surveys: Mapping[str, Survey]) -> list[Finding]:
    has_tenants = any(network.is_a_tenants for network in state.plan.networks_on(plane))
    has_failed = plane.ufm and state.partitioning and plane.name not in state.partitioning.ufm_planes
    if not has_tenants or has_failed or state.run.partial_inventory:  # A slice does not know all of a tenant.
        return []
    try:
        ledger = held_by_the_manager(state, plane, surveys)
    except FabricError as error:
        return [finding("partitions_unread", None, None, f"plane {plane.name}: {error}")]
    return member_findings(state.plan, plane, surveys, ledger, set(state.host_names))


def access_findings(state: RunState, surveys: Mapping[str, Survey]) -> list[Finding]:
    """In site and drift, a key that is to go is a pending change too."""
    if state.run.playbook not in AUDITED:
        return []
    found = key_findings(state.plan, surveys, is_strict=state.run.playbook == "verify")
    for plane in state.plan.planes:
        found += stranger_findings(state, plane, surveys)
    return found
