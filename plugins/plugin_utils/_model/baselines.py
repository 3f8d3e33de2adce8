"""topology_baseline: one file for the whole fabric, or a folder with a file for each plane."""

from __future__ import annotations

import os

from ...module_utils._core.errors import FabricError
from ...module_utils._core.values import Problems
from ...module_utils._fabric.topology import sources
from ...module_utils._fabric.topology.analysis import Baseline
from ...module_utils._fabric.topology.cable_plan import CablePlan

WHERE = "fabric_verify.topology_baseline"
Baselines = dict[str, Baseline]  # By path.


def topology_file(plane: str) -> str:
    return f"topology-{plane}.json"


def read_baselines(path: str | None, planes: list[str], problems: Problems) -> Baselines:
    """The baseline in a file, or those in a folder. `planes` are those that are known to need one."""
    paths = [path] if path else []
    if path and os.path.isdir(path):
        saved = [name for name in sorted(os.listdir(path)) if name.startswith("topology-") and name.endswith(".json")]
        paths = [os.path.join(path, name) for name in dict.fromkeys([*map(topology_file, planes), *saved])]
        if not paths:
            problems.found.append(f"{WHERE}: {path} has no {topology_file('<plane>')}. Copy those that verify saved.")
    baselines = {}
    for file in paths:
        try:
            baselines[file] = sources.load_baseline(file)
        except FabricError as error:
            problems.found.append(f"{WHERE}: {error}")
    return baselines


def accepted_rates(baselines: Baselines) -> dict[str, float]:
    """The rates in the saved topologies, by an adapter's port GUID."""
    rates = {}
    for baseline in baselines.values():
        if isinstance(baseline, CablePlan):
            continue
        for link in baseline["links"]:
            for end in link["ends"]:
                if end["port_guid"] and link["rate_gbps"]:
                    rates[end["port_guid"]] = link["rate_gbps"]
    return rates
