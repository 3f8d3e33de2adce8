"""What a host is told, and the consent in it. node1 is the subnet manager."""

import copy
from dataclasses import replace

import pytest
from fleet.models import MODEL
from fleet.surveys import survey, surveyed_run

from plugins.plugin_utils._partitions.port_tables import ChangeOfNetworks
from plugins.plugin_utils._run.coordinator import Coordinator
from plugins.plugin_utils._run.gate.orders import orders
from plugins.plugin_utils._run.gate.permits import permit
from plugins.plugin_utils._run.state import Allotment, Attempt, Partitioning

DUE = {
    "changes": ["something"],
    "pending": [],
    "deferred": [],
    "notes": [],
    "result": {},
    "error": None,
    "unfit": False,
}
CONSENTING = {**MODEL, "fabric_allow_disruption": True, "fabric_adopt": True}


@pytest.fixture
def run(plan, tmp_path):
    """Every module of every host that is read has something to do."""

    def begin(model, playbook="site", read=(1, 2, 3), silent=()):
        state = surveyed_run(tmp_path, plan(model), {f"node{n}": survey(n) for n in read}, playbook, silent)
        for name in state.surveys:
            host = state.hosts[name]
            sighting = replace(host.sighting, drift=dict.fromkeys(state.slices[name].modules, DUE))
            state.hosts[name] = replace(host, sighting=sighting)
        state.partitioning = Partitioning()
        return state

    return begin


def consent_in(state, stage, host, key="allow_disruption"):
    return {module: options[key] for module, options in orders(state, stage, host)["modules"].items() if key in options}


@pytest.mark.parametrize("key", ["allow_disruption", "adopt"])
def test_modules_get_the_users_consent_and_no_more(run, key):
    assert set(consent_in(run(MODEL), "survey", "node2", key).values()) == {False}
    assert set(consent_in(run(CONSENTING), "survey", "node2", key).values()) == {True}


def test_giving_orders_leaves_the_slice_as_it_is_and_without_consent(run):
    state = run(CONSENTING)
    state.allotments["node1"] = Allotment({"default": {"hosts": {}}}, {"default": 1020}, {"storage"})
    before = copy.deepcopy(state.slices["node1"])
    for stage in ("survey", "host", "subnet_manager", "ipoib"):
        assert orders(state, stage, "node1")["modules"]
    assert state.slices["node1"] == before
    assert not any(options.get("allow_disruption") or options.get("adopt") for options in before.modules.values())


def test_a_host_that_is_spared_gets_no_consent(run):
    state = run({**CONSENTING, "fabric_allow_reboot": True}, read=[2, 3], silent=["node1"])
    assert permit(state, "host", "node2").spared
    assert set(consent_in(state, "host", "node2").values()) == {False}
    assert not orders(state, "host", "node2")["allow_reboot"]


@pytest.mark.parametrize("playbook", ["teardown", "site"])
@pytest.mark.parametrize("is_whole", [False, True])
def test_a_limited_run_may_not_stop_the_last_manager(run, playbook, is_whole):
    state = run({**CONSENTING, "fabric_subnet_managers": ["node2"]}, playbook, [1, 2, 3] if is_whole else [1])
    assert consent_in(state, "subnet_manager", "node1") == {"opensm": is_whole}


def test_either_consent_covers_the_install_of_an_upgrade(run):
    state = run({**MODEL, "fabric_allow_reboot": True}, "upgrade")
    assert [module for module, consent in consent_in(state, "survey", "node2").items() if consent] == ["rdma_stack"]


@pytest.mark.parametrize(
    ("attempts", "is_whole_plane", "may_leave"),
    [((True,), True, True), ((True,), False, False), ((False,), True, False), ((), True, False)],
    ids=["it has its key", "a manager is absent", "the manager failed", "the managers were skipped"],
)
def test_a_host_gives_up_its_old_network_only_once_it_can_have_the_new(run, attempts, is_whole_plane, may_leave):
    state = run(CONSENTING)
    state.partitioning = Partitioning(outdated={"node1"}, whole_planes={"default"} if is_whole_plane else set())
    made = tuple(Attempt("subnet_manager", "opensm", succeeded) for succeeded in attempts)
    state.hosts["node1"] = replace(state.hosts["node1"], attempts=made)
    state.allotments["node3"] = Allotment(change_of_networks=ChangeOfNetworks(["red"], {"storage": "default"}))
    assert [consent_in(state, "ipoib", host)["ipoib"] for host in ("node2", "node3")] == [True, may_leave]


def test_a_host_whose_interfaces_are_refused_could_not_follow_a_first_key(run):
    state = run(CONSENTING)
    host = state.hosts["node3"]
    drift = {"ipoib": {**DUE, "changes": [], "error": "it cannot"}}
    state.hosts["node3"] = replace(host, sighting=replace(host.sighting, drift=drift))
    assert Coordinator(state).circumstances.refusing == {"node3"}
