"""Hosts as a provisioner leaves them: firewalld, a NetworkManager kept off the port, and netplan's match."""

import pytest
from scenario import guests
from scenario.guests import NODES, put, sh
from scenario.playbooks import converge, play, with_networks

MODEL = {
    "fabric_subnet_managers": ["node1"],
    "fabric_management_subnet": "127.0.10.0/24",
    "fabric_networks": [{"name": "default", "subnet": "10.20.0.0/16"}],
}
TRUSTING = with_networks(MODEL, {"name": "default", "zone": "trusted"})
UNMANAGED, SITE_YAML = "/etc/NetworkManager/conf.d/site.conf", "/etc/netplan/50-site.yaml"
INTERFACES = {"node1": "ibs4", "node2": "ibs4", "node3": "fabric0"}


def zones():
    return [sh(guest, f"firewall-cmd --get-zone-of-interface={name}") for guest, name in INTERFACES.items()]


def keep_networkmanager_off(guest):
    put(guest, UNMANAGED, "[keyfile]\nunmanaged-devices=except:interface-name:eno1\n")
    sh(guest, "systemctl reload NetworkManager")


@pytest.fixture(scope="module", autouse=True)
def as_provisioned():
    play("site", {**MODEL, "fabric_networks": []}).passed()
    keep_networkmanager_off("node2")
    entry = "    rail0:\n      match: {driver: ib_ipoib}\n      set-name: fabric0\n      addresses: [10.99.0.3/16]\n"
    put("node3", SITE_YAML, f"network:\n  ethernets:\n{entry}    eno1:\n      optional: true\n", mode="600")
    guests.reboot("node3")
    guests.eventually(lambda: guests.addresses("node3") == {"10.99.0.3/16"}, "netplan has set the port up")


def test_check_mode_names_what_keeps_networkmanager_off_and_the_entry_that_has_the_port():
    keep_networkmanager_off("node1")
    try:
        # The partitions are still to change, so check mode defers the interfaces' error.
        preview = play("site", MODEL, "--check").passed().text
    finally:
        sh("node1", f"rm {UNMANAGED}; systemctl reload NetworkManager")
    for named in (UNMANAGED, f"`rail0` in {SITE_YAML}", "drop addresses 10.99.0.3"):
        assert named in preview


def test_each_port_goes_to_the_back_end_that_may_have_it():
    converge(MODEL, adopt=True, allow_disruption=True)
    assert sh("node2", "ls /etc/systemd/network /etc/NetworkManager/system-connections | grep fabricops") == (
        "05-fabricops-ibs4.network"
    )
    assert sh("node3", f"cat {SITE_YAML}").split() == ["network:", "ethernets:", "eno1:", "optional:", "true"]
    assert guests.addresses("node3") == {"10.20.0.3/16"}


def test_a_closed_firewall_is_one_finding_and_a_zone_opens_it():
    for guest in NODES:
        sh(guest, "apt-get update -q; DEBIAN_FRONTEND=noninteractive apt-get install -y -q firewalld")
        guests.eventually(lambda guest=guest: guests.succeeds(guest, "firewall-cmd --state"), "firewalld runs")
    run = play("verify", MODEL).refused("zone: trusted")
    assert [entry["code"] for entry in run.report["findings"] if entry["severity"] == "error"] == ["firewall_closed"]
    with guests.no_packet_lost("node2", "10.20.0.1"):
        converge(TRUSTING)
    assert zones() == ["trusted"] * 3


def test_names_addresses_and_zones_return_after_a_reboot():
    guests.reboot(*NODES)
    for number, guest in enumerate(NODES, 1):
        guests.reaches(guest, f"10.20.0.{number % 3 + 1}", 2044)
        assert guests.addresses(guest) == {f"10.20.0.{number}/16"}
    assert zones() == ["trusted"] * 3
    play("site", TRUSTING).unchanged()


def test_a_closed_zone_waits_for_consent_and_teardown_leaves_no_binding():
    run = play("site", with_networks(MODEL, {"name": "default", "zone": "internal"}))
    assert "firewall zone internal" in run.pending("disruption")
    assert zones() == ["trusted"] * 3
    play("teardown", TRUSTING, allow_disruption=True).passed()
    assert [sh(guest, "ls /etc/firewalld/zones") for guest in NODES] == [""] * 3
