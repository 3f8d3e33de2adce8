"""examples/site.yml, with one host of each kind."""

import yaml
from fleet import catalogue
from fleet.cluster import Cluster
from lab.places import PROJECT

SHAPES = {
    "heads": catalogue.CPU_NODE,
    "lustre": catalogue.STORAGE_SERVER,
    "gpu": catalogue.GPU_NODE,
    "cpu": catalogue.CPU_NODE,
}
GROUPS = {"heads": ["head1"], "lustre": ["oss1"], "gpu": ["gpu01"], "cpu": ["cpu001", "cpu101"]}
TENANTS = {"red": ["gpu01", "cpu001"], "blue": ["cpu101"]}


def test_it_is_provisioned_and_then_left_alone(tmp_path):
    site = yaml.safe_load((PROJECT / "examples/site.yml").read_text())["all"]
    own = {host: site["children"][group]["vars"] for group, hosts in GROUPS.items() for host in hosts}
    model = {**site["vars"], "hosts": own, "groups": {**GROUPS, **TENANTS}}
    cluster = Cluster(tmp_path, {host: SHAPES[group] for group, hosts in GROUPS.items() for host in hosts})

    run = cluster.play("site", model).passed()
    assert run.report["pending"] == []
    assert cluster.host("gpu01").addresses() == {"ib-lustre": ["10.21.1.1/16"]}
    assert cluster.host("cpu001").addresses() == {"ib1": ["10.21.4.1/16"]}
    assert [cluster.host("gpu01").pkeys(port) for port in range(1, 9)] == [[0x8010, 0x7FFF]] * 8
    assert cluster.host("cpu101").pkeys() == [0x8011, 0x7FFF]
    assert all(cluster.reaches(host, "10.21.0.101") for host in ("gpu01", "cpu001"))
    cluster.play("site", model).unchanged()
