"""Writing a running cluster's model as inventory files."""

from __future__ import annotations

import os
import shutil

import yaml

from ....module_utils._core.errors import FabricError
from ....module_utils._core.names import name_a_few
from ..._discovery.groups import inventory_ranges
from ..._discovery.model import discover_model
from ..._files import output
from ..._report import terminal
from ..call import Call, Result
from ..judging.step_findings import failures_of
from ..state import RunState

FORMAT = 1


class Dumper(yaml.SafeDumper):
    """Text from a host must not become a template."""

    def represent_str(self, data: str) -> yaml.ScalarNode:
        return self.represent_scalar("!unsafe" if "{" in data else "tag:yaml.org,2002:str", data)

    def represent_list(self, data: list[object]) -> yaml.SequenceNode:  # type: ignore[override]
        is_plain = all(isinstance(item, str) for item in data)
        return self.represent_sequence("tag:yaml.org,2002:seq", data, flow_style=is_plain)

    def represent_none(self, data: None) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:null", "")

    def ignore_aliases(self, data: object) -> bool:
        return True


Dumper.add_representer(str, Dumper.represent_str)
Dumper.add_representer(list, Dumper.represent_list)
Dumper.add_representer(type(None), Dumper.represent_none)


def refuse_gaps(state: RunState) -> None:
    """A model that lacked a host or the partitions would take them away."""
    errors = [
        f"{host}: {error}" for host, survey in state.surveys.items() if (error := survey["configuration"]["error"])
    ]
    silent = [host for host in state.hosts.values() if not host.sighting]
    if silent:
        names = name_a_few(host.name for host in silent)
        reason = silent[0].unreachable or failures_of(state, silent[0])[0].message
        errors.append(f"{names} could not be read ({reason}). Mend that, or leave them out with --limit.")
    if errors:
        raise FabricError("\n".join(["No model was written.", *errors]))


def discover(call: Call) -> Result:
    state = call.state
    refuse_gaps(state)
    surveys = {host: survey for host, survey in state.surveys.items() if survey["facts"]["devices"]}
    inventory = call.read_inventory({})
    model = discover_model(surveys, inventory)
    folder = os.path.join(state.plan.output_dir, "discovered")
    if len(surveys) < len(inventory.hosts):
        model.shared["fabric_hosts"] = "discovered"
    groups = {"discovered": list(surveys), **model.groups}
    contents = {
        "hosts.yml": {name: {"hosts": dict.fromkeys(inventory_ranges(hosts))} for name, hosts in groups.items()},
        "group_vars/all/fabric.yml": model.shared,
        **{f"group_vars/{group.replace('/', '_')}.yml": variables for group, variables in model.by_group.items()},
        **{f"host_vars/{host.replace('/', '_')}.yml": variables for host, variables in model.by_host.items()},
    }
    for name in ("group_vars", "host_vars"):
        shutil.rmtree(os.path.join(folder, name), ignore_errors=True)
    for name, content in contents.items():
        output.write(folder, name, yaml.dump(content, Dumper=Dumper, sort_keys=False))
    output.write_json(state.plan.output_dir, "discover.json", {"version": FORMAT, "unexpressed": model.unexpressed})
    ending = [f"The model is in {folder}. Review it; then add it with -i, or copy it beside the inventory."]
    call.show(
        terminal.joined([terminal.listing("NOT IN THE MODEL (all are in discover.json)", model.unexpressed), ending])
    )
    return {"files": [folder]}
