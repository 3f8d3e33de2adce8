"""What verify says when a subnet is read in part or not at all, and of errors that a sound cable may have."""

from dataclasses import replace

import pytest
from fleet import catalogue
from fleet.cluster import Cluster
from fleet.models import WITH_STANDBY, guid

from plugins.plugin_utils._run.steps import surveying

pytestmark = pytest.mark.long

UNDER_A_SWITCH = {
    "fabric_subnet_managers": [],
    "fabric_host_number": "name",
    "fabric_networks": [{"name": "default", "subnet": "10.20.0.0/16"}],
}
OF_THE_SUBNET = ("counters_unread", "topology_unread", "error_counters_rising", "baseline_not_compared")


def told(run):
    return [(entry["code"], entry["severity"]) for entry in run.report["findings"] if entry["code"] in OF_THE_SUBNET]


def counters_test(run):
    return next(test for test in run.report["tests"] if test["test"] == "counters")


@pytest.mark.parametrize(("tool", "code"), [("ibnetdiscover", "topology_unread"), ("perfquery", "counters_unread")])
def test_a_subnet_that_was_not_read_is_a_warning_that_can_be_waived(working, tool, code):
    working.fail("node1", "command", command=tool)
    run = working.verify(WITH_STANDBY).passed()
    assert (told(run), run.findings("warning")) == ([(code, "warning")], {(code, None)})
    assert "passed" not in [test["status"] for test in run.report["tests"] if test["test"] == "counters"]
    assert not (working.output / "counters-default.json").exists()
    findings = working.verify(WITH_STANDBY, verify={"waivers": [code]}).report["findings"]
    assert [entry["waived"] for entry in findings if entry["code"] == code] == [True]


def test_virtual_functions_get_only_a_note(tmp_path):
    cluster = Cluster(tmp_path, {"node1": catalogue.CLOUD_TENANT, "node2": catalogue.CLOUD_TENANT})
    cluster.start_switch_manager()
    assert told(cluster.provision(UNDER_A_SWITCH).verify(UNDER_A_SWITCH)) == [("topology_unread", "info")]


def test_a_full_member_asks_and_not_a_limited_one_that_comes_first(bare):
    bare.start_switch_manager(partitions=f"Default=0x7fff, ipoib : ALL=limited, {guid(2)}=full, SELF=full;")
    members = {"members": "node2", "limited_members": "node1,node3"}
    model = {**UNDER_A_SWITCH, "fabric_networks": [{"name": "default", "subnet": "10.20.0.0/16", **members}]}
    run = bare.provision(model).verify(model)
    test = counters_test(run)
    assert (bare.host("node1").pkeys()[0], told(run)) == (0x7FFF, [])
    assert (test["host"], test["status"], test["detail"][:12]) == ("node2", "passed", "6 of 6 ports")


@pytest.mark.parametrize(
    ("switches", "expected"),
    [("full", [("error_counters_rising", "error")]), ("limited", [("counters_unread", "warning")])],
)
def test_a_limited_member_reads_the_switches_that_answer_it(bare, switches, expected):
    bare.start_switch_manager(partitions=f"Default=0x7fff, ipoib : ALL=limited, ALL_SWITCHES={switches}, SELF=full;")
    model = {
        **UNDER_A_SWITCH,
        "fabric_networks": [{"name": "default", "subnet": "10.20.0.0/16", "limited_members": "all"}],
    }
    bare.provision(model).set_port("node3", 1, noise=40)
    assert told(bare.verify(model)) == expected


def test_one_symbol_error_on_a_cable_of_the_run_is_no_finding(working):
    working.set_port("node3", 1, noise=1)
    assert working.verify(WITH_STANDBY).passed().findings("warning") == set()


def test_a_few_receive_errors_do_not_excuse_lost_packets(working):
    working.verify(WITH_STANDBY).passed()
    working.set_port("node3", 1, lossy=True, switch_counters={"PortRcvErrors": 30})
    run = working.verify(WITH_STANDBY)
    assert (run.findings(), told(run)) == ({("packets_lost", "node3")}, [("error_counters_rising", "warning")])


@pytest.mark.parametrize(("seconds", "expected"), [(0, {("error_counters_rising", "node3")}), (3600, set())])
def test_a_hosts_own_errors_are_judged_by_the_time_since_its_survey(working, monkeypatch, seconds, expected):
    sighting_of = surveying.sighting_of

    def some_time_ago(state, name, survey):
        if name == "node3":
            working.set_port("node3", 1, counters={"counters/symbol_error": 40})
        sighting = sighting_of(state, name, survey)
        return replace(sighting, seen_at=sighting.seen_at - seconds)

    monkeypatch.setattr(surveying, "sighting_of", some_time_ago)
    assert working.verify(WITH_STANDBY, verify="quick").findings("error", "warning") == expected
