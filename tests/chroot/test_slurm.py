"""Real slurmctld and slurmd run the standing check on a made-up /sys, and read topology.yaml."""

import contextlib
import re
import shutil
from pathlib import Path

import pytest
from fetched import debian
from stand_ins import sysfs
from stand_ins.fat_tree import rail_optimized

from plugins.module_utils._fabric.topology import slurm, sources
from plugins.module_utils._fabric.topology.graph import Graph

pytestmark = pytest.mark.long
STABLE = "trixie"  # Slurm 24.11
NEWEST = "forky"  # topology.yaml came with 25.05, and START_ONLY later.
SLURM_CONF = """ClusterName=lab
SlurmctldHost=node1(127.0.0.1)
AuthType=auth/none
CredType=cred/none
SlurmUser=root
StateSaveLocation=/tmp
SelectType=select/cons_tres
ProctrackType=proctrack/pgid
SlurmdParameters=config_overrides
SlurmdTimeout=0
PartitionName=all Nodes=ALL
"""
CHECKED_NODE = "NodeName=node1 NodeAddr=127.0.0.1\nHealthCheckProgram=/usr/local/sbin/fabric-health-check\n"
NO_LINK = "fabricops.rdma: no_link on mlx5_0:1: the port is Down (polling)"


@pytest.fixture
def with_slurm(tmp_path):
    with contextlib.ExitStack() as made:

        def make(suite):
            tree = debian.tree(suite, ["slurmctld", "slurmd", "slurm-client", "python3", "iproute2", "mount"])
            return made.enter_context(debian.FetchedChroot.of(tree, tmp_path / suite))

        yield make


@pytest.fixture
def checked_node(with_slurm, converge):
    def make(suite):
        node = with_slurm(suite)
        sysfs.add_card(node.shared / "card")
        node.sh("cp -a /mnt/card/sys /")
        network = {"name": "verbs", "has_interface": False, "port": "mlx5_0"}
        converge(node, "health_check", run_from=["slurm"], drain=True, networks=[network])
        return node

    return make


def under_slurm(node, conf, script):
    """Give the lines that the script prints. It can use the functions of slurm_node.sh."""
    (node.shared / "slurm.conf").write_text(SLURM_CONF + conf)
    shutil.copy(Path(__file__).with_name("slurm_node.sh"), node.shared)
    (node.shared / "script.sh").write_text(f". /mnt/slurm_node.sh\n{script}")
    return node.sh("unshare --net --uts sh -e /mnt/script.sh").splitlines()


def test_slurmds_regular_check_drains_and_resumes_the_node_whatever_reason_it_last_had(checked_node):
    script = """start_slurmd; await_state idle
        scontrol update NodeName=node1 State=DRAIN Reason=memory; scontrol update NodeName=node1 State=RESUME
        for time in first second; do
            await_state idle; pull_cable; await_state drained; reason; plug_cable
        done
        await_state idle"""
    reasons = under_slurm(checked_node(STABLE), f"{CHECKED_NODE}HealthCheckInterval=3", script)
    assert reasons == [NO_LINK, NO_LINK]


@pytest.mark.parametrize(
    ("suite", "only_at_the_start"), [(STABLE, "HealthCheckInterval=36000"), (NEWEST, "HealthCheckNodeState=START_ONLY")]
)
def test_a_fault_at_slurmds_only_check_drains_the_node_after_the_grace(checked_node, suite, only_at_the_start):
    script = """set_uptime 40; pull_cable; start_slurmd; await_state idle
        set_uptime 340; await_state drained; reason
        plug_cable; await_state idle
        await '! grep -qs "follow-u[p]" /proc/[0-9]*/cmdline'"""
    assert under_slurm(checked_node(suite), CHECKED_NODE + only_at_the_start, script) == [NO_LINK]


def assert_slurm_shows_the_tree(node, capture):
    graph = Graph(sources.load(str(capture)))
    hosts = slurm.described_hosts(graph)
    tree = slurm.build_tree(graph, slurm.switches_by_host(graph, hosts))
    (node.shared / "topology.yaml").write_text(slurm.as_yaml(tree))
    node.sh("install -D /mnt/topology.yaml /etc/slurm/topology.yaml; rm -rf /tmp/*")
    names = sorted(set(hosts.values()))
    nodes = "".join(f"NodeName={name} NodeAddr=127.0.0.1 Port={20000 + n}\n" for n, name in enumerate(names))
    shown = "\n".join(under_slurm(node, nodes, "scontrol show topology fabric"))
    assert sorted(re.findall(r"SwitchName=(\S+)", shown)) == sorted(switch.name for switch in tree)
    leaves = ",".join(re.findall(r"Level=0 .*Nodes=(\S+)", shown))
    assert sorted(under_slurm(node, nodes, f"scontrol show hostnames '{leaves}'")) == names
    log = (node.shared / "slurmctld.log").read_text()
    assert not re.search("Invalid hostnames|lack access|Multiple leaf|no switch can reach|fatal", log), log


def test_slurmctld_reads_a_fat_tree_from_topology_yaml(with_slurm, tmp_path):
    (tmp_path / "made").write_text(rail_optimized().text())
    assert_slurm_shows_the_tree(with_slurm(NEWEST), tmp_path / "made")


def test_slurmctld_reads_a_real_clusters_tree_from_topology_yaml(with_slurm, samples):
    assert_slurm_shows_the_tree(with_slurm(NEWEST), samples / "topology/hdr_selene_compute.ibnetdiscover.gz")
