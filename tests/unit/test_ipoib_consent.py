"""Which change of an interface waits for which consent."""

import pytest

from plugins.module_utils._fabric.interface import Interface
from plugins.module_utils._subjects.ipoib.consent import Situation, obstacles
from plugins.module_utils._subjects.ipoib.scope import scope_of

ADDRESS, OTHER = "10.20.0.7/16", "10.20.0.8/16"
PORT = Interface("ib0", "port", "default", addresses=[ADDRESS])
CHILD = Interface("ib0.8002", "child", "storage", parent="ib0", pkey=0x8002, addresses=["10.21.0.7/16"])
NO_CONSENT = {"adopt": False, "allow_disruption": False}


def running(interface, **differences):
    keys = {key: getattr(interface, key) for key in ("name", "kind", "parent", "addresses", "bond", "mtu")}
    return {**keys, "up": True, "carrier": True, "leased": [], **differences}


def situation(wanted, recorded=(PORT,), live=None, **others):
    return Situation(
        wanted={entry.name: entry for entry in wanted},
        recorded={entry.name: entry for entry in recorded},
        live={entry["name"]: entry for entry in live or map(running, recorded)},
        **{"rivals": {}, "inactive": set(), "new_provider": False, "dropped": {}, "closing": set(), **others},
    )


@pytest.mark.parametrize(
    ("wanted", "others", "what"),
    [
        ([PORT._replace(addresses=[OTHER])], {}, f"ib0 would lose {ADDRESS}"),
        ([], {}, "ib0 would be removed"),
        ([PORT._replace(bond="ib-default")], {}, "ib0 would be restarted"),
        ([PORT], {"inactive": {"ib0"}}, "ib0 would be restarted"),
        ([PORT], {"new_provider": True}, "ib0 would be restarted"),
        ([PORT._replace(zone="drop")], {"closing": {"ib0"}}, "ib0 would move to firewall zone drop"),
    ],
)
def test_what_ends_traffic_waits_for_consent(wanted, others, what):
    (obstacle,) = obstacles(situation(wanted, **others), NO_CONSENT).values()
    assert obstacle.what.startswith(what)
    assert obstacle.needs == "disruption"
    assert obstacles(situation(wanted, **others), {**NO_CONSENT, "allow_disruption": True}) == {}


def test_a_further_address_a_new_mtu_and_anothers_address_need_none():
    wanted = PORT._replace(addresses=[ADDRESS, OTHER], mtu=4092)
    assert obstacles(situation([wanted], live=[running(PORT, addresses=[ADDRESS, "10.20.9.9/16"])]), NO_CONSENT) == {}


def test_an_idle_parent_is_not_restarted_under_a_working_child():
    parent = Interface("ib0", "port")
    found = obstacles(situation([parent, CHILD], [parent, CHILD], inactive={"ib0"}), NO_CONSENT)
    assert found == {"ib0": ("ib0 would be restarted, and ib0.8002 with it", "disruption")}


def test_an_address_that_was_set_by_hand_goes_only_with_both_consents():
    by_hand = situation([PORT], [], [running(PORT, addresses=[OTHER])])
    assert obstacles(by_hand, {"adopt": False, "allow_disruption": True})["ib0"].needs == "adopt"
    assert obstacles(by_hand, {"adopt": True, "allow_disruption": False})["ib0"].needs == "disruption"


@pytest.mark.parametrize("new_provider", [False, True])
def test_a_network_that_waits_stays_as_recorded_and_holds_back_a_new_back_end(new_provider):
    wanted = {"ib0": PORT._replace(addresses=[OTHER]), "ib1": Interface("ib1", "port", "second")}
    found = situation(wanted.values(), new_provider=new_provider)
    scope = scope_of(found, wanted, set(), obstacles(found, NO_CONSENT), [])
    assert (scope.interfaces["ib0"], scope.left_alone) == (PORT, {"ib0"})
    assert ("ib1" in scope.interfaces, scope.keeps_the_old_provider) == (not new_provider, new_provider)
