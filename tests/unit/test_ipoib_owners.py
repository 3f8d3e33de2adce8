"""Whose port it is, and what adopting it keeps and drops."""

import pytest
import yaml
from stand_ins import sysfs

from plugins.module_utils._core.errors import FabricError
from plugins.module_utils._host.network_files import keyfile
from plugins.module_utils._subjects.ipoib.providers import networkmanager

NETWORK = {"name": "a", "port": "ib0", "addresses": ["10.20.0.7/16"]}
ADDRESS = "00:00:10:49:fe:80:00:00:00:00:00:00:00:02:c9:03:00:31:78:f1"
NM_CONF = "/etc/NetworkManager/conf.d/site.conf"
IFCFG = "/etc/sysconfig/network-scripts/ifcfg-ib0"
SITE_YAML, OWN_YAML = "/etc/netplan/50-site.yaml", "/etc/netplan/70-fabricops-0-ib0.yaml"


def enable(host, *units):
    host.put({f"/etc/systemd/system/multi-user.target.wants/{unit}.service": "" for unit in units})
    host.answers["nmcli"] = ""


def boot(host, *units):
    sysfs.add_card(host.root, interface="ib0")
    enable(host, *units)
    host.put({f"/sys/fs/cgroup/system.slice/{unit}.service/cgroup.procs": 1 for unit in units})


def configure_networkmanager(host, text):
    host.put({NM_CONF: text})
    host.answers["NetworkManager"] = text


def waiting(host, network=None):
    changes = host.compare("ipoib", networks=[network or NETWORK])
    assert changes.steps == []
    (what,) = [entry["what"] for entry in changes.pending if entry["needs"] == "adopt"]
    return what


def adoption(host, network=None, **options):
    """The files as it would leave them."""
    steps = host.compare("ipoib", networks=[network or NETWORK], adopt=True, allow_disruption=True, **options).steps
    return {step.diff["after_header"]: step.diff["after"] for step in steps if step.diff}


BARS = [
    "[keyfile]\nunmanaged-devices=interface-name:ib*",
    "[keyfile]\nunmanaged-devices=except:interface-name:eno1",
    "[keyfile]\nunmanaged-devices=*,except:type:wifi,except:type:gsm",
    "[device-fabric]\nmatch-device=type:infiniband\nmanaged=0",
]


@pytest.mark.parametrize("text", BARS)
@pytest.mark.parametrize("pkey", [None, 2])
def test_a_networkmanager_that_may_not_have_the_port_is_passed_over_or_refused(host, text, pkey):
    boot(host, "NetworkManager")
    configure_networkmanager(host, text)
    networks = [{**NETWORK, "pkey": pkey}]
    with pytest.raises(FabricError, match=f"told to leave ib0.* alone, by .* in {NM_CONF}. Exempt"):
        host.compare("ipoib", networks=networks)
    host.put({"/sys/fs/cgroup/system.slice/systemd-networkd.service/cgroup.procs": 1})
    assert host.compare("ipoib", networks=networks).report["provider"] == "networkd"
    with pytest.raises(FabricError, match=NM_CONF):
        host.compare("ipoib", networks=networks, provider="networkmanager")


def test_a_bar_on_other_devices_changes_nothing(host):
    boot(host, "NetworkManager", "systemd-networkd")
    configure_networkmanager(host, "[keyfile]\nunmanaged-devices=interface-name:docker*")
    assert host.compare("ipoib", networks=[NETWORK]).report["provider"] == "networkmanager"


@pytest.mark.parametrize("finds_it", ["DEVICE=ib0", f"HWADDR={ADDRESS.upper()}", "DEVICE='ib0' # xCAT\nONBOOT=no"])
def test_an_ifcfg_file_that_keeps_networkmanager_away_is_a_rival(host, finds_it):
    boot(host, "NetworkManager")
    routes = IFCFG.replace("ifcfg", "route")
    host.put({IFCFG: f"{finds_it}\nNM_CONTROLLED=no\nETHTOOL_OPTS=hunter2", routes: "10.9.0.0/16 via 10.20.0.1"})
    host.put({f"{IFCFG}.bak": finds_it, f"{IFCFG}1": "DEVICE=ib01"})
    assert waiting(host) == (
        f"ib0 is configured by NetworkManager profile {IFCFG} and {routes}, which is left alone. "
        "Adopting it would drop ETHTOOL_OPTS, route 10.9.0.0 10.20.0.1"
    )
    assert [path for path, text in adoption(host).items() if not text] == [IFCFG, routes]
    assert waiting(host, {**NETWORK, "routes": [{"to": "10.9.0.0/16", "via": "10.20.0.1"}]}).endswith("ETHTOOL_OPTS")


@pytest.mark.parametrize("device", ["ib0", ""])
@pytest.mark.parametrize(
    ("path", "text"),
    [
        (IFCFG, 'TYPE=InfiniBand\nDEVICE=ib0\nZONE="trusted"\nIPADDR=10.20.0.7\nNETMASK=255.255.0.0\nDEFROUTE=yes'),
        (
            f"{networkmanager.PROFILES}/site",
            "[connection]\nuuid=site\ntype=infiniband\ninterface-name=ib0\nzone=trusted",
        ),
    ],
)
def test_an_adopted_profile_keeps_its_zone_unless_the_model_names_one(host, path, text, device):
    boot(host, "NetworkManager")
    host.write(path, text, 0o600)
    host.answers["nmcli"] = f"site:infiniband:{device}:{path}\n"
    assert "drop" not in waiting(host)
    for zone, expected in ((None, "trusted"), ("internal", "internal")):
        profile = adoption(host, {**NETWORK, "zone": zone})[networkmanager.profile_path("ib0")]
        assert keyfile.parse(profile)["connection"]["zone"] == expected


def test_the_result_of_an_adoption_names_what_it_dropped(host):
    host.install("ifup")
    stanza = "iface ib0 inet static\n address 10.20.0.7\n netmask 255.255.0.0\n gateway 10.20.0.1\n up ethtool -K ib0"
    host.put({"/etc/network/interfaces": stanza})
    assert host.converge("ipoib", networks=[NETWORK], adopt=True)[0][0] == "adopt ib0 without gateway 10.20.0.1, up"


@pytest.mark.parametrize(
    ("test", "is_rival"),
    [
        (f"MACAddress={ADDRESS}", True),
        (f"PermanentMACAddress=80{ADDRESS[2:]}", True),
        ("Path=pci-0000:41:00.0", True),
        ("Path=pci-0000:81:00.0", False),
        ("Type=infiniband", False),
    ],
)
def test_a_networkd_file_is_a_rival_however_it_singles_the_port_out(host, test, is_rival):
    boot(host, "systemd-networkd")
    path = "/etc/systemd/network/20-site.network"
    host.put({path: f"[Match]\n{test}\n[Network]\nAddress=10.99.0.7/16"})
    assert (path in adoption(host)) == is_rival


def use_netplan(host, entry, line_end="\n"):
    host.install("netplan")
    rest = "\n\n      addresses: [10.99.0.7/16]\n    eno1:\n      mtu: 9000\n"
    text = f"network:\n  version: 2\n  ethernets:\n    {entry}{rest}"
    host.write(SITE_YAML, text.replace("\n", line_end))


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "entry",
    [
        f'rail0:\n      match:\n        macaddress: "{ADDRESS}"',
        f"'rail0':  # the first\n      match: {{macaddress: '{ADDRESS.upper()}', driver: ['mlx5*', other]}}",
        "rail0:\n      match:\n        name: ib0",
        "rail0:\n      match:\n        driver: ib_ipoib\n      set-name: ib0",
    ],
)
def test_a_netplan_entry_is_found_by_what_it_matches(host, entry, line_end):
    boot(host, "systemd-networkd")
    use_netplan(host, entry, line_end)
    assert waiting(host).endswith(
        f"`rail0` in {SITE_YAML}, which is left alone. Adopting it would drop addresses 10.99.0.7"
    )
    assert yaml.safe_load(adoption(host)[SITE_YAML])["network"]["ethernets"] == {"eno1": {"mtu": 9000}}


@pytest.mark.parametrize("match", ["{name: 'ib*'}", f"{{macaddress: '{ADDRESS[:-1]}2'}}"])
def test_a_netplan_entry_for_other_ports_too_stays(host, match):
    boot(host, "systemd-networkd")
    use_netplan(host, f"others:\n      match: {match}")
    assert SITE_YAML not in adoption(host)


def test_a_port_keeps_the_name_that_its_netplan_entry_gave_it(host):
    enable(host, "systemd-networkd")
    use_netplan(host, f"rail0:\n      match:\n        macaddress: {ADDRESS}\n      set-name: ib0")
    with pytest.raises(FabricError, match="Give its network `interface: ib0`"):
        adoption(host, provider="networkd")
    host.converge("ipoib", networks=[NETWORK], adopt=True)
    host.converge("ipoib", networks=[{**NETWORK, "mtu": 4092}])
    own = yaml.safe_load(host.read(OWN_YAML))["network"]["ethernets"]["ib0"]
    assert (own["match"], own["set-name"], own["mtu"]) == ({"macaddress": ADDRESS}, "ib0", 4092)


@pytest.mark.parametrize(
    "text",
    [
        "network: {ethernets: {eno1: {mtu: 9000}, ib0: {mtu: 2044}}}",
        '{"network": {"ethernets": {\n "eno1": {}, "ib0": {\n  "mtu": 2044\n }\n}}}',
    ],
)
def test_a_netplan_entry_that_cannot_be_cut_out_is_refused(host, text):
    boot(host, "systemd-networkd")
    host.install("netplan")
    host.put({SITE_YAML: text})
    assert SITE_YAML in waiting(host)
    with pytest.raises(FabricError, match="Remove it by hand"):
        adoption(host)


def test_our_netplan_file_takes_over_the_naming_only_with_consent(host):
    enable(host, "systemd-networkd")
    use_netplan(host, "eno2:")
    host.converge("ipoib", networks=[NETWORK])
    use_netplan(host, f"rail0:\n      match:\n        macaddress: {ADDRESS}\n      set-name: ib0")
    assert "`rail0`" in waiting(host)
    assert "set-name" in adoption(host)[OWN_YAML]
