"""Passwords and keys stay out of verbose output, and off the controller's disk."""

import os
import signal
import subprocess

import yaml
from fleet import catalogue, mirror
from fleet.cluster import Cluster
from fleet.models import DOCA, MODEL

PROXY = "http://bob:S3CRET@proxy.invalid:3128"
STACK = {**DOCA["fabric_stack_options"], "mirror": mirror.URL, "proxy": PROXY}
IMAGE = "https://bob:S3CRET@mirror.invalid/fw.bin?token=S3CRET"
PINS = [{"psid": "MT_0000000223", "version": "20.39.1002", "image": IMAGE, "checksum": "0" * 64}]
WITH_SECRETS = {
    **MODEL,
    **DOCA,
    "fabric_stack_options": STACK,
    "fabric_firmware": PINS,
    "fabric_opensm_options": {"sm_key": "0x5ec2e7"},
}


def test_verbose_output_has_no_password(tmp_path, monkeypatch):
    monkeypatch.setenv("ANSIBLE_INJECT_INVOCATION", "true")  # The newest cores show the options only on request.
    cluster = Cluster(tmp_path, {"node1": catalogue.UBUNTU})
    tasks = [  # With variables, since Ansible quotes the lines of a task that fails.
        {"fabricops.rdma.hca_firmware": {"pins": "{{ pins }}"}},
        {"fabricops.rdma.rdma_stack": {"proxi": "{{ proxy }}"}, "ignore_errors": True},
        {"fabricops.rdma.rdma_stack": {"stack": "{{ proxy }}"}, "ignore_errors": True},
    ]
    role = {"role": "fabricops.rdma.rdma_stack", "rdma_stack_options": {"stack": "doca", **STACK}}
    plays = [
        {"import_playbook": "fabricops.rdma.site"},
        {"hosts": "all", "gather_facts": False, "roles": [role], "tasks": tasks},
    ]
    (tmp_path / "own.yml").write_text(yaml.safe_dump(plays))
    model = {**WITH_SECRETS, "pins": PINS, "proxy": PROXY}
    run = cluster.play(tmp_path / "own.yml", model, "-vvvvv", "--diff", allow_reboot=True).passed()
    written = "".join(path.read_text() for path in cluster.output.rglob("*.*"))
    assert "http://(hidden)@proxy.invalid:3128" in run.text
    assert [line for line in (run.text + written).splitlines() if "S3CRET" in line or "5ec2e7" in line] == []


def test_a_killed_run_leaves_no_key_on_the_controller(tmp_path):
    argv, env = Cluster(tmp_path, 1).command("site", WITH_SECRETS)
    env["ANSIBLE_LOCAL_TEMP"] = str(tmp_path / "left")
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(argv, cwd=tmp_path, env=env, text=True, start_new_session=True, **streams) as process:
        next(line for line in process.stdout if "PLAY [Survey" in line)
        os.killpg(process.pid, signal.SIGKILL)
    left = [path.read_bytes() for path in tmp_path.glob("left/*/fabricops-rdma/**/*") if path.is_file()]
    assert len(left) > 3
    assert not any(b"5ec2e7" in content or b"S3CRET" in content for content in left)
