"""systemd-networkd takes an IPoIB bond that it has made for Ethernet, and its DHCP clients then fail the link."""

import json

import pytest
from stand_ins import sysfs

from plugins.module_utils._core.errors import FabricError

BOND = {"name": "io", "bond": ["ib0", "ib1"], "addresses": ["10.21.0.7/16"]}
LEASED = {"name": "io", "bond": ["ib0", "ib1"], "dhcp": True}
ADDRESSES, ROUTES = "ip -json -6 address show dev ib-io dynamic", "ip -json -6 route show dev ib-io protocol ra"
LEARNT = {
    ADDRESSES: [{"ifname": "ib-io", "addr_info": [{"local": "fd00:77::7", "prefixlen": 64, "dynamic": True}]}],
    ROUTES: [{"dst": "default", "gateway": "fe80::1"}],
}
DROP_INS = {
    "networkd": "/run/systemd/network/05-fabricops-ib-io.network.d/fabricops-routers.conf",
    "netplan": "/run/systemd/network/10-netplan-ib-io.network.d/fabricops-routers.conf",
}


@pytest.fixture(params=DROP_INS)
def drop_in(request, host):
    """The host has the bond's files, and has booted."""
    host.put({"/etc/systemd/system/multi-user.target.wants/systemd-networkd.service": ""})
    if request.param == "netplan":
        host.put({"/etc/netplan/10-site.yaml": ""})
        host.install("netplan")
    host.converge("ipoib", networks=[BOND])
    sysfs.add_card(host.root, interface="ib0")
    sysfs.add_card(host.root, "mlx5_1", "ib1", guid="0002:c903:0031:0001", address="0000:42:00.0")
    host.put({"/sys/fs/cgroup/system.slice/systemd-networkd.service/cgroup.procs": 1, "/sys/class/net/ib-io/mtu": 2044})
    host.answers[ADDRESSES] = json.dumps([{"ifname": "ib-io", "addr_info": [{}]}])  # What ip leaves of a filtered one.
    return DROP_INS[request.param]


def steps(host, *networks):
    return host.compare("ipoib", networks=list(networks), allow_disruption=True).steps


def written(host, path, *networks):
    return [step for step in steps(host, *networks) if step.summary.endswith(path)]


@pytest.mark.parametrize("command", LEARNT)
def test_a_running_bond_keeps_what_routers_advertise_until_the_next_boot(host, drop_in, command):
    assert written(host, drop_in, BOND) == []
    host.answers[command] = json.dumps(LEARNT[command])
    first, reload, *_rest = steps(host, BOND)
    assert reload.summary.startswith("reload")
    first.apply()
    assert host.read(drop_in).endswith("[Network]\nIPv6AcceptRA=yes\n")
    host.answers[command] = "[]"  # As just after the reload.
    assert written(host, drop_in, BOND) == []


def test_a_bond_that_goes_or_is_made_anew_does_not_inherit_that(host, drop_in):
    host.answers[ROUTES] = json.dumps(LEARNT[ROUTES])
    steps(host, BOND)[0].apply()
    assert [step.summary for step in written(host, drop_in)] == [f"remove {drop_in}"]
    host.remove_tree("/sys/class/net/ib-io")
    assert [step.summary for step in written(host, drop_in, BOND)] == [f"remove {drop_in}"]


@pytest.mark.usefixtures("drop_in")
def test_dhcp_on_a_bond_is_refused_unless_it_has_a_lease_which_is_then_named(host):
    with pytest.raises(FabricError, match="cannot use DHCP on a bond"):
        steps(host, LEASED)
    host.answers["ip -json -4 address show dev ib-io dynamic"] = '[{"addr_info": [{"local": "10.21.0.7"}]}]'
    pending = host.compare("ipoib", networks=[LEASED], allow_disruption=True).pending
    assert any("no lease after a boot" in entry["what"] for entry in pending)
