"""Whoever is missing from a run keeps their place."""

import pytest
from fleet.models import MODEL, guid
from fleet.surveys import survey
from scenario.playbooks import with_networks

from plugins.module_utils._opensm.partitions import new_partition, open_default
from plugins.module_utils._sriov.guids import function_guids
from plugins.plugin_utils._partitions.ledger import JoinedLedger
from plugins.plugin_utils._partitions.membership import Membership

EVERYONE = {guid(number) for number in (1, 2, 3)}
WITHOUT_NODE3 = with_networks(MODEL, {"name": "storage", "members": "storage"})
TWO_HOSTS = {f"node{number}": {"fabric_host_number": number} for number in (1, 2)}


def membership_of(plan, surveys):
    storage = new_partition("storage", 0x8002, mtu=4096, members=dict.fromkeys(sorted(EVERYONE), "full"))
    ledger = JoinedLedger([open_default(), storage], {f"node{n}": [guid(n)] for n in (1, 2, 3)}, is_current=True)
    return Membership(plan, plan.planes[0], surveys, ledger, absent_managers=[])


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
    assert members(plan({**MODEL, "fabric_allow_disruption": True}, TWO_HOSTS), [1, 2])[0] == EVERYONE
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
