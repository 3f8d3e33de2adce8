import json
import subprocess

import pytest

from plugins.plugin_utils._model.building import build_plan
from plugins.plugin_utils._model.inventory import Inventory


@pytest.fixture
def plan():
    """Plan for node1 to node3, or for these hosts and their own variables."""

    def make(model, hosts=None):
        hosts = hosts or {f"node{n}": {"ansible_host": f"10.1.0.{n}"} for n in (1, 2, 3)}
        groups = {"all": list(hosts), "storage": list(hosts)[:2], "compute": list(hosts)[2:]}
        return build_plan(Inventory(groups, lambda host: {**model, **hosts[host]}))

    return make


@pytest.fixture
def playbook(tmp_path):
    """Run one of the collection's playbooks in an empty folder. Give the exit code, the output and the JSON written."""

    def run(name, *arguments, env=None):
        argv = ["ansible-playbook", f"fabricops.rdma.{name}", *arguments]
        result = subprocess.run(argv, cwd=tmp_path, env=env, input="", capture_output=True, text=True, check=False)
        path = tmp_path / f"fabric-output/{name}.json"
        return result.returncode, result.stdout + result.stderr, json.loads(path.read_text()) if path.exists() else None

    return run


@pytest.fixture
def run_program(tmp_path):
    def run(*argv, env=None):
        result = subprocess.run(argv, cwd=tmp_path, env=env, input="", capture_output=True, text=True, check=False)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout + result.stderr

    return run
