"""Each rule of the gate. node1 is master, node2 standby and node3 a client, and each has work in every stage."""

from dataclasses import replace

import pytest
from fleet.models import MODEL

from plugins.plugin_utils._model.plan import Consent
from plugins.plugin_utils._model.upgrading import UpgradeSettings
from plugins.plugin_utils._partitions.port_tables import ChangeOfNetworks
from plugins.plugin_utils._run.aftermath import managers_left_alone
from plugins.plugin_utils._run.conflicts import address_conflicts
from plugins.plugin_utils._run.gate.halting import halt
from plugins.plugin_utils._run.gate.managers import (
    PlaneKnowledge,
    absent_managers,
    held_planes,
    managing_hosts,
    planes_with_a_manager,
    stand_in,
)
from plugins.plugin_utils._run.gate.outlook import outlook
from plugins.plugin_utils._run.gate.permits import decide, manager_turns, permit
from plugins.plugin_utils._run.gate.sparing import witnesses
from plugins.plugin_utils._run.gate.upgrade import in_batches, may_begin_a_batch, may_resume, plan_upgrade
from plugins.plugin_utils._run.state import (
    Allotment,
    Attempt,
    Conflict,
    Failure,
    HeldAddress,
    HostState,
    ManagerPort,
    Partitioning,
    Run,
    RunState,
    Sighting,
    StandbyCheck,
)

SOUND = {"changes": [], "pending": [], "deferred": [], "notes": [], "result": {}, "error": None, "unfit": False}
DUE = {**SOUND, "changes": ["something"]}
ERROR = {**SOUND, "error": "it cannot"}
AWAITS_REBOOT = {**SOUND, "pending": [{"what": "a new port type", "needs": "reboot"}]}
KNOWN = PlaneKnowledge(is_live=True, has_a_current_ledger=True, unknown_members=[])
STANDBY = {"lid": 2, "guid": "node2", "priority": 13, "state": "standby"}


class Situation:
    def __init__(self, folder):
        self.state = RunState(folder)
        upgrade = UpgradeSettings(["100%"], None, None)
        run = Run("site", "quick", "", False, Consent(), {"default": ["node1", "node2"]}, False, upgrade)
        self.state.begin(run, ["node1", "node2", "node3"])
        for name in self.state.host_names:
            sighting = Sighting({"rdma_stack": SOUND, "memlock": DUE, "opensm": DUE, "ipoib": DUE})
            self.state.hosts[name] = HostState(name, frozenset(["default"]), sighting, is_stale=False)
        for name in ("node1", "node2"):
            port = ManagerPort("default", "mlx5_0", 1, name, is_active=True, is_master=name == "node1")
            self.sighting(name, manager_ports=(port,), recorded_planes=frozenset(["default"]))

    def run(self, **values):
        self.state.run = replace(self.state.run, **values)

    def host(self, name, **values):
        self.state.hosts[name] = replace(self.state.hosts[name], **values)

    def sighting(self, name, **values):
        self.host(name, sighting=replace(self.state.hosts[name].sighting, **values))

    def drift(self, name, **modules):
        self.sighting(name, drift={**self.state.hosts[name].sighting.drift, **modules})

    def fail(self, name, stage):
        self.host(name, failures=(Failure(stage, "step", "it broke"),))

    def coordinate(self, **values):
        self.state.partitioning = Partitioning(**{"managed_planes": planes_with_a_manager(self.state), **values})
        self.state.partitioning = replace(self.state.partitioning, turns=manager_turns(self.state))

    def batches(self, stage):
        return decide(self.state, stage).batches

    def hosts(self, stage):
        return {name for batch in self.batches(stage) for name in batch}

    def permit(self, stage, name):
        return permit(self.state, stage, name)

    def held(self, knowledge=KNOWN):
        return held_planes(self.state, dict.fromkeys(self.state.run.managers, knowledge), {})


@pytest.fixture
def now(tmp_path):
    return Situation(tmp_path)


@pytest.fixture
def rebooting(now):
    now.run(consent=Consent(allow_reboot=True))
    return now


def test_a_host_that_cannot_follow_the_model_stops_all(now):
    now.drift("node3", ipoib={**ERROR, "unfit": True})
    assert (now.batches("host"), halt(now.state)) == ([], "node3 cannot do what the model asks")


def test_partitions_that_a_port_cannot_join_stop_all(now):
    now.coordinate(refusals={"node3": "too fast"})
    assert now.batches("subnet_manager") == now.batches("ipoib") == []


@pytest.mark.parametrize(
    "spoil",
    [
        lambda now: now.host("node3", sighting=None),
        lambda now: now.sighting("node3", can_have_a_device=False),
        lambda now: now.fail("node3", "host"),
        lambda now: now.drift("node3", memlock=ERROR),
    ],
    ids=["unread", "no adapter", "failed", "refuses"],
)
@pytest.mark.parametrize("stage", ["host", "subnet_manager", "ipoib"])
def test_an_unfit_host_is_left_out_and_the_others_go_on(now, spoil, stage):
    spoil(now)
    now.coordinate()
    assert (now.hosts(stage), list(decide(now.state, stage).why_not)) == ({"node1", "node2"}, ["node3"])


@pytest.mark.parametrize("stage", ["subnet_manager", "ipoib"])
def test_the_fabric_does_not_change_before_the_partitions_are_worked_out(now, stage):
    assert (now.batches(stage), now.permit(stage, "node1").modules) == ([], ())


def test_an_address_that_another_host_has_stops_only_the_interfaces(now):
    now.coordinate(conflicts={"node1": [Conflict("node3", False, "node3 has it")]})
    assert ("node1" in now.hosts("subnet_manager"), "node1" in now.hosts("ipoib")) == (True, False)


@pytest.mark.parametrize(("allowed", "due", "postponed"), [(True, ["hca_config", "ipoib"], []), (False, [], ["ipoib"])])
def test_an_error_that_a_pending_reboot_may_cure_is_not_final(now, allowed, due, postponed):
    now.run(consent=Consent(allow_reboot=allowed))
    now.sighting("node3", drift={"hca_config": AWAITS_REBOOT, "ipoib": {**ERROR, "unfit": True}})
    ahead = outlook(now.state, now.state.hosts["node3"])
    assert (ahead.due, [entry.module for entry in ahead.postponed], ahead.refusals) == (due, postponed, [])


def test_an_error_of_the_interfaces_is_tried_again_once_the_managers_have_changed(now):
    now.drift("node1", ipoib=ERROR)
    now.coordinate()
    assert (now.held(), "node1" in now.hosts("subnet_manager"), "node1" in now.hosts("ipoib")) == ({}, True, False)
    now.host("node2", attempts=(Attempt("subnet_manager", "opensm", True, ("reload",)),))
    assert "node1" in now.hosts("ipoib")


def test_a_running_manager_takes_its_turn_after_failing_elsewhere(now):
    now.fail("node1", "host")
    now.coordinate()
    assert (now.held(), now.batches("subnet_manager")) == ({}, [["node2"], ["node1"], ["node3"]])


def test_a_failed_host_that_runs_no_manager_holds_nothing(now):
    now.sighting("node1", manager_ports=())
    now.fail("node1", "host")
    assert (now.held(), absent_managers(now.state, "default")) == ({}, ["node1"])


@pytest.mark.parametrize("opensm", [ERROR, {**SOUND, "pending": [{"what": "a stranger", "needs": "adopt"}]}])
def test_a_running_manager_that_cannot_change_holds_its_plane(now, opensm):
    now.drift("node1", opensm=opensm)
    assert "node1" in now.held()["default"]


def test_a_running_fabric_is_not_changed_without_a_ledger(now):
    now.host("node1", sighting=None)
    assert "Include node1 in the run" in now.held(KNOWN._replace(has_a_current_ledger=False))["default"]
    assert now.held(PlaneKnowledge(False, False, ["node1"])) == {}


def test_a_hold_spreads_through_a_host_that_manages_two_planes(now):
    now.run(managers={"default": ["node1", "node2"], "b": ["node2"], "c": ["node3"]})
    now.drift("node1", opensm=ERROR)
    assert now.held() == {
        "default": "node1 refuses opensm",
        "b": "node2 also manages plane default, which stays as it is",
    }


def test_a_manager_that_is_not_ours_is_held_with_the_plane(now):
    now.sighting("node3", manager_ports=(ManagerPort(None, "mlx5_0", 1, "node3", True, True),))
    assert "node3" in managing_hosts(now.state, "default")


def test_a_new_manager_that_waits_for_a_reboot_is_absent(now):
    now.sighting("node2", manager_ports=(), drift={"hca_config": AWAITS_REBOOT, "opensm": ERROR})
    assert (absent_managers(now.state, "default"), now.held()) == (["node2"], {})


def test_a_pending_step_does_not_excuse_an_error_that_needs_no_device(now):
    now.sighting("node3", drift={"hca_config": AWAITS_REBOOT, "memlock": ERROR})
    assert "node3" not in now.hosts("host")


def test_an_address_is_taken_over_only_after_and_if_its_holder_gives_it_up(now):
    now.coordinate(
        conflicts={"node1": [Conflict("node2", True, "2 has it")], "node2": [Conflict("node3", True, "3 has it")]}
    )
    assert now.batches("ipoib") == [["node3"], ["node1", "node2"]]
    now.fail("node3", "ipoib")
    assert (now.permit("ipoib", "node1").why_not, now.permit("ipoib", "node1").modules) == ("2 has it", ())


def test_a_failed_turn_on_one_plane_does_not_stop_another(now):
    now.run(managers={"default": ["node1"], "b": ["node2"]})
    now.sighting("node2", recorded_planes=frozenset(["b"]))
    now.coordinate(managed_planes={"default", "b"})
    assert (now.state.partitioning.turns, now.permit("subnet_manager", "node1").why_not) == (["node2", "node1"], None)


def test_a_manager_that_may_have_stood_in_itself_is_not_counted_as_held_back(now):
    now.run(managers={"default": ["node1", "node2", "node3"]})
    now.host("node1", sighting=None)
    now.host("node2", sighting=None)
    assert stand_in(now.state, "default", True, False) == ("node3", ["node1", "node2"], ["node1"])


def test_a_held_manager_gets_no_turn(now):
    now.coordinate(held={"node1": "held", "node2": "held"})
    assert now.batches("subnet_manager") == [["node3"]]


def test_a_new_manager_starts_before_the_master_changes_and_one_that_stops_goes_last(now):
    now.run(managers={"default": ["node1", "node3"]})
    now.coordinate()
    assert now.batches("subnet_manager") == [["node3"], ["node1"], ["node2"]]


def test_a_stand_in_goes_after_the_manager_that_it_holds_back(now):
    now.sighting("node2", stands_in_for={"default": ["node1"]})
    now.coordinate()
    assert now.state.partitioning.turns == ["node1", "node2"]


@pytest.mark.parametrize(
    ("attempts", "had_a_manager", "goes_on"),
    [
        ((Attempt("subnet_manager", "opensm", succeeded=True),), True, True),
        ((Attempt("subnet_manager", "opensm"),), True, False),
        ((), True, False),
        ((), False, True),
    ],
    ids=["done", "failed", "never began", "bare fabric"],
)
def test_a_manager_changes_only_after_the_one_before_has_finished(now, attempts, had_a_manager, goes_on):
    now.coordinate(managed_planes={"default"} if had_a_manager else {"another"})
    now.host("node2", attempts=attempts)
    assert bool(now.permit("subnet_manager", "node1").modules) == goes_on


@pytest.mark.parametrize(("is_changing", "stale"), [(True, ["node1"]), (False, [])])
def test_the_standby_stands_in_for_a_master_that_misses_a_change(now, is_changing, stale):
    now.host("node1", sighting=None)
    assert stand_in(now.state, "default", is_changing, True) == ("node2", stale, stale)


def test_it_stands_in_until_both_are_reached(now):
    now.sighting("node2", stands_in_for={"default": ["node1"]})
    assert stand_in(now.state, "default", False, False) == ("node1", [], [])
    now.host("node1", sighting=None)
    assert stand_in(now.state, "default", False, False) == ("node2", ["node1"], ["node1"])


def test_a_master_outside_the_run_is_not_deposed(now):
    del now.state.hosts["node1"]
    assert stand_in(now.state, "default", True, True) == ("node2", [], [])


def test_with_consent_to_interrupt_the_managers_go_singly_and_the_master_last(rebooting):
    assert rebooting.batches("host") == [["node2"], ["node1"], ["node3"]]
    assert [witnesses(rebooting.state, "host", name) for name in ("node1", "node3")] == [["node2", "node1"], []]


@pytest.mark.parametrize(
    ("in_run", "is_seen", "heard", "is_spared"),
    [
        (True, True, [STANDBY], False),
        (True, True, None, False),
        (True, True, [], True),
        (True, False, [STANDBY], True),
        (True, False, None, True),
        (False, False, [STANDBY], False),
        (False, False, [{**STANDBY, "state": "discovering"}], True),
        (False, False, None, True),
    ],
)
def test_the_last_working_manager_is_spared(rebooting, in_run, is_seen, heard, is_spared):
    looked_at = {"node2": rebooting.state.hosts["node2"].sighting} if is_seen else {}
    rebooting.host("node1", standby_check=StandbyCheck(looked_at, {} if heard is None else {"node1": heard}))
    if not in_run:
        del rebooting.state.hosts["node2"]
    permit = rebooting.permit("host", "node1")
    assert (permit.modules, bool(permit.spared)) == (("memlock",), is_spared)


@pytest.mark.parametrize(("is_a_slice", "is_spared"), [(False, False), (True, True)])
def test_consent_is_enough_for_the_only_manager_unless_the_inventory_is_partial(rebooting, is_a_slice, is_spared):
    rebooting.run(managers={"default": ["node1"]}, partial_inventory=is_a_slice)
    assert bool(rebooting.permit("host", "node1").spared) == is_spared


@pytest.mark.parametrize(("lost", "is_spared"), [(["node1"], False), (["node1", "node2"], True)])
def test_a_working_host_is_not_rebooted_while_no_manager_could_bring_it_back(rebooting, lost, is_spared):
    for name in lost:
        rebooting.host(name, sighting=None)
    assert bool(rebooting.permit("host", "node3").spared) == is_spared


@pytest.fixture
def upgrading(rebooting):
    rebooting.run(playbook="upgrade")
    for name in rebooting.state.host_names:
        rebooting.sighting(name, drift={"rdma_stack": DUE, "opensm": SOUND})
    return rebooting


@pytest.mark.parametrize(("drained", "order"), [("node3", "321"), ("node1", "132")])
def test_upgrade_takes_an_unfinished_host_first_and_the_managers_last_and_singly(upgrading, drained, order):
    upgrading.sighting(drained, upgrade_unfinished=True)
    assert plan_upgrade(upgrading.state).batches == [[f"node{number}"] for number in order]


def test_upgrade_does_not_begin_while_a_host_is_unread(upgrading):
    upgrading.host("node2", sighting=None)
    assert "may have failed on node2" in plan_upgrade(upgrading.state).refusal


def test_upgrade_starts_no_new_manager(upgrading):
    upgrading.run(managers={"default": ["node1", "node2", "node3"]})
    upgrading.drift("node3", opensm=DUE)
    assert "on node3. Run site first" in plan_upgrade(upgrading.state).refusal


def test_a_host_is_upgraded_only_in_its_batch_and_a_batch_only_after_the_one_before_is_resumed(upgrading):
    state = upgrading.state
    state.upgrade = replace(plan_upgrade(state), number=0, phase="begun")
    for name in ("node3", "node2"):
        state.hosts[name] = replace(state.hosts[name], is_out_of_service=True, has_had_its_turn=True)
    assert [upgrading.permit("upgrade", name).modules for name in ("node3", "node2")] == [("rdma_stack",), ()]
    assert (may_resume(state), may_begin_a_batch(state)) == (False, False)
    state.upgrade = replace(state.upgrade, phase="passed")
    assert (may_resume(state), may_begin_a_batch(state)) == (True, False)


def test_the_last_size_of_batch_repeats():
    assert list(map(len, in_batches(list(range(25)), ["1", "40%"]))) == [1, 10, 10, 4]


MASTER = {"lid": 1, "guid": "node1", "priority": 14, "state": "master"}
INSTANCE = {"plane": "default", "options_in_file": {}, "keys_differ": False}


@pytest.fixture
def rolled_back(now):
    """node2 has changed, node1 has failed, and node2 has since found node1 working."""
    now.coordinate()
    now.drift("node1", opensm={**DUE, "result": {"instances": [INSTANCE]}})
    now.fail("node1", "subnet_manager")
    check = StandbyCheck({"node1": now.state.hosts["node1"].sighting}, {"node2": [MASTER, STANDBY]})
    now.host("node2", attempts=(Attempt("subnet_manager", "opensm", True, ("something",)),), standby_check=check)
    return now


def test_a_changed_standby_follows_a_master_that_failed(rolled_back):
    assert rolled_back.batches("realign") == [["node2"]]
    assert witnesses(rolled_back.state, "realign", "node2") == ["node1", "node2"]
    assert rolled_back.permit("realign", "node2").modules == ("opensm",)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda now: now.host("node1", failures=(), attempts=(Attempt("subnet_manager", "opensm", True),)),
        lambda now: now.host("node1", sighting=None),
        lambda now: now.run(check_mode=True),
        lambda now: now.run(playbook="teardown"),
    ],
    ids=["the master changed", "the master is lost", "check mode", "teardown"],
)
def test_nobody_is_realigned(rolled_back, spoil):
    spoil(rolled_back)
    assert rolled_back.batches("realign") == []


def with_instance(now, instance):
    now.drift("node1", opensm={**DUE, "result": {"instances": [instance]}})


def with_check(now, **values):
    now.host("node2", standby_check=replace(now.state.hosts["node2"].standby_check, **values))


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda now: now.sighting("node2", manager_ports=(ManagerPort("b", "mlx5_1", 1, "b", True, True),)), "itself"),
        (lambda now: now.drift("node2", opensm={**SOUND, "pending": [{"needs": "disruption"}]}), "waits for consent"),
        (lambda now: with_check(now, looked_at={}), "not known to work"),
        (lambda now: with_check(now, heard={"node2": [STANDBY]}), "not known to work"),
        (lambda now: with_instance(now, {"plane": "default"}), "configuration of node1 is not known"),
        (lambda now: with_instance(now, {**INSTANCE, "keys_differ": True}), "other keys"),
    ],
)
def test_a_standby_keeps_its_change_where_taking_it_back_is_not_safe(rolled_back, spoil, reason):
    spoil(rolled_back)
    assert rolled_back.permit("realign", "node2").modules == ()
    assert reason in managers_left_alone(rolled_back.state)


@pytest.mark.parametrize("is_barred", [False, True])
def test_an_address_is_not_taken_from_a_host_that_keeps_its_old_networks(now, plan, is_barred):
    now.host("node3", addresses=(HeldAddress("10.20.0.2", "ib0", is_ours=True),))
    consenting = plan({**MODEL, "fabric_allow_disruption": True})
    now.run(consent=consenting.consent)
    now.coordinate(conflicts=address_conflicts(consenting, list(now.state.hosts.values())), whole_planes={"default"})
    change = ChangeOfNetworks(["red"], {"blue": "default"})
    now.state.allotments["node3"] = Allotment(barred={"blue"} if is_barred else set(), change_of_networks=change)
    assert ("node2" in now.hosts("ipoib")) is not is_barred
