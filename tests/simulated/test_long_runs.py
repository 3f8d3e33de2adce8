"""In a large fleet, a host's servers end long before its partner has its turn."""

from fleet.models import WITH_STANDBY

# Ansible loads it before its forks. Between the pings and the turns, hours pass and every lease ends.
HOURS_PASS = """
import os

from ansible.plugins.callback import CallbackBase
from ansible_collections.fabricops.rdma.plugins.plugin_utils._run.steps import testing
from fleet.host import SimulatedHost
from fleet.store import Store
from plugins.module_utils._probes.traffic import lease


class CallbackModule(CallbackBase):
    CALLBACK_VERSION, CALLBACK_TYPE, CALLBACK_NAME = 2.0, "aggregate", "hours_pass"

    def v2_playbook_on_task_start(self, task, is_conditional):
        if task.name != "Run the TCP and RDMA tests":
            return
        testing.RENEW_AFTER_S = -1
        for name in ("node1", "node2", "node3"):
            host = SimulatedHost(Store(os.environ["SIMULATED_CLUSTER"]), name)
            with host.awake():
                for pid, process in list(host.live.processes.items()):
                    if process.offer or process.argv[0] == "ibping":
                        del host.live.processes[pid]
                host.remove(lease.PATH)
"""


def verify_slowly(cluster, monkeypatch):
    (cluster.folder / "callbacks").mkdir()
    (cluster.folder / "callbacks/hours_pass.py").write_text(HOURS_PASS)
    monkeypatch.setenv("ANSIBLE_CALLBACK_PLUGINS", str(cluster.folder / "callbacks"))
    return cluster.play("verify", WITH_STANDBY)


def test_a_turn_brings_its_partners_servers_back(working, monkeypatch):
    before = {name: host["processes"] for name, host in working.snapshot().items()}
    run = verify_slowly(working, monkeypatch).passed()
    assert " -> node2" in run.text, run.text
    assert {test["status"] for test in run.report["tests"]} == {"passed"}
    assert {name: host["processes"] for name, host in working.snapshot().items()} == before


def test_a_partner_that_is_lost_meanwhile_is_blamed_alone(working, monkeypatch):
    working.fail("node3", "unreachable", at=3)  # After its survey and its pings.
    assert verify_slowly(working, monkeypatch).refused().findings() == {("host_unreachable", "node3")}
