"""wicked's files. Their form is that of ifcfg(5), ifcfg-ipoib(5), ifcfg-bonding(5), ifroute(5) and ifrule(5)."""

import pytest

from plugins.module_utils._core.changes import Changes
from plugins.module_utils._core.commands import Result
from plugins.module_utils._core.errors import FabricError
from plugins.module_utils._fabric.interface import Interface
from plugins.module_utils._subjects.ipoib import next_boot
from plugins.module_utils._subjects.ipoib.providers import wicked

FOLDER = "/etc/sysconfig/network"
NETWORK = {"name": "a", "port": "ib0", "addresses": ["10.20.0.7/16"]}
SITE_FILE = "STARTMODE='auto'\nBOOTPROTO='static'\nIPADDR='10.20.0.7/16'\nIPOIB_MODE='datagram'\nZONE=trusted\n"


@pytest.fixture(autouse=True)
def sles(host):
    host.put({"/etc/systemd/system/multi-user.target.wants/wicked.service": ""})


def lines(host, name):
    return host.read(f"{FOLDER}/{name}").splitlines()[1:]


def test_a_bond_of_children(host):
    bond = {"name": "io", "bond": ["ib0", "ib1"], "pkey": 2, "mode": "connected", "addresses": ["10.21.0.7/16"]}
    host.converge("ipoib", networks=[bond])
    assert lines(host, "ifcfg-ib1.8002") == [
        *("STARTMODE='hotplug'", "BOOTPROTO='none'", "IPOIB='yes'", "IPOIB_MODE='connected'"),
        *("IPOIB_DEVICE='ib1'", "IPOIB_PKEY='8002'", "MTU='65520'"),
    ]
    assert {"IPADDR_0='10.21.0.7/16'", "BONDING_SLAVE1='ib1.8002'"} < set(lines(host, "ifcfg-ib-io"))
    assert host.converge("ipoib", networks=[bond]) == ([], [])
    host.converge("ipoib", networks=[])
    assert host.names(FOLDER) == []


def test_rails_have_their_routes_and_rules(host):
    rails = [{"port": f"ib{rail}", "addresses": [f"10.22.{rail}.7/16"]} for rail in (0, 1)]
    host.converge("ipoib", networks=[{"name": "rails", "rails": rails}])
    (route,), (rule,) = lines(host, "ifroute-ib1"), lines(host, "ifrule-ib1")
    table = route.split()[-1]
    assert route == f"10.22.0.0/16 - - ib1 metric 100 table {table}"
    assert rule == f"ipv4 from 10.22.1.7 table {table} priority 30000"


def test_the_sites_file_is_replaced_only_with_consent_and_is_kept(host):
    host.write(f"{FOLDER}/ifcfg-ib0", SITE_FILE)
    host.put({f"{FOLDER}/ifroute-ib0": "default 10.20.0.1 - -"})
    done, (pending,) = host.converge("ipoib", networks=[NETWORK])
    assert (done, pending["what"].endswith("Adopting it would drop route 10.20.0.1")) == ([], True)
    host.converge("ipoib", networks=[NETWORK], adopt=True)
    assert (host.names(FOLDER), "ZONE=trusted" in lines(host, "ifcfg-ib0")) == (["ifcfg-ib0"], True)
    assert SITE_FILE in [host.read(path) for path in host.glob("/var/lib/fabricops-rdma/backup/*/etc/*/*/*")]


@pytest.mark.parametrize("networks", [[{**NETWORK, "mtu": 4092}], []])
def test_a_file_that_the_site_has_put_in_the_place_of_ours_is_neither_changed_nor_removed(host, networks):
    host.converge("ipoib", networks=[NETWORK])
    host.write(f"{FOLDER}/ifcfg-ib0", SITE_FILE)
    host.converge("ipoib", networks=networks)
    assert host.read(f"{FOLDER}/ifcfg-ib0") == SITE_FILE


def test_a_port_leaves_the_sites_bond_only_with_consent(host):
    host.write(f"{FOLDER}/ifcfg-bond0", "BONDING_MASTER=yes\nBONDING_SLAVE0='ib0'\nBONDING_SLAVE1=ib01\n")
    assert "the bond in" in host.converge("ipoib", networks=[NETWORK])[1][0]["what"]
    host.converge("ipoib", networks=[NETWORK], adopt=True)
    assert host.read(f"{FOLDER}/ifcfg-bond0") == "BONDING_MASTER=yes\nBONDING_SLAVE1=ib01\n"


def test_name_servers_are_the_whole_hosts(host):
    networks = [{**NETWORK, "dns": ["10.20.0.53"]}]
    assert "NETCONFIG_DNS_STATIC_SERVERS" in host.converge("ipoib", networks=networks)[1][0]["what"]
    host.put({f"{FOLDER}/config": 'NETCONFIG_DNS_STATIC_SERVERS="192.0.2.53 10.20.0.53"'})
    assert host.converge("ipoib", networks=networks) == ([], [])


def test_another_provider_is_refused_with_wicked_as_the_choice(host):
    with pytest.raises(FabricError, match="choose among: wicked"):
        host.compare("ipoib", networks=[NETWORK], provider="networkmanager")


@pytest.mark.parametrize("code", [156, 157, 158])
def test_only_a_bonds_member_may_be_unfinished_when_ifup_returns(host, code):
    host.answers["wicked"] = lambda argv: Result(argv, code, "")
    wicked.Wicked(host).activate(Interface("ib0", "port", bond="ib-io"), 5)
    with pytest.raises(FabricError, match="ib0` failed"):
        wicked.Wicked(host).activate(Interface("ib0", "port"), 5)


def test_a_rollback_does_not_start_a_port_that_had_no_file(host):
    wicked.Wicked(host).refresh(Interface("ib0", "port"))
    assert host.commands == []


def test_stopping_a_port_does_not_take_its_children_along(host, monkeypatch):
    monkeypatch.setattr(wicked, "read_links", lambda _host: {"interfaces": [{"name": "ib0.8002", "parent": "ib0"}]})
    for name in ("ib0", "ib1"):
        wicked.Wicked(host).deactivate(Interface(name, "port"))
    assert host.commands == ["wicked ifdown ib1"]


def test_adoption_names_the_start_mode_of_a_diskless_host(host):
    host.write(f"{FOLDER}/ifcfg-ib0", SITE_FILE.replace("auto", "nfsroot"))
    assert host.converge("ipoib", networks=[NETWORK])[1][0]["what"].endswith("would drop STARTMODE")


def test_a_sysctl_file_that_disables_ipv6_is_an_obstacle_at_boot(host):
    host.put({"/etc/sysctl.d/70-site.conf": "net.ipv6.conf.all.disable_ipv6 = 1"})
    (problem,) = next_boot.sysctl_problems(
        host, [Interface("ib0", "port", addresses=["fd00::7/64"])], wicked.Wicked(host)
    )
    assert problem.startswith("/etc/sysctl.d/70-site.conf disables IPv6")


def test_a_port_leaves_the_sites_team_only_with_consent(host):
    host.write(f"{FOLDER}/ifcfg-team0", "TEAM_RUNNER=activebackup\nTEAM_PORT_DEVICE_1='ib0'\nTEAM_PORT_DEVICE_2=ib1\n")
    assert "the team in" in host.converge("ipoib", networks=[NETWORK])[1][0]["what"]
    host.converge("ipoib", networks=[NETWORK], adopt=True)
    assert host.read(f"{FOLDER}/ifcfg-team0") == "TEAM_RUNNER=activebackup\nTEAM_PORT_DEVICE_2=ib1\n"


@pytest.mark.parametrize(
    ("name", "text", "is_rival"),
    [
        ("storage", "IPOIB=yes\nIPOIB_DEVICE=ib0\nIPOIB_PKEY=0x8002\n", True),
        ("storage", "IPOIB_MODE=datagram\nIPOIB_DEVICE='ib0'\nIPOIB_PKEY='8002'\n", True),
        ("ib0.0x8002", "STARTMODE=auto\n", True),
        ("ib0.1", "IPOIB_PKEY=8002\n", True),
        ("storage", "IPOIB=yes\nIPOIB_DEVICE=ib1\nIPOIB_PKEY=8002\n", False),
        ("storage", "IPOIB=yes\nIPOIB_DEVICE=ib0\nIPOIB_PKEY=8003\n", False),
        ("storage", "IPOIB=no\nIPOIB_DEVICE=ib0\nIPOIB_PKEY=8002\n", False),
        ("storage", "IPOIB=yes\nIPOIB_DEVICE=ib0\nIPOIB_PKEY=none\n", False),
        ("storage.bak", "IPOIB=yes\nIPOIB_DEVICE=ib0\nIPOIB_PKEY=8002\n", False),
    ],
)
def test_a_child_is_known_by_its_parent_and_key_under_any_name(host, name, text, is_rival):
    theirs, networks = {f"ifcfg-{name}", f"ifroute-{name}"}, [{**NETWORK, "pkey": 2}]
    host.put({f"{FOLDER}/ifcfg-{name}": text, f"{FOLDER}/ifroute-{name}": "default 10.20.0.1 - -"})
    _done, pending = host.converge("ipoib", networks=networks)
    assert [entry["needs"] for entry in pending] == (["adopt"] if is_rival else [])
    host.converge("ipoib", networks=networks, adopt=True)
    assert set(host.names(FOLDER)) - {"ifcfg-ib0", "ifcfg-ib0.8002"} == (set() if is_rival else theirs)


def test_a_child_is_not_made_beside_a_running_one_of_another_name(host, monkeypatch):
    running = {"name": "storage", "parent": "ib0", "pkey": "0x8002"}
    monkeypatch.setattr(wicked, "read_links", lambda _host: {"interfaces": [running]})
    monkeypatch.setattr(type(host), "booted", True)
    check = wicked.Wicked(host).check
    assert check(Interface("ib0.8003", "child", "a", parent="ib0", pkey=0x8003), Changes(host)) == []
    with pytest.raises(FabricError, match="wicked ifdown storage"):
        check(Interface("ib0.8002", "child", "a", parent="ib0", pkey=0x8002), Changes(host))


def test_firewallds_copy_of_our_file_goes_with_it_and_that_of_the_sites_stays(host):
    host.converge("ipoib", networks=[NETWORK, {"name": "b", "port": "ib1", "addresses": ["10.21.0.7/16"]}])
    host.write(f"{FOLDER}/ifcfg-ib0.bak", host.read(f"{FOLDER}/ifcfg-ib0"))
    host.write(f"{FOLDER}/ifcfg-ib1.bak", SITE_FILE)
    host.converge("ipoib", state="absent")
    assert host.names(FOLDER) == ["ifcfg-ib1.bak"]


def test_a_bond_is_named_like_a_port_only_where_wicked_accepts_that(host):
    networks = [{"name": "io", "bond": ["ib0", "ib1"], "bond_name": "ib0bond", "addresses": ["10.21.0.7/16"]}]
    host.answers["wicked"] = lambda argv: Result(argv, 0, "wicked 0.6.75\n")
    with pytest.raises(FabricError, match=r"wicked cannot name a bond ib0bond before version 0\.6\.76"):
        host.compare("ipoib", networks=networks)
    host.answers["wicked"] = lambda argv: Result(argv, 0, "wicked 0.6.76\n")
    host.converge("ipoib", networks=networks)
    assert "ifcfg-ib0bond" in host.names(FOLDER)
