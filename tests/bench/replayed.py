"""A fleet of any size for the connection `replaying`."""

import json
import os
from pathlib import Path

from fleet import models, reports
from fleet.cluster import Cluster
from lab.places import PROJECT

from plugins.module_utils._fabric.topology.graph import Graph
from plugins.module_utils._fabric.topology.readings import key_of

from .measuring import cost
from .replies import RECORDED_NUMBER

MODEL = {**models.MODEL, "fabric_subnet_managers": []}
PARTITIONS = "Default=0x7fff, ipoib : ALL=full;\nstorage=0x0002, ipoib, mtu=5 : ALL=full;"
TWO_PINGS = [{"hosts": "all", "gather_facts": False, "become": True, "tasks": [{"ping": None}, {"ping": None}]}]
CONNECTION = {"ansible_connection": "replaying", "ansible_python_interpreter": "/usr/bin/python3"}


def record_survey(folder):
    """From a host of the simulated cluster that site has provisioned."""
    cluster = Cluster(folder / "recorded", RECORDED_NUMBER)
    cluster.start_switch_manager(partitions=PARTITIONS)
    cluster.provision(MODEL).play("site", MODEL).unchanged()
    options = next(event.options for event in cluster.events("execution") if event.host == cluster.names[-1])
    survey = cluster.host(cluster.names[-1]).execute("drift_info", options)
    survey["health"]["neighbour_limits"] = dict.fromkeys(survey["health"]["neighbour_limits"], 2**16)
    return survey


class Fleet:
    def __init__(self, folder, size, survey):
        self.folder = Path(folder, f"{size}-hosts")
        (self.folder / "group_vars").mkdir(parents=True)
        hosts = {f"node{n}": {"ansible_host": models.address(1, n), "replayed_number": n} for n in range(1, size + 1)}
        topology = reports.topology(size, "", narrow=None)
        counters = {
            "version": 1,
            "read_at": 0,
            "ports": {key_of(end): {} for end in Graph(topology).link_at},
            "full": {},
        }
        for name, content in {
            "hosts.json": {"all": {"hosts": hosts}},
            "group_vars/all.json": {**CONNECTION, **MODEL},
            "pings.json": TWO_PINGS,
            "survey.json": survey,
            "subnet.json": {"topology": topology, "counters": counters},
        }.items():
            (self.folder / name).write_text(json.dumps(content))

    def environment(self):
        return {
            **os.environ,
            "REPLAYED_FLEET": str(self.folder),
            "PYTHONPATH": str(PROJECT / "tests"),
            "ANSIBLE_CONNECTION_PLUGINS": str(PROJECT / "tests/bench/connection_plugins"),
        }

    def run(self, playbook, *arguments):
        return cost(["ansible-playbook", "-i", "hosts.json", playbook, *arguments], self.folder, self.environment())
