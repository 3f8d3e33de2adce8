"""Modules run through ansible-playbook, in chroots that pass for Debian, EL or SUSE."""

import base64
import contextlib
import itertools
import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from lab import places
from lab.chroots import Chroot
from stand_ins import artefacts

REPOSITORY = r"[own]\nname=own\nbaseurl=file:///mnt/distribution\nenabled=1\ngpgcheck=0\n"
DISGUISES = {
    "debian": "true",
    "el": "printf 'ID=rocky\\nID_LIKE=\"rhel centos\"\\nVERSION_ID=9.4\\n' > /etc/os-release; "
    "mkdir -p /etc/yum.repos.d /etc/dnf/vars; echo 9 > /etc/dnf/vars/releasever; "
    f"printf '{REPOSITORY}' > /etc/yum.repos.d/own.repo",
    "suse": "printf 'ID=sles\\nVERSION_ID=15.5\\n' > /etc/os-release; "
    "mkdir -p /etc/rpm; echo '%_dbpath /var/lib/rpm' > /etc/rpm/macros; rpm --initdb; "
    f"mkdir -p /etc/zypp/repos.d; printf '{REPOSITORY}' > /etc/zypp/repos.d/own.repo",
}


@pytest.fixture
def make_chroot(tmp_path):
    numbers = itertools.count()
    with contextlib.ExitStack() as made:

        def make(family="debian"):
            chroot = made.enter_context(Chroot.made(tmp_path / f"host{next(numbers)}"))
            subprocess.run(["cp", "-r", f"{artefacts.folder()}/.", chroot.shared], check=True)
            chroot.sh(f"touch /var/log/stand-in; {DISGUISES[family]}")
            return chroot

        yield make


@pytest.fixture
def run_module(tmp_path):
    """Give the module's result for one chroot, or the results for a list of them."""

    def run(chroots, module, check_mode=False, **options):
        hosts = {
            chroot.folder.name: {"ansible_host": str(chroot.folder)}
            for chroot in (chroots if isinstance(chroots, list) else [chroots])
        }
        connection = {
            "ansible_connection": "lab_chroot",
            "ansible_python_interpreter": "/usr/bin/python3",
            "ansible_pipelining": True,
        }
        if module == "rdma_stack":
            options["cache_dir"] = str(tmp_path / "cache")
        tasks = [
            {
                f"fabricops.rdma.{module}": options,
                "register": "result",
                "ignore_errors": True,
                "check_mode": check_mode,
            },
            {"ansible.builtin.debug": {"msg": "RESULT {{ inventory_hostname }} {{ result | to_json | b64encode }}"}},
        ]
        (tmp_path / "hosts.json").write_text(json.dumps({"all": {"hosts": hosts, "vars": connection}}))
        (tmp_path / "play.yml").write_text(
            json.dumps([{"hosts": "all", "gather_facts": False, "tasks": tasks}], default=str)
        )
        plugins = {
            "ANSIBLE_CONNECTION_PLUGINS": str(Path(__file__).with_name("connection_plugins")),
            "PYTHONPATH": str(places.SOURCE.parent),
        }
        output = subprocess.run(
            ["ansible-playbook", "-i", "hosts.json", "play.yml"],
            cwd=tmp_path,
            env={**os.environ, **plugins},
            input="",
            capture_output=True,
            text=True,
            check=False,
        )
        found = dict(re.findall(r"RESULT (\S+) ([\w+/=]+)", output.stdout))
        assert set(found) == set(hosts), output.stdout + output.stderr
        results = [json.loads(base64.b64decode(found[host])) for host in hosts]
        return results if isinstance(chroots, list) else results[0]

    return run


@pytest.fixture
def converge(run_module):
    """Apply, and apply again to see that nothing is left to do."""

    def run(chroot, module="rdma_stack", **options):
        first, second = (run_module(chroot, module, **options) for _run in range(2))
        assert (first["failed"], first["changed"]) == (False, True), first.get("msg")
        assert (second["failed"], second["changed"]) == (False, False), second
        return second

    return run
