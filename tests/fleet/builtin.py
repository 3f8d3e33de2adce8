"""The few modules of ansible.builtin that playbooks and hook files use. The real ones would act on this machine."""

import hashlib
import os
import shlex

from . import fence, power
from .errors import Unsimulated


def ping(_host, options, _check_mode):
    return {"ping": options.get("data", "pong")}


def reboot(host, _options, check_mode):
    """For `host.execute`. In a play, Ansible's own action runs `shutdown`."""
    if not check_mode:
        power.reboot(host)
    return {"changed": True, "rebooted": True}


def command(host, options, check_mode):
    if options.get("_uses_shell") or {"creates", "removes", "chdir", "stdin"} & set(options):
        raise Unsimulated(f"a shell, or these options of command: {options}")
    if check_mode:
        return {"skipped": True, "rc": 0, "stdout": "", "stderr": "", "msg": "Not run in check mode"}
    argv = options.get("argv") or shlex.split(options.get("_raw_params") or options["cmd"])
    result = host.run(argv, check=False)
    output = {"cmd": argv, "rc": result.code, "stdout": result.out.rstrip("\n"), "stderr": result.err.rstrip("\n")}
    return {"changed": True, "failed": not result.ok, "msg": "" if result.ok else "non-zero return code", **output}


def file(host, options, check_mode):
    path, state = options.get("path") or options["dest"], options.get("state", "file")
    if state not in ("file", "directory", "absent"):
        raise Unsimulated(f"file with state {state}")
    existed = host.exists(path)
    if state == "file":
        return {"changed": False, "failed": not existed, "path": path}
    with fence.around(host.root):
        if state == "directory" and not check_mode:
            host.make_folder(path)
        elif not check_mode:
            (host.remove_tree if os.path.isdir(host.root + path) else host.remove)(path)
    return {"changed": existed == (state == "absent"), "path": path}


def copy(host, options, _check_mode):
    """The action calls it only if the content differs, and never in check mode."""
    mode = options.get("mode") or 0o644
    with fence.around(host.root):
        host.write(options["dest"], host.read(options["src"]), int(mode, 8) if isinstance(mode, str) else mode)
    return {"changed": True, "dest": options["dest"]}


def stat(host, options):
    path = options["path"]
    checksum = hashlib.sha1((host.read(path) or "").encode()).hexdigest()
    found = {"exists": host.exists(path), "isdir": os.path.isdir(host.root + path), "islnk": False}
    return {"stat": {**found, "checksum": checksum}}


def setup(_host, _options):
    facts = {"distribution": "Debian", "distribution_version": "12", "os_family": "Debian"}
    return {"ansible_facts": {f"ansible_{name}": value for name, value in facts.items()}}


def find(host, options):
    patterns = [f"{folder}/{name}" for folder in options["paths"] for name in options["patterns"]]
    return {"files": [{"path": path} for path in host.glob(*patterns)]}


MODULES = {"ping": ping, "reboot": reboot, "command": command, "file": file, "copy": copy}
# Actions call these on the way. They do not count as executions.
HELPERS = {"stat": stat, "setup": setup, "find": find}
