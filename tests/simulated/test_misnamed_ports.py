"""A port that no host has stops the run before any host changes. A host that has lost a card fails alone."""

import pytest
from fleet import catalogue
from fleet.cluster import Cluster
from fleet.models import MODEL
from scenario.playbooks import with_networks

TWO_CARDS = catalogue.Shape(cards=(catalogue.Card(), catalogue.Card("0000:81:00")))
SOUND = with_networks(MODEL, {"name": "default", "port": "0000:41:00.0"}, {"name": "storage", "port": "0000:81:00.0"})
LONGER_QUEUE = {"options": {"ib_ipoib": {"send_queue_size": 256}}}
MORE_MEMORY = {"fabric_memlock": 4194304}


@pytest.fixture
def cluster(tmp_path):
    return Cluster(tmp_path, dict.fromkeys(["node1", "node2", "node3"], TWO_CARDS))


def test_while_the_drivers_are_to_change_too(cluster):
    before = cluster.provision(SOUND).snapshot()
    misnamed = with_networks(SOUND, {"name": "storage", "port": "Storage"}, fabric_kernel_modules=LONGER_QUEUE)
    run = cluster.play("site", misnamed).refused("no host has a port Storage")
    assert (run.findings(), cluster.snapshot()) == ({("port_not_found", None)}, before)


@pytest.mark.parametrize("members", ["all", "node3"])
def test_on_hosts_that_work(cluster, members):
    before = cluster.provision(SOUND).snapshot()
    misnamed = with_networks(SOUND, {"name": "storage", "port": "0000:18:00.0", "members": members}, **MORE_MEMORY)
    cluster.play("site", misnamed).refused("0000:18:00.0 is not on this host", "stopped early")
    assert cluster.snapshot() == before


@pytest.mark.parametrize("members", ["all", "node3"])
def test_a_lost_card(cluster, members):
    cluster.provision(SOUND).remove_card("node3", 2)
    run = cluster.play("site", with_networks(SOUND, {"name": "storage", "members": members}, **MORE_MEMORY)).refused()
    assert {host for _code, host in run.findings()} == {"node3"}
    assert cluster.host("node2").snapshot()["memlock"] == str(2**32)
