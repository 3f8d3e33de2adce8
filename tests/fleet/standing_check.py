"""The standing check, run on a simulated host."""

import contextlib
import io

from plugins.module_utils._core.commands import Result
from plugins.module_utils._probes.standing_check import main

from . import seams


def sinfo_line(node, reason):
    return f"{node}|{'idle' if reason == 'none' else 'drained'}|{reason}\n"


class Slurm:
    """sinfo and scontrol, for a cluster of 20 nodes."""

    def __init__(self):
        self.reasons, self.calls = {f"node{number}": "none" for number in range(1, 21)}, 0

    def sinfo(self, argv):
        self.calls += 1
        chosen = [argv[-1].removeprefix("--nodes=")] if argv[-1].startswith("--nodes=") else self.reasons
        return Result(argv, 0, "".join(sinfo_line(node, self.reasons[node]) for node in chosen))

    def scontrol(self, argv):
        given = dict(word.split("=", 1) for word in argv[2:])
        self.reasons[given["NodeName"]] = given["Reason"] if given["State"] == "DRAIN" else "none"
        return Result(argv, 0, "")

    @property
    def drained(self):
        return {node: reason for node, reason in self.reasons.items() if reason != "none"}


def check(cluster, name="node3", *arguments, uptime=None, slurm=None):
    """Give its exit code, and what it printed."""
    host, printed, slurm = cluster.host(name), io.StringIO(), slurm or Slurm()
    host.answers.update(sinfo=slurm.sinfo, scontrol=slurm.scontrol)
    with host.awake(), seams.inside(host), contextlib.redirect_stdout(printed):
        host.put({"/proc/uptime": f"{uptime or 86400} 0"})
        return main.run(host, list(arguments)), printed.getvalue()
