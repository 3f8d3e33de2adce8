"""Whether the collection's subnet managers may stop when the model names none. Pure.

An empty list may be a group that came back empty, so it counts as a wish only once another manager answers.
"""

from __future__ import annotations

from ....module_utils._core.names import name_a_few
from ....module_utils._fabric.ports import managed_ports
from ..._partitions.ownership import present_guids
from ..state import HostState, RunState


def is_our_manager(host: HostState, plane: str) -> bool:
    opa_fm = host.seen.drift.get("opa_fm")
    return plane in host.seen.recorded_planes or bool(opa_fm and (opa_fm["changes"] or opa_fm["pending"]))


def heard_managers(hosts: list[HostState], plane: str) -> set[str]:
    results = [drift["result"] for host in hosts if (drift := host.seen.drift.get("opensm"))]
    return {guid for result in results for guid in result.get("answering_managers", {}).get(plane, [])}


def may_be_ours(state: RunState, hosts: list[HostState], plane: str) -> set[str]:
    """The ports of these managers, and of every host in their ledgers that this run has not read."""
    guids: set[str] = set()
    for host in hosts:
        survey = state.surveys[host.name]
        guids.update(present_guids(survey))
        if plane not in survey["ledgers"]:
            continue
        for name, known in survey["ledgers"][plane]["hosts"].items():
            if name not in state.surveys:
                guids.update(known)
    return guids


def follows_another_master(state: RunState, hosts: list[HostState]) -> bool:
    """For a fabric that cannot be asked, as with opensm's keys set. Any host that was not read may be that master."""
    ports = [port for host in hosts for port in managed_ports(state.surveys[host.name]["facts"])]
    managing = [port for port in ports if port["runs_subnet_manager"] and port["state"] == "active"]
    our_lids = {port["lid"] for port in managing}
    has_read_all = all(host in state.surveys for host in state.plan.hosts)
    return has_read_all and bool(managing) and all(port["sm_lid"] not in our_lids for port in managing)


def why_not_stopped(state: RunState, plane: str) -> str | None:
    hosts = [host for host in state.hosts.values() if is_our_manager(host, plane)]
    if not hosts:
        return None
    heard = heard_managers(hosts, plane)
    if heard - may_be_ours(state, hosts, plane) or (not heard and follows_another_master(state, hosts)):
        return None
    return (
        f"the model names none, and no other answers. Name {name_a_few(host.name for host in hosts)} again, "
        "or start the switch's manager first. To end the fabric, run teardown"
    )
