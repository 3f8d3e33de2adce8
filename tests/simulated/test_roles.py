"""The roles in a play of one's own."""

import pytest
import yaml
from fleet.models import WITH_STANDBY


def play_role(cluster, hosts, role, *arguments):
    path = cluster.folder / "own.yml"
    path.write_text(yaml.safe_dump([{"hosts": hosts, "gather_facts": False, "roles": [role]}]))
    return cluster.play(path, WITH_STANDBY, *arguments)


@pytest.mark.parametrize(
    ("extra", "runs"),
    [("rdma_host_memlock=false", False), ("rdma_host_memlock=true", True), ("{rdma_host_memlock: null}", False)],
)
def test_a_variable_from_the_command_line(working, extra, runs):
    play_role(working, "node3", "fabricops.rdma.rdma_host", "-e", extra).passed()
    assert ("memlock" in [event.name for event in working.events("execution")]) == runs


def test_the_verify_role_tests_the_plays_hosts_and_fails_one_that_it_cannot_read(working):
    working.fail("node1", "error")
    run = play_role(working, "all:!node2", {"role": "fabricops.rdma.rdma_verify", "rdma_verify_level": "quick"})
    assert (list(run.refused().report["hosts"]), run.findings()) == (["node1", "node3"], {("step_failed", "node1")})
