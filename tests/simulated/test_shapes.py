"""Each shape of host, sound and with each fault: one error, on that host and port. Foreign devices change nothing."""

import shutil
from dataclasses import dataclass, replace

import pytest
from fleet import catalogue, other_devices, wiring
from fleet.cluster import Cluster

pytestmark = pytest.mark.long

HOSTS = ("node1", "node2", "node3")
SWITCH = {"fabric_subnet_managers": [], "fabric_host_number": "name"}
ADDRESSED = {**SWITCH, "fabric_networks": [{"name": "default", "subnet": "10.20.0.0/16"}]}
OPEN = "Default=0x7fff, ipoib : ALL=full;"
TENANT = "Default=0x7fff, ipoib : ALL=limited, SELF=full;\ntenant=0x{:04x}, ipoib, indx0 : ALL=full;"


def rails(cards):
    return {**SWITCH, "fabric_networks": [{"name": "rails", "rails": [f"{card.slot}.0" for card in cards]}]}


@dataclass
class Site:
    shape: catalogue.Shape
    model: dict
    ports: int  # In use on a host.
    rules: str = OPEN

    @property
    def is_ethernet(self):
        return self.shape.cards[0].ethernet


SITES = {
    "eight rails": Site(catalogue.Shape(cards=catalogue.RAILS), rails(catalogue.RAILS), 8),
    "HGX B200": Site(catalogue.HGX_B200, rails(catalogue.RAILS), 8),
    "ConnectX-8": Site(catalogue.CONNECTX_8_NODE, rails(catalogue.CONNECTX_8_NODE.cards), 4),
    "cloud tenant": Site(catalogue.CLOUD_TENANT, ADDRESSED, 1, TENANT.format(0x0B)),
    "bond": Site(
        catalogue.TWO_PORTS,
        {
            **SWITCH,
            "fabric_networks": [{"name": "b", "subnet": "10.20.0.0/16", "bond": ["0000:41:00.0", "0000:41:00.1"]}],
        },
        2,
    ),
    "routed RoCE": Site(
        catalogue.ROUTED_ROCE, {"fabric_networks": [{"name": "roce", "type": "roce", "subnet": "10.96.0.0/12"}]}, 4
    ),
    "Omni-Path": Site(catalogue.OMNI_PATH, ADDRESSED, 1, TENANT.format(0x01)),
}
# What is done to the port, and the codes that may name it.
FAULTS = {
    "cable pulled": ({"plugged": False}, {"no_link", "bond_degraded"}),
    "passes nothing": ({"forwards": False}, {"ping_failed", "rdma_test_failed"}),
    "slow link": ({"rate": "40 Gb/sec (4X QDR)"}, {"link_speed_degraded"}),
    "narrow slot": ({"pcie_width": 1}, {"pcie_link_too_slow"}),
    "card gone": (None, {"adapter_missing", "port_not_found"}),
}


@pytest.fixture(scope="module", params=SITES)
def provisioned(request, tmp_path_factory):
    site = SITES[request.param]
    shape = replace(site.shape, cards=(*site.shape.cards, catalogue.FRONT_END))
    cluster = Cluster(tmp_path_factory.mktemp("site"), dict.fromkeys(HOSTS, shape))
    front_end = sum(len(card.cables) for card in shape.cards)
    for host in HOSTS:
        cluster.plug_in(host, other_devices.all_foreign())
        cluster.set_port(host, front_end, pcie_width=4)
    if not site.is_ethernet:
        cluster.start_switch_manager(partitions=site.rules)
    cluster.provision(site.model)
    for host in HOSTS:
        wiring.lead_out_by(cluster, host, f"eth{front_end}")
    return site, cluster


@pytest.fixture
def cluster(provisioned, tmp_path):
    copy = Cluster(tmp_path, {})
    shutil.copytree(provisioned[1].store.folder, copy.store.folder, symlinks=True, dirs_exist_ok=True)
    copy.names = list(HOSTS)
    return copy


@pytest.mark.parametrize("has_model", [True, False], ids=["model", "no model"])
def test_a_sound_site_has_every_port_proven_by_rdma(provisioned, cluster, has_model):
    site = provisioned[0]
    run = cluster.verify(site.model if has_model else {}, verify="full").passed()
    assert run.findings("error", "warning") == set()
    assert run.report["port_counts"] == {"proven": 3 * site.ports, "failed": 0, "untested": 0}
    assert all("write_bw" in port["reason"] for port in run.report["ports"]), run.text
    assert f"ports: {3 * site.ports} proven, 0 failed, 0 untested" in run.text


@pytest.mark.parametrize("has_model", [True, False], ids=["model", "no model"])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_one_finding_on_its_port(provisioned, cluster, fault, has_model):
    site, (condition, codes) = provisioned[0], FAULTS[fault]
    number = (list(FAULTS).index(fault) * 3 + has_model) % site.ports + 1  # Another port each time.
    host = cluster.host("node2")
    with host.awake():
        port = host.machine.ports[number - 1]
        names = {port.pci_address, f"{host.live.devices[port.guid]}:1"}
    if condition:
        cluster.set_port("node2", number, **condition)
    else:
        cluster.remove_card("node2", number)
    run = cluster.verify(site.model if has_model else {})
    found = [entry for entry in run.report["findings"] if entry["severity"] != "info"]
    assert {(entry["code"] in codes, entry["host"]) for entry in found} == {(True, "node2")}, run.text
    if not condition and site.shape is catalogue.TWO_PORTS:  # Both were on that card.
        assert run.report["port_counts"]["proven"] == 4, run.text
        return
    assert [entry["port"] in names for entry in found] == [True], run.text
    assert run.report["port_counts"] == {"proven": 3 * site.ports - 1, "failed": 1, "untested": 0}, run.text
