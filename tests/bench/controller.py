"""The controller's cost at scale. No host is contacted."""

import os
import sys
import tempfile
from functools import partial
from pathlib import Path

import yaml
from fleet import models
from fleet.cluster import Cluster
from lab.places import PROJECT

from .measuring import Row, cost, medians


def plan_rows(folder):
    networks = [
        {"name": f"net{n}", "pkey": 0x8001 + n, "subnet": f"10.{20 + n}.0.0/16", "members": "all"} for n in range(8)
    ]
    (folder / "inventory/group_vars").mkdir(parents=True)
    hosts = {f"node{number}": {"ansible_host": models.address(1, number)} for number in range(1, 4001)}
    (folder / "inventory/hosts.yml").write_text(yaml.safe_dump({"all": {"hosts": hosts}}))
    (folder / "inventory/group_vars/all.yml").write_text(yaml.safe_dump({**models.MODEL, "fabric_networks": networks}))
    listing, plan = medians(
        partial(cost, ["ansible-inventory", "-i", "inventory", "--list"], folder),
        partial(cost, ["ansible-playbook", "-i", "inventory", "fabricops.rdma.plan"], folder),
    )
    ratio = plan.seconds / listing.seconds
    measured = f"{ratio:.1f} times ({plan.seconds:.1f} s against {listing.seconds:.1f} s); {plan.megabytes:.0f} MB"
    target = "at most 3 times `ansible-inventory --list`; under 1 GB"
    return [Row("`plan` for 4,000 hosts and 8 networks", target, measured, ratio <= 3 and plan.megabytes < 1000)]


def scaling_rows(folder):
    def converged_site(size):
        cluster = Cluster(folder / f"{size}-hosts", size).provision(models.MODEL)
        argv, env = cluster.command("site", models.MODEL)
        return partial(cost, argv, cluster.folder, env)

    small, large = medians(converged_site(100), converged_site(1000))
    time, memory = large.seconds / small.seconds, large.megabytes / small.megabytes
    measured = f"time {time:.1f} times ({small.seconds:.0f} s to {large.seconds:.0f} s); "
    measured += f"memory {memory:.1f} times ({small.megabytes:.0f} MB to {large.megabytes:.0f} MB)"
    return [
        Row(
            "`site` on the simulated cluster, 100 to 1,000 hosts", "at most 12 times", measured, max(time, memory) <= 12
        )
    ]


def topology_rows():
    if not os.environ.get("FABRIC_SAMPLES"):
        print("bench: FABRIC_SAMPLES is not set, so the large topology is not read")
        return []
    path = Path(os.environ["FABRIC_SAMPLES"], "topology/hdr_selene_compute.ibnetdiscover.gz")
    script = f"from plugins.module_utils._topology import analysis, sources; analysis.analyse(sources.load('{path}'))"
    (read,) = medians(partial(cost, [sys.executable, "-c", script], PROJECT))
    return [
        Row("reading and judging a topology of 5,007 nodes", "under 3 s", f"{read.seconds:.1f} s", read.seconds < 3)
    ]


def measure():
    with tempfile.TemporaryDirectory() as scratch:
        return plan_rows(Path(scratch)) + scaling_rows(Path(scratch)) + topology_rows()
