"""Hosts that answer from a recording, so that only the controller works. FLEET_SIZE says how many there are."""

import ast
import json
import os
import re

from ansible.plugins.connection import ConnectionBase
from fleet import answers

DOCUMENTATION = """
name: recorded
short_description: Answers from a recording
description: For tests and benchmarks.
extends_documentation_fragment: [connection_pipelining]
"""


class Connection(ConnectionBase):
    transport = "recorded"
    has_pipelining = True

    def _connect(self):
        return self

    def exec_command(self, cmd, in_data=None, sudoable=True):
        literal = re.search(rb"""'\{"ANSIBLE_MODULE_ARGS".*\}'""", in_data)[0]
        options = json.loads(ast.literal_eval(literal.decode()))["ANSIBLE_MODULE_ARGS"]
        third, fourth = map(int, self._play_context.remote_addr.split(".")[2:])
        module = options["_ansible_module_name"].rpartition(".")[2]
        if module == "drift_info":
            subjects = [name for name, value in options.items() if isinstance(value, dict) and name != "opensm_keys"]
            answer = answers.survey(third * 256 + fourth, subjects, int(os.environ["FLEET_SIZE"]))
        else:
            answer = {"link_test": answers.link_test}[module](options)
        return 0, json.dumps(answer).encode(), b""

    def put_file(self, in_path, out_path):
        raise NotImplementedError("use pipelining")

    fetch_file = put_file

    def close(self):
        pass
