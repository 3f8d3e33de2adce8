"""tests/chroot/test_readers.py gives these files to the real slurmctld."""

import random

import pytest
import yaml
from stand_ins.fat_tree import rail_optimized

from plugins.module_utils._fabric.topology import ibnetdiscover, slurm
from plugins.module_utils._fabric.topology.graph import Graph


def tree_of(text):
    graph = Graph(ibnetdiscover.parse(text, "text"))
    return slurm.build_tree(graph, slurm.switches_by_host(graph, slurm.described_hosts(graph)))


def test_rail_leaves_are_merged_under_one_root_whatever_the_order_of_discovery():
    records = rail_optimized().text().split("\n\n")
    random.Random(1).shuffle(records)
    tree = tree_of("\n\n".join(records))
    assert slurm.as_conf(tree).splitlines() == [
        "SwitchName=leaf-0000000000a00000 Nodes=gpu[001-006]",
        "SwitchName=leaf-0000000000a00008 Nodes=gpu[007-012]",
        "SwitchName=tier2-0000000000a00000 Switches=leaf-0000000000a00000,leaf-0000000000a00008",
    ]
    (listed,) = yaml.safe_load(slurm.as_yaml(tree))
    assert listed["tree"]["switches"][0] == {"switch": "leaf-0000000000a00000", "nodes": "gpu[001-006]"}


@pytest.mark.parametrize(
    "description",
    [
        "Mellanox Technologies Aggregation Node",
        "MT4123 ConnectX6   Mellanox Technologies",
        "localhost mlx5_0",
        " HCA-1",
        "Intel Adapter",
        "a,b=c mlx5_0",
    ],
)
def test_a_description_that_names_no_host_gives_no_node(description):
    tree = rail_optimized()
    expected = tree_of(tree.text())
    tree.add_adapter(description, "leaf1-0")
    assert slurm.as_conf(tree_of(tree.text())) == slurm.as_conf(expected)
