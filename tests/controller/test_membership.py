"""Whoever is missing from a run keeps their place."""

import pytest
from fleet import answers
from fleet.answers import MODEL, guid
from plugins.plugin_utils._run.membership import Membership
from scenario.playbooks import with_networks

from plugins.module_utils._sriov.guids import function_guids
from plugins.plugin_utils._run.upgrading import cut

EVERYONE = {guid(number) for number in (1, 2, 3)}
WITHOUT_NODE3 = with_networks(MODEL, {"name": "storage", "members": "storage"})
TWO_HOSTS = {f"node{number}": {"fabric_host_number": number} for number in (1, 2)}


def members(plan, seen, **replaced):
    facts = {f"node{number}": answers.survey(replaced.get(f"node{number}", number))["facts"] for number in seen}
    membership = Membership(plan, plan["planes"][0], facts, answers.ledger(3))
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
    assert members(plan({**MODEL, "fabric_allow_disruption": True}, TWO_HOSTS), [1, 2])[0] == EVERYONE
    assert members(plan({**MODEL, "fabric_prune_members": True}, TWO_HOSTS), [1, 2])[0] == EVERYONE - {guid(3)}


@pytest.mark.parametrize(("consent", "seen", "mtu"), [(False, 3, 4096), (True, 2, 4096), (True, 3, 2048)])
def test_a_partition_shrinks_only_with_consent_and_every_member_in_the_run(plan, consent, seen, mtu):
    made = plan(with_networks(MODEL, {"name": "storage", "mtu": 2044}, fabric_allow_disruption=consent))
    facts = {f"node{number}": answers.survey(number)["facts"] for number in range(1, seen + 1)}
    membership = Membership(made, made["planes"][0], facts, answers.ledger(3))
    assert (membership.partitions[1]["mtu"], bool(membership.pending)) == (mtu, mtu == 4096)


def test_a_replaced_card_takes_the_old_ones_place(plan):
    assert members(plan(MODEL), [1, 2, 3], node3=9) == ({guid(1), guid(2), guid(9)}, [])


def test_virtual_functions_join_on_request(plan):
    assert members(plan({**MODEL, "fabric_sriov": 2}), [1, 2, 3])[0] == EVERYONE
    joined = members(plan({**MODEL, "fabric_sriov": {"count": 2, "join_partitions": True}}), [1, 2, 3])[0]
    assert joined - EVERYONE == {function_guids(card, number)[1] for card in EVERYONE for number in (0, 1)}


def test_upgrade_batches():
    assert list(map(len, cut(list(range(25)), ["1", "40%"]))) == [1, 10, 10, 4]
