"""Whoever is missing from a run keeps their place."""

import pytest
from fleet.models import MODEL, guid
from fleet.surveys import survey
from scenario.playbooks import with_networks

from plugins.module_utils._fabric.function_guids import function_guids
from plugins.module_utils._fabric.partitions import new_partition, open_default
from plugins.plugin_utils._partitions.checks import ports_too_narrow
from plugins.plugin_utils._partitions.ledger import JoinedLedger
from plugins.plugin_utils._partitions.membership import Circumstances, Membership

EVERYONE = {guid(number) for number in (1, 2, 3)}
WITHOUT_NODE3 = with_networks(MODEL, {"name": "storage", "members": "storage"})
TWO_HOSTS = {f"node{number}": {"fabric_host_number": number} for number in (1, 2)}


def membership_of(plan, surveys):
    storage = new_partition("storage", 0x8002, mtu=4096, members=dict.fromkeys(sorted(EVERYONE), "full"))
    ledger = JoinedLedger([open_default(), storage], {f"node{n}": [guid(n)] for n in (1, 2, 3)}, is_current=True)
    return Membership(plan, plan.planes[0], surveys, ledger, Circumstances())


def members(plan, seen, **replaced):
    membership = membership_of(plan, {f"node{n}": survey(replaced.get(f"node{n}", n)) for n in seen})
    return set(membership.partitions[1]["members"]), [entry["needs"] for entry in membership.pending]


@pytest.mark.parametrize(
    ("model", "seen", "expected"),
    [
        ({**MODEL, "fabric_allow_disruption": True}, [1], (EVERYONE, [])),
        (WITHOUT_NODE3, [1, 2, 3], (EVERYONE, ["disruption"])),
        ({**WITHOUT_NODE3, "fabric_allow_disruption": True}, [1, 2], (EVERYONE, ["attention"])),
        ({**WITHOUT_NODE3, "fabric_allow_disruption": True}, [1, 2, 3], (EVERYONE - {guid(3)}, [])),
    ],
    ids=["limited run", "no consent", "outside the run", "consent"],
)
def test_a_member_goes_only_with_consent_in_a_run_that_reaches_it(plan, model, seen, expected):
    assert members(plan(model), seen) == expected


def test_a_host_that_left_the_inventory_goes_only_when_pruned(plan):
    assert members(plan({**MODEL, "fabric_allow_disruption": True}, TWO_HOSTS), [1, 2]) == (EVERYONE, [])
    assert members(plan({**MODEL, "fabric_prune_members": True}, TWO_HOSTS), [1, 2])[0] == EVERYONE - {guid(3)}


@pytest.mark.parametrize(("consent", "seen", "mtu"), [(False, 3, 4096), (True, 2, 4096), (True, 3, 2048)])
def test_a_partition_shrinks_only_with_consent_and_every_member_in_the_run(plan, consent, seen, mtu):
    made = plan(with_networks(MODEL, {"name": "storage", "mtu": 2044}, fabric_allow_disruption=consent))
    membership = membership_of(made, {f"node{number}": survey(number) for number in range(1, seen + 1)})
    assert (membership.partitions[1]["mtu"], bool(membership.pending)) == (mtu, mtu == 4096)


def test_a_replaced_card_takes_the_old_ones_place(plan):
    assert members(plan(MODEL), [1, 2, 3], node3=9) == ({guid(1), guid(2), guid(9)}, [])


def test_virtual_functions_join_on_request(plan):
    assert members(plan({**MODEL, "fabric_sriov": 2}), [1, 2, 3])[0] == EVERYONE
    joined = members(plan({**MODEL, "fabric_sriov": {"count": 2, "join_partitions": True}}), [1, 2, 3])[0]
    assert joined - EVERYONE == {function_guids(card, number)[1] for card in EVERYONE for number in (0, 1)}


@pytest.mark.parametrize("change", [{"pkey": 0x8003}, {"members": "storage"}])
def test_the_partition_that_carries_ansibles_connection_stays(plan, change):
    surveys = {f"node{number}": survey(number) for number in (1, 2, 3)}
    surveys["node3"]["health"]["connected_through"] = {"pkey": "0x8002", "guids": [guid(3)]}
    model = with_networks(MODEL, {"name": "storage", **change}, fabric_allow_disruption=True)
    membership = membership_of(plan(model), surveys)
    assert guid(3) in membership.partitions[1]["members"]
    assert "until Ansible no longer reaches node3" in membership.pending[0]["what"]


def tenant_membership(plan, surveys, before=None, unfit=(), **variables):
    red = {"name": "red", "pkey": 0x8010, "tenant": "node2,node3", "partition_flags": {"indx0": 1}}
    made = plan(with_networks(MODEL, red, **variables))
    ledger = JoinedLedger(membership_of(plan(MODEL), surveys).partitions, {f"node{n}": [guid(n)] for n in (1, 2, 3)})
    if before:
        ledger.partitions.append(new_partition("red", 0x8010, flags={"indx0": 1}, members={guid(before): "full"}))
    return Membership(made, made.planes[0], surveys, ledger, Circumstances(unfit=unfit))


def surveys_of(*numbers):
    return {f"node{number}": survey(number) for number in numbers}


@pytest.mark.parametrize("consent", [False, True])
def test_a_new_member_of_a_partition_at_index_0_needs_consent(plan, consent):
    membership = tenant_membership(plan, surveys_of(1, 2, 3), before=2, fabric_allow_disruption=consent)
    assert (guid(3) in membership.partitions[2]["members"], bool(membership.pending)) == (consent, not consent)
    assert membership.moving_hosts() == ({"node3"} if consent else set())


@pytest.mark.parametrize("why", ["reaches node3", "node3 can follow", "Ansible no longer reaches node3"])
def test_no_first_key_moves_on_a_host_that_could_not_follow(plan, why):
    surveys = surveys_of(1, 2) if why == "reaches node3" else surveys_of(1, 2, 3)
    if "Ansible" in why:
        surveys["node3"]["health"]["connected_through"] = {"pkey": "0xffff", "guids": [guid(3)]}
    membership = tenant_membership(plan, surveys, unfit=["node3"] * ("follow" in why), fabric_allow_disruption=True)
    assert (membership.partitions[2]["flags"], membership.moving_hosts()) == ({}, set())
    assert why in membership.pending[0]["what"]


def test_an_mtu_that_a_member_cannot_carry_is_refused_even_with_consent(plan):
    surveys = surveys_of(1, 2, 3)
    surveys["node3"]["facts"]["devices"][0]["ports"][0]["max_mtu"] = 2048
    wide = plan(with_networks(MODEL, {"name": "default", "mtu": 4092}, fabric_allow_disruption=True))
    assert list(ports_too_narrow(membership_of(wide, surveys))) == ["node3"]
