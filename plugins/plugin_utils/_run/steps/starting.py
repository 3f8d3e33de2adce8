"""The first step of every playbook."""

from __future__ import annotations

import sys
import time

from ....module_utils._core.errors import FabricError
from ....module_utils._core.values import Problems
from ..._files import output
from ..._model.addresses import require_netaddr
from ..._model.advice import tenants_that_meet, undiscovered_findings
from ..._model.building import ModelError, build_plan, read_output_dir
from ..._model.inventory import Inventory
from ..._model.plan import Plan, publishable
from ..._model.slices import Slice, host_slice, teardown_slice
from ..._model.variables import Unresolved
from ..._report import terminal
from ..._report.plan_summary import plan_summary
from ..._report.zones import write_names
from ..call import Call, Result
from ..judging import slurm_export
from ..judging.cables import RECABLING
from ..state import HostState, Playbook, Run

WITHOUT_A_MODEL = ("verify", "discover", "teardown")
PUBLISH_THE_PLAN = ("plan", "site", "upgrade")
SET_THE_PARTITIONS = ("plan", "site")
SEND_TRAFFIC = ("site", "verify", "upgrade")
MOST_HOSTS_FOR_ALL_PAIRS = 512


def without_unset(options: dict[str, object]) -> dict[str, object]:
    return {key: value for key, value in options.items() if value not in (None, "")}


def discard_results(folder: str, playbook: Playbook) -> None:
    """A run that ends early must not leave the last one's to be taken for its own."""
    names = {f"{playbook}.{ending}" for ending in ("html", "json", "xml")}
    if playbook in PUBLISH_THE_PLAN:
        names.add("plan.json")
    if playbook == "verify":
        names.update((RECABLING, slurm_export.CONF, slurm_export.YAML))
    output.discard(folder, names)


def output_folders(inventory: Inventory, own_host: str) -> set[str]:
    """As far as a model that is wrong tells."""
    given = [inventory.variables_of(host).get("fabric_output_dir") for host in inventory.hosts or [own_host]]
    named = {path for path in given if isinstance(path, str) and path and not isinstance(path, Unresolved)}
    return {read_output_dir(path, Problems()) for path in named} or {read_output_dir(None, Problems())}


def read_plan(call: Call, playbook: Playbook) -> Plan:
    inventory = call.read_inventory(without_unset(call.arguments.get("variables", {})))
    try:
        if not inventory.hosts:  # Ansible only warns about an inventory that it cannot read.
            raise FabricError(
                "The inventory has no host. Check -i, and Ansible's warnings above about reading it. "
                "It cannot read an INI file that starts with a byte-order mark."
            )
        require_netaddr(sys.executable)
        plan = build_plan(inventory, playbook not in WITHOUT_A_MODEL, without_unset(call.arguments.get("verify", {})))
        if playbook in SET_THE_PARTITIONS and (problems := tenants_that_meet(plan)):
            raise ModelError(problems)
    except FabricError:
        for folder in output_folders(inventory, call.host):
            discard_results(folder, playbook)
        raise
    discard_results(plan.output_dir, playbook)
    return plan


def check_request(plan: Plan, playbook: Playbook, hosts: list[str]) -> None:
    if playbook == "teardown" and not plan.consent.allow_disruption:
        raise FabricError(
            "teardown cuts off all traffic on the fabric. To go ahead, add -e fabric_allow_disruption=true."
        )
    if playbook == "upgrade" and not plan.consent.to_interrupt:
        raise FabricError(
            "upgrade interrupts the hosts of each batch. Add -e fabric_allow_reboot=true, "
            "or -e fabric_allow_disruption=true for what needs no reboot, such as a restart of the driver."
        )
    if not hosts and not plan.partial_inventory:
        raise FabricError("No host of this run is among fabric_hosts. Check --limit and fabric_hosts.")
    if playbook in SEND_TRAFFIC and plan.verify.all_pairs and len(hosts) > MOST_HOSTS_FOR_ALL_PAIRS:
        raise FabricError(
            f"all_pairs takes {MOST_HOSTS_FOR_ALL_PAIRS} hosts at most, and this run has {len(hosts)}. Use --limit."
        )


def slice_for(plan: Plan, playbook: Playbook, host: str) -> Slice:
    if playbook in ("verify", "discover"):
        return Slice()
    return teardown_slice(plan) if playbook == "teardown" else host_slice(plan, host)


def start(call: Call) -> Result:
    state, playbook = call.state, call.arguments["playbook"]
    plan = read_plan(call, playbook)
    in_play = set(call.batch if call.arguments.get("is_role") else call.play_hosts)
    hosts = [host for host in plan.hosts if host in in_play]
    undiscovered = [host for host in plan.undiscovered if host in in_play]
    if playbook == "discover":  # Or the model that it wrote last time would keep it from them for ever.
        hosts += undiscovered
    check_request(plan, playbook, hosts)
    output.make_folder(plan.output_dir)
    if playbook in PUBLISH_THE_PLAN:
        path = output.write_json(plan.output_dir, "plan.json", publishable(plan))
        if plan.host_names and not plan.partial_inventory:
            write_names(plan.output_dir, plan.host_names, plan.consent.prune_members)
        if playbook == "plan":
            for entry in undiscovered_findings(undiscovered):
                call.show(terminal.joined([[f"WARNING: {entry['evidence']}. {entry['remedy']}"]]))
            call.show(plan_summary(plan, path))
            return {"files": [path]}
    state.plan = plan
    for host in hosts:
        state.slices[host] = slice_for(plan, playbook, host)
        state.hosts[host] = HostState(host, state.slices[host].planes)
    run = Run(
        playbook=playbook,
        level=plan.verify.level if playbook == "verify" else "quick",
        started=time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
        check_mode=call.check_mode,
        consent=plan.consent,
        managers={plane.name: plane.subnet_managers for plane in plan.planes},
        partial_inventory=plan.partial_inventory,
        upgrade=plan.upgrade,
        infers=playbook in SEND_TRAFFIC and not plan.networks,
        is_whole=len(hosts) == len(plan.hosts),
        is_a_role_without_a_model=bool(call.arguments.get("is_role")) and not plan.networks,
        is_about_hosts_alone=not plan.networks and not plan.managers_modelled,
        max_down=plan.max_down,
    )
    state.begin(run, hosts)
    state.undiscovered = undiscovered
    return {"run": state.id}
