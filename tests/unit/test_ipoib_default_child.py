"""The child that keeps a network on the default partition while another key is at index 0."""

import subprocess

import pytest
from stand_ins import sysfs

from plugins.module_utils._core.changes import Changes
from plugins.module_utils._core.errors import Unfit
from plugins.module_utils._fabric.interface import Interface
from plugins.module_utils._subjects.ipoib.files import write_files
from plugins.module_utils._subjects.ipoib.providers.ifupdown import Ifupdown, as_hooks
from plugins.module_utils._subjects.ipoib.providers.netplan import Netplan
from plugins.module_utils._subjects.ipoib.providers.networkmanager import NetworkManager

CHILD = Interface("ib0.ffff", "child", "default", "0x0002c90300300001", "ib0", mode="datagram", mtu=2044)
UNIT = "/etc/systemd/system/fabricops-ib0.ffff.service"
RULES = "/etc/udev/rules.d/91-fabricops-ib0.ffff.rules"
DEFAULT = {"name": "default", "port": "ib0", "exact_pkey": True, "addresses": ["10.20.0.7/16"]}
# The manager comes during the third pause. Until then nothing can be written to create_child.
PROGRAMS = """
sleep() { echo pause; pauses=$((pauses + 1)); [ $pauses != 3 ] || mkdir NET/ib0; [ $pauses != 9 ] || exit 1; }
ifup() { echo "ifup $* after $(cat NET/ib0/create_child)"; mkdir NET/ib0.ffff; }
nmcli() { echo "nmcli $1 $2"; mkdir NET/ib0.ffff 2>/dev/null && return 10 || return 0; }
ip() { echo "ip $*"; }
"""


def boot(host, interfaces, back_end=Ifupdown):
    """Run the unit's command on the fake root, and give what it does."""
    files = back_end(host).render(CHILD._replace(bond=next(iter(interfaces), None)), interfaces)
    host.put(files)
    host.make_folder("/sys/class/net")
    command = files[UNIT].partition("ExecStart=/bin/sh -c '")[2].partition("'\n")[0]
    script = PROGRAMS.replace("NET", "/sys/class/net") + command
    for folder in ("/sys/", "/etc/"):
        script = script.replace(folder, host.root + folder)
    return subprocess.run(["sh", "-c", script], capture_output=True, text=True, check=True).stdout.splitlines()


def test_ifupdown_starts_it_once_when_a_late_manager_has_moved_the_parent(host):
    assert boot(host, {}) == ["pause", "pause", "pause", "ifup ib0.ffff after 0xffff", "pause"]
    assert "After=networking.service\n" in host.read(UNIT)


def test_networkmanager_is_asked_until_it_has_activated_it(host):
    assert boot(host, {}, NetworkManager)[3:] == ["nmcli connection up", "pause"] * 2


def test_a_bond_takes_in_a_late_member_and_gets_its_routes_again(host):
    bond = Interface("ib-default", "bond", members=["ib0.ffff", "ib1.ffff"], gateways=["10.20.255.254"])
    host.make_folder("/sys/class/net/ib-default")
    done = boot(host, {bond.name: bond})
    assert [line for line in done if " master " in line] == ["ip link set dev ib0.ffff master ib-default"]
    assert done[-2].startswith("ip -4 route replace 0.0.0.0/0 via 10.20.255.254 dev ib-default")


@pytest.mark.parametrize("back_end", [Ifupdown, NetworkManager])
def test_the_unit_starts_on_a_port_that_is_renamed_and_its_files_disturb_no_interface(host, back_end):
    provider, wanted = back_end(host), {CHILD.name: CHILD}
    files = provider.render(CHILD, wanted)
    assert 'ACTION!="remove", SUBSYSTEM=="net", KERNEL=="ib0", ENV{SYSTEMD_WANTS}+=' in files.pop(RULES)
    del files[UNIT]
    for path, text in files.items():
        host.write(path, text, provider.file_mode(path))
    changes = Changes(host)
    assert write_files(changes, provider, provider, wanted, wanted, set()) == (set(), 2)
    assert [step.summary for step in changes.steps] == [f"create {RULES}", f"create {UNIT}"]


def test_ifupdown2_makes_it_by_netlink_in_its_mode_and_needs_no_unit(host):
    host.symlink("/sbin/ifup", "ifupdown2")
    assert UNIT not in Ifupdown(host).render(CHILD, {})
    assert as_hooks(CHILD._replace(mode="connected"))[0].endswith("type ipoib pkey 0xffff mode connected")


def test_under_netplan_a_port_joins_a_bond_whose_other_member_has_become_a_child(host):
    bond = Interface("ib-default", "bond", members=["ib0.ffff", "ib1"])
    port = Interface("ib1", "port", bond=bond.name)
    files = Netplan(host).render(port, {entry.name: entry for entry in (bond, port, CHILD)})
    assert "Bond=ib-default\n" in files["/etc/systemd/network/10-netplan-ib1.network.d/fabricops-ib-default.conf"]


def test_wicked_refuses_it_before_the_key_moves(host):
    host.put({"/etc/systemd/system/multi-user.target.wants/wicked.service": ""})
    assert host.compare("ipoib", networks=[{**DEFAULT, "exact_pkey": False}]).steps
    with pytest.raises(Unfit, match="wicked cannot make a child on the default partition"):
        host.compare("ipoib", networks=[DEFAULT])


def test_a_name_that_would_be_too_long_is_refused_before_the_key_moves(host):
    sysfs.add_card(host.root, interface="ibp129s0f0np0")
    with pytest.raises(Unfit, match=r"ibp129s0f0np0\.ffff is too long"):
        host.compare("ipoib", networks=[{**DEFAULT, "port": "ibp129s0f0np0"}])
