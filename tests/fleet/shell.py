"""The command lines that Ansible sends over a connection."""

import ast
import json
import os
import re
import shlex
from unittest.mock import patch

from . import executing, faults, fence
from .errors import Exit, Unsimulated

# Every supported ansible-core writes a module's arguments into its payload as one Python string.
ARGUMENTS = re.compile(rb"""'\{"ANSIBLE_MODULE_ARGS".*\}'""")
MAKE_TEMPORARY_FOLDER = re.compile(r"umask 77 .* echo (ansible-tmp-[^=]+)=\"` echo (\S+) `\"")
# What actions run on the way. These do not count as executions.
HELPERS = ("cat /proc/sys/kernel/random/boot_id", "whoami", "chmod u+", "rm -f -r /tmp/ansible-tmp-")


def without_sudo(line):
    if "BECOME-SUCCESS-" not in line:
        return line
    return shlex.split(line)[-1].partition(" ; ")[2]


def run_payload(host, line, payload):
    arguments = json.loads(ast.literal_eval(ARGUMENTS.search(payload)[0].decode()))["ANSIBLE_MODULE_ARGS"]
    with patch.dict(os.environ, re.findall(r"\b(FABRICOPS_\w+)=(\w+)", line)):  # Ansible puts them before Python.
        return executing.run_module(host, arguments["_ansible_module_name"].rpartition(".")[2], arguments)


def run_line(host, line):
    faults.require_connection(host)
    if made := MAKE_TEMPORARY_FOLDER.search(line):
        with fence.around(host.root):
            host.make_folder(made[2])
        return f"{made[1]}={made[2]}\n"
    line = line.removesuffix(" > /dev/null 2>&1")
    if re.search(r"[|;&<>`$]", line):
        raise Unsimulated(f"a shell for `{line}`")
    argv = shlex.split(line)
    if argv[0].endswith("/shutdown"):
        executing.begin(host, "reboot", {})
    elif not line.startswith(HELPERS):
        executing.begin(host, "raw", {"argv": argv})
    result = host.run(argv, check=False)
    if not result.ok:
        raise Exit(result.code, result.err, result.out)
    return result.out


def run(host, line, payload):
    """Give the exit code, the output and the errors."""
    with host.awake(), executing.noting_gaps(host):
        try:
            return 0, run_payload(host, line, payload) if payload else run_line(host, without_sudo(line)), ""
        except Exit as ending:
            return ending.code, ending.out, ending.err
