"""Names such as ib0, which the kernel gives too, through reboots."""

import re

import pytest
from fleet import catalogue, models, steps
from fleet.cluster import Cluster
from scenario.playbooks import with_networks

from plugins.module_utils._host.contested_names import CLAIMS, KEPT
from plugins.module_utils._host.interface_names import RULES, rule

PLACES = ["0000:41:00.0", "0000:81:00.0"]
TWO_CARDS = catalogue.Shape(cards=(catalogue.Card(), catalogue.Card("0000:81:00")))


def model(**default):
    networks = with_networks(models.MODEL, {"name": "default", **default})["fabric_networks"]
    return {**models.MODEL, "fabric_networks": [network for network in networks if network["name"] == "default"]}


def by_port(host):
    """The name and the addresses of each port's interface."""
    with host.awake():
        links = [link for link in host.live.links.values() if link.kind == "port"]
        return {host.machine.port(link.guid).pci_address: (link.name, list(link.addresses)) for link in links}


@pytest.fixture
def cluster(tmp_path):
    return Cluster(tmp_path, dict.fromkeys(["node1", "node2"], TWO_CARDS))


def provision(cluster, **default):
    """As on hosts whose ports have predictable names, which leave the kernel's free."""
    for host in map(cluster.host, cluster.names):
        with host.awake():
            rules = [rule(f"0x{port.guid:016x}", f"ibs{number}") for number, port in enumerate(host.machine.ports)]
        host.put({RULES: "\n".join(rules)})
    steps.site(cluster, model(**default)).passed()
    return cluster.host("node2")


def test_ports_named_against_the_kernels_order_keep_their_addresses_through_a_reboot(cluster):
    host = provision(cluster, rails=PLACES, interface=["ib1", "ib0"])
    before = by_port(host)
    assert [before[place][0] for place in PLACES] == ["ib1", "ib0"]
    cluster.reboot("node2")
    assert by_port(host) == before


def test_a_port_outside_the_model_does_not_get_the_name_and_the_address(cluster):
    host = provision(cluster, port=PLACES[1], interface="ib0")
    before = by_port(host)
    cluster.reboot("node2")
    after = by_port(host)
    assert (after[PLACES[1]], after[PLACES[0]][1]) == (before[PLACES[1]], [])


def test_a_card_that_replaces_another_keeps_the_name_that_the_kernel_gives_it(cluster):
    steps.site(cluster, model(rails=PLACES, interface=["ib0", "ib1"])).passed()
    cluster.swap_card("node2", 1)
    cluster.reboot("node2")
    assert [by_port(cluster.host("node2"))[place][0] for place in PLACES] == ["ib0", "ib1"]


def test_a_host_that_has_lost_the_race_is_not_interrupted_and_is_right_after_a_reboot(cluster):
    rails = {"rails": PLACES, "interface": ["ib1", "ib0"]}
    host = provision(cluster, **rails)
    before = by_port(host)
    host.remove(CLAIMS)
    cluster.reboot("node2")
    assert by_port(host)[PLACES[0]] == before[PLACES[1]]

    cluster.forget_events()
    assert "without consent to disruption" in steps.site(cluster, model(**rails), allow_disruption=True).text
    assert "ib0 should be ib1" in steps.site(cluster, model(**rails)).pending("reboot")
    assert cluster.disruptions() == []
    cluster.reboot("node2")
    assert by_port(host) == before


def test_a_dead_card_does_not_hand_its_name_and_address_to_the_next(cluster):
    steps.site(cluster, model(rails=["ib0", "ib1"])).passed()
    before = by_port(cluster.host("node2"))
    cluster.remove_card("node2", 1)
    assert by_port(cluster.host("node2")) == {PLACES[1]: before[PLACES[1]]}
    steps.site(cluster, model(rails=["ib0", "ib1"]))
    cluster.reboot("node2")
    assert by_port(cluster.host("node2")) == {PLACES[1]: before[PLACES[1]]}


def test_a_dead_card_does_not_hand_its_address_to_a_card_of_somebody_elses(cluster):
    steps.site(cluster, model(port="ib0")).passed()
    cluster.remove_card("node2", 1)
    assert by_port(cluster.host("node2"))[PLACES[1]][1] == []


def test_the_kernels_names_stay_with_the_slots_when_cards_are_replaced_or_change_places(cluster):
    steps.site(cluster, model(rails=["ib0", "ib1"])).passed()
    host = cluster.host("node2")
    before = by_port(host)
    first, second = re.findall(r'address\}=="(.*?)"', host.read(KEPT))
    host.put({KEPT: second.join(part.replace(second, first) for part in host.read(KEPT).split(first))})
    cluster.reboot("node2")
    assert by_port(host) == before
    cluster.swap_card("node2", 1)
    assert by_port(host) == before
