import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from stand_ins import sysfs

from plugins.module_utils._core.commands import Result
from plugins.module_utils._core.errors import FabricError
from plugins.module_utils._fabric.interface import Interface
from plugins.module_utils._host.network_files import interfaces_file, keyfile
from plugins.module_utils._probes.describing.interfaces import unexpressed_options
from plugins.module_utils._subjects.ipoib.live import link_repairs
from plugins.module_utils._subjects.ipoib.providers import networkmanager

STORAGE = {"name": "storage", "port": "ib0", "pkey": "0x8002", "addresses": ["10.21.0.7/16", "fd00:21::7/64"]}
MARKS = {
    "networkmanager": "/etc/systemd/system/multi-user.target.wants/NetworkManager.service",
    "networkd": "/etc/systemd/system/multi-user.target.wants/systemd-networkd.service",
    "ifupdown": "/etc/network/interfaces",
}


def use(host, provider):
    host.put({MARKS.get(provider, MARKS["networkd"]): "", "/etc/netplan/10-site.yaml": ""})
    host.install("netplan" if provider == "netplan" else "ifup")


@pytest.mark.parametrize("provider", [*MARKS, "netplan"])
def test_another_spelling_changes_nothing_and_removal_leaves_nothing(host, provider):
    use(host, provider)
    before = {path: host.read(path) for path in host.glob("/etc/*/*", "/etc/*/*/*") if host.read(path) is not None}
    assert host.converge("ipoib", networks=[{**STORAGE, "pkey": 10}])[0]
    for pkey in ("0x000a", "0x800A", 32778):
        respelt = {
            **STORAGE,
            "pkey": pkey,
            "mode": "Datagram",
            "addresses": ["10.21.0.7/255.255.0.0", "FD00:21:0::7/64"],
        }
        changes = host.compare("ipoib", networks=[respelt])
        assert (changes.steps, changes.report["provider"]) == ([], provider)
        assert {entry["name"] for entry in changes.report["interfaces"]} == {"ib0", "ib0.800a"}
    host.converge("ipoib", networks=[])
    assert {
        path: host.read(path) for path in host.glob("/etc/*/*", "/etc/*/*/*") if host.read(path) is not None
    } == before


@pytest.mark.parametrize(("provider", "line"), [("networkd", "IPv6AcceptRA=no"), ("netplan", '"accept-ra": false')])
def test_a_bond_gets_no_dhcpv6_client_which_would_fail_it_at_boot(host, provider, line):
    use(host, provider)
    host.converge("ipoib", networks=[{"name": "io", "bond": ["ib0", "ib1"], "addresses": ["10.21.0.7/16"]}])
    (path,) = [path for path in host.glob("/etc/netplan/*", "/etc/systemd/network/*") if line in host.read(path)]
    assert "ib-io" in path


@pytest.mark.parametrize(
    ("provider", "line", "paths"),
    [
        ("networkd", "MTUBytes=4092", ["ib-io.netdev", "ib-io.network", "ib0.network", "ib1.network"]),
        ("netplan", '"mtu": 4092', ["0-ib0.yaml", "0-ib1.yaml", "1-ib-io.yaml"]),
    ],
)
def test_a_bond_and_its_members_have_their_mtu_in_their_files(host, provider, line, paths):
    use(host, provider)
    host.converge("ipoib", networks=[{"name": "io", "bond": ["ib0", "ib1"], "mtu": 4092}])
    written = [path for path in host.glob("/etc/netplan/*", "/etc/systemd/network/*") if line in host.read(path)]
    assert [path.partition("fabricops-")[2] for path in written] == paths


def test_a_profile_that_networkmanager_saved_again_is_unchanged(host):
    use(host, "networkmanager")
    host.converge("ipoib", networks=[STORAGE])
    path = networkmanager.profile_path("ib0.8002")
    host.write(
        path, host.read(path).replace("32770", "0x8002").replace("fd00:21::7", "FD00:21:0::7") + "[proxy]\n", 0o600
    )
    assert host.compare("ipoib", networks=[STORAGE]).steps == []


@given(st.lists(st.ip_addresses(v=4), max_size=3), st.integers(0x8001, 0xFFFE), st.integers(1280, 65520))
def test_a_keyfile_reads_back(addresses, pkey, mtu):
    child = Interface(
        "ib0.x", "child", parent="ib0", pkey=pkey, mtu=mtu, addresses=[f"{address}/24" for address in addresses]
    )
    profile = keyfile.profile(child, "uuid")
    assert keyfile.parse(keyfile.render(profile)) == profile


def test_a_rival_stanza_is_named_and_goes_only_with_consent(host):
    use(host, "ifupdown")
    host.put(
        {
            "/etc/network/interfaces": "auto lo\nsource extra/*",
            "/etc/network/extra/ib": "auto eth0 ib0\niface ib0 inet static\naddress 10.0.0.1/8\niface eth0 inet dhcp",
        }
    )
    networks = [{**STORAGE, "pkey": None}]
    done, pending = host.converge("ipoib", networks=networks)
    assert (done, "/etc/network/extra/ib, line 2" in pending[0]["what"]) == ([], True)
    host.converge("ipoib", networks=networks, adopt=True)
    assert host.read("/etc/network/extra/ib") == "auto eth0\niface eth0 inet dhcp\n"
    assert host.converge("ipoib", networks=networks) == ([], [])
    assert host.read("/etc/network/interfaces").count("fabricops") == 1


def test_real_interfaces_files(samples):
    for path in (samples / "interfaces").iterdir():
        text = path.read_text()
        names = [stanza.words[1] for stanza in interfaces_file.parse(text) if stanza.words[0] == "iface"]
        assert names == [line.split()[1] for line in text.splitlines() if line.split()[:1] == ["iface"]], path
        rest = interfaces_file.parse(interfaces_file.without_interface(names[-1], text))
        assert [stanza.words[1] for stanza in rest if stanza.words[0] == "iface"] == [
            n for n in names if n != names[-1]
        ]
    stanzas = interfaces_file.parse((samples / "interfaces/pkey_children_v4_v6").read_text())
    assert [text.split("`")[1].split()[1] for text in unexpressed_options({"file": stanzas}, "ib0.beef")] == [
        "sysctl",
        "ethtool",
    ]


def test_mode_is_set_before_mtu(host):
    wanted = Interface("ib0", "port", mode="connected", mtu=2044)
    repairs = link_repairs(wanted, {"mode": "datagram", "mtu": 2044, "up": True}, host)
    assert [repair.summary for repair in repairs] == ["mode connected", "MTU 2044"]


@pytest.mark.parametrize(
    ("network", "cause"),
    [
        ({"mode": "connected"}, "offers datagram mode only"),
        ({"mtu": 9000}, "above the port's largest datagram"),
        ({"pkey": 2}, "ibp65s0f0np0.8002 is too long"),
        ({"bond": ["a", "b"], "bond_mode": "802.3ad"}, "active-backup only"),
        ({"addresses": ["10.0.0.1/8"], "gateway": "192.0.2.1"}, "outside this network's subnet"),
    ],
)
def test_refusals(host, network, cause):
    sysfs.add_card(host.root, interface="ibp65s0f0np0")
    with pytest.raises(FabricError, match=cause):
        host.compare("ipoib", networks=[{"name": "default", **network}])


def test_omni_path_has_its_own_key_and_mtu(host):
    folder = sysfs.add_card(host.root, "hfi1_0", "ib0", driver="hfi1", ids="8086:24f0")
    host.put({f"{folder}/net/ib0/broadcast": "00:ff:ff:ff:ff:12:40:1b:80:01:00:00:00:00:00:00:ff:ff:ff:ff"})
    use(host, "ifupdown")
    (interface,) = host.compare("ipoib", networks=[{"name": "opa", "pkey": "0x8001", "mtu": 10236}]).report[
        "interfaces"
    ]
    assert (interface["name"], interface["mtu"]) == ("ib0", 10236)


def test_an_interface_that_is_rejoining_its_group_still_needs_consent(host):
    folder = sysfs.add_card(host.root, interface="ib0")
    host.put({f"{folder}/net/ib0/carrier": 0})
    host.answers["ip"] = '[{"ifname": "ib0", "addr_info": [{"local": "10.9.0.7", "prefixlen": 16, "scope": "global"}]}]'
    use(host, "ifupdown")
    changes = host.compare("ipoib", networks=[{"name": "default", "addresses": ["10.20.0.7/16"]}])
    assert (changes.steps, changes.pending[0]["needs"]) == ([], "adopt")


def test_a_parent_that_the_site_configures_later_becomes_the_sites(host):
    use(host, "ifupdown")
    host.converge("ipoib", networks=[STORAGE])
    host.put({"/etc/network/interfaces": host.read("/etc/network/interfaces") + "iface ib0 inet dhcp"})
    host.converge("ipoib", networks=[STORAGE])
    assert host.names("/etc/network/interfaces.d") == ["fabricops-1-ib0_8002"]


def boot_with_networkmanager(host, profiles, addresses):
    """`profiles` gives the device on which each file is active."""
    folder = sysfs.add_card(host.root, interface="ib0")
    host.put({"/sys/fs/cgroup/system.slice/NetworkManager.service/cgroup.procs": 1})
    host.put({f"{folder}/net/ib0/{name}": 3 for name in ("ifindex", "iflink")})
    host.put({f"{folder}/infiniband/mlx5_0/ports/1/pkeys/1": "0x8002"})
    uuids = {path: keyfile.parse(host.read(path))["connection"]["uuid"] for path in profiles}
    host.answers["nmcli"] = "".join(f"{uuids[path]}:infiniband:{device}:{path}\n" for path, device in profiles.items())
    host.answers["ip"] = json.dumps(
        [
            {"ifname": name, "addr_info": [{"local": address, "prefixlen": 16, "scope": "global"}]}
            for name, address in addresses.items()
        ]
    )


@pytest.mark.parametrize("in_effect", [False, True])
def test_a_parent_is_never_stopped_under_its_child(host, in_effect):
    use(host, "networkmanager")
    host.converge("ipoib", networks=[STORAGE])
    ours, theirs = networkmanager.profile_path("ib0"), f"{networkmanager.PROFILES}/site"
    host.put({theirs: "[connection]\nuuid=site\ntype=infiniband\ninterface-name=ib0"})
    boot_with_networkmanager(host, {ours: "" if in_effect else "ib0", theirs: "ib0" if in_effect else ""}, {})
    steps = host.compare("ipoib", networks=[STORAGE]).describe()["changes"]
    assert ("remove ib0" in steps, f"remove {ours}" in steps) == (False, in_effect)


def test_adoption_spares_a_profile_that_serves_another_port(host):
    path = f"{networkmanager.PROFILES}/any"
    host.put({path: "[connection]\nuuid=any\ntype=infiniband"})
    for device, is_removed in (("ib1", False), ("", True)):
        host.remove_tree("/sys")
        boot_with_networkmanager(host, {path: device}, {})
        changes = host.compare("ipoib", networks=[{"name": "a", "addresses": ["10.20.0.7/16"]}], adopt=True)
        assert (f"remove {path}" in changes.describe()["changes"]) == is_removed


def test_adoption_spares_a_networkd_file_that_serves_other_interfaces(host):
    use(host, "networkd")
    path, network = "/etc/systemd/network/20-site.network", {"name": "a", "port": "ib0", "dhcp": True}
    host.put({path: "[Match]\nName=eno1 ib0"})
    assert host.converge("ipoib", networks=[network])[1][0]["needs"] == "adopt"
    host.converge("ipoib", networks=[network], adopt=True)
    assert host.names("/etc/systemd/network") == ["05-fabricops-ib0.network", "20-site.network"]
    assert host.converge("ipoib", networks=[network]) == ([], [])


def test_an_interface_whose_addresses_cannot_be_read_is_not_taken_for_idle(host):
    sysfs.add_card(host.root, interface="ib0")
    host.answers["ip"] = lambda argv: Result(argv, 1, "", "Dump terminated")
    with pytest.raises(FabricError, match="Dump terminated"):
        host.compare("ipoib", networks=[])
