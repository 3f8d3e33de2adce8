"""discover while a host is down, and the runs with its model afterwards."""

import json
from dataclasses import replace

import pytest
import yaml
from fleet import catalogue, steps
from fleet.cluster import Cluster
from fleet.models import MODEL

pytestmark = pytest.mark.long

DEFAULT, STORAGE = MODEL["fabric_networks"]
CLOSED = {**MODEL, "fabric_networks": [DEFAULT, {**STORAGE, "members": "node1,node2,node3"}]}


@pytest.fixture
def cluster(tmp_path):
    """node2 is off, and node5 has no adapter."""
    shapes = {f"node{number}": catalogue.SERVER for number in range(1, 5)}
    cluster = Cluster(tmp_path, {**shapes, "node5": replace(catalogue.SERVER, cards=())})
    steps.site(cluster, {**CLOSED, "fabric_hosts": "all,!node5"}).passed()
    cluster.power_off("node2")
    return cluster


def model_file(cluster):
    return cluster.output / "discovered/group_vars/all/fabric.yml"


def with_the_model(cluster, playbook, *arguments, **variables):
    return cluster.play(playbook, {}, "-i", cluster.output / "discovered", *arguments, **variables)


def complaints(run):
    return [(entry["code"], entry.get("hosts")) for entry in run.report["findings"] if entry["severity"] != "info"]


@pytest.mark.parametrize(("arguments", "reason"), [((), "No route to host"), (("--limit", "all:!node2"), "--limit")])
def test_discover_writes_what_it_could_read_and_lists_the_rest(cluster, arguments, reason):
    listing = cluster.play("discover", {}, *arguments).unchanged().text.partition("NOT READ")[2]
    assert "node2: " in listing and reason in listing
    assert list(json.loads((cluster.output / "discover.json").read_text())["unread"]) == ["node2"]
    assert "#   node2\n" in model_file(cluster).read_text()
    cluster.mend("node2")
    assert complaints(with_the_model(cluster, "drift").passed()) == [("hosts_undiscovered", ["node2"])]


def test_site_leaves_the_unread_host_its_partition_and_a_second_discover_takes_it_in(cluster):
    cluster.play("discover", {}).passed()
    run = with_the_model(cluster, "site", adopt=True, allow_disruption=True, prune_members=True).passed()
    assert complaints(run) == [("hosts_undiscovered", ["node2"])]
    assert "discover has not read node2" in with_the_model(cluster, "plan").passed().text
    cluster.mend("node2")
    assert cluster.reaches("node2", "10.21.0.1")
    assert "NOT READ" not in with_the_model(cluster, "discover").passed().text
    assert "extra_guids" not in model_file(cluster).read_text()
    run = with_the_model(cluster, "verify").passed()
    assert (complaints(run), list(run.report["hosts"])) == ([], ["node1", "node2", "node3", "node4"])


def test_the_address_that_the_rule_gives_an_unread_host_goes_to_no_other(cluster):
    cluster.play("discover", {}).passed()
    model = {**yaml.safe_load(model_file(cluster).read_text()), "hosts": {"node4": {"fabric_host_number": 2}}}
    model["groups"] = {"discovered": ["node1", "node3", "node4"], "discovered_others": ["node5"]}
    model["fabric_networks"] = [DEFAULT]
    steps.site(cluster, model, allow_disruption=True).refused("10.20.0.2 may be in use", "gives it to node2")
    assert cluster.reaches("node1", "10.20.0.4")


def test_no_model_is_written_if_no_host_of_the_fabric_answers(cluster):
    cluster.play("discover", {}, "--limit", "node2,node5").refused("No model was written", "No route to host")
    assert not model_file(cluster).exists()


def test_with_no_ledger_to_name_it_the_unread_host_keeps_every_key(tmp_path):
    closed = {**DEFAULT, "pkey": 0x7FFF, "members": "node1,node2,node3"}
    its_own = {"name": "solo", "pkey": 0x8007, "members": "node2"}
    cluster = Cluster(tmp_path, 3).provision({**MODEL, "fabric_networks": [closed, its_own]})
    cluster.host("node1").remove("/var/lib/fabricops-rdma/opensm-ledger.json")
    cluster.power_off("node2")
    cluster.play("discover", {}).passed()
    with_the_model(cluster, "site", adopt=True, allow_disruption=True).passed()
    cluster.mend("node2")
    assert cluster.host("node2").pkeys(1) == [0xFFFF, 0x8007]
