"""Writing a running cluster's model as inventory files."""

from __future__ import annotations

import os
import shutil

import yaml

from ...module_utils._core.errors import FabricError
from ...module_utils._core.types import Json
from .._discovery.model import discover_model
from .._report import files, terminal
from .call import Call
from .membership import some


class Dumper(yaml.SafeDumper):
    """Text from a host must not become a template."""

    def represent_str(self, data: str) -> yaml.ScalarNode:
        return self.represent_scalar("!unsafe" if "{" in data else "tag:yaml.org,2002:str", data)

    def ignore_aliases(self, data: object) -> bool:
        return True


Dumper.add_representer(str, Dumper.represent_str)


def refuse_gaps(hosts: list[str], surveys: dict[str, Json], statuses: dict[str, Json]) -> None:
    """A model that lacked a host or the partitions would take them away."""
    errors = [
        f"{host}: {own['configuration']['error']}" for host, own in surveys.items() if own["configuration"]["error"]
    ]
    silent = [host for host in hosts if host not in surveys]
    if silent:
        reason = statuses[silent[0]].get("unreachable") or statuses[silent[0]]["failure"]["message"]
        errors.append(f"{some(silent)} could not be read ({reason}). Mend that, or leave them out with --limit.")
    if errors:
        raise FabricError("\n".join(["No model was written.", *errors]))


def discover(call: Call) -> Json:
    store = call.store
    surveys = store.each("survey", store.hosts)
    refuse_gaps(store.hosts, surveys, store.each("status", store.hosts))
    model = discover_model({host: survey for host, survey in surveys.items() if survey["facts"]["devices"]})
    folder = os.path.join(store.get("plan")["output_dir"], "discovered")
    if len(model.by_host) < len(call.variables["groups"]["all"]):
        model.shared["fabric_hosts"] = "discovered"
    contents = {
        "hosts.yml": {"discovered": {"hosts": dict.fromkeys(model.by_host)}},
        "group_vars/all/fabric.yml": model.shared,
        **{f"host_vars/{host.replace('/', '_')}.yml": variables for host, variables in model.by_host.items()},
    }
    shutil.rmtree(os.path.join(folder, "host_vars"), ignore_errors=True)
    for name, content in contents.items():
        files.write(folder, name, yaml.dump(content, Dumper=Dumper, sort_keys=False))
    files.write_json(os.path.dirname(folder), "discover.json", {"version": 1, "unexpressed": model.unexpressed})
    ending = [f"The model is in {folder}. Review it; then add it with -i, or copy it beside the inventory."]
    call.show(
        terminal.joined([terminal.listing("NOT IN THE MODEL (all are in discover.json)", model.unexpressed), ending])
    )
    return {"path": folder}
