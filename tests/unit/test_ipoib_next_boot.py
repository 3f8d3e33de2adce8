"""What would keep an interface from coming back at boot, on each back end."""

import json
import os

import pytest
from stand_ins import sysfs

from plugins.module_utils._core.commands import Result
from plugins.module_utils._fabric.interface import Interface
from plugins.module_utils._subjects.ipoib.live import link_repairs
from plugins.module_utils._subjects.ipoib.providers import networkmanager

UNITS = {"networkmanager": "NetworkManager", "ifupdown": "networking"}
NETWORK = {"name": "a", "port": "ibs4", "addresses": ["10.20.0.7/16", "fd00::7/64"]}
NM_CONF = "/etc/NetworkManager/conf.d/site.conf"
NETWORKD = "/etc/systemd/network"
DROP_IN = f"{NETWORKD}/05-fabricops-ibs4.network.d/site.conf"


def enabling_link(provider):
    return f"/etc/systemd/system/multi-user.target.wants/{UNITS.get(provider, 'systemd-networkd')}.service"


def show_addresses(host, *addresses):
    listing = [{"local": text.split("/")[0], "prefixlen": text.split("/")[1], "scope": "global"} for text in addresses]
    host.answers["ip -json -details"] = json.dumps([{"ifname": "ibs4", "addr_info": listing}])


def provision(host, provider):
    """Write the files as for an image, and boot that."""
    unit = os.path.basename(enabling_link(provider))
    host.put({enabling_link(provider): "", f"/lib/systemd/system/{unit}": "[Service]"})
    if provider == "ifupdown":
        host.put({"/etc/network/interfaces": ""})
        host.install("ifup")
    if provider == "netplan":
        host.put(
            {"/etc/netplan/10-site.yaml": "", "/run/systemd/network/10-netplan-ibs4.network": "[Match]\nName=ibs4"}
        )
        host.install("netplan")
    host.converge("ipoib", networks=[NETWORK])
    sysfs.add_card(host.root, interface="ibs4")
    host.put({f"/sys/fs/cgroup/system.slice/{unit}/cgroup.procs": 1})
    profile = networkmanager.profile_path("ibs4")
    host.answers["nmcli"] = f"{networkmanager.derived_uuid('ibs4')}:infiniband:ibs4:{profile}\n"
    host.answers["NetworkManager"] = lambda argv: Result(argv, 0, host.read(NM_CONF) or "")
    show_addresses(host, *NETWORK["addresses"])
    host.converge("ipoib", networks=[NETWORK])  # It records the port's GUID.
    assert problems(host) == []


def problems(host):
    changes = host.compare("ipoib", networks=[NETWORK])
    assert changes.steps == []
    return [entry["what"] for entry in changes.pending if entry["needs"] == "attention"]


def unmanaged(specs):
    return {NM_CONF: f"[keyfile]\nunmanaged-devices={specs}"}


FAULTS = {
    "networkmanager": [
        (unmanaged("interface-name:eth0;interface-name:ib*"), "leave ibs4 alone"),
        (unmanaged("*,except:type:wifi"), "leave ibs4 alone"),
        (unmanaged("except:type:ethernet"), "leave ibs4 alone"),
        (unmanaged("mac:80:00:02:08:FE:80:00:00:00:00:00:00:00:02:C9:03:00:31:78:F1"), "leave ibs4 alone"),
        (unmanaged("*,except:type:infiniband"), None),
        (unmanaged("interface-name:=ib*,type:ethernet"), None),
        ({NM_CONF: "[device-ib]\nmatch-device=type:infiniband\nmanaged=0"}, "[device-ib]"),
        ({NM_CONF: "[device]\nmanaged=0\n[device-ib]\nmatch-device=ibs4\nmanaged=1"}, None),
        ({NM_CONF: "[keyfile]\npath=/srv/profiles"}, "from reading the profiles"),
        ({NM_CONF: f"[main]\nplugins=ifcfg-rh\n[keyfile]\npath={networkmanager.PROFILES}/"}, None),
        ({NM_CONF: "[main]\nplugins=ifupdown", "/etc/network/interfaces": "iface ibs4 inet manual"}, "its stanza"),
        ({"/etc/udev/rules.d/99-a.rules": 'ENV{INTERFACE}=="ib*", ENV{NM_UNMANAGED}="1"'}, "NM_UNMANAGED"),
        ({"/etc/udev/rules.d/68-a.rules": 'SUBSYSTEM=="net", DRIVERS=="hv_pci", ENV{NM_UNMANAGED}="1"'}, None),
        ({"/etc/sysctl.d/a.conf": "net.ipv6.conf.all.disable_ipv6=1"}, None),
        ({"/etc/default/grub": 'GRUB_CMDLINE_LINUX="ipv6.disable=1"'}, "disables IPv6"),
        ({"/etc/default/grub": 'GRUB_CMDLINE_LINUX="net.ifnames=0"'}, "would rename ibs4"),
        ({"/etc/udev/rules.d/70-a.rules": 'KERNELS=="0000:41:00.0", NAME="x"'}, "rename ibs4 to x"),
        ({f"{NETWORKD}/10-a.link": "[Match]\nType=infiniband\n[Link]\nName=x"}, "rename ibs4 to x"),
        ({f"{NETWORKD}/10-a.link": "[Match]\nType=infiniband\n[Link]\nName=x\nNamePolicy=slot"}, None),
        ({f"{NETWORKD}/a.network": "[Match]\nName=ibs4"}, None),
        ({enabling_link("networkd"): "", f"{NETWORKD}/a.network": "[Match]\nName=ibs4"}, "would start at boot"),
    ],
    "ifupdown": [
        ({"/etc/default/networking": "CONFIGURE_INTERFACES=no"}, "no interface would come up"),
        ({"/etc/default/networking": 'EXCLUDE_INTERFACES="eth1 ib*"'}, "keeps ibs4 down"),
        ({"/etc/default/networking": "#CONFIGURE_INTERFACES=no\nEXCLUDE_INTERFACES="}, None),
        ({"/etc/network/interfaces.d/fabricops-0-ibs4.old": "iface ibs4 inet dhcp"}, "a second time"),
        ({"/etc/sysctl.d/a.conf": "net.ipv6.conf.all.disable_ipv6 = 1"}, "disables IPv6"),
    ],
    "networkd": [
        ({f"{NETWORKD}/00-a.network": "[Match]\nName=ib*"}, "and ignore"),
        ({"/usr/lib/systemd/network/00-a.network": "[Match]\nName=!eth* lo\nType=infiniband"}, "and ignore"),
        ({f"{NETWORKD}/00-a.network": "[Match]\nName=*\nType=ether"}, None),
        ({f"{NETWORKD}/00-a.network": "[Match]\nName=!ib*"}, None),
        ({f"{NETWORKD}/00-a.network": "[Network]\nDHCP=yes"}, None),
        ({f"{NETWORKD}/99-a.network": "[Match]\nName=*"}, None),
        ({DROP_IN: "[Link]\nMTUBytes=1500"}, "overrules MTUBytes"),
        ({DROP_IN: "[Link]\nUnmanaged=yes"}, "overrules Unmanaged"),
        ({DROP_IN: "[Network]\nAddress="}, "overrules Address"),
        ({DROP_IN: "[Match]\nType=ether"}, "overrules Type"),
        ({DROP_IN: "[Link]\nMTUBytes=2044\nRequiredForOnline=no\n[Network]\nLLDP=no\n[Route]\nMetric=5"}, None),
    ],
    "netplan": [
        ({"/etc/netplan/99-a.yaml": "network: {ethernets: {ibs4: {mtu: 1500}}}"}, "defines ibs4 too"),
        ({"/lib/netplan/99-a.yaml": "network:\n  ethernets:\n    ibs4:\n      mtu: 1500"}, "defines ibs4 too"),
        ({"/etc/netplan/99-a.yaml": "# ibs4: spare\nnetwork: {ethernets: {ibs40: {}}}"}, None),
        ({f"{NETWORKD}/10-netplan-ibs4.network": "[Match]\nName=ib*"}, "and ignore"),
        ({f"{NETWORKD}/10-netplan-ibs4.network.d/a.conf": "[Link]\nActivationPolicy=down"}, "ActivationPolicy"),
    ],
}


@pytest.mark.parametrize(
    ("provider", "files", "words"), [(provider, *fault) for provider, faults in FAULTS.items() for fault in faults]
)
def test_the_file_in_the_way_is_named(host, provider, files, words):
    provision(host, provider)
    host.put(files)
    assert [words in text and list(files)[-1] in text for text in problems(host)] == ([True] if words else [])


@pytest.mark.parametrize("provider", FAULTS)
def test_a_disabled_back_end_is_named_unless_netplan_starts_it(host, provider):
    provision(host, provider)
    host.remove(enabling_link(provider))
    host.put({enabling_link(provider).replace("/etc/", "/run/"): ""})
    assert ["is disabled" in text for text in problems(host)] == ([] if provider == "netplan" else [True])


@pytest.mark.parametrize(
    ("provider", "program", "code", "message"),
    [
        ("networkmanager", "NetworkManager", 7, "Failed to read configuration: /etc/x.conf: Key file contains line"),
        ("ifupdown", "ifquery", 1, "ifquery: /etc/network/interfaces:3: misplaced option"),
        ("netplan", "netplan", 0, "Command failed: /etc/netplan/b.yaml:1:27: Error in network definition"),
    ],
)
def test_a_back_end_that_cannot_read_its_files_says_where(host, provider, program, code, message):
    provision(host, provider)
    host.answers[program] = lambda argv: Result(argv, code, "", message)
    (problem,) = problems(host)
    assert message.partition(": ")[2] in problem


@pytest.mark.parametrize(
    ("name", "match", "count"),
    [
        ("all", 'name: "ib*"', 1),
        ("zz", 'name: "ib*"', 0),
        ("all", 'driver:\n        - "e1000"\n        - "*ipoib*"', 1),
    ],
)
def test_a_netplan_definition_that_matches_first(host, name, match, count):
    provision(host, "netplan")
    host.answers["netplan"] = f"network:\n  ethernets:\n    {name}:\n      match:\n        {match}\n      dhcp4: true\n"
    assert len(problems(host)) == count


def test_a_profile_that_networkmanager_has_not_read_yet(host):
    provision(host, "networkmanager")
    host.write(f"{networkmanager.profile_path('ibs4')}.old", host.read(networkmanager.profile_path("ibs4")), 0o600)
    assert problems(host) == []
    host.write(f"{networkmanager.PROFILES}/site", "[connection]\ntype=infiniband\ninterface-name=ibs4", 0o600)
    assert "site is another profile for ibs4" in problems(host)[0]


def test_a_profile_that_waits_for_a_user_is_mended_and_another_table_is_named(host):
    provision(host, "networkmanager")
    path = networkmanager.profile_path("ibs4")
    host.write(path, host.read(path).replace("[ipv4]", "[ipv4]\nroute-table=7"), 0o600)
    assert "into table 7" in problems(host)[0]
    host.write(path, host.read(path).replace("[connection]", "[connection]\npermissions=user:ann;"), 0o600)
    assert "permissions" not in host.compare("ipoib", networks=[NETWORK]).steps[0].diff["after"]


def test_an_extra_address_is_named_unless_a_failover_service_runs(host):
    provision(host, "ifupdown")
    show_addresses(host, *NETWORK["addresses"], "10.20.9.9/16")
    assert "ip address del 10.20.9.9/16 dev ibs4" in problems(host)[0]
    host.put({"/proc/7/comm": "keepalived", "/proc/7/cmdline": "keepalived"})
    assert problems(host) == []


@pytest.mark.parametrize(("miimon", "arp_interval", "count"), [(0, 0, 1), (0, 500, 0), (200, 0, 0)])
def test_a_bond_that_watches_no_link_is_mended(host, miimon, arp_interval, count):
    host.put({"/sys/class/net/b/bonding/miimon": miimon, "/sys/class/net/b/bonding/arp_interval": arp_interval})
    assert len(link_repairs(Interface("b", "bond"), {"up": True}, host)) == count
