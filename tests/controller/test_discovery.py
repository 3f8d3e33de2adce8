"""What discover writes must plan to the addresses and partitions that it found."""

import pytest
from fleet import models
from fleet.surveys import survey as survey_of

from plugins.module_utils._opensm import partitions_file
from plugins.module_utils._opensm.partitions import completed, expected_table
from plugins.plugin_utils._discovery.model import discover_model
from plugins.plugin_utils._model.building import build_plan
from plugins.plugin_utils._model.inventory import Inventory
from plugins.plugin_utils._partitions.ledger import JoinedLedger
from plugins.plugin_utils._partitions.membership import Membership

OPEN = "Default=0x7fff, ipoib : ALL=full;"
STORAGE = f"\nstorage=0x8002, ipoib, mtu=5 : {models.guid(1)}=full, {models.guid(2)}=full, {models.guid(3)};"


def cluster(rules):
    surveys = {f"node{number}": survey_of(number) for number in (1, 2, 3)}
    manager = {"priority": 3, "options": {}, "partitions": partitions_file.parse(rules, "rules"), "unexpressed": []}
    for host, survey in surveys.items():
        plain = {entry["name"]: {"routes": [], "dns": [], "unexpressed": []} for entry in survey["facts"]["interfaces"]}
        survey["configuration"] = {"module_options": {}, "unexpressed": [], "interfaces": plain}
        survey["configuration"]["managers"] = [manager] if host == "node1" else []
    return surveys, manager["partitions"]


def assert_nothing_is_lost(rules):
    surveys, before = cluster(rules)
    model = discover_model(surveys)
    plan = build_plan(Inventory({"all": list(surveys)}, lambda host: {**model.shared, **model.by_host[host]}))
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
    assert discover_model(surveys).unexpressed == [
        "node2 has 172.16.0.9/24 on network default too",
        "Network default has one MTU, 2044, but node2 has 1500",
    ]


def test_a_routes_metric_is_kept_and_a_gateways_new_one_is_listed():
    surveys = cluster(OPEN + STORAGE)[0]
    route = {"to": "10.99.0.0/16", "via": "10.20.0.254", "metric": 500}
    for survey in surveys.values():
        survey["configuration"]["interfaces"]["ib0"]["routes"] = [route, {**route, "to": "0.0.0.0/0", "metric": 0}]
    model = discover_model(surveys)
    assert model.shared["fabric_networks"][0]["routes"] == [route]
    assert model.unexpressed == ["Gateway 10.20.0.254 has metric 0, and would get 2048"]
