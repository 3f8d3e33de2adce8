"""What a host is told: its modules, their options, and the consent in them. No other code says so. Pure.

The options are the host's slice of the plan, which never changes and holds no consent, with what was allotted to it
when the partitions were worked out. The gate says whether it may act, and when it is spared.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, TypedDict, cast

from ....module_utils._core.types import ModuleName
from ....module_utils._fabric.network import NetworkOptions
from ....module_utils._subjects.hca_firmware import options as hca_firmware
from ....module_utils._subjects.hosts_file import options as hosts_file
from ....module_utils._subjects.ipoib import options as ipoib
from ....module_utils._subjects.opensm import options as opensm
from ....module_utils._subjects.rdma_stack import options as rdma_stack
from ....module_utils._subjects.table import SUBJECTS
from ..._model.modules import HOSTS_FILE, IPOIB, RDMA_STACK, AnyOptions, Consents, merged
from ..._model.slices import Slice
from ..state import Allotment, RunState, Stage
from .moves import keeps_its_old_networks
from .permits import Permit, permit
from .reboots import may_be_rebooted
from .standbys import like_its_master

Occasion = Stage | Literal["survey"]  # A survey is told what each stage would be, and only compares.
PORT_WAIT_S = 120  # A link can take a minute to train.


class Orders(TypedDict):
    modules: dict[ModuleName, AnyOptions]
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
    awaits_its_drain = state.run.playbook == "upgrade" and not state.hosts[host].has_had_its_turn
    if awaits_its_drain and SUBJECTS[module].stage != "subnet_manager":  # What would interrupt it shows as pending.
        return False
    if module == "ipoib" and keeps_its_old_networks(state, host):
        return False
    # Without consent the module stops a manager only once another has answered to take over.
    if module in ("opensm", "opa_fm") and not state.run.is_whole and is_to_stop_managing(state, state.slices[host]):
        return False
    return state.run.consent.allow_disruption


def common_consent(state: RunState, stage: Occasion, host: str, module: ModuleName, is_spared: bool) -> Consents:
    """Those of `allow_disruption` and `adopt` that the module takes, for which its slice has `False`."""
    takes = cast("Consents", state.slices[host].modules[module])
    consents: Consents = {}
    if "allow_disruption" in takes:
        consents["allow_disruption"] = may_disrupt(state, stage, host, module, is_spared)
    if "adopt" in takes:
        consents["adopt"] = state.run.consent.adopt
    return consents


def special_consent(state: RunState, stage: Occasion, host: str, module: ModuleName) -> AnyOptions:
    """The consent that a module takes by an option of its own."""
    consent, planned = state.run.consent, state.slices[host].modules
    if module == "hosts_file" and "prune" in HOSTS_FILE.options_in(planned):
        return hosts_file.Options(prune=consent.prune_members)
    if module == "rdma_stack" and "restart_driver" not in RDMA_STACK.options_in(planned):
        reboots = may_be_rebooted(state, state.hosts[host])
        return rdma_stack.Options(restart_driver=consent.allow_disruption and not reboots)
    if module == "hca_firmware" and stage == "upgrade":
        return hca_firmware.Options(allow_flash=True)
    return {}


def instances_of(state: RunState, stage: Occasion, host: str, allotment: Allotment) -> list[opensm.InstanceOptions]:
    instances: list[opensm.InstanceOptions] = []
    for planned in state.slices[host].instances or []:
        instance: opensm.InstanceOptions = {
            **planned,
            **allotment.instances.get(planned["plane"], opensm.InstanceOptions()),
        }
        if stage == "realign":
            instance = like_its_master(state, host, instance)
        if stage == "join" or (stage == "survey" and state.hosts[host].has_finished("join")):
            instance.update(allotment.joining.get(planned["plane"], {}))
        if stage == "survey":  # The run's own change gives the host another ledger.
            instance.pop("ledger_checksum", None)
        instances.append(instance)
    return instances


def networks_of(planned: Sequence[NetworkOptions], allotment: Allotment) -> list[NetworkOptions]:
    networks: list[NetworkOptions] = []
    for network in planned:
        if network["name"] in allotment.barred:
            continue
        mtu = allotment.mtus.get(network["name"])
        networks.append({**network, "mtu": mtu} if mtu else network)
    return networks


def for_ipoib(state: RunState, stage: Occasion, host: str, allotment: Allotment) -> ipoib.Options:
    planned = IPOIB.options_in(state.slices[host].modules).get("networks")
    if planned is None:
        return {}
    options: ipoib.Options = {"networks": networks_of(planned, allotment)}
    if stage != "survey":
        options["partial"] = True
        if not state.hosts[host].seen.all_ports_are_active:  # Its own wait spares an execution of port_wait.
            options["timeout"] = PORT_WAIT_S
    return options


def worked_out(state: RunState, stage: Occasion, host: str, module: ModuleName) -> AnyOptions:
    """The options that the run adds to the plan's."""
    host_slice, allotment = state.slices[host], state.allotments.get(host, Allotment())
    if module == "opensm" and host_slice.instances is not None:
        return opensm.Options(instances=instances_of(state, stage, host, allotment), keys=dict(host_slice.keys))
    if module == "ipoib":
        return for_ipoib(state, stage, host, allotment)
    if module == "hosts_file" and stage != "survey" and "checksum" in HOSTS_FILE.options_in(host_slice.modules):
        return state.naming or {}
    return {}


def orders(state: RunState, stage: Occasion, host: str) -> Orders:
    allowed = Permit(tuple(state.slices[host].modules)) if stage == "survey" else permit(state, stage, host)
    modules = {
        module: merged(
            state.slices[host].modules[module],
            worked_out(state, stage, host, module),
            common_consent(state, stage, host, module, is_spared=bool(allowed.spared)),
            special_consent(state, stage, host, module),
        )
        for module in allowed.modules
    }
    if allowed.untried and "rdma_stack" in modules:
        modules["rdma_stack"] = merged(modules["rdma_stack"], rdma_stack.Options(restart_driver=False))
    may_reboot = stage not in ("survey", "realign") and not (allowed.why_not or allowed.spared or allowed.untried)
    has_had_its_reboot = state.hosts[host].told_to_reboot
    return Orders(
        modules=modules, allow_reboot=state.run.consent.allow_reboot and may_reboot and not has_had_its_reboot
    )
