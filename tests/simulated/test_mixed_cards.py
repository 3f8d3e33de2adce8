"""Which of a host's cards are the fabric's. verify and the standing check must agree, with a model or without."""

from dataclasses import replace

import pytest
from fleet import catalogue, other_devices, standing_check, steps, wiring
from fleet.cluster import Cluster
from fleet.kernel_files import Symlink, under

pytestmark = pytest.mark.long

NO_MODEL = {"fabric_networks": [], "fabric_subnet_managers": []}
ROCE = {"fabric_networks": [{"name": "roce", "type": "roce", "subnet": "10.96.0.0/12"}]}
IPOIB = {**NO_MODEL, "fabric_host_number": "name", "fabric_networks": [{"name": "default", "subnet": "10.20.0.0/16"}]}
RAILS = catalogue.ROUTED_ROCE.cards[:2]
INFINIBAND = catalogue.Card("0000:b1:00")
STORAGE = replace(catalogue.FRONT_END, slot="0000:a2:00", board_id="MT_0000000359", routed_rail=51)
with_or_without = pytest.mark.parametrize("has_model", [True, False], ids=["model", "no model"])


def set_up(folder, *cards, gpus=()):
    cluster = Cluster(folder, dict.fromkeys(("node1", "node2", "node3"), catalogue.Shape(cards=cards, gpus=gpus)))
    if not all(card.ethernet for card in cards):
        cluster.start_switch_manager()
    steps.site(cluster, NO_MODEL)
    return cluster


def watch(cluster, model):
    return steps.site(cluster, {**model, "fabric_health_check": True})


def assert_sound(cluster, model, ports):
    assert watch(cluster, model).findings("error", "warning") == set()
    run = cluster.verify(model)
    assert (run.findings("error", "warning"), run.report["port_counts"]["proven"]) == (set(), 3 * ports), run.text
    assert standing_check.check(cluster, "node2") == (0, f"sound: {ports} in use\n")


def assert_faulty(cluster, model, code):
    run = cluster.verify(model)
    assert run.findings("error", "warning") == {(code, "node2")}, run.text
    status, printed = standing_check.check(cluster, "node2")
    assert (status, printed.split()[0]) == (1, code)
    return run, printed


@with_or_without
def test_roce_rails_are_judged_and_watched_beside_a_spare_infiniband_card(tmp_path, has_model):
    cluster, model = set_up(tmp_path, *RAILS, INFINIBAND), ROCE if has_model else NO_MODEL
    for name in cluster.names:
        cluster.pull_cable(name, 3)
    assert_sound(cluster, model, 2)
    for name in cluster.names:
        host = cluster.host(name)
        with host.awake():
            del host.live.modules["ib_umad"]
    assert cluster.verify(model).findings("error", "warning") == set()
    cluster.pull_cable("node2", 1)
    assert_faulty(cluster, model, "no_link")


def test_without_a_model_roce_rails_are_watched_beside_infiniband_for_storage(tmp_path):
    cluster = set_up(tmp_path, *RAILS, INFINIBAND)
    assert_sound(cluster, NO_MODEL, 3)
    cluster.pull_cable("node2", 1)
    assert_faulty(cluster, NO_MODEL, "no_link")


def test_without_a_model_slower_ethernet_beside_infiniband_drains_nobody(tmp_path):
    cluster = set_up(tmp_path, INFINIBAND, catalogue.FRONT_END, STORAGE)
    watch(cluster, NO_MODEL)
    cluster.set_port("node2", 3, pcie_width=4)
    assert standing_check.check(cluster, "node2") == (0, "sound: 1 in use\n")
    for name in cluster.names:
        wiring.lead_out_by(cluster, name, "eth2")
    assert_sound(cluster, NO_MODEL, 1)


@with_or_without
@pytest.mark.parametrize("use", ["default route", "no address"])
def test_a_front_end_in_a_narrow_slot_is_no_rail(tmp_path, use, has_model):
    cluster, model = set_up(tmp_path, *RAILS, catalogue.FRONT_END), ROCE if has_model else NO_MODEL
    for name in cluster.names:
        cluster.set_port(name, 3, pcie_width=4)
        if use == "default route":
            wiring.lead_out_by(cluster, name, "eth3")
        else:
            wiring.set_link(cluster, name, "eth3", addresses=[])
    assert_sound(cluster, model, 2)
    cluster.pull_cable("node2", 3)
    assert_sound(cluster, model, 2)


@pytest.mark.parametrize(
    "others", [catalogue.ROUTED_ROCE.cards[1:3], (catalogue.FRONT_END, STORAGE)], ids=["like it", "slower"]
)
def test_a_rail_that_has_the_default_route_is_still_tested(tmp_path, others):
    cluster = set_up(tmp_path, RAILS[0], *others)
    for name in cluster.names:
        wiring.lead_out_by(cluster, name, "eth1")
    assert cluster.verify({}).report["port_counts"]["proven"] == 9


@pytest.mark.parametrize(("gbps", "has_default_route"), [(25, False), (100, True)])
def test_two_onboard_ports_without_rdma_are_not_the_fabric_for_outrunning_it(tmp_path, gbps, has_default_route):
    cluster = set_up(tmp_path, replace(RAILS[0], rate=f"{gbps} Gb/sec (4X EDR)"))
    for name in cluster.names:
        for address, interface in (("0000:e2:00.0", "eno1"), ("0000:e2:00.1", "eno2")):
            cluster.plug_in(name, other_devices.function(address, "14e4:1750", driver="bnxt_en"))
            cluster.plug_in(name, other_devices.interface(address, interface, gbps * 1000))
        if has_default_route:
            cluster.plug_in(name, {"/sys/class/net/eth0/lower_eno1": Symlink("/sys/class/net/eno1")})
            wiring.add_route(cluster, name, "0.0.0.0/0", "eth0", "10.1.255.254")
    assert_sound(cluster, NO_MODEL, 1)


@pytest.mark.parametrize("is_cabled", [True, False])
def test_rails_without_their_rdma_module_are_named_beside_infiniband(tmp_path, is_cabled):
    cluster = set_up(tmp_path, INFINIBAND)

    def codes_with(cards):
        for name in cluster.names:
            cluster.set_port(name, 1, plugged=is_cabled)
            for rail in range(cards):
                cluster.plug_in(name, other_devices.pollara(f"0000:0{rail + 1}:00.0", f"benic{rail}"))
        return {code for code, _host in cluster.verify({}).findings()}

    assert codes_with(2) == (set() if is_cabled else {"no_link"})
    assert codes_with(4) == {"module_not_loaded"}


@with_or_without
def test_a_slow_link_above_a_pcie_switch_is_named(tmp_path, has_model):
    cluster, model = set_up(tmp_path, catalogue.RAILS[0], gpus=catalogue.GPUS[:1]), IPOIB if has_model else NO_MODEL
    root = "/sys/devices/pci0000:15/0000:15:01.0"

    def train(name, speed):
        link = {**other_devices.FULL_SLOT, "current_link_speed": speed, "max_link_speed": "32.0 GT/s PCIe"}
        cluster.plug_in(name, under(root, link) | under(f"{root}/0000:16:00.0", link))

    for name in cluster.names:
        train(name, "32.0 GT/s PCIe")
    assert_sound(cluster, model, 1)
    train("node2", "16.0 GT/s PCIe")
    run, printed = assert_faulty(cluster, model, "pcie_link_too_slow")
    for text in (run.report["findings"][0]["evidence"], printed):
        assert "0000:16:00.0 to 0000:15:01.0 runs x16 at 16 GT/s" in text and "252 Gb/s" in text
