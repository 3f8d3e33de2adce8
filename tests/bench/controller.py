"""The controller's cost at scale. No host is contacted."""

import os
import re
import sys
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path

import yaml
from fleet import models
from fleet.cluster import Cluster
from lab.places import PROJECT

from . import eight_rails
from .measuring import Row, cost, medians
from .replayed import Fleet, record_survey

SITE, VERIFY, PINGS = "fabricops.rdma.site", "fabricops.rdma.verify", "pings.json"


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


def cpu_rows(folder, survey):
    """A host's cost is the slope between two sizes, which leaves out what a run costs once."""
    few, many = Fleet(folder, 10, survey), Fleet(folder, 210, survey)
    runs = [partial(fleet.run, playbook) for playbook in (PINGS, SITE) for fleet in (few, many)]
    cpu = [run.cpu_seconds for run in medians(*runs)]
    pings, site = (cpu[1] - cpu[0]) / 200, (cpu[3] - cpu[2]) / 200
    measured = f"{site / pings:.2f} times ({site * 1000:.0f} ms against {pings * 1000:.0f} ms)"
    return [Row("controller CPU for a converged host, against two `ping` tasks", "1.3", measured, site / pings <= 1.3)]


def scaling_rows(folder, survey):
    """Ansible lists a play's hosts again for each host, so that not even two pings grow in step with the fleet."""
    fleets, rows = (Fleet(folder, 400, survey), Fleet(folder, 4000, survey)), []
    for name, playbook in {"`site`": SITE, "`verify`": VERIFY, "two `ping` tasks": PINGS}.items():
        small, large = (fleet.run(playbook) for fleet in fleets)
        ratio = large.seconds / small.seconds
        measured = f"{ratio:.1f} times ({small.seconds:.0f} s to {large.seconds:.0f} s); {large.megabytes:.0f} MB"
        target, met = ("", None) if playbook == PINGS else ("11 times; 1 GB", ratio <= 11 and large.megabytes < 1000)
        rows.append(Row(f"{name} from 400 to 4,000 hosts", target, measured, met))
    return rows


def all_pairs_rows(folder, survey):
    fleet = Fleet(folder, 512, survey)
    ring, pairs = fleet.run(VERIFY), fleet.run(VERIFY, "-e", '{"fabric_verify": {"all_pairs": true}}')
    ratio = pairs.cpu_seconds / ring.cpu_seconds
    measured = (
        f"{ratio:.1f} times ({pairs.cpu_seconds:.0f} s against {ring.cpu_seconds:.0f} s); {pairs.megabytes:.0f} MB"
    )
    return [Row("controller CPU of `verify` with `all_pairs` at 512 hosts, against without", "3", measured, ratio <= 3)]


def task_rows(folder):
    run = Cluster(folder / "bare", 3).play("site", models.WITH_STANDBY).passed()
    tasks = sum(map(int, re.search(r"^node3 +: ok=(\d+).*skipped=(\d+)", run.text, re.MULTILINE).groups()))
    return [Row("tasks for each host in a first `site`", "14", str(tasks), tasks <= 14)]


def execution_rows(folder):
    counts = []
    for size in (3, 6):
        hosts = dict.fromkeys((f"node{number}" for number in range(1, size + 1)), eight_rails.SHAPE)
        cluster = eight_rails.provisioned(folder / f"{size}-with-rails", hosts, eight_rails.MODEL)
        cluster.play("verify", eight_rails.MODEL, verify={"level": "full", "all_pairs": True}).passed()
        counts.append(max(Counter(event.host for event in cluster.events("execution")).values()))
    measure = "executions for each host in `verify`: 8 rails, `full`, `all_pairs`"
    return [Row(measure, "6", f"{counts[0]} at 3 hosts, {counts[1]} at 6", max(counts) <= 6)]


def topology_rows():
    if not os.environ.get("FABRIC_SAMPLES"):
        print("bench: FABRIC_SAMPLES is not set, so the large topology is not read")
        return []
    path = Path(os.environ["FABRIC_SAMPLES"], "topology/hdr_selene_compute.ibnetdiscover.gz")
    script = (
        f"from plugins.module_utils._fabric.topology import analysis, sources; analysis.analyse(sources.load('{path}'))"
    )
    (read,) = medians(partial(cost, [sys.executable, "-c", script], PROJECT))
    return [
        Row("reading and judging a topology of 5,007 nodes", "under 3 s", f"{read.seconds:.1f} s", read.seconds < 3)
    ]


def measure():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        rows = cpu_rows(folder, record_survey(folder)) + task_rows(folder) + execution_rows(folder)
        return rows + eight_rails.check_rows(folder) + plan_rows(folder) + topology_rows()


def measure_at_scale():
    with tempfile.TemporaryDirectory() as scratch:
        survey = record_survey(Path(scratch))
        return scaling_rows(scratch, survey) + all_pairs_rows(scratch, survey)
