"""Ethernet that the site has addressed in its own way, with a model and without one."""

import contextlib
import io
import itertools

import pytest
from fleet import seams, steps, wiring
from fleet.machine import LagMember, Vrf
from fleet.wiring import readdress, roce_cluster

from plugins.module_utils._probes.standing_check import main

pytestmark = pytest.mark.long

ARP = {"arp_ignore": "1", "arp_announce": "2"}
RING = {
    "node1": ("192.168.0.1/24", "192.168.1.1/24", "192.168.2.1/24", "192.168.3.1/24"),
    "node2": ("192.168.4.1/24", "192.168.5.1/24", "192.168.0.2/24", "192.168.1.2/24"),
    "node3": ("192.168.2.2/24", "192.168.3.2/24", "192.168.4.2/24", "192.168.5.2/24"),
}


def model_of(subnet, **keys):
    return {"fabric_networks": [{"name": "roce", "type": "roce", "subnet": subnet, **keys}]}


ROUTED = model_of("10.96.0.0/12")


@pytest.fixture(params=["model", "no model"])
def verify(request):
    return lambda cluster, model, **variables: cluster.verify(model if request.param == "model" else {}, **variables)


def addressed(folder, addresses):
    cluster = roce_cluster(folder, len(addresses), len(addresses["node1"]))
    for name, of_host in addresses.items():
        readdress(cluster, name, *of_host)
    return cluster


def faults(run):
    return [entry for entry in run.report["findings"] if entry["severity"] != "info"]


def assert_proven(run, count, by="rc_pingpong"):
    assert faults(run.passed()) == []
    assert run.report["port_counts"] == {"proven": count, "failed": 0, "untested": 0}, run.text
    for port in run.report["ports"]:
        assert {"ping", "tcp", "rping", by} <= set(port["reason"].partition(";")[0].split(", ")), port


def standing_check(cluster, name):
    host, printed = cluster.host(name), io.StringIO()
    with host.awake(), seams.inside(host), contextlib.redirect_stdout(printed):
        host.put({"/proc/uptime": "86400 0"})
        return main.run(host, []), printed.getvalue()


def watched(cluster, model):
    steps.site(cluster, {**model, "fabric_health_check": {}})
    return cluster


def test_link_local_addresses_are_tested(tmp_path, verify):
    cluster = addressed(tmp_path, {"node1": ["169.254.35.1/16"], "node2": ["169.254.35.2/16"]})
    assert_proven(verify(cluster, model_of("169.254.0.0/16")), 2)


def test_a_link_local_address_beside_another_is_not_the_fabrics(tmp_path, verify):
    cluster = roce_cluster(tmp_path, 2)
    wiring.set_link(cluster, "node2", "eth1", addresses=["10.100.0.4/31", "169.254.7.7/16"])
    assert_proven(verify(cluster, ROUTED), 2)


def test_a_port_that_fell_back_on_a_link_local_address_lacks_its_own(tmp_path, verify):
    cluster = roce_cluster(tmp_path, 3, 2)
    readdress(cluster, "node2", "169.254.7.7/16")
    assert verify(cluster, ROUTED).findings("error", "warning") == {("address_missing", "node2")}


def test_a_ring_without_a_switch_is_paired_by_subnet(tmp_path, verify):
    assert_proven(verify(addressed(tmp_path, RING), model_of("192.168.0.0/21")), 12)


@pytest.mark.parametrize(("length", "first"), [(30, 1), (31, 0)])
def test_a_full_mesh_is_paired_by_cable(tmp_path, length, first):
    addresses = {f"node{number}": [] for number in range(1, 5)}
    for cable, ends in enumerate(itertools.combinations(addresses, 2)):
        for side, name in enumerate(ends):
            addresses[name].append(f"192.168.0.{4 * cable + first + side}/{length}")
    assert_proven(addressed(tmp_path, addresses).verify(model_of("192.168.0.0/24")), 12)


def in_twos(folder):
    return addressed(folder, {f"node{n}": [f"192.168.{(n + 1) // 2}.{n}/24"] for n in range(1, 5)})


def test_pairs_of_hosts_are_not_tested_across(tmp_path):
    assert_proven(in_twos(tmp_path).verify(model_of("192.168.0.0/21")), 4)


def test_racks_behind_routers_are_tested_across_and_a_lost_route_is_named(tmp_path):
    cluster = in_twos(tmp_path)
    for number in (1, 2, 3):
        wiring.add_route(cluster, f"node{number}", "192.168.0.0/21", "eth1", f"192.168.{(number + 1) // 2}.254")
    run = cluster.verify(model_of("192.168.0.0/21"))
    assert run.findings("error", "warning") == {("route_wrong", "node4")}, run.text


def test_a_dead_cable_of_a_ring_fails_its_two_ports_only(tmp_path, verify):
    cluster = addressed(tmp_path, RING)
    cluster.set_port("node2", 3, forwards=False)
    run = verify(cluster, model_of("192.168.0.0/21"))
    assert [(entry["code"], entry["hosts"]) for entry in faults(run)] == [("ping_failed", ["node1", "node2"])]
    assert run.report["port_counts"] == {"proven": 10, "failed": 2, "untested": 0}


def test_ports_whose_cables_leave_the_run_are_not_tested_with_each_other(tmp_path, verify):
    part = {"node1": ("192.168.0.1/24", "192.168.1.1/24"), "node2": ("192.168.0.2/24", "192.168.2.1/24")}
    run = verify(addressed(tmp_path, part), model_of("192.168.0.0/21"))
    assert run.report["port_counts"] == {"proven": 2, "failed": 0, "untested": 2}, run.text


def test_rails_in_vrfs_are_asked_and_tested_in_them(tmp_path, verify):
    cluster = roce_cluster(tmp_path, 3, 2)
    for name, rail in itertools.product(cluster.names, (1, 2)):
        wiring.set_link(cluster, name, f"eth{rail}", vrf=Vrf(f"vrf-rail{rail}", 50 + rail))
        wiring.move_routes(cluster, name, f"eth{rail}", 50 + rail)
    assert_proven(verify(cluster, ROUTED, verify="full"), 6, by="write_bw")
    wiring.move_routes(cluster, "node2", "eth1", 254)
    (entry,) = faults(verify(cluster, ROUTED))
    assert (entry["code"], entry["host"], "vrf vrf-rail1`" in entry["evidence"]) == ("route_wrong", "node2", True)


def test_source_routed_rails_have_every_rdma_test(tmp_path, verify):
    cluster = roce_cluster(tmp_path, 3, 2)
    for name, rail in itertools.product(cluster.names, (1, 2)):
        wiring.route_by_source(cluster, name, f"eth{rail}", 100 + rail)
    assert_proven(verify(cluster, ROUTED, verify="full"), 6, by="write_bw")


@pytest.fixture
def one_subnet(tmp_path):
    return addressed(tmp_path, {f"node{n}": (f"192.168.100.{n}/24", f"192.168.100.1{n}/24") for n in (1, 2)})


def keep_apart(cluster, names, rules=True, sysctls=None):
    for name, rail in itertools.product(names, (1, 2)):
        wiring.set_link(cluster, name, f"eth{rail}", sysctls=sysctls or {})
        if rules:
            wiring.route_by_source(cluster, name, f"eth{rail}", 100 + rail)


def test_ports_in_one_subnet_need_rules_and_arp_settings(one_subnet, verify):
    keep_apart(one_subnet, ["node2"], sysctls=ARP)
    run = verify(one_subnet, model_of("192.168.100.0/24"))
    (entry,) = faults(run)
    assert (entry["code"], entry["severity"], entry["host"]) == ("ports_share_subnet", "error", "node1")
    for words in ("192.168.100.11 of eth2 leaves by eth1", "`from 192.168.100.11`", "eth2/arp_ignore=1", "announce=2"):
        assert words in entry["evidence"]
    assert run.report["port_counts"] == {"proven": 2, "failed": 2, "untested": 0}


@pytest.mark.parametrize(("rules", "sysctls", "named"), [(True, {}, "sysctl"), (False, ARP, "a rule")])
def test_only_what_is_missing_is_named(one_subnet, rules, sysctls, named):
    keep_apart(one_subnet, ["node2"], sysctls=ARP)
    keep_apart(one_subnet, ["node1"], rules, sysctls)
    (entry,) = faults(one_subnet.verify(model_of("192.168.100.0/24"), verify="quick"))
    assert [words for words in ("sysctl", "a rule") if words in entry["evidence"]] == [named]


@pytest.mark.parametrize("way", [ARP, {"arp_filter": "1"}, "VRFs"], ids=str)
def test_ports_that_are_kept_apart_may_share_a_subnet(one_subnet, way):
    if way == "VRFs":
        for name, rail in itertools.product(one_subnet.names, (1, 2)):
            wiring.set_link(one_subnet, name, f"eth{rail}", vrf=Vrf(f"vrf{rail}", rail))
    else:
        keep_apart(one_subnet, one_subnet.names, sysctls=way)
    assert_proven(one_subnet.verify(model_of("192.168.100.0/24")), 4)


def test_ipoib_ports_of_another_tool_in_one_subnet_need_them_too(tmp_path):
    cluster = wiring.Cluster(tmp_path, dict.fromkeys(("node1", "node2"), wiring.catalogue.TWO_PORTS))
    cluster.start_switch_manager()
    cluster.provision({"fabric_subnet_managers": [], "fabric_networks": []})
    for number, name in enumerate(cluster.names, 1):
        host = cluster.host(name)
        with host.awake():
            for rail, link in enumerate(link for link in host.live.links.values() if link.kind == "port"):
                link.up = True
                wiring.links.add_address(host, link, f"10.20.{rail}.{number}/16")
    run = cluster.verify({})
    assert run.findings("error", "warning") == {("ports_share_subnet", name) for name in cluster.names}, run.text


def bonded(folder, second):
    cluster = roce_cluster(folder)
    for name in cluster.names:
        members = LagMember("ens1f0np0"), LagMember("ens1f1np1", **(second if name == "node2" else {}))
        wiring.set_link(cluster, name, "eth1", lag=members)
    return cluster


@pytest.mark.parametrize(
    ("second", "words"),
    [({"carrier": False}, "has no link"), ({"megabits": 100_000}, "100 Gb/s"), ({"aggregator": 2}, "aggregator")],
)
def test_a_bonds_member_that_carries_less_is_named(tmp_path, verify, second, words):
    run = verify(bonded(tmp_path, second), ROUTED, verify="full")
    (entry,) = faults(run)
    assert (entry["code"], entry["host"]) == ("bond_degraded", "node2")
    assert entry["evidence"].startswith("ens1f1np1") and words in entry["evidence"]
    assert run.report["port_counts"] == {"proven": 2, "failed": 1, "untested": 0}


def test_a_bond_that_a_member_has_left_is_named_unless_all_are_built_so(tmp_path, verify):
    cluster, alone = bonded(tmp_path, {}), (LagMember("ens1f0np0"),)
    wiring.set_link(cluster, "node2", "eth1", lag=alone)
    assert verify(cluster, ROUTED).findings("error", "warning") == {("bond_degraded", "node2")}
    for name in cluster.names:
        wiring.set_link(cluster, name, "eth1", lag=alone)
    assert_proven(verify(cluster, ROUTED), 3)


@pytest.mark.parametrize(
    "model", [ROUTED, {"fabric_networks": [], "fabric_subnet_managers": []}], ids=["model", "none"]
)
def test_the_standing_check_names_a_dead_member(tmp_path, model):
    cluster = watched(bonded(tmp_path, {"carrier": False}), model)
    assert ["bond_degraded" in standing_check(cluster, name)[1] for name in cluster.names] == [False, True, False]


def with_addresses(model, **addresses):
    return {**model, "hosts": {name: {"fabric_addresses": {"roce": given}} for name, given in addresses.items()}}


@pytest.mark.parametrize("keys", [{}, {"rails": ["eth1", "eth2"]}], ids=["no ports named", "rails"])
def test_the_models_addresses_are_compared(tmp_path, keys):
    cluster = roce_cluster(tmp_path, 2, 2)
    model = with_addresses(
        model_of("10.96.0.0/12", **keys), node1=["10.100.0.2", "10.101.0.2/31"], node2=["10.100.0.4", "10.101.9.4"]
    )
    (entry,) = faults(cluster.verify(model))
    assert (entry["code"], entry["host"], entry["port"]) == ("address_missing", "node2", "eth2")
    assert entry["evidence"] == "eth2 has 10.101.0.4/31, and lacks 10.101.9.4"
    watched(cluster, model)
    assert ["lacks 10.101.9.4" in standing_check(cluster, name)[1] for name in cluster.names] == [False, True]
    assert "site has not finished" not in standing_check(cluster, "node2")[1]
