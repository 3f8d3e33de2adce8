"""One meaning on every back end. The guests have two adapters; which back ends they run is the scenario's choice."""

import pytest
from lab import control
from scenario import guests, meddling
from scenario.guests import FIRST_PORT, NODES, SECOND_PORT, sh
from scenario.meddling import Meddling, foreign_file
from scenario.playbooks import converge, play, with_networks

BOTH = [FIRST_PORT, SECOND_PORT]
MODEL = {
    "fabric_subnet_managers": ["node1"],
    "fabric_management_subnet": "127.0.10.0/24",
    "fabric_networks": [
        {
            "name": "default",
            "port": FIRST_PORT,
            "subnet": "10.20.0.0/16",
            "subnet6": "FD00:20:0::/64",
            "gateway": "10.20.255.254",
            "routes": [{"to": "10.99.0.0/16", "via": "10.20.0.254"}],
        },
        {"name": "storage", "pkey": "0x8002", "subnet": "10.21.0.0/16", "mtu": 4092, "bond": BOTH},
        {"name": "rails", "pkey": 10, "subnet": "10.22.0.0/16", "rails": BOTH},
    ],
}


def assert_as_modelled(guest):
    number, peer = guest[-1], "2" if guest == "node1" else "1"
    guests.reaches(guest, f"10.20.0.{peer}", 2044)
    guests.reaches(guest, f"fd00:20::{peer}", 2044)
    guests.reaches(guest, f"10.21.0.{peer}", 4092)
    for rail, parent in enumerate(("ibs4", "ibs5")):
        guests.wait_for_carrier(guest, f"{parent}.800a")  # Until then, the other rail stands in for it.
        guests.reaches(guest, f"10.22.{rail}.{peer}", 2044, f"10.22.{rail}.{number}")
        assert f"dev {parent}.800a" in sh(guest, f"ip route get 10.22.0.{peer} from 10.22.{rail}.{number}")
        assert sh(guest, f"cat /proc/sys/net/ipv4/conf/{parent}.800a/arp_ignore") == "1"
    assert sh(guest, "cat /proc/sys/net/ipv4/conf/ibs5/arp_ignore") == "1"  # Or it would answer for ibs4.
    assert "via 10.20.0.254" in sh(guest, "ip route get 10.99.0.1")
    assert "via 10.20.255.254" in sh(guest, "ip route show default")
    assert sh(guest, "cat /sys/class/net/ib-storage/bonding/slaves | wc -w") == "2"


@pytest.fixture(scope="module", autouse=True)
def provisioned():
    if control.order("status")["layout"] == "back_ends":  # The other layout has the first ifupdown.
        sh("node2", "apt-get update -q; DEBIAN_FRONTEND=noninteractive apt-get install -y -q ifupdown2")
    converge(MODEL, allow_disruption=True)


@pytest.mark.parametrize("guest", NODES)
def test_addresses_routes_a_bond_and_rails(guest):
    assert_as_modelled(guest)


@pytest.mark.parametrize("guest", ["node2", "node3"])
def test_a_bond_survives_a_pulled_cable(guest):
    guests.assert_bond_survives_a_pulled_cable(guest, "ib-storage", "10.21.0.1", 4092)
    assert_as_modelled(guest)


def test_changes_by_hand_are_repaired_without_bouncing_another_network():
    for guest in NODES:
        sh(guest, "ip address flush dev ibs4 scope global; ip link set ibs4 mtu 1500; ip link delete ibs5.800a")
    with guests.no_packet_lost("node2", "10.21.0.3"):
        assert converge(MODEL).changed == set(NODES)
    for guest in NODES:
        assert_as_modelled(guest)


NETWORKD = "/etc/systemd/network"
ON_EVERY_BACK_END = [
    foreign_file("node1", "/etc/sysctl.d/99-rails.conf", "net.ipv4.conf.ibs5/800a.rp_filter = 1"),
    Meddling("node1", "link monitoring", "echo 0 > /sys/class/net/ib-storage/bonding/miimon"),
    Meddling("node2", "rule for 10.22.1.2", "ip rule del from 10.22.1.2"),
    Meddling("node2", "route to 10.99.0.0/16", "ip route del 10.99.0.0/16"),
    foreign_file("node2", "/etc/sysctl.d/10-no-ipv6.conf", "net.ipv6.conf.all.disable_ipv6 = 1"),
]
ON_NETWORKD_AND_NETPLAN = [
    Meddling(
        "node1",
        "systemd-networkd.service is disabled",
        "systemctl disable systemd-networkd",
        "systemctl enable systemd-networkd",
    ),
    foreign_file("node1", f"{NETWORKD}/00-all.network", "[Match]\nType=infiniband\nName=ibs?\n[Network]\nDHCP=yes"),
    foreign_file("node1", f"{NETWORKD}/05-fabricops-ibs4.800a.network.d/site.conf", "[Link]\nUnmanaged=yes"),
    foreign_file("node1", f"{NETWORKD}/05-fabricops-ib-storage.netdev.d/site.conf", "[Bond]\nMode=balance-rr"),
    foreign_file("node3", "/etc/netplan/99-mtu.yaml", "network: {ethernets: {ibs4: {mtu: 1500}}}", mode="600"),
    foreign_file("node3", "/etc/netplan/99-all.yaml", "network: {ethernets: {all: {match: {name: ib*}}}}", mode="600"),
    foreign_file("node3", f"{NETWORKD}/10-netplan-ibs5.network.d/site.conf", "[Link]\nActivationPolicy=down"),
]


def test_what_would_not_survive_a_reboot_is_named_or_mended():
    has_networkd = control.order("status")["layout"] == "back_ends"
    meddlings = ON_EVERY_BACK_END + (ON_NETWORKD_AND_NETPLAN if has_networkd else [])
    with meddling.done(meddlings):
        meddling.assert_named(meddlings, meddling.findings(play("drift", MODEL).refused()))
    play("site", MODEL).passed()
    assert sh("node1", "cat /sys/class/net/ib-storage/bonding/miimon") == "100"
    assert_as_modelled("node2")
    unreadable = [foreign_file("node3", "/etc/netplan/99-typo.yaml", "network: {ethernet: {}}", mode="600")]
    with meddling.done(unreadable if has_networkd else []):
        meddling.assert_named(unreadable if has_networkd else [], meddling.findings(play("drift", MODEL)))


def test_everything_returns_after_a_reboot():
    guests.reboot(*NODES)
    for guest in NODES:
        assert_as_modelled(guest)
    play("site", MODEL).unchanged()


def test_beside_another_first_key_the_default_network_returns_although_the_manager_is_late():
    first = {"name": "first", "pkey": "0x8010", "subnet": "10.30.0.0/16", "port": FIRST_PORT, "members": "all"}
    default = {key: value for key, value in MODEL["fabric_networks"][0].items() if key != "port"}
    networks = [{**default, "bond": BOTH}, {**first, "partition_flags": {"indx0": 1}}]
    model = {**MODEL, "fabric_networks": networks}
    play("site", model, allow_disruption=True).passed()
    guests.reboot_before_the_manager("node1", *NODES)
    for guest in NODES:
        peer = "2" if guest == "node1" else "1"
        for address in (f"10.20.0.{peer}", f"fd00:20::{peer}", f"10.30.0.{peer}"):
            guests.reaches(guest, address, 2044)
        assert "ibs4.ffff" in sh(guest, "cat /sys/class/net/ib-default/bonding/slaves")
        assert "via 10.20.0.254" in sh(guest, "ip route get 10.99.0.1")
    play("site", model).unchanged()


def test_mode_and_mtu_change_together_and_networks_go():
    connected = {
        "name": "default",
        "port": FIRST_PORT,
        "subnet": "10.20.0.0/16",
        "mode": "Connected",
        "members": "storage",
    }
    converge({**MODEL, "fabric_networks": [connected]}, allow_disruption=True)
    guests.reboot(*NODES[:2])  # The lab's adapter has no acknowledgements, by which a peer would notice a reboot.
    for guest in NODES[:2]:
        assert sh(guest, "cat /sys/class/net/ibs4/mode /sys/class/net/ibs4/mtu").split() == ["connected", "65520"]
    guests.reaches("node2", "10.20.0.1", 65520)
    assert [guests.addresses(guest) for guest in NODES] == [{"10.20.0.1/16"}, {"10.20.0.2/16"}, set()]
    assert [sh(guest, "ls /sys/class/net | grep ^ib").split() for guest in NODES] == [["ibs4", "ibs5"]] * 3


ROUTER = """import socket, struct, time
router = socket.socket(socket.AF_INET6, socket.SOCK_RAW, socket.IPPROTO_ICMPV6)
router.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_MULTICAST_HOPS, 255)
router.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_MULTICAST_LOOP, 0)
prefix = struct.pack("!4B3I", 3, 4, 64, 0xC0, 600, 600, 0) + socket.inet_pton(socket.AF_INET6, "fd00:77::")
advertisement = struct.pack("!BBHBBHII", 134, 0, 0, 64, 0, 0, 0, 0) + prefix
while True:
    router.sendto(advertisement, ("ff02::1", 0, 0, socket.if_nametoindex("ib-default")))
    time.sleep(2)
"""
HEEDING_ROUTERS = {
    "node1": f"sed -i /IPv6AcceptRA/d {NETWORKD}/05-fabricops-ib-default.network",
    "node3": "sed -i '/accept-ra/s/false/true/' /etc/netplan/70-fabricops-1-ib-default.yaml; netplan generate",
}


def test_a_bond_that_heeds_routers_goes_on_until_a_boot_which_it_survives():
    if control.order("status")["layout"] != "back_ends":
        pytest.skip("This layout has no systemd-networkd.")
    default = {key: value for key, value in MODEL["fabric_networks"][0].items() if key != "port"}
    model = {**MODEL, "fabric_networks": [{**default, "bond": BOTH}]}
    play("site", model, allow_disruption=True).passed()
    sh("node2", "cat > /run/router.py; systemd-run --unit=router python3 /run/router.py", stdin=ROUTER)

    def have_advertised_addresses():
        return all("fd00:77:" in sh(guest, "ip -6 address show dev ib-default") for guest in HEEDING_ROUTERS)

    for guest, as_1_1_0_wrote_it in HEEDING_ROUTERS.items():
        sh(guest, f"{as_1_1_0_wrote_it}; systemctl restart systemd-networkd")
    guests.eventually(have_advertised_addresses, "the bonds heed the router")
    assert converge(model).changed == set(HEEDING_ROUTERS)
    guests.eventually(have_advertised_addresses, "the bonds still heed the router")
    guests.reboot(*NODES)
    for guest in HEEDING_ROUTERS:
        guests.reaches(guest, "fd00:20::2", 2044)
        assert "via 10.20.0.254" in sh(guest, "ip route get 10.99.0.1")
    play("site", model).unchanged()


def test_dhcp_and_a_fixed_interface_name():
    server = {"name": "server", "port": FIRST_PORT, "subnet": "10.30.0.0/24", "members": "node1"}
    clients = {"name": "clients", "port": FIRST_PORT, "dhcp": True, "members": "node3", "interface": "fabric0"}
    model = {**MODEL, "fabric_networks": [server]}
    play("site", model, allow_disruption=True).passed()
    leases = "--interface=ibs4 --bind-interfaces --dhcp-range=10.30.0.100,10.30.0.200 --dhcp-option=3 --no-ping"
    sh("node1", f"systemd-run --unit=leases dnsmasq --keep-in-foreground --port=0 --dhcp-broadcast {leases}")
    converge(with_networks(model, clients), allow_disruption=True)
    assert guests.link("node3", "fabric0")["addr_info"][0]["local"].startswith("10.30.0.")
    guests.reaches("node3", "10.30.0.1", 2044)
    play("site", with_networks(model, {**clients, "members": "!node1", "interface": []})).refused("Debian's dhclient")
