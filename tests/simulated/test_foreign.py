"""What is not of the fabric, or not of this run, fails nothing and drains nothing. What is of it still does."""

import json
import shutil
from dataclasses import replace
from datetime import datetime, timezone

import pytest
from fleet import catalogue, other_devices, standing_check, steps
from fleet.cluster import Cluster
from fleet.models import WITH_STANDBY

from plugins.plugin_utils._model.max_down import MaxDown
from plugins.plugin_utils._report import jobs, slices
from plugins.plugin_utils._verify.down_hosts import Allowance

pytestmark = pytest.mark.long

WATCHED = {**WITH_STANDBY, "fabric_health_check": True}
ROCE = {"fabric_networks": [{"name": "roce", "type": "roce", "subnet": "10.96.0.0/12"}]}
BLACKLIST = "/etc/modprobe.d/site.conf"


def codes(run):
    return [entry["code"] for entry in run.report["findings"]]


def test_no_foreign_device_fails_a_playbook_or_the_standing_check(bare):
    for name in bare.names:
        bare.plug_in(name, other_devices.all_foreign() | other_devices.DEAD_INFINIBAND_CARD)
        bare.host(name).put({BLACKLIST: "blacklist ionic_rdma\nblacklist bnxt_re"})
    for playbook in ("site", "drift", "verify"):
        run = bare.play(playbook, WATCHED).passed()
        assert (run.findings("error", "warning"), run.report["pending"]) == (set(), [])
        assert {note["what"] for note in run.report["notes"]} <= {
            "0000:e6:00.0 gets no RDMA: this kernel has no mlx4_core."
        }
    assert "node[1-3]: 0000:e1:00.0: PCIe x4" in run.text
    assert not bare.host("node1").exists("/sys/module/ionic_rdma")
    assert standing_check.check(bare) == (0, "sound: 1 in use\n")


def two_gpus_on_rails(tmp_path, *, acs, rails):
    shape = catalogue.Shape(cards=catalogue.RAILS[:2], gpus=(catalogue.GPUS[0], replace(catalogue.GPUS[1], acs=acs)))
    network = {"name": "rails", "rails": [f"{card.slot}.0" for card in catalogue.RAILS[:rails]]}
    model = {"fabric_subnet_managers": ["node1"], "fabric_networks": [network]}
    return Cluster(tmp_path, dict.fromkeys(("node1", "node2"), shape)).provision(model), model


@pytest.mark.parametrize(("rails", "code"), [(1, "gpu_far_from_adapter"), (2, "gpu_traffic_through_cpu")])
def test_a_gpu_is_judged_by_its_way_to_the_fabrics_cards_alone(tmp_path, rails, code):
    cluster, model = two_gpus_on_rails(tmp_path, acs=True, rails=rails)
    assert {found for found in codes(cluster.verify(model).passed()) if found.startswith("gpu")} == {code}


def test_a_pulled_cable_does_not_move_a_gpu_away_from_its_card(tmp_path):
    cluster, model = two_gpus_on_rails(tmp_path, acs=False, rails=2)
    cluster.pull_cable("node2", 2)
    found = codes(cluster.verify(model))
    assert "no_link" in found and "gpu_far_from_adapter" not in found


def test_a_card_that_does_not_start_is_named_once_the_fabric_lacks_a_port(bare):
    bare.provision(WATCHED).remove_card("node3", 1)
    bare.plug_in("node3", other_devices.DEAD_INFINIBAND_CARD)
    run = bare.verify(WATCHED)
    assert ("adapter_without_driver", "node3") in run.findings()
    assert standing_check.check(bare)[0] == 1


def test_an_onboard_nic_does_not_stand_in_for_a_lost_infiniband_card(working):
    working.remove_card("node3", 1)
    working.plug_in("node3", other_devices.FOREIGN["an onboard NIC without its RDMA module"])
    assert working.verify(WITH_STANDBY).findings() == {("no_adapter", "node3")}


@pytest.mark.parametrize("model", [ROCE, {}], ids=["model", "no model"])
@pytest.mark.parametrize("has_a_front_end", [False, True])
def test_a_card_without_its_rdma_module_is_named_with_the_line_that_bars_it(tmp_path, model, has_a_front_end):
    front_end = catalogue.Card(cables=(None,), ethernet=True, routed_rail=50)
    shape = catalogue.Shape(cards=(front_end,)) if has_a_front_end else catalogue.NO_ADAPTER
    cluster = Cluster(tmp_path, {"node1": shape, "node2": shape})
    if has_a_front_end:
        cluster.provision({"fabric_networks": [], "fabric_subnet_managers": []})
    for name in cluster.names:
        cluster.plug_in(name, other_devices.pollara("0000:06:00.0", "benic1p1"))
        cluster.host(name).put({BLACKLIST: "blacklist ionic_rdma"})
    run = cluster.verify(model)
    assert run.findings() == {("module_not_loaded", "node1"), ("module_not_loaded", "node2")}, run.text
    assert "ionic_rdma is not loaded" in run.text and f"{BLACKLIST} blacklists ionic_rdma" in run.text
    result = cluster.host("node1").execute("kernel_modules", {})
    assert cluster.host("node1").exists("/sys/module/ionic_rdma")
    assert f"{BLACKLIST} blacklists ionic_rdma" in result["pending"][0]["what"]


def test_the_remedy_for_an_interface_that_another_tool_writes_is_not_to_run_site(tmp_path):
    cluster = Cluster(tmp_path, dict.fromkeys(("node1", "node2"), catalogue.ROUTED_ROCE)).provision(ROCE)
    run = steps.site(cluster, {"fabric_networks": [{**ROCE["fabric_networks"][0], "mtu": 9000}]})
    assert set(codes(run)) == {"mtu_mismatch"}
    assert "own network configuration" in run.text and "Run site" not in run.text


def test_drift_compares_an_interface_that_another_tool_writes_and_no_foreign_card(tmp_path):
    cluster = Cluster(tmp_path, dict.fromkeys(("node1", "node2"), catalogue.ROUTED_ROCE))
    cluster.plug_in("node2", other_devices.DEAD_INFINIBAND_CARD)
    assert cluster.provision(ROCE).play("drift", ROCE).passed().findings("error", "warning") == set()
    run = cluster.play("drift", {"fabric_networks": [{**ROCE["fabric_networks"][0], "mtu": 9000}]})
    assert (run.code, set(codes(run))) == (2, {"mtu_mismatch"})


def test_the_cable_of_a_host_outside_the_run_is_a_warning_and_its_name_is_not_in_the_report(working):
    working.set_port("node2", 1, noise=40)
    assert working.verify(WITH_STANDBY).findings() == {("error_counters_rising", "node2")}
    whole_tree = (working.output / "topology.conf").read_text()
    model = {**WITH_STANDBY, "groups": {"storage": ["node1", "node2"], "compute": ["node3"]}}
    run = steps.verify(working, model, limit=["node1", "node3"]).passed()
    assert codes(run) == ["foreign_cable"] and 'error_counters_rising at "leaf1"' in run.text
    assert run.report["test_counts"].get("failed") is None
    assert [ending for ending in ("html", "json") if "node2" in (working.output / f"verify.{ending}").read_text()] == []
    assert (working.output / "topology.conf").read_text() == whole_tree


@pytest.mark.parametrize(("noise", "expected"), [(40, "error_counters_rising"), (0, "foreign_cable")])
def test_a_merge_keeps_a_foreign_cable_only_if_its_own_slice_saw_nothing(working, noise, expected):
    working.set_port("node2", 1, noise=40)
    first = steps.verify(working, WITH_STANDBY, limit=["node1"])
    working.set_port("node2", 1, noise=noise)
    shutil.rmtree(working.output)
    second = steps.verify(working, WITH_STANDBY, limit=["node2", "node3"])
    parts = [slices.parse(json.dumps(run.report), str(number)) for number, run in enumerate((first, second))]
    occasion = jobs.Occasion(datetime.now(timezone.utc))
    merged = slices.merged(parts, working.names, occasion, [], Allowance(MaxDown(), 3, {}))
    assert [entry["code"] for entry in merged["findings"] if entry["severity"] != "info"] == [expected]


def test_a_baselines_cable_is_missed_by_its_own_hosts_run_alone(working, tmp_path):
    working.verify(WITH_STANDBY)
    baseline = shutil.copy(working.output / "topology-default.json", tmp_path)
    working.pull_cable("node3")
    model = {**WITH_STANDBY, "fabric_verify": {"topology_baseline": baseline}}
    assert codes(steps.verify(working, model, limit=["node1", "node2"]).passed()) == ["foreign_cable"]
    assert steps.verify(working, model).findings() == {("no_link", "node3")}


def test_a_noisy_cable_at_a_port_that_the_model_does_not_use_is_a_warning(tmp_path):
    model = {"fabric_subnet_managers": [], "fabric_networks": [{"name": "rails", "rails": ["0000:41:00.0"]}]}
    cluster = Cluster(tmp_path, dict.fromkeys(("node1", "node2"), catalogue.TWO_PORTS))
    cluster.start_switch_manager()
    cluster.provision(model).set_port("node2", 2, noise=40)
    assert cluster.verify(model).passed().findings("warning") == {("foreign_cable", "node2")}
