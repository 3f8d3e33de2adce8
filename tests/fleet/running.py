"""The command that runs a playbook against the recorded fleet."""

import json
import os
from pathlib import Path

from . import answers

HERE = Path(__file__).parent
CONNECTION = {
    "ansible_connection": "recorded",
    "ansible_python_interpreter": "/usr/bin/python3",
    "ansible_pipelining": True,
    "ansible_become": False,
}


def prepare(folder, size, **variables):
    """Write the inventory. Return its path, and the environment for Ansible."""
    path = folder / f"fleet-{size}.json"
    path.write_text(json.dumps(answers.inventory(size, {**answers.MODEL, **variables, **CONNECTION})))
    settings = {"ANSIBLE_CONNECTION_PLUGINS": str(HERE / "connection_plugins"), "PYTHONPATH": str(HERE.parent)}
    return path, {**os.environ, **settings, "FLEET_SIZE": str(size)}
