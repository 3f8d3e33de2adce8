"""Each rule that keeps a half-made change from opening a boundary. node1 is the subnet manager."""

import pytest
from fleet.models import guid
from fleet.surveys import survey
from fleet.tenancy import TENANT_KEYS

from plugins.module_utils._fabric.function_guids import function_guids
from plugins.module_utils._fabric.partitions import expected_table
from plugins.plugin_utils._model.advice import model_warnings
from plugins.plugin_utils._model.building import ModelError, build_plan
from plugins.plugin_utils._model.inventory import Inventory
from plugins.plugin_utils._partitions.boundaries import Obstacle
from plugins.plugin_utils._partitions.ledger import JoinedLedger, joined_ledger
from plugins.plugin_utils._partitions.membership import Circumstances, Membership

SHARED = {"name": "shared", "pkey": 0x7FFF, "members": "node1", "limited_members": "all"}
OPEN = {"name": "shared", "pkey": 0x7FFF}
RED, BLUE, LIMITED, FULL = {0x8010: True}, {0x8011: True}, {0xFFFF: False}, {0xFFFF: True}
NAMES = [f"node{number}" for number in range(1, 6)]
BEFORE = {"red": ["node2", "node3"], "blue": ["node4"]}
MOVED = {"red": ["node2"], "blue": ["node3", "node4"]}
FIRST = {"partition_flags": {"indx0": 1}}


def plan_of(tenants, shared=(SHARED,), names=NAMES, flags=None, **variables):
    networks = [{"name": name, "pkey": hex(TENANT_KEYS[name]), "tenant": name, **(flags or {})} for name in tenants]
    model = {"subnet_managers": ["node1"], "networks": [*shared, *networks], **variables}
    model = {f"fabric_{name}": value for name, value in model.items()}
    return build_plan(Inventory({"all": names, **tenants}, lambda _host: model))


def worked_out(plan, before=None, unread=(), cards=None, **circumstances):
    numbers = {**{name: int(name[-1]) for name in plan.hosts}, **(cards or {})}
    surveys = {name: survey(number) for name, number in numbers.items() if name not in unread}
    ledger = JoinedLedger(before.partitions, before.hosts, is_current=True) if before else JoinedLedger()
    return Membership(plan, plan.planes[0], surveys, ledger, Circumstances(**circumstances))


def running(tenants=None, shared=(SHARED,), **variables):
    return worked_out(plan_of(BEFORE if tenants is None else tenants, shared, allow_disruption=True, **variables))


def keys(membership, number):
    return expected_table(membership.partitions, guid(number))


def pending(membership):
    return " | ".join(f"{entry['what']} ({entry['needs']})" for entry in membership.pending)


def test_a_host_joins_its_new_tenant_only_as_it_leaves_the_old():
    waiting = worked_out(plan_of(MOVED), running())
    assert keys(waiting, 3) == LIMITED | RED
    assert "would join partition blue (0x8011); that waits until node3 has left partition red" in pending(waiting)
    assert keys(worked_out(plan_of(MOVED, allow_disruption=True), running()), 3) == LIMITED | BLUE


def test_a_move_that_waits_costs_another_host_nothing():
    assert (
        keys(worked_out(plan_of({"red": ["node2"], "blue": ["node3", "node4", "node5"]}), running()), 5)
        == LIMITED | BLUE
    )


@pytest.mark.parametrize("flags", [{}, FIRST], ids=["", "index 0"])
@pytest.mark.parametrize(
    ("circumstances", "wanted"),
    [
        ({"unread": ["node3"], "silent": ["node3"]}, BLUE),
        ({"unfit": ["node3"]}, BLUE),
        ({"unread": ["node3"]}, RED),
        ({"absent_managers": ["node5"]}, RED),
    ],
    ids=["dead", "failed", "outside the run", "a manager is down"],
)
def test_with_consent_a_host_of_the_run_moves_whether_or_not_it_answers(circumstances, wanted, flags):
    after = worked_out(plan_of(MOVED, flags=flags, allow_disruption=True), running(flags=flags), **circumstances)
    assert keys(after, 3) == LIMITED | wanted


def test_a_first_key_waits_while_the_interfaces_are_skipped():
    after = worked_out(plan_of(MOVED, flags=FIRST, allow_disruption=True), running(flags=FIRST), sets_interfaces=False)
    assert (keys(after, 3), "does not skip the tag ipoib" in pending(after)) == (LIMITED | RED, True)


def test_a_host_that_cannot_join_yet_does_not_leave():
    blue = {"name": "blue", "pkey": "0x8011", **FIRST}
    before = running({"red": BEFORE["red"]}, [SHARED, {**blue, "tenant": "node4"}])
    moved = plan_of({"red": ["node2"]}, [SHARED, {**blue, "tenant": "node3,node4"}], allow_disruption=True)
    halves = worked_out(moved, before, sets_interfaces=False)
    whole = worked_out(moved, before, sets_interfaces=False, waiting_hosts=halves.unfinished_moves)
    assert (keys(whole, 3), "until node3 can join blue" in pending(whole)) == (LIMITED | RED, True)


def test_a_host_that_still_holds_a_tenants_key_is_not_promoted():
    served = plan_of({"red": ["node2"], "blue": ["node4"]}, [{**SHARED, "members": "node1,node3"}])
    assert keys(worked_out(served, running()), 3) == LIMITED | RED


@pytest.mark.parametrize("shared", [[OPEN], [{**OPEN, "members": "all"}], [], [{"name": "new", "pkey": 0x8005}]])
def test_a_model_from_before_the_tenants_opens_nothing(shared):
    before, after = running(), worked_out(plan_of({}, shared), running())
    assert [keys(after, number) for number in range(2, 6)] == [keys(before, number) for number in range(2, 6)]


def test_the_default_partition_does_not_open_when_its_network_goes_missing():
    after = worked_out(plan_of(BEFORE, [], allow_disruption=True), running())
    assert [keys(after, number) for number in (1, 2, 5)] == [FULL, LIMITED | RED, LIMITED]
    assert "stays closed" in pending(after)


def test_a_full_member_joins_a_tenant_only_as_it_becomes_a_limited_one():
    before = running(shared=[{**SHARED, "members": "node1,node5"}])
    assert keys(worked_out(plan_of({**BEFORE, "blue": ["node4", "node5"]}), before), 5) == FULL


def test_a_second_tenant_waits_until_the_first_is_kept_apart():
    data = {"name": "data", "pkey": 0x8002, "members": "node1,node2", "limited_members": "all"}
    before = running({"red": ["node2"]}, [SHARED, data])
    after = worked_out(plan_of({"red": ["node2"], "blue": ["node4"]}, [SHARED, {**data, "members": "node1"}]), before)
    assert (0x8011 in keys(after, 4), "until node2 is no full member" in pending(after)) == (False, True)


@pytest.mark.parametrize(("name", "hosts"), [("blue", "node5"), ("another", "node2,node5")])
def test_a_key_that_passes_to_another_tenant_is_vacated_first(name, hosts):
    key = "0x8011" if name == "blue" else "0x8010"
    rest = {"red": BEFORE["red"]} if name == "blue" else {"blue": BEFORE["blue"]}
    assert (
        keys(worked_out(plan_of(rest, [SHARED, {"name": name, "pkey": key, "tenant": hosts}]), running()), 5) == LIMITED
    )


def test_a_host_leaves_a_tenant_that_has_ended_though_another_cannot_yet():
    ended = plan_of({"blue": ["node3", "node4"]}, allow_disruption=True)
    after = worked_out(ended, running(), unread=["node2"])
    assert (keys(after, 2), keys(after, 3)) == (LIMITED | RED, LIMITED | BLUE)


@pytest.mark.parametrize("consent", [False, True])
def test_a_renamed_machine_is_the_same_host(consent):
    functions = {"sriov": {"count": 1, "join_partitions": True}}
    names = [name.replace("node3", "owner3") for name in NAMES]
    renamed = plan_of({"red": ["node2"], "blue": ["owner3", "node4"]}, names=names, allow_disruption=consent)
    after = worked_out(renamed, running(**functions))
    assert (keys(after, 3), after.ownership.not_in_inventory) == (LIMITED | (BLUE if consent else RED), [])
    assert (0x8010 in expected_table(after.partitions, function_guids(guid(3), 0)[1])) is not consent


def test_names_that_trade_machines_take_nothing_without_consent():
    after = worked_out(plan_of(BEFORE), running(), cards={"node3": 4}, unread=["node4"])
    assert (keys(after, 3), keys(after, 4)) == (LIMITED | RED, LIMITED | BLUE)


def test_a_machine_that_is_in_the_inventory_twice_joins_no_second_tenant():
    twice = plan_of({**BEFORE, "blue": ["node4", "node5"]}, allow_disruption=True)
    after = worked_out(twice, running(), cards={"node5": 3})
    assert (keys(after, 3), "they are not of one tenant" in pending(after)) == (LIMITED | RED, True)


def test_the_masters_ledger_counts_and_an_older_one_brings_nothing_back():
    plan, old = plan_of(MOVED, subnet_managers=["node2", "node1"]), running()
    new = worked_out(plan_of({"red": ["node2"], "blue": ["node4"]}, allow_disruption=True), old)
    surveys = {"node1": survey(1), "node2": survey(2)}
    for host, held in (("node1", new), ("node2", old)):
        ledger = {"partitions": held.partitions, "hosts": held.hosts, "recorded": True, "in_use": False}
        surveys[host]["ledgers"] = {"default": ledger}
    assert joined_ledger(plan.planes[0], surveys).partitions == new.partitions


def test_nobody_becomes_a_full_member_by_omission_and_the_lines_that_plan_gives_work():
    with pytest.raises(ModelError) as refusal:
        plan_of(BEFORE, [OPEN])
    (problem,) = refusal.value.problems
    assert "fabric_networks[shared]: it names no members, so node5, in no tenant" in problem
    for members, level in (("node1,node5", "full"), ("node1", "limited")):
        assert f'`members: "{members}", limited_members: all`' in problem
        planned = plan_of(BEFORE, [{**OPEN, "members": members, "limited_members": "all"}]).networks[0]
        assert list(planned.members.values()) == ["full", "limited", "limited", "limited", level]


def test_the_managers_hosts_serve_the_tenants_without_being_named():
    assert keys(running({**BEFORE, "blue": ["node4", "node5"]}, [OPEN]), 1) == FULL


def test_tenants_that_are_all_empty_promote_nobody():
    with pytest.raises(ModelError, match=r"node\[2-5\], in no tenant"):
        plan_of({"red": [], "blue": []}, [OPEN])


def test_an_empty_group_is_an_empty_tenant_and_an_unknown_name_is_an_error():
    with_red = {"name": "data", "pkey": 0x8002, "members": "node1", "limited_members": "red"}
    assert running({"red": [], "blue": ["node4"]}, [SHARED, with_red]).partitions[2]["members"] == {}
    with pytest.raises(ModelError, match="matches no host or group"):
        plan_of({}, [SHARED, {"name": "red", "pkey": 0x8010, "tenant": "rde"}])


def test_a_host_that_is_alone_in_two_tenants_groups_is_refused():
    with pytest.raises(ModelError, match="node2: in the tenants of both red and blue"):
        plan_of({"red": ["node2"], "blue": ["node2"]})


def test_a_subnet_manager_inside_a_tenant_is_warned_of():
    (warning,) = model_warnings(plan_of(BEFORE, subnet_managers=["node1", "node2"]))
    assert "node2 of red runs a subnet manager" in warning["evidence"]


@pytest.mark.parametrize("name", ["red", "green"])
def test_a_key_that_changes_hands_is_vacated_first_though_a_server_stays_and_on_a_rerun(name):
    red = {"name": "red", "pkey": "0x8010", "members": "node1"}
    after = running({}, [SHARED, {**red, "tenant": "node2,node3"}])
    hosts = "node5" if name == "red" else "node3,node5"
    for _run in range(2):
        after = worked_out(plan_of({}, [SHARED, {**red, "name": name, "tenant": hosts}]), after)
        assert keys(after, 5) == LIMITED


def test_a_host_that_waits_on_another_plane_gains_nothing_here_and_one_that_stays_here_says_so():
    waiting = {"node5": Obstacle("attention", "elsewhere")}
    after = worked_out(plan_of({**MOVED, "red": ["node2", "node5"]}), running(), waiting_hosts=waiting)
    assert (keys(after, 5), list(after.unfinished_moves)) == (LIMITED, ["node3"])


@pytest.mark.parametrize("circumstances", [{"unfit": ["node3"]}, {"unread": ["node3"], "silent": ["node3"]}, {}])
def test_waiting_elsewhere_keeps_no_host_in_a_tenant_that_is_out_of_order_or_is_only_to_leave(circumstances):
    after = MOVED if circumstances else {"red": ["node2"], "blue": ["node4"]}
    waiting = {"waiting_hosts": {"node3": Obstacle("attention", "elsewhere")}}
    assert keys(worked_out(plan_of(after, allow_disruption=True), running(), **waiting, **circumstances), 3) == LIMITED


def test_a_limited_member_of_a_tenant_moves_as_a_whole_too():
    red = {"name": "red", "pkey": "0x8010", "tenant": "node2"}
    before = running({"blue": ["node4"]}, [SHARED, {**red, "limited_members": "node3"}])
    assert 0x8011 not in keys(worked_out(plan_of({"blue": ["node3", "node4"]}, [SHARED, red]), before), 3)


def test_beside_tenants_any_partition_that_is_to_go_may_have_been_one():
    after = worked_out(plan_of({"blue": ["node3", "node4"]}, []), running(BEFORE, []))
    assert keys(after, 3) == FULL | RED


def test_where_nobody_is_kept_apart_a_removal_that_waits_holds_nothing_back():
    old, new = ({"name": f"p{key:x}", "pkey": key, "members": "all"} for key in (0x8002, 0x8003))
    assert 0x8003 in keys(worked_out(plan_of({}, [new]), running({}, [old])), 3)


def test_a_new_card_with_functions_gets_its_hosts_place_without_consent():
    functions = {"sriov": {"count": 1, "join_partitions": True}}
    after = worked_out(plan_of(BEFORE, **functions), running(**functions), cards={"node3": 9})
    assert keys(after, 9) == LIMITED | RED


def test_a_partition_that_stays_open_to_any_port_holds_the_tenants_back():
    before = running({}, [OPEN])
    after = worked_out(plan_of(BEFORE, allow_disruption=True), before, unread=["node5"])
    assert [keys(after, number) for number in (2, 4)] == [LIMITED, LIMITED]


def test_a_dead_host_that_was_never_seen_keeps_no_partition_open_beside_tenants():
    data = {"name": "data", "pkey": 0x8002}
    before = running({}, [SHARED, data], names=NAMES[:4])
    closed = plan_of(BEFORE, [SHARED, {**data, "members": "node1", "limited_members": "all"}], allow_disruption=True)
    assert keys(worked_out(closed, before, unread=["node5"], silent=["node5"]), 5) == LIMITED


def test_without_tenants_such_a_host_keeps_the_partition_that_it_is_to_stay_in():
    data = {"name": "data", "pkey": 0x8002}
    named = plan_of({}, [{**data, "members": "all"}], allow_disruption=True)
    assert 0x8002 in keys(
        worked_out(named, running({}, [data], names=NAMES[:4]), unread=["node5"], silent=["node5"]), 5
    )


def test_a_server_that_joins_a_tenant_is_not_left_full_in_a_default_partition_that_stays_closed():
    before = running(shared=[{**SHARED, "members": "node1,node5"}])
    after = worked_out(plan_of({**BEFORE, "blue": ["node4", "node5"]}, [], allow_disruption=True), before)
    assert keys(after, 5) == LIMITED | BLUE


def test_the_end_of_all_keeping_apart_waits_where_it_is_told_to():
    before, opened = running({}), plan_of({}, [OPEN])
    assert keys(worked_out(opened, before, opening=Obstacle("disruption")), 3) == LIMITED
    one_more = plan_of({}, [{**SHARED, "members": "node1,node3"}])
    assert keys(worked_out(one_more, before, opening=Obstacle("disruption")), 3) == FULL


def test_a_machine_that_a_ledger_has_under_two_names_is_the_one_in_the_inventory():
    before = running()
    before.hosts["once"] = before.hosts["node3"]
    after = worked_out(plan_of(MOVED, allow_disruption=True), before, unread=["node3"], silent=["node3"])
    assert keys(after, 3) == LIMITED | BLUE


def test_a_former_master_that_returns_brings_nothing_back():
    plan, old = plan_of(MOVED, subnet_managers=["node2"]), running()
    new = worked_out(plan_of(MOVED, allow_disruption=True), old)
    surveys = {"node1": survey(1), "node2": survey(2)}
    for host, held in (("node1", old), ("node2", new)):
        ledger = {"partitions": held.partitions, "hosts": held.hosts, "recorded": True, "in_use": False}
        surveys[host]["ledgers"] = {"default": ledger}
    assert joined_ledger(plan.planes[0], surveys).partitions == new.partitions


@pytest.mark.parametrize("is_new", [True, False])
def test_a_host_whose_interfaces_are_refused_gets_no_first_key_but_may_lose_one(is_new):
    before, after = ({}, FIRST) if is_new else (FIRST, {})
    changed = worked_out(plan_of(BEFORE, flags=after, allow_disruption=True), running(flags=before), refusing=["node3"])
    assert changed.partitions[1]["flags"] == {}
