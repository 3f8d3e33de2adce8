"""What a topology shows by itself, and against a baseline."""

import copy
import random
import re
from collections import Counter

import pytest
from stand_ins.fat_tree import FatTree, rail_optimized

from plugins.module_utils._fabric.topology import analysis, ibnetdiscover, sources
from plugins.module_utils._fabric.topology.graph import Graph
from plugins.module_utils._fabric.topology.rates import ExpectedRates
from plugins.plugin_utils._report import topology_picture
from plugins.plugin_utils._verify import cable_ends

SPINES = ["spine1", "spine2", "spine3", "spine4"]


def findings(tree, baseline=None, rate=None):
    earlier = baseline and ibnetdiscover.parse(baseline.text(), "baseline")
    found = analysis.analyse(ibnetdiscover.parse(tree.text(), "now"), earlier, ExpectedRates(rate, rate))
    return [(entry["code"], entry["severity"], re.sub(r" \(0x\w+\)", "", entry["evidence"])) for entry in found]


def codes(tree, baseline=None, rate=None):
    return [(code, severity) for code, severity, _evidence in findings(tree, baseline, rate)]


@pytest.mark.parametrize(("hosts", "rails"), [(6, 4), (4, 2), (3, 8)])
def test_a_swapped_pair_of_rails_is_one_finding(hosts, rails):
    tree = rail_optimized(hosts=hosts, rails=rails)
    assert findings(tree) == []
    tree.swap("gpu002 mlx5_0", "gpu002 mlx5_1")
    ((code, _severity, evidence),) = findings(tree)
    assert code == "rail_miscabled"
    assert evidence.startswith('gpu002 mlx5_0 is on "leaf1-1" port 2, and gpu002 mlx5_1 is on "leaf1-0" port 2')
    assert evidence.endswith("swap the cables of gpu002 mlx5_0 and gpu002 mlx5_1")


@pytest.mark.parametrize("other", ["gpu005 mlx5_3", "gpu008 mlx5_0"], ids=["another rail", "another group"])
def test_two_hosts_with_each_others_place_are_one_finding(other):
    tree = rail_optimized()
    tree.swap("gpu002 mlx5_0", other)
    ((_code, _severity, evidence),) = findings(tree)
    assert set(re.findall(r"gpu\d+ mlx5_\d", evidence)) == {"gpu002 mlx5_0", other}


def test_one_adapter_on_the_wrong_leaf_is_told_where_to_go_also_if_another_is_dead():
    tree = rail_optimized()
    tree.cables["gpu009 mlx5_2", 1] = "leaf2-0", 20
    del tree.cables["gpu009 mlx5_3", 1]
    assert findings(tree)[0][2].endswith('move the cable of gpu009 mlx5_2 to "leaf2-2"')


def test_unlike_hosts_may_have_other_names_for_the_same_rails():
    tree = rail_optimized()
    for rail, name in enumerate(["mlx5_1", "mlx5_0", "mlx5_4", "mlx5_5"]):
        tree.add_adapter(f"gpu100 {name}", f"leaf1-{rail}")
    for name in ("mlx5_0", "mlx5_1"):
        tree.add_adapter(f"store1 {name}", "leaf1-3")
    assert findings(tree) == []


@pytest.mark.parametrize("seed", range(30))
@pytest.mark.parametrize("order", ["host by host", "at random"])
def test_a_fabric_without_rails_has_no_miscabled_one(seed, order):
    chance, tree = random.Random(seed), FatTree()
    rails, per_leaf = chance.choice([2, 4, 8]), chance.choice([9, 12, 18, 20])
    adapters = [f"gpu{host} mlx5_{rail}" for host in range(24) for rail in range(rails)]
    if order == "at random":
        chance.shuffle(adapters)
    for number, adapter in enumerate(adapters):
        if number % per_leaf == 0:
            tree.add_leaf(f"leaf{number // per_leaf}", SPINES)
        tree.add_adapter(adapter, f"leaf{number // per_leaf}")
    assert findings(tree) == []


@pytest.mark.parametrize(("lost", "severity"), [(1, "warning"), (4, "warning"), (5, "error"), (7, "error")])
def test_missing_uplinks_are_one_finding_on_the_leaf(lost, severity):
    tree = rail_optimized(each=2)
    for port in range(40, 40 - lost, -1):
        del tree.cables["leaf2-1", port]
    ((code, found, evidence),) = findings(tree)
    assert (code, found) == ("uplinks_missing", severity)
    assert re.match(rf'"leaf2-1" has {8 - lost} uplinks?; like leaves have 8. Missing: \d to "spine1"', evidence)
    assert findings(tree, baseline=tree) == []


@pytest.mark.parametrize(("family", "leaves", "hosts"), [("store", 2, 6), ("gpu", 3, 6), ("gpu", 1, 2)])
def test_leaves_that_are_built_with_fewer_uplinks_are_not_blamed(family, leaves, hosts):
    tree = rail_optimized(each=2)
    for leaf in range(leaves):
        tree.add_leaf(f"leaf9-{leaf}", SPINES)
        for host in range(hosts):
            tree.add_adapter(f"{family}9{leaf}{host} mlx5_0", f"leaf9-{leaf}")
    assert findings(tree) == []


def split_switch():
    tree = FatTree(switches=["leaf"], port_count=81)
    for number in range(1, 10):
        tree.adapters.append(f"node{number} mlx5_0")
        tree.cables[f"node{number} mlx5_0", 1] = "leaf", number if number < 5 else 2 * number - 5
    tree.rates = {(f"node{number} mlx5_0", 1): "2xHDR" for number in range(1, 5)}
    return tree


def test_split_cables_are_sound_and_a_whole_one_that_drops_to_their_rate_is_not():
    tree, baseline = split_switch(), split_switch()
    assert findings(tree) == findings(tree, baseline) == []
    tree.rates["node7 mlx5_0", 1] = "2xHDR"
    assert codes(tree) == codes(tree, baseline) == codes(tree, baseline, rate=100) == [("link_degraded", "error")]


def test_many_slower_links_of_full_width_are_one_remark_and_a_few_are_errors():
    tree = rail_optimized()
    tree.rates = {(adapter, 1): "4xEDR" for adapter in tree.adapters[:12]}
    assert (codes(tree), codes(tree, tree)) == ([("links_slower_alike", "info")], [])
    tree.rates = {(adapter, 1): "4xEDR" for adapter in tree.adapters[:2]}
    assert codes(tree) == [("link_degraded", "error")] * 2


def test_against_a_baseline_each_cable_is_moved_once_and_a_dead_host_is_one_finding():
    baseline = rail_optimized()
    tree = copy.deepcopy(baseline)
    tree.swap("gpu002 mlx5_0", "gpu002 mlx5_1")
    tree.cables["leaf1-0", 40], tree.cables["leaf1-0", 39] = tree.cables["leaf1-0", 39], tree.cables["leaf1-0", 40]
    for rail in range(4):
        del tree.cables[f"gpu012 mlx5_{rail}", 1]
    assert sorted(evidence for _code, _severity, evidence in findings(tree, baseline)) == [
        "host gpu012 is not there, nor are its 4 cables",
        'move the cable of "gpu002 mlx5_0" port 1 from "leaf1-1" port 2 to "leaf1-0" port 2',
        'move the cable of "gpu002 mlx5_1" port 1 from "leaf1-0" port 2 to "leaf1-1" port 2',
        'move the cable of "spine1" port 1 from "leaf1-0" port 39 to "leaf1-0" port 40',
        'move the cable of "spine2" port 1 from "leaf1-0" port 40 to "leaf1-0" port 39',
    ]


@pytest.mark.parametrize("name", ["gpu012", "GPU012.example.org"])
def test_a_dead_hosts_cables_are_put_down_to_its_inventory_name(name):
    baseline, tree = rail_optimized(), rail_optimized()
    for rail in range(4):
        del tree.cables[f"gpu012 mlx5_{rail}", 1]
    before, now = (ibnetdiscover.parse(each.text(), "topology") for each in (baseline, tree))
    found = analysis.analyse(now, before)
    assert [entry["host"] for entry in cable_ends.joined([], found, [now], [Graph(before)], {}, [name])] == [name]


def test_a_swapped_card_is_no_missing_cable():
    tree = rail_optimized()
    tree.adapters.append(tree.adapters[0])
    tree.adapters[0] = "the card that was taken out"
    assert findings(tree, rail_optimized()) == []


def test_another_subnets_baseline_does_not_pass():
    tree = rail_optimized()
    other = ibnetdiscover.parse(tree.text().replace("-0000", "-0001").replace('# "', '# "other '), "other")
    (entry,) = analysis.analyse(ibnetdiscover.parse(tree.text(), "now"), other)
    assert (entry["code"], entry["severity"]) == ("baseline_not_compared", "error")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        # Each of these leaves lacks one or two of the cables that the others under its spines have.
        ("hdr_selene_compute.ibnetdiscover.gz", {"uplinks_missing": 13}),
        ("hdr_edr_selene_storage.ibnetdiscover.gz", {"uplinks_missing": 4, "links_slower_alike": 1}),
        ("qdr_fdr10_2014.ibnetdiscover", {"uplinks_missing": 1}),
        # A ConnectX-4 on an FDR switch runs at SDR, and one node has not answered.
        ("mixed_with_mad_timeout.ibnetdiscover", {"link_degraded": 1, "topology_incomplete": 1}),
        ("mixed_fdr_edr_hdr_lab.ibnetdiscover", {}),
        ("qdr_small_full_info.ibnetdiscover", {}),
        ("sdr_manpage_2007.ibnetdiscover", {}),
    ],
)
def test_real_fabrics_give_no_error_and_nothing_against_themselves(samples, name, expected):
    topology = sources.load(str(samples / "topology" / name))
    found = analysis.analyse(topology)
    assert Counter(entry["code"] for entry in found if entry["severity"] != "error") == expected
    assert len(found) == sum(expected.values())
    assert {entry["code"] for entry in analysis.analyse(topology, topology)} <= {"topology_incomplete"}


def test_a_swap_and_a_starved_leaf_are_found_in_a_real_fabric(samples):
    topology = sources.load(str(samples / "topology/hdr_selene_compute.ibnetdiscover.gz"))
    one, other = [node for node in topology["adapters"] if re.match(r"luna-0100 mlx5_[36]", node["description"])]
    one["description"], other["description"] = other["description"], one["description"]
    trunks = [link for link in topology["links"] if not link["ends"][1]["port_guid"]]
    lost = [id(link) for link in trunks if "0x0c42a103009d7056" in (end["node"] for end in link["ends"])][1:]
    topology["links"] = [link for link in topology["links"] if id(link) not in lost]
    found = [entry for entry in analysis.analyse(topology) if "has 19 uplinks" not in entry["evidence"]]
    assert [(entry["code"], entry["severity"]) for entry in found] == [
        ("rail_miscabled", "warning"),
        ("uplinks_missing", "error"),
    ]
    assert "luna-0100" in found[0]["evidence"] and "LG28-08" in found[1]["evidence"]


def with_leaf(tree, family, hosts, spines, each=1):
    tree.add_leaf(f"leaf-{family}", spines, each)
    for host in range(hosts):
        tree.add_adapter(f"{family}{host} mlx5_0", f"leaf-{family}")
    return tree


def test_lone_leaves_of_different_kinds_are_not_alike():
    tree = with_leaf(rail_optimized(each=2), "store", 5, SPINES, each=2)
    assert findings(with_leaf(tree, "login", 5, SPINES[:2])) == []


def test_leaves_whose_hosts_are_named_after_their_rack_are_alike():
    tree = FatTree()
    for rack in "abc":
        with_leaf(tree, f"rack{rack}-", 4, SPINES)
    del tree.cables["leaf-rackb-", 40]
    assert codes(tree) == [("uplinks_missing", "warning")]


def test_a_cable_to_a_spine_with_hosts_of_its_own_is_an_uplink():
    tree = rail_optimized(spines=8)
    del tree.cables["gpu001 mlx5_0", 1], tree.cables["gpu002 mlx5_0", 1]
    for host in range(2):
        tree.add_adapter(f"store{host} mlx5_0", "spine1")
    assert findings(tree) == []


def test_a_small_leaf_is_not_blamed_with_a_full_one_that_has_as_few_uplinks():
    tree = with_leaf(rail_optimized(), "gpu9", 2, SPINES[1:])
    del tree.cables["leaf1-0", 40]
    assert [evidence.split()[0] for _code, _severity, evidence in findings(tree)] == ['"leaf1-0"']


def test_a_swap_between_hosts_with_two_rails_is_one_finding():
    tree = rail_optimized(rails=2)
    tree.swap("gpu002 mlx5_0", "gpu008 mlx5_1")
    ((_code, _severity, evidence),) = findings(tree)
    assert "swap the cables of" in evidence


def test_a_hosts_cable_in_an_uplinks_port_goes_back():
    tree = rail_optimized()
    del tree.cables["leaf1-0", 40]
    tree.cables["gpu001 mlx5_0", 1] = "leaf1-0", 40
    assert [evidence for _code, _severity, evidence in findings(tree, rail_optimized())] == [
        'move the cable of "gpu001 mlx5_0" port 1 from "leaf1-0" port 40 to "leaf1-0" port 1',
        '"leaf1-0" port 40 to "spine1" port 1: not there',
    ]


def test_the_picture_draws_the_worst_of_many_bad_adapters_and_says_so():
    topology = ibnetdiscover.parse(rail_optimized(hosts=8).text(), "now")
    cables = [link["ends"] for link in reversed(topology["links"]) if link["ends"][1]["port_guid"]]
    faulty = [topology_picture.BadLink(ends[0]["node"], ends[1]["node"], f"no. {n}.") for n, ends in enumerate(cables)]
    picture = topology_picture.render(topology, faulty)
    assert "no. 0." in picture and "Of 64 adapters with a bad link, the worst 48 are drawn" in picture
