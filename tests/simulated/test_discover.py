import yaml
from fleet import catalogue
from fleet.cluster import Cluster
from fleet.models import MODEL


def test_site_with_the_discovered_model_changes_nothing(working):
    before = working.snapshot()
    working.play("discover", {}).unchanged()
    assert sorted(path.name for path in (working.output / "discovered").rglob("*.yml")) == ["fabric.yml", "hosts.yml"]
    working.play("site", {}, "-i", working.output / "discovered").unchanged()
    assert working.snapshot() == before
    assert working.disruptions() == []


def test_a_rail_that_is_down_stays_in_the_model(tmp_path):
    cluster = Cluster(tmp_path, dict.fromkeys(("gpu1", "gpu2", "gpu3"), catalogue.GPU_NODE))
    model = {
        "fabric_subnet_managers": [],
        "fabric_networks": [{"name": "rails", "rails": "rails"}],
        "fabric_ports": {"rails": {"rate_gbps": 400, "count": 8}},
    }
    cluster.start_switch_manager()
    cluster.provision(model).pull_cable("gpu2", 4)
    assert "gpu2: ibp94s0:1 is down" in cluster.play("discover", {}).unchanged().text
    found = yaml.safe_load((tmp_path / "fabric-output/discovered/group_vars/all/fabric.yml").read_text())
    assert found["fabric_ports"] == {"default_ports": {"model": "ConnectX-7", "count": 8}}
    assert found["fabric_networks"] == [{"name": "default", "rails": "default_ports"}]


def test_a_tenant_on_rails_at_index_0_is_discovered_as_it_is(tmp_path):
    cluster = Cluster(tmp_path, dict.fromkeys(("node1", "node2"), catalogue.TWO_PORTS))
    red = {"name": "red", "pkey": 0x8010, "subnet": "10.30.0.0/16", "rails": "both", "partition_flags": {"indx0": 1}}
    model = {**MODEL, "fabric_networks": [red], "fabric_ports": {"both": {"model": "ConnectX-6", "count": 2}}}
    cluster.provision(model)
    assert "NOT IN THE MODEL" not in cluster.play("discover", {}).unchanged().text
    cluster.play("site", {}, "-i", cluster.output / "discovered").unchanged()
