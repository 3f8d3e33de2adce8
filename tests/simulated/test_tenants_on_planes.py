"""Tenants on a fabric of two planes. node1 manages the first, and node2 or a UFM the second."""

import itertools

import pytest
from fleet import catalogue, steps
from fleet.cluster import Cluster
from fleet.tenancy import on_ufm, serving_ufm
from stand_ins.ufm import WRITES

SERVED = {"members": "node1,node2", "limited_members": "all"}


def model(*networks, second=None):
    planes = [
        {"name": "default", "port": "0000:41:00.0", "subnet_managers": ["node1"]},
        {"name": "storage", "port": "0000:81:00.0", **(second or {"subnet_managers": ["node2"]})},
    ]
    return {"fabric_host_number": "name", "fabric_planes": planes, "fabric_networks": list(networks)}


def shared(plane, **members):
    return {"name": f"on-{plane}", "plane": plane, "pkey": "0x7fff", **members}


def tenants(plane, red, blue):
    hosts = {"0x8010": red, "0x8011": blue}
    return [{"name": f"{plane}{key}", "plane": plane, "pkey": key, "tenant": hosts[key]} for key in hosts]


def tables(cluster, name):
    return [cluster.host(name).pkeys(port) for port in (1, 2)]


@pytest.fixture
def cluster(tmp_path):
    return Cluster(tmp_path, {f"node{number}": catalogue.TWO_SUBNETS for number in range(1, 6)})


def test_what_waits_on_one_plane_holds_the_other(cluster):
    def tenanted(blue, servers):
        storage = shared("storage", members=servers, limited_members="all")
        return model(shared("default", **SERVED), storage, *tenants("default", "node3", blue))

    steps.site(cluster, tenanted("node4", "node1,node2,node5")).passed()
    steps.site(cluster, tenanted("node4,node5", "node1,node2"))
    assert tables(cluster, "node5") == [[0x7FFF], [0xFFFF]]

    from_before_the_tenants = model(shared("default"), shared("storage"))
    steps.site(cluster, from_before_the_tenants, ["node2"], allow_disruption=True)
    cluster.fail("node1", "unreachable")
    steps.site(cluster, from_before_the_tenants, allow_disruption=True)
    assert tables(cluster, "node3") == [[0x7FFF, 0x8010], [0x7FFF]]


def test_a_host_leaves_on_every_plane_before_it_joins_on_any(cluster):
    with serving_ufm(cluster, subnet="storage") as ufm:

        def tenanted(red, blue):
            networks = [*tenants("default", red, blue), *tenants("storage", red, blue)]
            second = {"ufm": on_ufm(ufm)["fabric_planes"][0]["ufm"]}
            return model(
                shared("default", **SERVED), shared("storage", limited_members="all"), *networks, second=second
            )

        moved = tenanted("node3", "node4,node5")
        steps.site(cluster, tenanted("node3,node4", "node5")).passed()
        ufm.fail(503, WRITES)
        steps.site(cluster, moved, allow_disruption=True).refused("HTTP 503")
        assert tables(cluster, "node4") == [[0x7FFF, 0x8010]] * 2

        ufm.faults.clear()
        cluster.fail("node1", "command", command="systemctl reload", times=1)
        steps.site(cluster, moved, allow_disruption=True).refused("since plane default did not change")
        assert tables(cluster, "node4") == [[0x7FFF, 0x8010], [0x7FFF]]

        cluster.play("site", moved, allow_disruption=True).passed()
        assert tables(cluster, "node4") == [[0x7FFF, 0x8011]] * 2


def on_both_planes(red, blue, **keys):
    networks = [*tenants("default", red, blue), *tenants("storage", red, blue)]
    addressed = [{**network, **keys, "subnet": f"10.3{number}.0.0/16"} for number, network in enumerate(networks)]
    return model(shared("default", **SERVED), shared("storage", **SERVED), *addressed)


@pytest.mark.parametrize("failing", ["node1", "node2"])
def test_a_manager_that_fails_in_a_move_leaves_no_host_in_two_tenants(cluster, failing):
    moved = on_both_planes("node3", "node4,node5")
    steps.site(cluster, on_both_planes("node3,node4", "node5")).passed()
    cluster.fail(failing, "command", command="systemctl reload", times=1)
    steps.site(cluster, moved, allow_disruption=True).refused("wait to join their new partitions")
    assert sorted(tables(cluster, "node4")) == [[0x7FFF], [0x7FFF, 0x8010]]

    steps.site(cluster, moved)
    assert sorted(tables(cluster, "node4")) == [[0x7FFF], [0x7FFF, 0x8010]]

    assert steps.site(cluster, moved, allow_disruption=True).passed().findings() == set()
    assert tables(cluster, "node4") == [[0x7FFF, 0x8011]] * 2


def test_a_host_joins_nowhere_while_a_planes_only_manager_has_no_link(cluster):
    steps.site(cluster, on_both_planes("node3,node4", "node5")).passed()
    cluster.pull_cable("node2", 2)
    run = steps.site(cluster, on_both_planes("node3", "node4,node5"), allow_disruption=True)
    assert tables(cluster, "node4")[0] == [0x7FFF, 0x8010]
    assert "node4" in run.pending("attention")


def test_a_move_on_two_planes_is_in_one_tenant_at_every_moment(cluster):
    moved = {**on_both_planes("node3", "node4,node5"), "fabric_allow_disruption": True}
    steps.site(cluster, on_both_planes("node3,node4", "node5")).passed()
    run = steps.Steps(cluster, moved)
    held = [{key for table in tables(cluster, "node4") for key in table} - {0x7FFF} for _pause in run.site()]
    assert [keys for keys, _same in itertools.groupby(held)] == [{0x8010}, set(), {0x8011}]
    assert run.report().passed().findings() == set()


def test_first_keys_and_interfaces_follow_a_move_on_two_planes(cluster):
    first = {"partition_flags": {"indx0": 1}}
    moved = on_both_planes("node3", "node4,node5", **first)
    steps.site(cluster, on_both_planes("node3,node4", "node5", **first)).passed()
    assert cluster.play("site", moved, allow_disruption=True).passed().findings() == set()
    assert tables(cluster, "node4") == [[0x8011, 0x7FFF]] * 2
    assert all(cluster.reaches("node4", address) for address in ("10.31.0.5", "10.33.0.5"))
    assert steps.site(cluster, moved).passed().report["changes"] == []


def test_a_change_that_broke_a_manager_is_not_repeated_to_let_a_host_join(cluster):
    def tenanted(*networks, **options):
        backup = {
            "name": "backup",
            "plane": "storage",
            "pkey": "0x8030",
            "members": "node1",
            "limited_members": "node4",
        }
        second = {"subnet_managers": ["node2", "node1"], "opensm_options": options}
        return model(shared("default", **SERVED), shared("storage", **SERVED), backup, *networks, second=second)

    red, blue = tenants("default", "node4", "")[0], tenants("storage", "", "node5")[1]
    steps.site(cluster, tenanted(red, blue)).passed()
    cluster.fail("node2", "command", command="systemctl re", times=2)
    moved = tenanted({**blue, "tenant": "node4,node5"}, sweep_interval=20)
    steps.site(cluster, moved, allow_disruption=True).refused("since plane storage did not change")
    assert 0x8011 not in cluster.host("node4").pkeys(2)

    steps.site(cluster, moved, allow_disruption=True).passed()
    assert 0x8011 in cluster.host("node4").pkeys(2)


def test_a_host_that_ufm_keeps_in_an_ended_tenant_joins_no_other(cluster):
    with serving_ufm(cluster, subnet="storage") as ufm:

        def tenanted(*networks):
            second = {"ufm": on_ufm(ufm)["fabric_planes"][0]["ufm"]}
            return model(
                shared("default", **SERVED), shared("storage", limited_members="all"), *networks, second=second
            )

        steps.site(cluster, tenanted(*tenants("default", "node4", "node5"), *tenants("storage", "node4", "node5")))
        blue_alone = [tenants(plane, "", "node4,node5")[1] for plane in ("default", "storage")]
        ufm.fail(503, WRITES)
        steps.site(cluster, tenanted(*blue_alone), allow_disruption=True).refused("HTTP 503")
        assert tables(cluster, "node4") == [[0x7FFF, 0x8010]] * 2

        ufm.faults.clear()
        steps.site(cluster, tenanted(*blue_alone), allow_disruption=True).passed()
        assert tables(cluster, "node4") == [[0x7FFF, 0x8011]] * 2


@pytest.mark.parametrize("clients", [[], ["node2", "node3"]], ids=["leaving", "joining"])
def test_a_ufm_that_fails_does_not_strand_a_host_that_moves_on_the_other_planes(tmp_path, clients):
    cards = (*catalogue.TWO_SUBNETS.cards, catalogue.Card("0000:c1:00", cables=("third",)))
    cluster = Cluster(tmp_path, {f"node{number}": catalogue.Shape(cards=cards) for number in range(1, 6)})
    with serving_ufm(cluster, subnet="third") as ufm:

        def tenanted(red, blue, clients):
            whole = on_both_planes(red, blue)
            whole["fabric_planes"] += [{**on_ufm(ufm)["fabric_planes"][0], "name": "third", "port": "0000:c1:00.0"}]
            backup = {"name": "backup", "plane": "third", "pkey": "0x8020", "members": "node1"}
            whole["fabric_networks"] += [shared("third", limited_members="all"), {**backup, "limited_members": clients}]
            return whole

        steps.site(cluster, tenanted("node3,node4", "node5", ["node2"])).passed()
        ufm.fail(503, WRITES)
        run = steps.site(cluster, tenanted("node3", "node4,node5", clients), allow_disruption=True)
        run.refused("HTTP 503")
        assert tables(cluster, "node4") == [[0x7FFF, 0x8011]] * 2
        assert "wait to join" not in str(run.report["notes"])


def test_a_host_in_an_ended_tenant_on_a_plane_that_cannot_change_joins_no_other(cluster):
    steps.site(cluster, on_both_planes("node3,node4", "node5")).passed()
    without_red = on_both_planes("node3", "node4,node5")
    without_red["fabric_networks"] = [one for one in without_red["fabric_networks"] if one["pkey"] != "0x8010"]
    cluster.fail("node2", "unreachable")
    steps.site(cluster, without_red, allow_disruption=True)
    assert tables(cluster, "node4") == [[0x7FFF, 0x8010]] * 2

    cluster.mend("node2")
    steps.site(cluster, without_red, allow_disruption=True).passed()
    assert tables(cluster, "node4") == [[0x7FFF, 0x8011]] * 2
