"""The real programs read what the collection writes for them."""

import re
import shutil
from pathlib import Path

import pytest
from fleet.fake_host import FakeHost
from fleet.models import MODEL
from lab.chroots import Chroot
from lab.places import PROJECT
from scenario.playbooks import with_networks
from stand_ins import sysfs
from stand_ins.fat_tree import rail_optimized

from plugins.module_utils._core.converge import Transaction, converge
from plugins.module_utils._fabric.topology import slurm, sources
from plugins.module_utils._fabric.topology.graph import Graph
from plugins.module_utils._probes.standing_check import metrics
from plugins.module_utils._subjects import table
from plugins.module_utils._subjects.job_config.compare import NCCL_CONF
from plugins.module_utils._subjects.job_config.options import USUAL_UCX_CONF
from plugins.plugin_utils._model.building import build_plan
from plugins.plugin_utils._model.inventory import Inventory
from plugins.plugin_utils._report.zones import write_names

SLURM_CONF = """ClusterName=lab
SlurmctldHost=localhost(127.0.0.1)
AuthType=auth/none
CredType=cred/none
SlurmUser=root
StateSaveLocation=/tmp/{name}
SlurmctldPidFile=/tmp/{name}/pid
SelectType=select/cons_tres
TopologyPlugin=topology/tree
SlurmdTimeout=0
PartitionName=all Nodes=ALL
"""
# In a network of its own. Without an address besides 127.0.0.1, nothing resolves there.
SLURMCTLD = """ip link set lo up; ip address add 192.0.2.1/32 dev lo
for folder in /mnt/slurm/*; do
    export SLURM_CONF=$folder/slurm.conf; mkdir /tmp/${folder##*/}
    slurmctld -D -i > $folder/log 2>&1 &
    until grep -q 'Running as primary' $folder/log; do kill -0 $! || { cat $folder/log; exit 1; }; sleep 0.1; done
    scontrol show topology > $folder/shown
    kill -KILL $!; wait
done"""


@pytest.fixture(scope="module")
def readers(tmp_path_factory):
    with Chroot.made(tmp_path_factory.mktemp("readers")) as chroot:
        chroot.sh("apt-get install -y slurmctld slurm-client ucx-utils bind9-utils")
        yield chroot


def given_to_slurmctld(readers, captures):
    """Give, for each capture, its hosts, the log, and the switches as Slurm shows them."""
    shutil.rmtree(readers.shared / "slurm", ignore_errors=True)
    hosts = {}
    for path in captures:
        graph, folder = Graph(sources.load(str(path))), readers.shared / "slurm" / path.name
        names = set(slurm.described_hosts(graph).values())
        if tree := slurm.build_tree(graph, slurm.switches_by_host(graph, slurm.described_hosts(graph))):
            folder.mkdir(parents=True)
            nodes = "".join(f"NodeName={name} NodeAddr=127.0.0.1 Port={20000 + n}\n" for n, name in enumerate(names))
            (folder / "slurm.conf").write_text(nodes + SLURM_CONF.format(name=path.name))
            (folder / "topology.conf").write_text(slurm.as_conf(tree))
            hosts[folder] = names
    (readers.shared / "slurmctld.sh").write_text(SLURMCTLD)
    readers.sh("unshare --net sh -e /mnt/slurmctld.sh")
    for folder in hosts:
        log = (folder / "log").read_text()
        assert not re.search("Invalid hostnames|lack access|Multiple leaf|no switch can reach|fatal", log), log
    return {folder.name: (len(names), (folder / "shown").read_text()) for folder, names in hosts.items()}


def test_slurmctld_takes_a_fat_tree(readers, tmp_path):
    (tmp_path / "made").write_text(rail_optimized().text())
    assert "Level=1 LinkSpeed=1 Nodes=gpu[001-012]" in given_to_slurmctld(readers, [tmp_path / "made"])["made"][1]


def test_slurmctld_takes_every_real_capture(readers, samples):
    read = given_to_slurmctld(readers, sorted((samples / "topology").iterdir()))
    assert len(read) == 7  # The eighth has only factory descriptions.
    count, shown = read["hdr_selene_compute.ibnetdiscover.gz"]
    assert (count, len(re.findall("Level=0 .*luna", shown))) == (469, 25)


def test_ucx_takes_its_block_beside_a_sites_lines(readers, tmp_path):
    host = FakeHost(tmp_path)
    sysfs.add_card(host.root)
    host.put({"/sys/class/infiniband/mlx5_0/ports/1/pkeys/1": "0x8010"})
    host.write("/etc/ucx/ucx.conf", "UCX_NET_DEVICES=all\nUCX_TLS=rc\n[other]\n")
    for program in ("systemctl", "udevadm"):
        host.install(program)
    options, compare = table.prepare("job_config", {"libraries": ["ucx"], "pkey": "0x8010", "service_level": 3})
    converge(host, compare, options, Transaction())
    (readers.shared / "ucx.conf").write_text(host.read("/etc/ucx/ucx.conf"))
    shown = readers.sh("install -D /mnt/ucx.conf /etc/ucx/ucx.conf; ucx_info -c").splitlines()
    assert {"UCX_NET_DEVICES=mlx5_0:1", "UCX_TLS=rc", "UCX_RC_VERBS_PKEY=0x10", "UCX_RC_VERBS_SL=3"} <= set(shown)


def test_the_manuals_mounts_are_the_files_that_jobs_read(readers):
    section = (PROJECT / "docs/jobs.md").read_text().partition("### In containers")[2].partition("\n## ")[0]
    assert set(re.findall(r"/etc/(?!enroot|apptainer)[\w/]+\.conf", section)) == {NCCL_CONF, USUAL_UCX_CONF}
    (readers.shared / "ucx.conf").write_text("UCX_NET_DEVICES=mlx5_7:1\n")
    shown = readers.sh("rm -f /etc/ucx/ucx.conf; UCX_CONFIG_DIR=/mnt ucx_info -c")
    assert "UCX_NET_DEVICES=mlx5_7:1" in shown.splitlines()


def test_bind_takes_the_zones(readers):
    rails = {
        "name": "fast_rails",
        "subnet": "10.30.0.0/22",
        "subnet6": "fd00:30::/62",
        "rails": ["ib0", "ib1"],
        "pkey": 3,
    }
    model = with_networks(MODEL, rails, fabric_host_names={"pattern": "{host}-{network}{rail}"})
    inventory = Inventory(
        {"all": ["node1", "Node2.example.org"]}, lambda host: {**model, "fabric_host_number": host[4]}
    )
    write_names(str(readers.shared), build_plan(inventory).host_names)
    checked = readers.sh(
        "cd /mnt/names; for zone in *.zone; do named-checkzone -k fail -i local -D ${zone%.zone} $zone; done"
    )
    assert len(re.findall(r"IN (?:A|AAAA)\s", checked)) == len(re.findall(r"IN PTR\s", checked)) == 12
    assert re.search(r"2\.1\.30\.10\.in-addr\.arpa\.\s+3600 IN PTR\s+node2-fast-rails1\.ib\.internal\.", checked)


def test_promtool_takes_the_metrics_and_the_rules_fire(readers):
    every = metrics.Metrics()
    for name in metrics.HELP:
        every.add(name, 1, peer='a "b"\\\n')
    (readers.shared / "every.prom").write_text(every.text())
    for path in (PROJECT / "examples/prometheus/alerts.yml", Path(__file__).with_name("alerts_test.yml")):
        shutil.copy(path, readers.shared)
    assert "SUCCESS" in readers.sh("cd /mnt; promtool check metrics < every.prom; promtool test rules alerts_test.yml")
    used = re.findall(r"fabric_rdma_(\w+)", (readers.shared / "alerts.yml").read_text())
    assert set(used) <= set(metrics.HELP)
