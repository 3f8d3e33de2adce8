"""hca_config on a host with an InfiniBand card, and a second ConnectX card with Ethernet."""

import json
import os

import pytest
from stand_ins import sysfs
from stand_ins.mstconfig import Firmware

from plugins.module_utils._core.errors import Unfit
from plugins.module_utils._subjects.rdma_stack import driver

FABRIC, ETHERNET = "0000:41:00.0", "0000:1b:00.0"
WANTED = {"port_types": ["ib"], "virtual_functions": 8, "boot_rom": "none"}
USUAL = {"SRIOV_EN": "0", "NUM_OF_VFS": "0", "EXP_ROM_PXE_ENABLE": "1"}


@pytest.fixture
def cards(host):
    sysfs.add_card(host.root, address=FABRIC)
    for function in "01":
        sysfs.add_card(
            host.root, f"mlx5_1{function}", f"eth{function}", ethernet=True, address=f"0000:1b:00.{function}"
        )
    cards = {FABRIC: Firmware(LINK_TYPE_P1="1", **USUAL), ETHERNET: Firmware(LINK_TYPE_P1="2", **USUAL)}
    host.install("mstconfig", lambda argv: cards[f"{argv[2][:-1]}0"](argv))
    return cards


def changed(cards):
    return {address for address, card in cards.items() if card.next_boot != card.current}


def connect_through(host, name):
    host.put({f"/proc/{os.getpid()}/environ": "SSH_CONNECTION=192.0.2.1 50000 192.0.2.7 22\0"})
    host.answers["ip -json address show"] = json.dumps([{"ifname": name, "addr_info": [{"local": "192.0.2.7"}]}])


def route_through(host, route, family=""):
    host.answers[f"ip -json {family}route show default"] = json.dumps([{"dst": "default", **route}])


def vlan_on_a_bond(host):
    sysfs.link(host.root, "/sys/class/net/bond0/lower_eth1", "/sys/class/net/eth1")
    sysfs.link(host.root, "/sys/class/net/bond0.7/lower_bond0", "/sys/class/net/bond0")
    connect_through(host, "bond0.7")


def virtual_function(host):
    folder = sysfs.add_card(host.root, "mlx5_9", "eth9", ethernet=True, address="0000:1b:01.2", ids="15b3:101e")
    sysfs.link(host.root, f"{folder}/physfn", f"/sys/bus/pci/devices/{ETHERNET}")
    connect_through(host, "eth9")


def open_vswitch(host, through="br0"):
    host.put({"/sys/class/net/br0/type": 1, "/sys/class/net/wg0/type": 65534})
    sysfs.link(host.root, "/sys/class/net/br0.7/lower_br0", "/sys/class/net/br0")
    for port in ("br0.7", "eth1"):
        sysfs.link(host.root, f"/sys/class/net/ovs-system/lower_{port}", f"/sys/class/net/{port}")
    host.answers["ip -json link show type openvswitch"] = '[{}, {"ifname": "ovs-system"}, {"ifname": "br0"}]'
    connect_through(host, through)


WAYS = {
    "Open vSwitch": open_vswitch,
    "connection": lambda host: connect_through(host, "eth0"),
    "route by the second port": lambda host: route_through(host, {"dev": "eth1"}),
    "route with two hops": lambda host: route_through(host, {"nexthops": [{"dev": "eno1"}, {"dev": "eth0"}]}),
    "IPv6 route": lambda host: route_through(host, {"dev": "eth0"}, "-6 "),
    "VLAN on a bond": vlan_on_a_bond,
    "virtual function": virtual_function,
}


@pytest.mark.parametrize("way", WAYS)
def test_an_item_for_all_cards_spares_the_management_card_even_with_consent(host, cards, way):
    WAYS[way](host)
    host.converge("hca_config", adapters=[WANTED], allow_disruption=True)
    assert changed(cards) == {FABRIC}
    (note,) = host.compare("hca_config", adapters=[WANTED]).notes
    assert f"{ETHERNET} is left as it is" in note


def test_an_ethernet_card_that_does_not_manage_the_host_is_set(host, cards):
    connect_through(host, "eno1")
    host.converge("hca_config", adapters=[WANTED])
    assert changed(cards) == {FABRIC, ETHERNET}


def test_the_management_card_is_set_when_it_is_named(host, cards):
    connect_through(host, "eth0")
    host.converge("hca_config", adapters=[WANTED, {"adapter": "eth0", "virtual_functions": 2}])
    assert cards[ETHERNET].next_boot == {**cards[ETHERNET].current, "SRIOV_EN": "1", "NUM_OF_VFS": "2"}


@pytest.mark.parametrize(("types", "is_meant"), [(["ib"], False), (["eth"], True), ([], True)])
def test_a_card_of_fixed_type_is_passed_over_if_another_type_is_wanted(host, cards, types, is_meant):
    cards[ETHERNET] = Firmware(**USUAL)
    adapters = [{**WANTED, "port_types": types}]
    host.converge("hca_config", adapters=adapters)
    assert changed(cards) == ({FABRIC, ETHERNET} if is_meant else {FABRIC})
    assert bool(host.compare("hca_config", adapters=adapters).notes) != is_meant


def test_a_named_card_of_fixed_type_is_refused_only_another_type(host, cards):
    cards[ETHERNET] = Firmware(**USUAL)
    assert host.compare("hca_config", adapters=[{"adapter": "eth0", "port_types": ["eth", "eth"]}]).steps == []
    with pytest.raises(Unfit, match="is fixed"):
        host.compare("hca_config", adapters=[{**WANTED, "adapter": "eth0"}])


def test_an_mlx4_management_card_still_gets_its_present_types_at_boot(host):
    sysfs.add_card(host.root, interface="eth0", ethernet=True, ids="15b3:1003", driver="mlx4_core", mlx4_port1="eth")
    host.answers.update({"systemctl": "", "udevadm": ""})
    host.converge("hca_config", adapters=[{"adapter": "eth0", "port_types": ["eth"]}])
    connect_through(host, "eth0")
    for kind in ("eth", "ib"):
        assert host.converge("hca_config", adapters=[{"port_types": [kind]}], allow_disruption=True) == ([], [])
    assert "echo eth" in host.read("/etc/fabricops-rdma/port-types.sh")


@pytest.mark.parametrize(("name", "holders"), [("br0", ["the management interface br0"]), ("wg0", [])])
def test_the_driver_is_not_restarted_under_an_open_vswitch_bridge(host, cards, name, holders):
    open_vswitch(host, name)
    assert driver.holders(host) == holders
