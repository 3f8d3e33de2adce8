"""Real old controllers, and the newest ansible-core on a host whose Python it refuses."""

import json
import os
import re
import subprocess

import pytest
from fetched import pypi

pytestmark = pytest.mark.long
PLAYS = {
    "a playbook": {"import_playbook": "fabricops.rdma.site"},
    "a module": {"hosts": "all", "tasks": [{"fabricops.rdma.memlock": {}}]},
    **{
        role: {"hosts": "all", "roles": [f"fabricops.rdma.{role}"], "vars": {"ipoib_options": {}}}
        for role in ("rdma_stack", "rdma_host", "subnet_manager", "ipoib", "rdma_verify")
    },
}


def output_of(programs, play, folder, variables):
    (folder / "hosts.json").write_text(json.dumps({"all": {"hosts": {"node1": variables}}}))
    (folder / "play.yml").write_text(json.dumps([play]))
    command = [programs / "ansible-playbook", "--check", "-i", "hosts.json", "play.yml"]
    environment = {**os.environ, "ANSIBLE_GATHERING": "explicit", "PYTHONPATH": ""}
    result = subprocess.run(command, cwd=folder, env=environment, input="", capture_output=True, text=True, check=False)
    return result.stdout + result.stderr


@pytest.mark.parametrize("version", ["3.8", "3.9"])
@pytest.mark.parametrize("name", PLAYS)
def test_the_core_that_pip_gives_an_old_python_is_told_what_to_install(tmp_path, version, name):
    programs = pypi.programs("ansible-core", pypi.python(version))
    runs_nothing = {"ansible_connection": "local", "ansible_python_interpreter": "/bin/false"}
    output = output_of(programs, PLAYS[name], tmp_path, runs_nothing)
    assert "fabricops.rdma needs ansible-core 2.16 or later" in output
    assert "Could not load" not in output


def test_the_newest_core_names_a_python_for_a_host_whose_own_it_refuses(tmp_path):
    programs = pypi.programs("ansible-core>=2.22", pypi.python("3.13"))
    host = {"ansible_connection": "local", "ansible_python_interpreter": str(pypi.python("3.8"))}
    output = output_of(programs, PLAYS["a module"], tmp_path, host)
    assert re.search(r"too old\. Set ansible_python_interpreter to /\S+python3\.1\d", output), output
