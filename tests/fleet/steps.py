"""The steps of `verify`, `site` and `upgrade` in their playbooks' order, in this process."""

import json
import tempfile
from pathlib import Path
from unittest.mock import patch

from ansible.errors import AnsibleConnectionFailure
from scenario.playbooks import Run

from plugins.plugin_utils._model.inventory import Inventory
from plugins.plugin_utils._run import questions, recording
from plugins.plugin_utils._run.call import Call, failure_text
from plugins.plugin_utils._run.gate.orders import orders
from plugins.plugin_utils._run.gate.permits import decide
from plugins.plugin_utils._run.gate.sparing import witnesses
from plugins.plugin_utils._run.gate.upgrade import marked_as_updated
from plugins.plugin_utils._run.state import Failure, RunState
from plugins.plugin_utils._run.steps import surveying, trying
from plugins.plugin_utils._run.steps.table import run_step

from . import models
from .clock import Clock

TAGS = ("subnet_manager", "ipoib", "verify")


class Steps:
    """The model's `groups` has the hosts of each group, and `machines` the simulated host behind each name."""

    def __init__(self, cluster, model, limit=None):
        self.cluster, self.model, self.shown = cluster, model, []
        self.machines = model.get("machines", {name: name for name in cluster.names})
        self.names = [name for name in self.machines if limit is None or name in limit]
        self.clock = Clock()
        self.state = RunState(Path(tempfile.mkdtemp(dir=cluster.folder)))

    def variables_of(self, host):
        address = models.address(1, self.cluster.names.index(self.machines[host]) + 1)
        own = self.model.get("hosts", {}).get(host, {})
        return {"fabric_output_dir": str(self.cluster.output), "ansible_host": address, **self.model, **own}

    def execute(self, host, module, options):
        try:
            return self.cluster.host(self.machines[host]).execute(module, options)
        except AnsibleConnectionFailure as error:
            return {"unreachable": True, "msg": str(error)}

    def result_of(self, name, host, **arguments):
        groups = {"all": list(self.machines), **self.model.get("groups", {})}
        call = Call(
            state=self.state,
            arguments={"step": name, **arguments},
            host=host,
            batch=self.names,
            play_hosts=self.names,
            check_mode=False,
            forks=5,
            read_inventory=lambda _overrides: Inventory(groups, self.variables_of),
            execute=lambda module, options: self.execute(host, module, options),
            show=self.shown.append,
        )
        with patch.object(surveying, "time", self.clock), patch.object(trying, "time", self.clock):
            return run_step(call)

    def step(self, name, hosts=None, **arguments):
        """Without hosts, it is a step of the controller's."""
        for host in self.names[:1] if hosts is None else hosts:
            result = self.result_of(name, host, **arguments)
            assert not result.get("failed"), result

    def hosts_to_change(self, stage):
        return [host for batch in decide(self.state, stage).batches for host in batch]

    def run_module(self, stage, host, module):
        options = orders(self.state, stage, host)["modules"].get(module)
        if options is None:
            return {}
        recording.begin_attempt(self.state, stage, host, module)
        result = self.execute(host, module, options)
        recording.finish_attempts(self.state, stage, host, {module: result})
        if result.get("failed"):
            failure = Failure(stage, module, failure_text(result), "unready_networks" in result)
            recording.note_failure(self.state, host, failure)
        return result

    def change(self, host, stage, **arguments):
        result = self.result_of("change", host, stage=stage, **arguments)
        if result.get("failed"):
            recording.note_failure(self.state, host, Failure(stage, result["failed_module"], result["msg"]))
        return result

    def set_up(self, host):
        reboot_due = self.run_module("host", host, "rdma_stack").get("reboot_required", False)
        answer = self.change(host, "host", may_reboot=True, reboot_due=reboot_due)
        if answer["reboots"] and not answer.get("failed"):
            self.execute(host, "reboot", {})
            if questions.is_out_of_service(self.state, host):
                self.step("mark_host", [host], state="present")
            self.change(host, "host")
        self.step("survey", [host])

    def check_standbys(self, stage, host):
        for witness in witnesses(self.state, stage, host):
            self.check_standby(host, witness)

    def set_up_hosts(self):
        for batch in questions.batches_of(self.state, "host", "first"):
            self.step("forget_trial", [host for host in batch if questions.is_forgiven(self.state, host)])
            hosts = [host for host in batch if questions.goes_first(self.state, host)]
            self.step("begin_trial", hosts)
            for host in hosts:
                self.check_standbys("host", host)
                self.set_up(host)
            self.step("judge_trial", hosts)
        for batch in questions.batches_of(self.state, "host", "others"):
            for host in batch:
                self.set_up(host)

    def change_partitions(self):
        """Yields after each manager's turn."""
        self.step("change_ufm")
        for host in self.hosts_to_change("subnet_manager"):
            self.run_module("subnet_manager", host, "opensm")
            yield
        for host in self.hosts_to_change("realign"):
            self.step("survey", [host])
            self.check_standbys("realign", host)
            self.run_module("realign", host, "opensm")
        for host in self.hosts_to_change("join"):
            self.run_module("join", host, "opensm")
            yield
        self.step("finish_ufm")
        self.step("keep_ufm_ledger", [host for host in self.state.ufm_records if host in self.state.surveys])

    def check_standby(self, host, witness):
        machines = self.machines
        self.machines = {**machines, host: machines[witness]}  # The task is delegated.
        self.step("check_standby", [host], witness=witness)
        self.machines = machines

    def site(self, tags=TAGS):
        """Yields wherever another run could get in between."""
        self.step("start", playbook="site")
        self.step("survey", self.names)
        yield
        self.set_up_hosts()
        if "ipoib" in tags:
            self.step("note_interfaces_step")
        self.step("coordinate")
        yield
        if "subnet_manager" in tags:
            yield from self.change_partitions()
        yield
        if "ipoib" in tags:
            for host in self.hosts_to_change("ipoib"):
                self.run_module("ipoib", host, "ipoib")
        self.step("survey", self.names)
        if "verify" in tags:
            self.step("schedule_tests")
            self.step("run_tests", self.names, part="pings")

    def upgrade_host(self, host, update):
        self.check_standbys("upgrade", host)
        if questions.may_take_out_of_service(self.state, host):
            self.step("mark_host", [host], state="present")
        self.check_standbys("upgrade", host)
        if questions.may_go_ahead(self.state, host):
            update(self.cluster.host(host))
            self.step("note_turn", [host])
        if questions.update_tasks(self.state):
            self.check_standbys("upgrade", host)
        self.run_module("upgrade", host, "rdma_stack")
        self.step("survey", [host])
        self.step("write_lnet_for_the_reboot", [host])
        self.set_up(host)
        self.set_up(host)
        self.run_module("subnet_manager", host, "opensm")
        self.run_module("ipoib", host, "ipoib")
        self.change(host, "consumers")
        self.step("survey", [host])

    def upgrade(self, update):
        """`update` stands for the site's drain and update tasks, and gets each host. No card is flashed."""
        self.step("start", playbook="upgrade")
        self.step("survey", self.names)
        self.step("choose_batches")
        for batch in decide(self.state, "upgrade").batches:
            self.step("begin_batch")
            for host in batch:
                self.upgrade_host(host, update)
            self.step("schedule_batch")
            self.step("run_tests", batch, part="pings")
            self.step("judge_batch")
            if not questions.may_resume(self.state):
                break
            self.step("mark_host", batch, state="absent")
            self.step("judge_resume")
        self.step("forget_update", marked_as_updated(self.state))
        self.step("schedule_tests")
        self.step("run_tests", self.names, part="pings")

    def report(self):
        self.step("report")
        report = json.loads((Path(self.state.plan.output_dir) / f"{self.state.run.playbook}.json").read_text())
        return Run(2 if report["verdict"] == "failed" else 0, "\n".join(self.shown), report)


def verify(cluster, model, limit=None):
    steps = Steps(cluster, model, limit)
    steps.step("start", playbook="verify")
    steps.step("survey", steps.names)
    steps.step("schedule_tests")
    for part in ("pings", "clients", "finish"):
        steps.step("run_tests", steps.names, part=part)
    return steps.report()


def with_variables(model, variables):
    return {**model, **{f"fabric_{name}": value for name, value in variables.items()}}


def site(cluster, model, limit=None, tags=TAGS, **variables):
    """Keywords become fabric_ variables."""
    steps = Steps(cluster, with_variables(model, variables), limit)
    list(steps.site(tags))
    return steps.report()


def upgrade(cluster, model, limit=None, update=lambda _host: None, **variables):
    """Give the run, and the hosts that it drained."""
    steps = Steps(cluster, with_variables(model, variables), limit)
    steps.upgrade(update)
    drained = [name for batch in steps.state.upgrade.batches for name in batch]
    return steps.report(), [name for name in drained if steps.state.hosts[name].has_had_its_turn]
