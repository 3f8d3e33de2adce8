"""Writing a running cluster's model as inventory files."""

from __future__ import annotations

import os
import shutil

import yaml

from ...module_utils._core.errors import FabricError
from .._discovery.model import discover_model
from .._names import name_a_few
from .._report import files, terminal
from .call import Call, Result
from .state import RunState
from .step_findings import failures_of

FORMAT = 1


class Dumper(yaml.SafeDumper):
    """Text from a host must not become a template."""

    def represent_str(self, data: str) -> yaml.ScalarNode:
        return self.represent_scalar("!unsafe" if "{" in data else "tag:yaml.org,2002:str", data)

    def ignore_aliases(self, data: object) -> bool:
        return True


Dumper.add_representer(str, Dumper.represent_str)


def refuse_gaps(state: RunState) -> None:
    """A model that lacked a host or the partitions would take them away."""
    errors = [f"{host}: {error}" for host, own in state.surveys.items() if (error := own["configuration"]["error"])]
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
    model = discover_model({host: survey for host, survey in state.surveys.items() if survey["facts"]["devices"]})
    folder = os.path.join(state.plan.output_dir, "discovered")
    if len(model.by_host) < len(call.read_inventory({}).hosts):
        model.shared["fabric_hosts"] = "discovered"
    contents = {
        "hosts.yml": {"discovered": {"hosts": dict.fromkeys(model.by_host)}},
        "group_vars/all/fabric.yml": model.shared,
        **{f"host_vars/{host.replace('/', '_')}.yml": variables for host, variables in model.by_host.items()},
    }
    shutil.rmtree(os.path.join(folder, "host_vars"), ignore_errors=True)
    for name, content in contents.items():
        files.write(folder, name, yaml.dump(content, Dumper=Dumper, sort_keys=False))
    files.write_json(state.plan.output_dir, "discover.json", {"version": FORMAT, "unexpressed": model.unexpressed})
    ending = [f"The model is in {folder}. Review it; then add it with -i, or copy it beside the inventory."]
    call.show(
        terminal.joined([terminal.listing("NOT IN THE MODEL (all are in discover.json)", model.unexpressed), ending])
    )
    return {"paths": [folder]}
