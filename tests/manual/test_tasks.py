"""The manual's tasks, with its models and commands, on the simulated cluster."""

import shlex

import pytest
import yaml
from fleet import catalogue, mirror
from fleet.cluster import Cluster

from manual.pages import assert_quotes, blocks

PAGE = "tasks.md"
MODEL = yaml.safe_load(blocks(PAGE, "")[0][1])


class Reader:
    def __init__(self, cluster, heading):
        self.cluster, self.model, self.blocks = cluster, dict(MODEL), blocks(PAGE, heading)

    def edit_model(self):
        self.model.update(yaml.safe_load(self.take("yaml")))

    def take(self, language):
        assert self.blocks[0][0] == language
        return self.blocks.pop(0)[1]

    def run(self):
        _program, _option, _inventory, playbook, *arguments = shlex.split(self.take("sh"))
        run = self.cluster.play(playbook.removeprefix("fabricops.rdma."), self.model, *arguments)
        assert_quotes(self.take("text"), run.text)
        return run


@pytest.fixture
def working(tmp_path):
    return Cluster(tmp_path, 4).provision(MODEL)


def test_add_a_host(tmp_path):
    cluster = Cluster(tmp_path, 4)
    cluster.play("site", {**MODEL, "fabric_hosts": "all:!node4"}).passed()
    Reader(cluster, "Add a host").run().passed()
    assert cluster.reaches("node4", "10.21.0.3")


def test_add_a_tenant(working):
    reader = Reader(working, "Add a tenant")
    reader.edit_model()
    assert reader.run().pending("disruption")
    reader.run().passed()
    assert working.reaches("node3", "10.30.0.4") and not working.reaches("node3", "10.20.0.4")


def with_tenants(red, blue):
    shared, *tenants = yaml.safe_load(blocks(PAGE, "Take back a dead host")[0][1])["fabric_networks"]
    return {**MODEL, "fabric_networks": [shared, {**tenants[0], "tenant": red}, {**tenants[1], "tenant": blue}]}


def test_move_a_host_to_another_tenant(tmp_path):
    cluster = Cluster(tmp_path, 4).provision(with_tenants("node3,node4", []))
    reader = Reader(cluster, "Move a host to another tenant")
    reader.edit_model()
    reader.run().unchanged()
    assert cluster.host("node4").pkeys() == [0x7FFF, 0x8010]
    reader.run().passed()
    assert cluster.host("node4").pkeys() == [0x7FFF, 0x8011]


def test_take_back_a_dead_host(tmp_path):
    cluster = Cluster(tmp_path, 4).provision(with_tenants("node3", "node4"))
    cluster.power_off("node4")
    reader = Reader(cluster, "Take back a dead host")
    reader.edit_model()
    assert reader.run().findings() == {("host_unreachable", "node4")}
    cluster.power_on("node4")
    assert cluster.host("node4").pkeys() == [0x7FFF]


def test_swap_a_card(working):
    working.swap_card("node3", 1)
    assert not working.reaches("node3", "10.21.0.4")
    Reader(working, "Swap a card").run().passed()
    assert working.reaches("node3", "10.21.0.4")


def test_maintain_a_subnet_manager(working):
    reader = Reader(working, "Maintain a subnet manager")
    reader.run().passed()
    working.power_off("node1")
    reader.run().passed()
    working.power_on("node1")
    reader.run().passed()
    assert working.managers() == ["node1", "node2"]


def test_upgrade_the_stack(tmp_path):
    working = Cluster(tmp_path, {f"node{number}": catalogue.EL_9 for number in range(1, 5)}).provision(MODEL)
    reader = Reader(working, "Upgrade the stack")
    reader.edit_model()
    reader.model["fabric_stack_options"]["mirror"] = mirror.URL
    assert "install doca 3.2.3" in reader.run().passed().text
    assert all("doca-ofed" in host["packages"] for host in working.snapshot().values())


def test_update_the_kernel(tmp_path):
    working = Cluster(tmp_path, {f"node{number}": catalogue.EL_9 for number in range(1, 4)}).provision(MODEL)
    releases = {name: working.host(name).install_new_kernel() for name in working.names}
    Reader(working, "Update the kernel").run().passed()
    assert {name: working.host(name).kernel for name in working.names} == releases


def test_accept_a_new_cluster(working):
    reader = Reader(working, "Accept a new cluster")
    reader.edit_model()
    reader.run().passed()
    assert (working.output / "topology-default.json").exists()


def test_find_a_bad_cable(working):
    working.set_port("node3", 1, noise=37)
    Reader(working, "Find a bad cable").run().refused()
