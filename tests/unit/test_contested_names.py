"""Names that the kernel gives too: which get more rules, which are refused, and which are named as a risk."""

import re
import subprocess

import pytest
from stand_ins import sysfs

from plugins.module_utils._core.errors import FabricError
from plugins.module_utils._fabric.interface import Interface
from plugins.module_utils._host.contested_names import CLAIMS, SEARCH_PATH, keeping, owner_rule
from plugins.module_utils._host.initramfs.generators import GENERATORS
from plugins.module_utils._host.interface_names import RULES, rule
from plugins.module_utils._subjects.ipoib.live import Live
from plugins.module_utils._subjects.ipoib.next_boot import name_problems

GUID, OTHER_GUID = "0x0002c903003178f1", "0x0002c903003178f5"


def add_second_card(host, **card):
    return sysfs.add_card(host.root, "mlx5_1", "ib1", "0002:c903:0031:78f5", address="0000:81:00.0", **card)


def problems_of(host, *interfaces):
    return name_problems(host, list(interfaces), Live(host).interfaces)


@pytest.mark.parametrize(("second", "is_contested"), [(None, False), ("function", False), ("card", True)])
def test_a_name_of_the_kernels_is_claimed_only_where_another_port_could_have_it(host, second, is_contested):
    host.answers["udevadm"] = ""
    first = sysfs.add_card(host.root, interface="ib0")
    if second and (folder := add_second_card(host)) and second == "function":
        sysfs.link(host.root, f"{folder}/physfn", first)
    assert host.converge("udev_rules", interfaces=[{"name": "ib0", "port": GUID}])[1] == []
    assert host.exists(CLAIMS) == is_contested
    host.converge("udev_rules", state="absent")
    assert not host.exists(CLAIMS)


def test_a_port_that_had_to_wait_for_its_name_gets_that_names_sysctls_afterwards(tmp_path):
    for program in ("ip", "systemd-sysctl"):
        (tmp_path / program).write_text(f'#!/bin/sh\necho {program} "$@"\n')
        (tmp_path / program).chmod(0o755)
    script = re.search(r"sh -c '(.*)'", owner_rule(GUID, "ib1"))[1]
    script = script.replace(SEARCH_PATH, str(tmp_path)).replace("$env{IFINDEX}", "7").replace("$$", "$")
    rename, sysctls = subprocess.check_output(["sh", "-c", script], text=True).splitlines()
    assert rename == "ip link set dev ibwait7 name ib1"
    assert {"systemd-sysctl", "--prefix=/net/ipv4/conf/ib1", "--prefix=/net/ipv6/conf/ib1"} <= set(sysctls.split())


@pytest.mark.parametrize("generator", GENERATORS)
def test_the_claims_reach_an_image_that_brings_the_fabric_up(host, generator):
    host.converge("udev_rules", interfaces=[{"name": "ib0", "port": GUID}, {"name": "ib1", "port": OTHER_GUID}])
    assert CLAIMS in "".join(generator(host).files(["ib_ipoib"]).values())


@pytest.mark.parametrize("is_booted", [True, False])
def test_no_port_is_given_a_name_of_ethernets(host, is_booted):
    if is_booted:
        sysfs.add_card(host.root)
    with pytest.raises(FabricError, match="may give the name eth2 to an Ethernet card first"):
        host.compare("udev_rules", interfaces=[{"name": "eth2", "port": GUID}])


def test_a_port_that_has_such_a_name_already_keeps_it_and_needs_attention(host):
    sysfs.add_card(host.root, interface="eth2")
    host.write(RULES, rule(GUID, "eth2"))
    changes = host.compare("udev_rules", interfaces=[{"name": "eth2", "port": GUID}])
    assert [(entry["needs"], "to an Ethernet card" in entry["what"]) for entry in changes.pending] == [
        ("attention", True)
    ]


@pytest.mark.parametrize(
    ("names", "ours", "kept"),
    [
        (["ib0"], {"ib0"}, []),
        (["ib1"], {"ib1"}, ["ib1"]),
        (["ib0", "ib1"], {"ib0"}, ["ib0"]),
        (["ibp65s0", "ibspare7"], {"ibp65s0", "ibspare7"}, ["ibspare7"]),
    ],
)
def test_a_name_is_kept_if_it_is_ours_and_the_next_boot_could_give_another(host, names, ours, kept):
    for number, name in enumerate(names):
        sysfs.add_card(host.root, f"mlx5_{number}", name, f"0002:c903:0031:780{number}", address=f"0000:4{number}:00.0")
    assert re.findall(r"name (\w+) \|\|", "\n".join(keeping(Live(host).facts, ours))) == kept


def test_a_bond_with_a_ports_name_is_named(host):
    assert "may give the name ib0 to a port first" in problems_of(host, Interface("ib0", "bond"))[0]
    assert problems_of(host, Interface("ib-storage", "bond")) == []
