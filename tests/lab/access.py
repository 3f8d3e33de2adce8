"""How people, Ansible and tests reach the guests."""

from __future__ import annotations

import json
import subprocess

from . import images, places, qemu
from .layouts import Guest

SSH_DEFAULTS = f"""\
Host *
  User root
  Port {qemu.SSH_PORT}
  IdentityFile {images.SSH_KEY}
  IdentitiesOnly yes
  BatchMode yes
  StrictHostKeyChecking no
  UserKnownHostsFile /dev/null
  LogLevel ERROR
  KexAlgorithms curve25519-sha256
  ConnectTimeout 20
  ServerAliveInterval 5
  ServerAliveCountMax 8
  ControlMaster auto
  ControlPath {places.RUN}/ssh-%h
  ControlPersist 30m
"""
# Two guests can be subnet managers and storage servers; the last is a compute node.
GROUPS = {"storage": ("node1", "node2"), "compute": ("node3",)}


def write_files(guests: tuple[Guest, ...]) -> None:
    aliases = "".join(f"Host {guest.name}\n  HostName {guest.management_address}\n" for guest in guests)
    places.SSH_CONFIG.write_text(aliases + SSH_DEFAULTS)
    hosts = {guest.name: {"ansible_host": guest.management_address} for guest in guests}
    connection = {
        "ansible_user": "root",
        "ansible_ssh_args": f"-F {places.SSH_CONFIG}",
        "ansible_ssh_timeout": 30,
        "ansible_ssh_pipelining": True,
        "ansible_python_interpreter": "/usr/bin/python3",
    }
    groups: dict[str, object] = {
        group: {"hosts": {name: {} for name in names if name in hosts}} for group, names in GROUPS.items()
    }
    places.INVENTORY.mkdir()
    inventory = {"all": {"hosts": hosts, "vars": connection, "children": groups}}
    (places.INVENTORY / "hosts.json").write_text(json.dumps(inventory, indent=2))


def ssh(name: str, script: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
    command = ["ssh", "-F", str(places.SSH_CONFIG), name, script]
    return subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=900, check=False)


def hang_up(name: str) -> None:
    """End the shared connection to a guest that has lost its power, which would otherwise wait for a time-out."""
    subprocess.run(["ssh", "-F", str(places.SSH_CONFIG), "-O", "exit", name], capture_output=True, check=False)
