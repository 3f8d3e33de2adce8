"""Running the collection's playbooks against the lab, as a user does."""

import copy
import json
import os
import re
import subprocess
import sysconfig
from dataclasses import dataclass

import yaml
from lab import places

OUTPUT = places.RUN / "fabric-output"
MITOGEN = {
    "ANSIBLE_STRATEGY": "mitogen_linear",
    "ANSIBLE_STRATEGY_PLUGINS": sysconfig.get_path("purelib") + "/ansible_mitogen/plugins/strategy",
}


def deprecations(text):
    """Ansible's warnings. It does not say whose code they are about, so all count but one of its own."""
    found = re.findall(r"\[DEPRECATION WARNING\].*", text)
    return [line for line in found if "Using a mapping for `action`" not in line]  # 2.16 checks any role's options so.


def example_model():
    return yaml.safe_load((places.PROJECT / "examples/lab.yml").read_text())


def with_networks(model, *networks, **variables):
    """A copy of the model in which these networks are added, or have these keys changed."""
    changed = {**copy.deepcopy(model), **variables}
    by_name = {network["name"]: network for network in changed["fabric_networks"]}
    for network in networks:
        by_name[network["name"]] = {**by_name.get(network["name"], {}), **network}
    return {**changed, "fabric_networks": list(by_name.values())}


@dataclass
class Run:
    code: int
    text: str
    report: dict

    @property
    def changed(self):
        counts = re.findall(r"^(\S+)\s+: ok=\d+\s+changed=(\d+)", self.text, re.MULTILINE)
        assert counts, self.text
        return {host for host, count in counts if int(count)}

    def findings(self, *severities):
        return {(f["code"], f["host"]) for f in self.report["findings"] if f["severity"] in (severities or ["error"])}

    def pending(self, needs):
        return " ".join(entry["what"] for entry in self.report["pending"] if entry["needs"] == needs)

    def passed(self):
        assert self.code == 0, self.text[-6000:]
        return self

    def unchanged(self):
        assert not self.passed().changed, self.text[-6000:]
        return self

    def refused(self, *words):
        assert self.code != 0, self.text[-6000:]
        for word in words:
            assert word in self.text, self.text[-6000:]
        return self


def set_model(model):
    """The key `hosts` holds variables by host."""
    variables = dict(model or {})
    for path in places.INVENTORY.glob("*_vars/**/*.yml"):
        path.unlink()
    files = {f"host_vars/{host}.yml": own for host, own in variables.pop("hosts", {}).items()}
    for name, content in {**files, "group_vars/all/fabric.yml": variables}.items():
        (places.INVENTORY / name).parent.mkdir(parents=True, exist_ok=True)
        (places.INVENTORY / name).write_text(yaml.safe_dump(content))


def start(playbook, *arguments, inventory=places.INVENTORY, **variables):
    extra = {f"fabric_{name}": value for name, value in {"output_dir": str(OUTPUT), **variables}.items()}
    name = playbook if "/" in playbook else f"fabricops.rdma.{playbook}"
    argv = ["ansible-playbook", "-i", inventory, name, "-e", json.dumps(extra), *arguments]
    (OUTPUT / f"{playbook.rpartition('/')[2]}.json").unlink(missing_ok=True)
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    env = {**os.environ, "ANSIBLE_FORCE_COLOR": "0"}  # Molecule turns it on.
    return subprocess.Popen(argv, cwd=places.RUN, env=env, text=True, start_new_session=True, **streams)


def play(playbook, model, *arguments, **variables):
    """Keyword arguments become fabric_ variables on the command line."""
    set_model(model)
    process = start(playbook, *arguments, **variables)
    text = process.communicate()[0]
    with (places.RUN / "playbooks.log").open("a") as log:
        log.write(f"\n=== {playbook} {arguments} {variables}\n{text}")
    if "ANSIBLE_STRATEGY" not in os.environ:  # Mitogen brings its own.
        assert deprecations(text) == []
    report = OUTPUT / f"{playbook}.json"
    return Run(process.returncode, text, json.loads(report.read_text()) if report.exists() else {})


def converge(model, *arguments, **variables):
    """Run site, and again to see that nothing is left to do."""
    run = play("site", model, *arguments, **variables).passed()
    play("site", model, *arguments, **variables).unchanged()
    return run


def over_storage(guest):
    """Variables that make Ansible reach a guest through the storage network."""
    return {
        "ansible_host": f"10.21.0.{guest[-1]}",
        "ansible_port": 22,
        "ansible_ssh_timeout": 15,
        "ansible_ssh_retries": 0,
        "ansible_ssh_common_args": f"-o 'ProxyCommand=ssh -F {places.SSH_CONFIG} -W %h:%p node1'",
    }


def run_tasks(hosts, *tasks):
    path = places.RUN / "tasks.yml"
    path.write_text(yaml.safe_dump([{"hosts": hosts, "gather_facts": False, "tasks": list(tasks)}]))
    process = start(str(path), "--diff")
    text = process.communicate()[0]
    return Run(process.returncode, text, {})
