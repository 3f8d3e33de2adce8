"""On Ethernet mlx5 gives a virtual function a node GUID only with a MAC address."""

import pytest
from stand_ins import sysfs

from plugins.module_utils._fabric.function_guids import function_mac

PORT_MAC, NO_MAC = "b8:3f:d2:00:00:10", "00:00:00:00:00:00"
FUNCTION, NET = "/sys/devices/0000:41:00.1", "/sys/bus/pci/devices/0000:41:00.0/net"
STEP = f"MAC address {function_mac(PORT_MAC, 0)} for function 0 of 0000:41:00.0"


def add_card(host, line=f"    link/ether {NO_MAC} brd ff:ff:ff:ff:ff:ff", **card):
    folder = sysfs.add_card(host.root, interface="eth1", ethernet=True, sriov_totalvfs=4, sriov_numvfs=1, **card)
    sysfs.link(host.root, f"{folder}/virtfn0", FUNCTION)
    host.put({f"{NET}/eth1/address": PORT_MAC})
    host.answers["ip link show dev eth1"] = f"    vf 0 {line}, spoof checking off, link-state auto, trust off"


def described(host, **options):
    return host.compare("sriov", adapters=[{"count": 1}], **options).describe()


def test_derived_addresses_are_local_unicast_and_differ():
    macs = {function_mac(port, number) for port in (PORT_MAC, "b8:3f:d2:00:00:11") for number in range(128)}
    assert (len(macs), {int(mac[:2], 16) & 3 for mac in macs}) == (256, {2})


@pytest.mark.parametrize("line", [f"    link/ether {NO_MAC} brd ff:ff:ff:ff:ff:ff", f"MAC {NO_MAC}"])
def test_an_idle_function_without_an_address_gets_one(host, line):
    add_card(host, line)
    assert STEP in described(host)["changes"]


def test_a_function_in_use_waits_for_consent_and_is_kept_out_of_the_script_that_udev_runs(host):
    add_card(host)
    host.put({f"{FUNCTION}/net/eth1v0/flags": "0x1003"})
    changes = host.compare("sriov", adapters=[{"count": 1}])
    assert changes.pending == [{"what": f"{STEP} would disturb its user", "needs": "disruption"}]
    assert "MAC address" not in str([(step.summary, step.diff) for step in changes.steps])
    assert STEP in described(host, allow_disruption=True)["changes"]


def test_a_hypervisors_address_stays(host):
    add_card(host, "    link/ether 52:54:00:00:00:01 brd ff:ff:ff:ff:ff:ff")
    assert (STEP in described(host, allow_disruption=True)["changes"], described(host)["pending"]) == (False, [])


def test_another_drivers_functions_get_no_address(host):
    add_card(host, ids="14e4:1750", driver="bnxt_en")
    assert "MAC address" not in str(described(host))


@pytest.mark.parametrize("source", ["ip", "bond"])
def test_the_address_stays_the_same_when_the_port_joins_a_bond(host, source):
    add_card(host)
    host.put({f"{NET}/eth1/address": "02:00:00:00:00:99"})
    if source == "ip":
        host.answers["ip -oneline link"] = (
            f"link/ether 02:00:00:00:00:99 brd ff:ff:ff:ff:ff:ff permaddr {PORT_MAC}\\  x"
        )
    else:
        host.put({f"{NET}/eth1/bonding_slave/perm_hwaddr": PORT_MAC})
    assert STEP in described(host)["changes"]


def test_a_representor_is_not_taken_for_the_port(host):
    add_card(host)
    host.put({f"{NET}/eth0/phys_port_name": "pf0vf0", f"{NET}/eth0/address": "02:00:00:00:00:99"})
    assert STEP in described(host)["changes"]
