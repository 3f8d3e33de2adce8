"""What a host is told: its modules, their options, and the consent in them. No other code says so. Pure.

The options are the host's slice of the plan, which never changes and holds no consent, with what was allotted to it
when the partitions were worked out. The gate says whether it may act, and when it is spared.
"""

from __future__ import annotations

from typing import Literal, TypedDict, cast

from ....module_utils._core.types import ModuleName
from ....module_utils._fabric.network import NetworkOptions
from ..._model.slices import InstanceOptions, Slice
from ..._model.subject_options import Options
from ..state import Allotment, RunState, Stage
from .moves import keeps_its_old_networks
from .permits import Permit, permit
from .standbys import like_its_master

Occasion = Stage | Literal["survey"]  # A survey is told what each stage would be, and only compares.
PORT_WAIT_S = 120  # A link can take a minute to train.


class Orders(TypedDict):
    modules: dict[ModuleName, Options]
    allow_reboot: bool


def is_to_stop_managing(state: RunState, host_slice: Slice) -> bool:
    return state.run.playbook == "teardown" or host_slice.instances == []


def may_disrupt(state: RunState, stage: Occasion, host: str, module: ModuleName, is_spared: bool) -> bool:
    if is_spared:
        return False
    if stage == "realign":  # What a standby gives up was never in force, so it takes nothing from any port.
        return True
    if module == "rdma_stack" and state.run.playbook == "upgrade":  # Either consent covers the install itself.
        return True
    if module == "ipoib" and keeps_its_old_networks(state, host):
        return False
    # Without consent the module stops a manager only once another has answered to take over.
    if module in ("opensm", "opa_fm") and not state.run.is_whole and is_to_stop_managing(state, state.slices[host]):
        return False
    return state.run.consent.allow_disruption


def give_consent(
    state: RunState, stage: Occasion, host: str, module: ModuleName, options: Options, is_spared: bool
) -> None:
    """A slice has `False` for each consent that the module takes."""
    consent = state.run.consent
    if "allow_disruption" in options:
        options["allow_disruption"] = may_disrupt(state, stage, host, module, is_spared)
    if "adopt" in options:
        options["adopt"] = consent.adopt
    if module == "hosts_file" and "prune" in options:
        options["prune"] = consent.prune_members
    if module == "rdma_stack":
        options.setdefault("restart_driver", consent.allow_disruption and not consent.allow_reboot)
    if module == "hca_firmware" and stage == "upgrade":
        options["allow_flash"] = True


def instances_of(state: RunState, stage: Occasion, host: str, allotment: Allotment) -> list[InstanceOptions]:
    instances: list[InstanceOptions] = []
    for planned in state.slices[host].instances or []:
        instance: InstanceOptions = {**planned, **allotment.instances.get(planned["plane"], InstanceOptions())}
        if stage == "realign":
            instance = like_its_master(state, host, instance)
        if stage == "survey":  # The run's own change gives the host another ledger.
            instance.pop("ledger_checksum", None)
        instances.append(instance)
    return instances


def networks_of(planned: list[NetworkOptions], allotment: Allotment) -> list[NetworkOptions]:
    networks: list[NetworkOptions] = []
    for network in planned:
        if network["name"] in allotment.barred:
            continue
        mtu = allotment.mtus.get(network["name"])
        networks.append({**network, "mtu": mtu} if mtu else network)
    return networks


def options_for(state: RunState, stage: Occasion, host: str, module: ModuleName) -> Options:
    host_slice, allotment = state.slices[host], state.allotments.get(host, Allotment())
    options = dict(host_slice.modules[module])
    if module == "opensm" and host_slice.instances is not None:
        options.update(instances=instances_of(state, stage, host, allotment), keys=dict(host_slice.keys))
    if module == "ipoib" and "networks" in options:
        options["networks"] = networks_of(cast("list[NetworkOptions]", options["networks"]), allotment)
        if stage != "survey":
            options["partial"] = True
            if not state.hosts[host].seen.all_ports_are_active:  # Its own wait spares an execution of port_wait.
                options["timeout"] = PORT_WAIT_S
    if module == "hosts_file" and stage != "survey" and "checksum" in options:
        options.update(state.naming or {})
    return options


def orders(state: RunState, stage: Occasion, host: str) -> Orders:
    allowed = Permit(tuple(state.slices[host].modules)) if stage == "survey" else permit(state, stage, host)
    modules = {module: options_for(state, stage, host, module) for module in allowed.modules}
    for module, options in modules.items():
        give_consent(state, stage, host, module, options, is_spared=bool(allowed.spared))
    may_reboot = stage not in ("survey", "realign") and not allowed.why_not and not allowed.spared
    return Orders(modules=modules, allow_reboot=state.run.consent.allow_reboot and may_reboot)
