"""What discover writes must plan to the addresses and partitions that it found."""

import copy

import pytest
from fleet import models
from fleet.surveys import survey as survey_of

from plugins.module_utils._fabric import partitions_file
from plugins.module_utils._fabric.partitions import completed, expected_table
from plugins.plugin_utils._discovery.groups import inventory_ranges
from plugins.plugin_utils._discovery.model import discover_model
from plugins.plugin_utils._model.building import build_plan
from plugins.plugin_utils._model.inventory import Inventory
from plugins.plugin_utils._partitions.ledger import JoinedLedger
from plugins.plugin_utils._partitions.membership import Circumstances, Membership

OPEN = "Default=0x7fff, ipoib : ALL=full;"
STORAGE = f"\nstorage=0x8002, ipoib, mtu=5 : {models.guid(1)}=full, {models.guid(2)}=full, {models.guid(3)};"


def cluster(rules, names=("node1", "node2", "node3")):
    surveys = {name: survey_of(number) for number, name in enumerate(names, 1)}
    manager = {"guid": models.guid(1), "plane": None, "priority": 3, "options": {}, "unexpressed": []}
    manager["partitions"] = partitions_file.parse(rules, "rules")
    for host, survey in surveys.items():
        plain = {entry["name"]: {"routes": [], "dns": [], "unexpressed": []} for entry in survey["facts"]["interfaces"]}
        survey["configuration"] = {"module_options": {}, "unexpressed": [], "interfaces": plain}
        survey["configuration"]["managers"] = [manager] if host == names[0] else []
    return surveys, manager["partitions"]


def discovered(surveys, groups=None, addresses=None):
    """Give the model, and what it plans."""
    inventory = Inventory(
        {"all": list(surveys), **(groups or {})}, lambda host: {"ansible_host": (addresses or {}).get(host)}
    )
    model = discover_model(surveys, inventory)
    return model, build_plan(model.inventory(inventory, list(surveys)))


def assert_nothing_is_lost(rules):
    surveys, before = cluster(rules)
    plan = discovered(surveys)[1]
    assert plan.hosts["node3"].addresses == {"default": ["10.20.0.3/16"], "storage": ["10.21.0.3/16"]}
    after = Membership(plan, plan.planes[0], surveys, JoinedLedger(), Circumstances()).partitions
    for guid in {models.guid(3), models.guid(99), *(name for entry in before for name in entry["members"])} - {"SELF"}:
        assert expected_table(after, guid) == expected_table(completed(before), guid), guid
    settings = ("pkey", "mtu", "rate_gbps", "multicast_groups", "flags")
    assert [[entry[key] for key in settings] for entry in after] == [
        [entry[key] for key in settings] for entry in completed(before)
    ]


@pytest.mark.parametrize("default", [OPEN, f"Default=0x7fff, ipoib, rate=7 : ALL=limited, {models.guid(1)}=full;"])
def test_nothing_is_lost(default):
    assert_nothing_is_lost(default + STORAGE + "\nother=9, ipoib : 0x0002c90300000001;")


def test_nothing_is_lost_from_real_files(samples):
    for path in sorted((samples / "partitions").iterdir()):
        assert_nothing_is_lost(STORAGE + "\n" + path.read_text())


def test_what_hosts_disagree_about_is_listed():
    surveys = cluster(OPEN + STORAGE)[0]
    surveys["node2"]["facts"]["interfaces"][0].update(mtu=1500, addresses=["10.20.0.2/16", "172.16.0.9/24"])
    assert discovered(surveys)[0].unexpressed == [
        "node2 has 172.16.0.9/24 on network default too",
        "Network default has one MTU, 2044, but node2 has 1500",
    ]


def test_a_routes_metric_is_kept_and_a_gateways_new_one_is_listed():
    surveys = cluster(OPEN + STORAGE)[0]
    route = {"to": "10.99.0.0/16", "via": "10.20.0.254", "metric": 500}
    for survey in surveys.values():
        survey["configuration"]["interfaces"]["ib0"]["routes"] = [route, {**route, "to": "0.0.0.0/0", "metric": 0}]
    model = discovered(surveys)[0]
    assert model.shared["fabric_networks"][0]["routes"] == [route]
    assert model.unexpressed == ["Gateway 10.20.0.254 has metric 0, and would get 2048"]


def test_addresses_are_a_rule_for_each_family_and_only_the_exceptions_are_written():
    names = ["head1", "head2", *(f"gpu{number:02}" for number in range(1, 6)), "login"]
    surveys = cluster(OPEN + "storage=0x8002, ipoib, mtu=5 : ALL=full;", names)[0]
    surveys["gpu04"]["facts"]["interfaces"][1]["addresses"] = ["10.21.9.9/16"]
    model, plan = discovered(surveys, {"heads": names[:2]})
    assert model.by_group == {
        "heads": {"fabric_host_number": "name"},
        "gpu": {"fabric_host_number": {"from": "name", "offset": 2}},
    }
    assert model.by_host == {
        "gpu04": {"fabric_addresses": {"storage": ["10.21.9.9"]}},
        "login": {"fabric_addresses": {"default": ["10.20.0.8"], "storage": ["10.21.0.8"]}},
    }
    for host, survey in surveys.items():
        assert list(plan.hosts[host].addresses.values()) == [own["addresses"] for own in survey["facts"]["interfaces"]]


def test_hosts_without_numbers_are_numbered_by_a_parallel_management_subnet():
    names = ["ant", "bee", "cat"]
    addresses = {name: f"10.1.0.{number}" for number, name in enumerate(names, 1)}
    model, plan = discovered(cluster(OPEN + STORAGE, names)[0], addresses=addresses)
    assert (model.shared["fabric_management_subnet"], model.by_host) == ("10.1.0.0/24", {})
    assert plan.hosts["cat"].addresses["default"] == ["10.20.0.3/16"]


def with_second_rail(surveys):
    """On the default partition, in the same subnet."""
    for number, survey in enumerate(surveys.values(), 1):
        facts, guid = survey["facts"], models.guid(number, port=2)
        card = {**copy.deepcopy(facts["devices"][0]), "name": "ibp129s0", "pci_address": "0000:81:00.0"}
        card["ports"][0].update(guid=guid, interface="ib1", runs_subnet_manager=False)
        facts["devices"].append(card)
        rail = {"name": "ib1", "port_guid": guid, "addresses": [f"10.20.1.{number}/16"]}
        facts["interfaces"] = [facts["interfaces"][0], {**facts["interfaces"][0], **rail}]
        survey["configuration"]["interfaces"]["ib1"] = survey["configuration"]["interfaces"]["ib0"]
    return surveys


def test_a_second_address_in_the_same_subnet_is_listed():
    surveys = cluster(OPEN + STORAGE)[0]
    surveys["node2"]["facts"]["interfaces"][0]["addresses"].append("10.20.9.9/16")
    model, plan = discovered(surveys)
    assert model.unexpressed == ["node2 has 10.20.9.9/16 on network default too"]
    assert plan.hosts["node2"].addresses["default"] == ["10.20.0.2/16"]


def test_a_rail_without_ipv6_is_listed_and_shifts_no_other():
    surveys = with_second_rail(cluster(OPEN)[0])
    for number, survey in enumerate(surveys.values(), 1):
        for rail, interface in enumerate(survey["facts"]["interfaces"]):
            if (number, rail) != (3, 0):
                interface["addresses"].append(f"fd00::{rail * 256 + number:x}/64")
    model, plan = discovered(surveys)
    assert "node3 would get new addresses in fd00::/64" in model.unexpressed
    assert plan.hosts["node3"].addresses["default"][2:] == ["fd00::3/64", "fd00::103/64"]


def test_serial_numbers_and_addresses_from_guids_are_no_rule():
    surveys = cluster(OPEN + STORAGE, ["sn20240101123", "sn20240101124", "sn20240101125"])[0]
    for number, survey in enumerate(surveys.values(), 1):
        survey["facts"]["interfaces"][1]["addresses"] = [f"fd00::1:21b:0:0:{number}/48"]
    assert discovered(surveys)[1].hosts["sn20240101124"].addresses == {
        "default": ["10.20.0.2/16"],
        "storage": ["fd00::1:21b:0:0:2/48"],
    }


def test_a_host_whose_ports_differ_in_level_is_listed_and_none_is_lowered():
    rule = f"red=0x10, ipoib : {models.guid(2)}=limited, {models.guid(2, port=2)}=full;"
    model, plan = discovered(with_second_rail(cluster(OPEN + rule)[0]))
    assert plan.networks[1].members == {"node2": "full"}
    assert model.unexpressed[0].startswith("Partition red would change on node2")


def test_no_port_is_named_by_the_rate_that_a_dead_link_shows():
    surveys = with_second_rail(cluster(OPEN)[0])
    facts = surveys["node2"]["facts"]
    facts["devices"][1]["ports"][0].update(state="down", physical_state="polling", rate_gbps=10)
    facts["interfaces"][1]["addresses"] = []
    ports = discovered(surveys)[0].by_host["node2"]["fabric_ports"]
    assert list(ports.values()) == ["0000:41:00.0", "0000:81:00.0"]


@pytest.mark.parametrize(("recorded", "subnet"), [(None, "10.20.0.0/16"), ("red", "10.20.0.0/16"), ("default", None)])
def test_a_ports_own_interface_belongs_to_the_partition_at_index_0(recorded, subnet):
    surveys = cluster(OPEN + STORAGE + "red=0x10, ipoib, indx0 : ALL=full;")[0]
    for survey in surveys.values():
        survey["facts"]["interfaces"][0].update(pkey="0x8010", network=recorded)
    (red,) = [network for network in discovered(surveys)[1].networks if network.pkey == 0x8010]
    assert (red.name, red.subnet) == ("red", subnet)


def test_a_subnet_that_spans_first_keys_is_listed():
    surveys = cluster(OPEN + STORAGE + f"red=0x10, ipoib, indx0 : {models.guid(3)}=full;")[0]
    surveys["node3"]["facts"]["interfaces"][0]["pkey"] = "0x8010"
    assert "10.20.0.0/16 is in partitions 0x8010, 0xffff" in discovered(surveys)[0].unexpressed[0]


def test_a_padded_range_keeps_its_width():
    assert inventory_ranges([f"n{number:02}" for number in range(1, 121)]) == ["n[01:99]", "n[100:120]"]


def test_ranges_are_those_of_an_inventory_file():
    hosts = [
        "gpu09.example.org",
        "gpu10.example.org",
        "gpu12.example.org",
        "n9",
        "n10",
        "login",
        "10.0.0.1",
        "a b1",
        "a b2",
    ]
    assert inventory_ranges(hosts) == [
        "10.0.0.1",
        "a b1",
        "a b2",
        "login",
        "gpu[09:10].example.org",
        "gpu12.example.org",
        "n[9:10]",
    ]
