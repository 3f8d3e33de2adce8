"""verify's view of the cables: the subnet's counters, the baseline, and link quality."""

import json
import shutil

import pytest
from fleet.models import WITH_STANDBY

pytestmark = pytest.mark.long

NARROW = "100 Gb/sec (2X HDR)"


def only_error(run):
    (entry,) = [entry for entry in run.report["findings"] if entry["severity"] != "info"]
    return entry


def test_errors_that_only_the_switch_counts_name_the_host_and_the_cable(working):
    working.set_port("node3", 1, noise=40)
    entry = only_error(working.verify(WITH_STANDBY))
    assert (entry["code"], entry["host"], entry["port"]) == ("error_counters_rising", "node3", "ibp65s0:1")
    assert entry["evidence"].endswith('during the test, SymbolErrorCounter rose by 40 at "leaf1"')
    assert (working.output / "verify.html").read_text().count('class="cable bad"') == 1


def test_a_rise_between_two_runs_is_found_once_and_a_total_never(working):
    working.set_port("node2", 1, switch_counters={"SymbolErrorCounter": 9000})
    working.verify(WITH_STANDBY).passed()
    working.set_port("node2", 1, switch_counters={"SymbolErrorCounter": 9500})
    assert working.verify(WITH_STANDBY).findings() == {("error_counters_rising", "node2")}
    (working.output / "counters-default.json").write_text('{"version": 1, "ports"')
    tests = working.verify(WITH_STANDBY).passed().report["tests"]
    assert "is damaged" in next(test["detail"] for test in tests if test["test"] == "counters")


def test_a_narrow_link_names_its_switch_port_and_is_sound_once_the_baseline_has_it(working, tmp_path):
    working.set_port("node3", 1, rate=NARROW)
    entry = only_error(working.verify(WITH_STANDBY))
    assert entry["code"] == "link_width_degraded" and entry["evidence"].endswith("port 3")
    baseline = shutil.copy(working.output / "topology-default.json", tmp_path)
    assert working.verify(WITH_STANDBY, verify={"topology_baseline": baseline}).findings("error", "warning") == set()


def test_a_cable_plan_gives_the_list_for_the_rack(working, tmp_path):
    rows = [f"node{host},node{host} ibp65s0,leaf1,Port {port}" for host, port in ((1, 1), (2, 2), (3, 9))]
    (tmp_path / "plan.csv").write_text("\n".join(["StartDevice,StartPort,EndDevice,EndPort", *rows]))
    run = working.verify(WITH_STANDBY, verify={"topology_baseline": str(tmp_path / "plan.csv")})
    assert run.findings("error", "warning") == {("cable_moved", "node3")}
    assert (working.output / "recabling.txt").read_text() == f"{only_error(run)['evidence']}\n"
    working.verify(WITH_STANDBY)
    assert not (working.output / "recabling.txt").exists()


def test_a_baseline_that_could_not_be_compared_does_not_pass(working, tmp_path):
    working.verify(WITH_STANDBY)
    baseline = shutil.copy(working.output / "topology-default.json", tmp_path)
    working.fail("node1", "command", command="ibnetdiscover")
    assert working.verify(WITH_STANDBY, verify={"topology_baseline": baseline}).findings() == {
        ("baseline_not_compared", None)
    }


def test_a_damaged_baseline_is_refused_before_any_host_is_contacted(working, tmp_path):
    (tmp_path / "cut.json").write_text('{"version": 1, "switches": [{"guid"')
    run = working.play("verify", WITH_STANDBY, verify={"topology_baseline": str(tmp_path / "cut.json")})
    run.refused("fabric_verify.topology_baseline", "cut.json is cut off or damaged")
    assert working.events() == []


@pytest.mark.parametrize(("level", "expected"), [("standard", set()), ("full", {("bit_errors_high", "node2")})])
def test_the_bit_error_rate_is_read_at_full(working, level, expected):
    counters = {"Symbol BER": "2E-11", "Time Since Last Clear [Min]": "900.0"}
    answer = {"status": {"code": 0}, "result": {"output": {"Physical Counters and BER Info": counters}}}
    working.host("node2").install("mstlink", json.dumps(answer))
    assert working.verify(WITH_STANDBY, verify_level=level).findings() == expected
