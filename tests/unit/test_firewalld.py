"""Zones. Scenario `owners` has the real firewalld; the listing here has the form that its command.py prints."""

import json

import pytest
from stand_ins import sysfs

from plugins.module_utils._core import firewalld
from plugins.module_utils._core.errors import FabricError
from plugins.module_utils._probes.traffic import hindrances

NETWORK = {"name": "a", "port": "ib0", "addresses": ["10.20.0.7/16"]}
WANTS = "/etc/systemd/system/multi-user.target.wants"
PACKAGED = '<?xml version="1.0" encoding="utf-8"?>\n<zone>\n  <short>Some</short>\n</zone>'
IFCFG = "/etc/sysconfig/network/ifcfg-ib0"
TRUSTED, PUBLIC = "/etc/firewalld/zones/trusted.xml", "/etc/firewalld/zones/public.xml"


def listed(name, target="default", interfaces="", sources="", ports="", protocols="", rule=""):
    keys = {"target": target, "interfaces": interfaces, "sources": sources, "ports": ports, "protocols": protocols}
    lines = [f"  {key}: {value}" for key, value in {**keys, "source-ports": "18515/tcp"}.items()]
    return "\n".join([name, *lines, "  rich rules: " + (f"\n\t{rule}" if rule else ""), "", ""])


def install(host, back_end="systemd-networkd"):
    host.put({f"{WANTS}/{back_end}.service": "", f"{WANTS}/firewalld.service": ""})
    host.put({f"/usr/lib/firewalld/zones/{name}.xml": PACKAGED for name in ("public", "trusted", "internal")})


def boot(host, *zones):
    sysfs.add_card(host.root, interface="ib0")
    host.put(
        {f"/sys/fs/cgroup/system.slice/{unit}.service/cgroup.procs": 1 for unit in ("firewalld", "systemd-networkd")}
    )
    host.answers["firewall-cmd --list-all-zones"] = "".join(zones)
    addresses = [{"local": "10.20.0.7", "prefixlen": 16, "scope": "global"}]
    host.answers["ip"] = json.dumps([{"ifname": "ib0", "addr_info": addresses}])


def test_a_binding_moves_between_zones_and_leaves_nothing_behind(host):
    install(host)
    host.write(PUBLIC, "<zone>\r\n\t<interface name='ib0' />\r\n\t<interface name='ib01'/>\r\n</zone>", 0o600)
    host.converge("ipoib", networks=[{**NETWORK, "zone": "trusted"}])
    assert host.read(TRUSTED) == PACKAGED.replace("</zone>", '  <interface name="ib0"/>\n</zone>\n')
    assert ("'ib0'" in host.read(PUBLIC), "'ib01'" in host.read(PUBLIC)) == (False, True)
    assert host.converge("ipoib", networks=[{**NETWORK, "zone": "trusted"}]) == ([], [])
    host.converge("ipoib", state="absent")
    assert host.names(firewalld.SITE_ZONES) == ["public.xml"]


@pytest.mark.parametrize(
    ("back_end", "path", "line"),
    [
        ("NetworkManager", "/etc/NetworkManager/system-connections/fabricops-ib0.nmconnection", "zone=trusted"),
        ("wicked", IFCFG, "ZONE=trusted"),
    ],
)
def test_a_back_end_that_knows_zones_holds_it_and_keeps_it_once_the_model_is_silent(host, back_end, path, line):
    install(host, back_end)
    for network in (NETWORK, {**NETWORK, "zone": "internal"}, {**NETWORK, "zone": "trusted"}, {**NETWORK, "mtu": 4092}):
        host.converge("ipoib", networks=[network])
    assert (line in host.read(path).splitlines(), host.names(firewalld.SITE_ZONES)) == (True, [])


def test_an_unknown_zone_is_refused_only_where_firewalld_is_used(host):
    install(host)
    networks = [{**NETWORK, "zone": "Trusted"}]
    with pytest.raises(FabricError, match="Choose among: internal, public, trusted"):
        host.compare("ipoib", networks=networks)
    host.remove(f"{WANTS}/firewalld.service")
    assert host.converge("ipoib", networks=networks)[0]


@pytest.mark.parametrize(("zone", "needs_consent"), [("trusted", False), ("internal", True)])
def test_a_working_interface_moves_to_a_closed_zone_only_with_consent(host, zone, needs_consent):
    install(host)
    host.converge("ipoib", networks=[NETWORK])
    boot(host, listed("internal"), listed("public (default, active)"), listed("trusted", "ACCEPT"))
    move = f"move ib0 from firewall zone public to {zone}"
    for allowed in (False, True):
        found = host.compare("ipoib", networks=[{**NETWORK, "zone": zone}], allow_disruption=allowed).describe()
        waits = needs_consent and not allowed
        assert (move in found["changes"], "disruption" in [entry["needs"] for entry in found["pending"]]) == (
            not waits,
            waits,
        )


@pytest.mark.parametrize(
    ("zones", "closing"),
    [
        ([listed("public (active)", interfaces="eno1"), listed("trusted", "ACCEPT")], "zone public on ib0"),
        ([listed("public", ports="18515/udp 18516-18600/tcp")], "zone public on ib0"),
        ([listed("drop", "DROP", interfaces="eno1 ib0"), listed("public", "ACCEPT")], "zone drop on ib0"),
        ([listed("public", ports="22/tcp 18000-18515/tcp")], None),
        ([listed("public", protocols="tcp")], None),
        ([listed("public", rule='rule family="ipv4" source address="10.20.0.0/16" accept')], None),
        ([listed("public"), listed("trusted", "ACCEPT", interfaces="ib0")], None),
        ([listed("public"), listed("trusted", "ACCEPT", sources="10.20.0.0/16")], None),
    ],
)
def test_a_server_names_the_zone_that_closes_its_port(host, zones, closing):
    boot(host, *zones)
    assert hindrances.closing_zone(host, hindrances.firewall_zones(host), "10.20.0.7", 18515) == closing


@pytest.mark.parametrize("zone", [None, "trusted"])
def test_the_zone_that_firewalld_writes_back_into_wickeds_file_is_no_drift(host, zone):
    install(host, "wicked")
    networks = [{**NETWORK, "zone": zone}]
    host.converge("ipoib", networks=networks)
    others = [line for line in host.read(IFCFG).splitlines() if not line.startswith("ZONE=")]
    host.write(IFCFG, "\n".join([*others, f"ZONE={zone or 'public'}", ""]), 0o600)
    assert host.converge("ipoib", networks=networks) == ([], [])


def test_under_wicked_an_interface_stays_in_the_zone_whose_file_binds_it(host):
    install(host, "wicked")
    host.put({PUBLIC: '<zone><!-- <interface name="ib0"/> --></zone>', TRUSTED: '<zone><interface name="ib0"/></zone>'})
    host.converge("ipoib", networks=[NETWORK])
    assert host.read(IFCFG).endswith("\nZONE=trusted\n")


@pytest.mark.parametrize(("zone", "kept"), [("trusted", "trusted"), ("public", None)])
def test_a_binding_in_the_running_daemon_counts_unless_it_is_to_the_default_zone(host, zone, kept):
    boot(host, *(listed(name, interfaces="ib0" if name == zone else "") for name in ("public", "trusted")))
    assert firewalld.bound_zone(host, "ib0") == kept
