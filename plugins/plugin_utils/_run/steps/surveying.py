"""Looking at a host."""

from __future__ import annotations

import time
from dataclasses import replace

from ....module_utils._core.shapes import Facts, Survey
from ....module_utils._fabric.ports import is_master, managed_ports
from ..._model.addresses import bare
from ..._model.modules import OPENSM
from ..._model.slices import Slice
from ..call import Call, Result, failure_text
from ..gate.orders import orders
from ..gate.outlook import fabric_changes, needs_a_survey
from ..gate.sparing import another_is_heard, another_was_seen
from ..recording import note_unreachable
from ..state import HeldAddress, ManagerPort, RunState, Sighting, StandbyCheck

POLL_S = 2
MANAGER_WAIT_S = 120  # After its host's reboot or its driver's restart.
STANDBY_WAIT_S = 60  # One that has just started is still discovering the subnet.


def can_have_a_device(survey: Survey, host_slice: Slice) -> bool:
    kernel, facts = survey["drift"].get("kernel_modules"), survey["facts"]
    unloaded = kernel["result"].get("unloaded_modules", []) if kernel else []
    return bool(
        facts["adapters"]
        or facts["devices"]
        or host_slice.has_soft_links
        or host_slice.may_bring_a_device & set(unloaded)
    )


def manager_ports(state: RunState, name: str, survey: Survey) -> tuple[ManagerPort, ...]:
    opensm = survey["drift"].get("opensm")
    planes = {entry["guid"]: entry["plane"] for entry in opensm["result"].get("instances", [])} if opensm else {}
    named_for = [plane for plane, names in state.run.managers.items() if name in names]
    only_plane = named_for[0] if len(named_for) == 1 and not planes else None
    return tuple(
        ManagerPort(
            plane=planes.get(port["guid"], only_plane),
            device=port["device"],
            number=port["number"],
            guid=port["guid"],
            is_active=port["state"] == "active",
            is_master=is_master(port),
        )
        for port in managed_ports(survey["facts"])
        if port["runs_subnet_manager"]
    )


def sighting_of(state: RunState, name: str, survey: Survey) -> Sighting:
    active = [port["state"] == "active" for port in managed_ports(survey["facts"])]
    trial_mark = survey["health"].get("trial_mark")
    return Sighting(
        drift=survey["drift"],
        manager_ports=manager_ports(state, name, survey),
        recorded_planes=frozenset(plane for plane, ledger in survey["ledgers"].items() if ledger["recorded"]),
        stands_in_for=survey["health"].get("stands_in_for", {}),
        can_have_a_device=can_have_a_device(survey, state.slices[name]),
        has_an_active_port=any(active),
        all_ports_are_active=bool(active) and all(active),
        upgrade_unfinished=survey["health"]["upgrade_unfinished"],
        update_mark=survey["health"].get("update_mark"),
        lost_in_a_trial=trial_mark.get("lost", {}) if trial_mark else {},
        root_in_memory=survey["health"].get("root_in_memory", False),
        runs_an_old_driver=bool(survey["facts"]["stack"]["stale_modules"]),
        kernel=survey["facts"]["kernel"],
        next_kernel=survey["health"].get("next_kernel"),
        boot_id=survey["health"].get("boot_id"),
        fabric_changes=fabric_changes(state),
        seen_at=time.time(),
    )


def take_in(state: RunState, name: str, survey: Survey) -> None:
    host, sighting = state.hosts[name], sighting_of(state, name, survey)
    if host.sighting and host.sighting.boot_id != sighting.boot_id:
        host = replace(
            host,
            has_rebooted=True,
            rebooted_a_manager=bool(host.sighting.manager_ports),
            parameters_before_reboot=host.sighting.result_of("kernel_modules").get("awaited_parameters", {}),
        )
    state.surveys[name] = survey
    addresses = tuple(
        HeldAddress(bare(address), interface["name"], is_ours=bool(interface["network"]))
        for interface in survey["facts"]["interfaces"]
        for address in interface["addresses"]
    )
    state.hosts[name] = replace(host, sighting=sighting, addresses=addresses, is_stale=False, unreachable=None)


def drift_info_options(state: RunState, name: str) -> dict[str, object]:
    modules = orders(state, "survey", name)["modules"]
    options: dict[str, object] = dict(modules.items())
    if "opensm" in modules:  # Only an option of its own is kept out of the logs.
        options["opensm_keys"] = OPENSM.options_in(modules).pop("keys", {})
    if state.run.playbook in ("verify", "upgrade"):  # Otherwise the modules' own comparisons see enough of it.
        options["next_boot"] = True
    is_discovery = state.run.playbook == "discover"
    return {**options, "diagnose": True, "find_masters": is_discovery or state.run.infers, "describe": is_discovery}


def awaits_a_carrier(facts: Facts) -> bool:
    """A port needs some seconds after a reboot or a subnet manager's restart, and its interfaces some more."""
    linked = {port["guid"] for port in managed_ports(facts) if port["state"] != "down"}
    return any(
        entry["network"] and entry["up"] and not entry["carrier"] and entry.get("port_guid") in linked
        for entry in facts["interfaces"]
    )


def working_managers(facts: Facts) -> int:
    return sum(port["state"] == "active" for port in managed_ports(facts) if port["runs_subnet_manager"])


def look_at(call: Call, name: str) -> Result:
    state, started = call.state, time.monotonic()
    options, managers_before = drift_info_options(state, name), 0
    # A rollback restarts a subnet manager, and does not wait for it.
    is_returning = any(attempt.module == "opensm" and not attempt.succeeded for attempt in state.hosts[name].attempts)
    if (call.arguments.get("await_manager") or is_returning) and name in state.surveys:
        managers_before = working_managers(state.surveys[name]["facts"])

    def is_worth_waiting(facts: Facts) -> bool:
        waited = time.monotonic() - started
        if waited < MANAGER_WAIT_S and working_managers(facts) < managers_before:
            return True
        return waited < int(call.arguments.get("wait", 0)) and awaits_a_carrier(facts)

    while "facts" in (result := call.execute("drift_info", options)) and is_worth_waiting(result["facts"]):
        time.sleep(POLL_S)
    if result.get("unreachable"):
        note_unreachable(state, name, failure_text(result))
        state.hosts[name] = replace(state.hosts[name], is_stale=False)
        return {"unreachable": True, "msg": failure_text(result)}
    if result.get("failed"):
        return {"failed": True, "msg": failure_text(result)}
    survey = Survey(facts=result["facts"], health=result["health"], drift=result["drift"], ledgers=result["ledgers"])
    if "configuration" in result:
        survey["configuration"] = result["configuration"]
    take_in(state, name, survey)
    # With the interpreter that was discovered, which later tasks would otherwise look for again.
    return {"ansible_facts": result.get("ansible_facts", {})}


def survey(call: Call) -> Result:
    if call.host not in call.state.hosts or not needs_a_survey(call.state, call.state.hosts[call.host]):
        return {"skipped": True}
    return look_at(call, call.host)


def ask_the_fabric(call: Call) -> None:
    state, name = call.state, call.host
    keyed = {plane.name for plane in state.plan.planes if plane.keys}  # The tools would show the key to everyone.
    ports = [port for port in state.hosts[name].seen.manager_ports if port.is_active]
    askable = [port for port in ports if not keyed or (port.plane and port.plane not in keyed)]
    options = {"ports": [{"device": port.device, "port": port.number, "subnet_managers": True} for port in askable]}
    deadline = time.monotonic() + STANDBY_WAIT_S
    while askable:
        readings = call.execute("link_test", options).get("ports", [])
        answers = {port.guid: reading["subnet_managers"] for port, reading in zip(askable, readings)}
        heard = {guid: managers for guid, managers in answers.items() if managers is not None}
        host = state.hosts[name]
        state.hosts[name] = host = replace(host, standby_check=replace(host.standby_check, heard=heard))
        expected = [port for port in askable if another_was_seen(state, host, port)]
        if all(another_is_heard(host, port) is not False for port in expected) or time.monotonic() > deadline:
            return
        time.sleep(POLL_S)


def check_standby(call: Call) -> Result:
    """Runs on each of the gate's witnesses in turn, on behalf of the host that may be interrupted."""
    state, witness = call.state, call.arguments["witness"]
    if witness == call.host:
        ask_the_fabric(call)
        return {}
    host = state.hosts[call.host]
    looked_at = {name: sighting for name, sighting in host.standby_check.looked_at.items() if name != witness}
    state.hosts[call.host] = replace(host, standby_check=StandbyCheck(looked_at))
    result = look_at(call, witness)
    if result.get("failed"):
        return result
    if sighting := state.hosts[witness].sighting:
        state.hosts[call.host] = replace(host, standby_check=StandbyCheck({**looked_at, witness: sighting}))
    return {"msg": result.get("msg", "it answers")}
