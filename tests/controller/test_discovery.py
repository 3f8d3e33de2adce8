"""What discover writes must plan to the addresses and partitions that it found."""

import pytest
from fleet import models
from fleet.surveys import survey as survey_of

from plugins.module_utils._opensm import partitions_file
from plugins.module_utils._opensm.partitions import completed, expected_table
from plugins.plugin_utils._discovery.groups import inventory_ranges
from plugins.plugin_utils._discovery.model import discover_model
from plugins.plugin_utils._model.building import build_plan
from plugins.plugin_utils._model.inventory import Inventory
from plugins.plugin_utils._partitions.ledger import JoinedLedger
from plugins.plugin_utils._partitions.membership import Membership

OPEN = "Default=0x7fff, ipoib : ALL=full;"
STORAGE = f"\nstorage=0x8002, ipoib, mtu=5 : {models.guid(1)}=full, {models.guid(2)}=full, {models.guid(3)};"


def cluster(rules, names=("node1", "node2", "node3")):
    surveys = {name: survey_of(number) for number, name in enumerate(names, 1)}
    manager = {"guid": models.guid(1), "plane": None, "priority": 3, "options": {}, "unexpressed": []}
    manager["partitions"] = partitions_file.parse(rules, "rules")
    for host, survey in surveys.items():
        plain = {entry["name"]: {"routes": [], "dns": [], "unexpressed": []} for entry in survey["facts"]["interfaces"]}
        survey["configuration"] = {"module_options": {}, "unexpressed": [], "interfaces": plain, "masters": {}}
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
    after = Membership(plan, plan.planes[0], surveys, JoinedLedger(), []).partitions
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
