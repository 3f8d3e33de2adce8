"""examples/site.yml, with one host of each kind."""

import pytest
import yaml
from fleet import catalogue, models
from fleet.cluster import Cluster
from lab.places import PROJECT
from stand_ins import ufm as stand_in

pytestmark = pytest.mark.long

SHAPES = {
    "heads": catalogue.CPU_NODE,
    "lustre": catalogue.STORAGE_SERVER,
    "gpu": catalogue.GPU_NODE,
    "cpu": catalogue.CPU_NODE,
}
GROUPS = {"heads": ["head1"], "lustre": ["oss1"], "gpu": ["gpu01"], "cpu": ["cpu001", "cpu101"]}
FILES = (
    "/etc/nccl.conf",
    "/etc/ucx/ucx.conf",
    "/etc/lnet.conf",
    "/etc/modprobe.d/fabricops-rdma-lnet.conf",
    "/etc/hosts",
)
TENANTS = {"red": ["gpu01", "cpu001"], "blue": ["cpu101"]}


@pytest.fixture
def cluster(tmp_path):
    return Cluster(tmp_path, {host: SHAPES[group] for group, hosts in GROUPS.items() for host in hosts})


@pytest.fixture
def ufm(tmp_path, cluster):
    def sweep(ufm):
        cluster.start_switch_manager("storage", partitions=ufm.partitions_conf("limited"))

    with stand_in.Ufm(tmp_path, sweep) as ufm:
        sweep(ufm)
        yield ufm


@pytest.fixture
def model(ufm):
    site = yaml.safe_load((PROJECT / "examples/site.yml").read_text())["all"]
    site["vars"]["fabric_planes"][1]["ufm"] = {"url": ufm.url, "token": stand_in.TOKEN, "ca_file": ufm.ca_file}
    site["vars"]["fabric_firmware"][0]["version"] = "20.39.1002"
    own = {host: site["children"][group]["vars"] for group, hosts in GROUPS.items() for host in hosts}
    return {**site["vars"], "hosts": own, "groups": {**GROUPS, **TENANTS}}


def own_lines(cluster, host, path):
    return [line for line in (cluster.host(host).read(path) or "").splitlines() if not line.startswith("#")]


def assert_each_kind_of_host_has_its_files(cluster):
    rails = ",".join(f"ibp{int(slot, 16)}s0:1" for slot in catalogue.RAIL_SLOTS)
    jobs = {"gpu01": (rails, "0x10", "ib-lustre"), "cpu001": ("ibp65s0:1", "0x10", "ib1.8002")}
    jobs["cpu101"] = ("ibp65s0:1", "0x11", "ib1.8002")
    for host in cluster.names:
        nccl, ucx, lnet, option, names = (own_lines(cluster, host, path) for path in FILES)
        devices, key, interface = jobs.get(host, (None, None, "ib-lustre" if host == "oss1" else "ib1.8002"))
        if devices:
            assert nccl == [
                f"NCCL_IB_HCA=={devices}",
                "NCCL_IB_PKEY=0",
                "NCCL_IB_SL=0",
                f"NCCL_SOCKET_IFNAME=={interface}",
            ]
            assert ucx == [f"UCX_NET_DEVICES={devices}", f"UCX_IB_PKEY={key}", "UCX_IB_SL=0"]
        else:
            assert nccl == ucx == []
        nets = [{"net type": "o2ib1", "local NI(s)": [{"interfaces": {0: interface}}]}]
        assert yaml.safe_load("\n".join(lnet)) == {"net": nets}
        assert option == [f'options lnet networks="o2ib1({interface})"']
        assert len(names) == 5 and "10.21.1.1 gpu01-ib0.ib.hpc.example.org gpu01-ib0" in names


def test_it_is_provisioned_left_alone_discovered_compared_and_torn_down(cluster, ufm, model):
    run = cluster.play("site", model, "-vvv", "--diff").passed()
    assert (run.report["pending"], run.findings("warning")) == ([], set())
    assert stand_in.TOKEN not in run.text + "".join(path.read_text() for path in cluster.output.rglob("*.*"))
    assert cluster.host("gpu01").addresses() == {"ib-lustre": ["10.21.1.1/16"]}
    assert cluster.host("cpu001").addresses() == {"ib1.8002": ["10.21.4.1/16"]}
    assert [cluster.host("gpu01").pkeys(port) for port in range(1, 9)] == [[0x8010, 0x7FFF]] * 8
    assert cluster.host("cpu101").pkeys() == [0x8011, 0x7FFF]
    assert all(cluster.reaches(host, "10.21.0.101") for host in ("gpu01", "cpu001"))
    assert not cluster.reaches("cpu101", "10.21.4.1")

    assert_each_kind_of_host_has_its_files(cluster)
    verified = cluster.play("verify", model).passed()
    assert verified.findings("warning") == set()
    assert verified.report["hosts"]["gpu01"]["gpudirect"]["gpus"][1]["nearest"] == ["ibp64s0"]
    assert (cluster.output / "topology.conf").read_text().split()[1] == "Nodes=cpu[001,101],gpu01,head1"

    ufm.writes.clear()
    cluster.play("site", model).unchanged()
    without_model = {"groups": model["groups"]}
    cluster.play("discover", without_model).unchanged()
    discovered = "".join(path.read_text() for path in (cluster.output / "discovered").rglob("*.yml"))
    assert "0x021b" not in discovered and "fabric_addresses" not in discovered
    cluster.play("site", without_model, "-i", cluster.output / "discovered").unchanged()

    ufm.add(0x2, models.guid(4, port=2), membership="full")
    assert cluster.play("drift", model).refused("cpu001").findings() == {("drift", None)}
    checked = cluster.play("site", model, "--check", "--diff", allow_disruption=True)
    assert f"+{models.guid(4, port=2)} limited" in checked.text
    assert ufm.writes == []

    cluster.play("teardown", model, allow_disruption=True).passed()
    assert ufm.partitions == {}
    assert [lines for host in cluster.names for path in FILES if (lines := own_lines(cluster, host, path))] == []
