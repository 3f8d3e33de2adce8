"""A simulated node with eight rails, and what its standing check costs as a process of its own."""

import contextlib
import io
import json
import re
import sys
from functools import partial

from fleet import catalogue, models, seams
from fleet.cluster import Cluster

from plugins.module_utils._probes.standing_check import main
from plugins.module_utils._subjects.health_check import program

from .measuring import Row, cost, medians

SHAPE = catalogue.Shape(cards=catalogue.RAILS)
MODEL = {
    **models.MODEL,
    "fabric_subnet_managers": [],
    "fabric_networks": [{"name": "rails", "subnet": "10.30.0.0/16", "rails": [f"{c.slot}.0" for c in catalogue.RAILS]}],
}
# The installed code, on the host's files. Each command is a real process, which prints what the stand-in answered.
LAUNCHER = """import json, sys
folder, root, answers, status = sys.argv[1:]
sys.path.insert(0, folder)
from fabricops_rdma._core.commands import run_process
from fabricops_rdma._core.host import Host
from fabricops_rdma._probes.standing_check.main import run
host = Host(root, lambda argv, timeout, *_rest: run_process(["cat"], timeout, json.loads(answers)[" ".join(argv)]))
code = run(host, [])
open(status, "w").write(open("/proc/self/status").read())
sys.exit(code)"""


def provisioned(folder, hosts, model):
    cluster = Cluster(folder, hosts)
    cluster.start_switch_manager()
    return cluster.provision(model)


def check_rows(folder):
    model = {**MODEL, "fabric_health_check": {"metrics_dir": "/var/lib/node_exporter"}}
    host, answers = provisioned(folder / "checked", {"node1": SHAPE}, model).host("node1"), {}
    stand_ins = host.runner

    def recording(argv, *rest):
        result = stand_ins(argv, *rest)
        answers[" ".join(argv)] = result.out
        return result

    host.runner = recording
    with host.awake(), seams.inside(host), contextlib.redirect_stdout(io.StringIO()) as printed:
        host.put({"/proc/uptime": "86400 0"})
        main.run(host, [])
    assert printed.getvalue() == "sound: 8 in use\n"
    (code,) = host.glob(f"{program.LIBRARY}/check-*")
    status = folder / "status"  # What wait4 reports includes the peak of this process, from which it is forked.
    argv = [sys.executable, "-IS", "-c", LAUNCHER, host.root + code, host.root, json.dumps(answers), status]
    (check,) = medians(partial(cost, argv, folder))
    megabytes = int(re.search(r"VmHWM:\s+(\d+)", status.read_text())[1]) / 1024
    measured, met = f"{check.cpu_seconds:.2f} s; {megabytes:.0f} MB", check.cpu_seconds < 0.5 and megabytes < 40
    return [Row("CPU and memory of the standing check, with 8 rails", "0.5 s; 40 MB", measured, met)]
