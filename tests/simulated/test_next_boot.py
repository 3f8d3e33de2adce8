from fleet import catalogue, models, steps
from fleet.cluster import Cluster
from fleet.models import WITH_STANDBY
from scenario.playbooks import with_networks

THRESHOLD = "/proc/sys/net/ipv4/neigh/default/gc_thresh3"
IN_THE_WAY = {
    "/etc/modprobe.d/site.conf": "blacklist ib_ipoib",
    "/etc/systemd/system.conf.d/zz.conf": "[Manager]\nDefaultLimitMEMLOCK=65536",
    "/etc/NetworkManager/conf.d/site.conf": "[keyfile]\nunmanaged-devices=type:infiniband",
    "/etc/systemd/system/opensm.service.d/site.conf": "[Service]\nRestart=no",
}


def test_the_sites_files_fail_drift_and_site_names_them_with_two_executions(working):
    node2 = working.host("node2")
    node2.put(IN_THE_WAY)
    before = working.snapshot()
    findings = working.play("drift", WITH_STANDBY).refused().report["findings"]
    assert {(entry["host"], entry["evidence"].count("/etc/")) for entry in findings} == {("node2", 1)}
    assert len(findings) == len(IN_THE_WAY)

    working.forget_events()
    pending = working.play("site", WITH_STANDBY, allow_disruption=True).unchanged().pending("attention")
    assert [path for path in IN_THE_WAY if path not in pending] == []
    assert working.snapshot() == before
    assert len([event for event in working.events() if event.host == "node2"]) == 2

    working.reboot("node2")
    assert node2.addresses() == {}


def test_a_later_sysctl_file_that_overrules_a_rail_is_named(tmp_path):
    model = with_networks(
        models.MODEL, {"name": "default", "port": "ib0"}, {"name": "storage", "rails": ["ib0", "ib1"]}
    )
    cluster = Cluster(tmp_path, dict.fromkeys(["node1", "node2"], catalogue.TWO_PORTS)).provision(model)
    cluster.host("node1").put({"/etc/sysctl.d/99-site.conf": "net.ipv4.conf.*.rp_filter = 1"})
    cluster.host("node2").put({"/etc/sysctl.d/99-site.conf": "net.ipv4.conf.ib1/8002.rp_filter = 1"})
    (finding,) = cluster.play("drift", model).refused().report["findings"]
    assert finding["host"] == "node2"
    assert "99-site.conf sets rp_filter of ib1.8002 to 1" in finding["evidence"]


def test_the_neighbour_table_is_sized_for_the_fabric_until_teardown(working):
    guests = [models.guid(number) for number in range(100, 700)]
    model, node3 = with_networks(WITH_STANDBY, {"name": "storage", "extra_guids": guests}), working.host("node3")
    assert "gc_thresh3 to 4096" in working.play("site", model, "--check", "--diff").passed().text
    assert node3.number(THRESHOLD) == 1024
    working.play("site", model).passed()
    assert node3.number(THRESHOLD) == 4096
    working.reboot("node3")
    assert node3.number(THRESHOLD) == 4096
    working.play("drift", model).passed()
    working.play("teardown", model, allow_disruption=True).passed()
    assert node3.glob("/etc/sysctl.d/*") == []


def test_a_port_that_is_up_only_for_its_child_answers_for_no_other_port(tmp_path):
    cluster = Cluster(tmp_path, dict.fromkeys(["node1", "node2"], catalogue.TWO_PORTS))
    model = with_networks(models.MODEL, {"name": "default", "port": "ib0"}, {"name": "storage", "port": "ib1"})
    steps.site(cluster, model).passed()
    for _boot in range(2):
        assert cluster.host("node2").value("/proc/sys/net/ipv4/conf/ib1/arp_ignore") == "1"
        cluster.reboot("node2")
