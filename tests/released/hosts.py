"""The simulated hosts on which a release is recorded, and on which what it stored is put back."""

import json

from fleet import catalogue, seams
from fleet.cluster import Cluster

from plugins.module_utils._probes.standing_check import main


def cluster_of(folder, count):
    return Cluster(folder, {f"node{number}": catalogue.TWO_PORTS for number in range(1, count + 1)})


def with_packages_alone(cluster, name, runs_opensm):
    host = cluster.host(name)
    assert not host.execute("rdma_stack", {}).get("failed")
    if runs_opensm:
        host.run(["apt-get", "--yes", "install", "opensm"])
    return host


def restored_cluster(folder, release):
    """Hosts that have their packages and the release's files, and have booted with them."""
    stored = json.loads((release / "hosts.json").read_text())
    cluster = cluster_of(folder, len(stored))
    for name, files in stored.items():
        host = with_packages_alone(cluster, name, "/etc/opensm/opensm.conf" in files)
        for path, entry in files.items():
            if "link" in entry:
                host.symlink(path, entry["link"])
            else:
                host.remove(path)
                host.write(path, entry["text"], int(entry["mode"], 8))
        cluster.reboot(name)
    cluster.forget_events()
    return cluster


def run_standing_check(host):
    """Its exit code."""
    with host.awake(), seams.inside(host):
        host.put({"/proc/uptime": "86400 0"})
        return main.run(host, ["--no-drain"])
