"""A model that only sets something up on the hosts."""

from fleet import catalogue, models, steps
from fleet.cluster import Cluster
from scenario.playbooks import with_networks

PORT_TYPE = {"fabric_hca": {"port_types": ["ib"]}}


def test_a_bare_hosts_port_type_is_set_with_no_other_variable(tmp_path):
    cluster = Cluster(tmp_path, {"gpu1": catalogue.VPI_AS_ETHERNET})
    run = cluster.play("site", PORT_TYPE, allow_reboot=True).passed()
    assert [port["transport"] for port in run.report["hosts"]["gpu1"]["ports"]] == ["infiniband"]
    assert [event.kind for event in cluster.disruptions()] == ["reboot"]
    assert not {"opensm", "ipoib"} & {entry["module"] for entry in run.report["changes"]}


def test_interfaces_names_partitions_and_managers_stay_whatever_the_consent(bare):
    bare.provision(with_networks(models.WITH_STANDBY, {"name": "default", "interface": "fab0"}))
    before = {name: bare.host(name).addresses() for name in bare.names}
    consent = dict.fromkeys(("allow_disruption", "allow_reboot", "adopt", "prune_members"), True)
    run = steps.site(bare, PORT_TYPE, **consent).passed()
    assert {entry["module"] for entry in run.report["changes"]} <= {"hca_config"}
    assert (run.report["pending"], run.report["findings"], bare.disruptions()) == ([], [], [])
    assert run.report["test_counts"]["passed"]
    assert {name: bare.host(name).addresses() for name in bare.names} == before
    assert bare.managers() == ["node1", "node2"]


def test_the_last_working_manager_is_not_rebooted_by_a_model_that_names_none(working):
    working.power_off("node2")
    working.forget_events()
    run = working.play("site", {"fabric_hca": {"virtual_functions": 4}}, allow_reboot=True)
    assert [event.host for event in working.events("reboot")] == ["node3"]
    assert "name it in fabric_subnet_managers" in run.pending("attention")
