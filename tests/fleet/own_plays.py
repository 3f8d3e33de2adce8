"""Plays of a user's own on the simulated cluster, with no model in the inventory."""

from .cluster import Cluster


def play(cluster, text, *arguments, **variables):
    """Each host has its `ib_address`, as the READMEs ask. The keywords are variables of all hosts."""
    path = cluster.folder / "own.yml"
    path.write_text(text)
    hosts = {name: {"ib_address": f"10.20.0.{number}/24"} for number, name in enumerate(cluster.names, 1)}
    run = cluster.play(path, {"hosts": hosts, **variables}, *arguments)
    assert "[DEPRECATION WARNING]" not in run.text.replace("[DEPRECATION WARNING]: Using a mapping for `action`", "")
    return run


def said(run):
    """The output on one line, since ansible-core 2.16 wraps its warnings."""
    return " ".join(run.text.split())


def converge(cluster, name, module, options=None):
    result = cluster.host(name).execute(module, options)
    assert not result.get("failed"), result


def with_drivers(folder, hosts=2):
    cluster = Cluster(folder, hosts)
    for name in cluster.names:
        converge(cluster, name, "rdma_stack")
        converge(cluster, name, "kernel_modules")
    cluster.forget_events()
    return cluster


def with_a_manager(folder, hosts=2):
    """On node1. All ports are in the partition 0x8002."""
    cluster = with_drivers(folder, hosts)
    storage = {"name": "storage", "pkey": "0x8002", "mtu": 4096, "members": ["ALL"]}
    converge(cluster, "node1", "opensm", {"instances": [{"port": "0000:41:00.0", "partitions": [storage]}]})
    cluster.forget_events()
    return cluster


def with_addresses(folder, hosts=2, prefix="10.20.0"):
    cluster = with_a_manager(folder, hosts)
    for number, name in enumerate(cluster.names, 1):
        converge(cluster, name, "ipoib", {"networks": [{"name": "ib", "addresses": [f"{prefix}.{number}/24"]}]})
    cluster.forget_events()
    return cluster
