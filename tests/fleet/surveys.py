"""What drift_info answers on a working fabric, for tests of the controller's pure functions at any size."""

import json
import tempfile
from functools import cache
from pathlib import Path

from plugins.plugin_utils._run.state import HostState, Run, RunState
from plugins.plugin_utils._run.steps.starting import slice_for
from plugins.plugin_utils._run.steps.surveying import take_in

from .cluster import Cluster
from .models import MODEL, address, guid


@cache
def of_a_client():
    with tempfile.TemporaryDirectory() as folder:
        host = Cluster(folder, 3).provision(MODEL).host("node3")
        answer = host.execute("drift_info", {"diagnose": True})
    return json.dumps({key: answer[key] for key in ("facts", "health", "drift", "ledgers")})


def survey(number):
    """The first host is the master."""
    text = of_a_client().replace(guid(3), guid(number))
    answer = json.loads(text.replace("10.20.0.3", address(20, number)).replace("10.21.0.3", address(21, number)))
    answer["facts"]["devices"][0]["ports"][0].update(lid=number, sm_lid=1, runs_subnet_manager=number == 1)
    return answer


def surveyed_run(folder, plan, surveys, playbook="site", silent=()):
    """The state of a run that has read these hosts. The plan's others are outside it, unless they are `silent`."""
    state, names = RunState(Path(tempfile.mkdtemp(dir=folder))), [*surveys, *silent]
    managers = {plane.name: plane.subnet_managers for plane in plan.planes}
    is_whole = len(names) == len(plan.hosts)
    state.plan = plan
    state.begin(
        Run(playbook, "quick", "", False, plan.consent, managers, False, plan.upgrade, is_whole=is_whole), names
    )
    state.sets_interfaces = True
    for name in names:
        state.slices[name] = slice_for(plan, playbook, name)
        state.hosts[name] = HostState(name, state.slices[name].planes)
    for name, answer in surveys.items():
        take_in(state, name, answer)
    return state
