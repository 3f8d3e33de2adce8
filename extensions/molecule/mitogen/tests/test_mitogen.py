"""Mitogen runs modules in one lasting Python, sends their files on demand, and ends them when its connection drops."""

import os
import signal

import pytest
from lab import places
from scenario import guests, playbooks
from scenario.guests import put, sh
from scenario.playbooks import MITOGEN, example_model, over_storage, play, with_networks

MODEL = with_networks(
    example_model(),
    {"name": "storage", "limited_members": []},
    fabric_health_check={"boot_grace": 0},
    fabric_jobs={"network": "storage"},
)
PAIR = ("node1", "node2")
SLOW_UDEVADM = '#!/bin/sh\ntouch /run/begun; sleep 15\nexec /usr/bin/udevadm "$@"\n'


@pytest.fixture(autouse=True)
def strategy(monkeypatch):
    for name, value in MITOGEN.items():
        monkeypatch.setenv(name, value)


@pytest.fixture(scope="module")
def admin():
    sh("node2", "apt-get update -qq; apt-get install -qq -y sudo")
    # sshd turns away an account whose password is locked.
    sh("node2", "useradd -m -p '*' admin; cp -r .ssh ~admin; chown -R admin ~admin")
    put("node2", "/etc/sudoers.d/admin", "admin ALL=(ALL) NOPASSWD: ALL\n", "440")


@pytest.fixture(params=["root", "admin"])
def login(request, admin):
    """ssh shares its connection, which could hide whether a new one can be made. No other test has it."""
    shared = places.RUN / f"shared-{os.urandom(4).hex()}"
    return {"ansible_user": request.param, "ansible_ssh_extra_args": f"-o ControlPath={shared} -o ControlPersist=60"}


def change_storage_through_it(login, *addresses):
    default = {"name": "default", "port": guests.FIRST_PORT, "addresses": ["10.20.0.2/16", "fd00:20::2/64"]}
    storage = {"name": "storage", "port": guests.FIRST_PORT, "pkey": "0x8002", "mtu": 4092, "addresses": [*addresses]}
    options = {"networks": [default, storage], "allow_disruption": True, "revert_after": 40}
    task = {"fabricops.rdma.ipoib": options, "become": True, "vars": {**over_storage("node2"), **login}}
    return playbooks.run_tasks("node2", task)


def await_the_end_of_mitogen(guest, limit=20):
    guests.eventually(lambda: not guests.succeeds(guest, "pgrep -f [m]itogen:"), "Mitogen has ended", limit)


def test_site_provisions_bare_hosts_as_the_usual_strategy_would(monkeypatch):
    play("site", MODEL, "--check").passed()
    playbooks.converge(MODEL)
    guests.reaches("node2", "10.21.0.1", 4092)
    playbooks.run_tasks("node1", {"command": "pgrep -f mitogen:"}).passed()
    sh("node2", "fabric-health-check")
    monkeypatch.delenv("ANSIBLE_STRATEGY")
    play("site", MODEL).unchanged()


def test_verify_sends_traffic_and_leaves_nothing_running():
    tests = play("verify", MODEL).passed().report["tests"]
    assert {test["status"] for test in tests if test["test"] == "tcp"} == {"passed"}
    for guest in PAIR:
        await_the_end_of_mitogen(guest)


def test_drift_and_discover_read_the_hosts():
    sh("node2", "ip link set ibs4.8002 mtu 1500")
    assert play("drift", MODEL).refused("MTU 4092").findings() == {("drift", "node2")}
    assert play("site", MODEL).passed().changed == {"node2"}
    play("discover", None).passed()


def test_a_change_outlasts_its_connection_although_mitogen_is_told_to_fork(login):
    group = {"root": "rdma", "admin": "adm"}[login["ansible_user"]]
    model = {**MODEL, "fabric_udev": {"umad_group": group}, "hosts": {"node2": login}}
    model["mitogen_task_isolation"] = "fork"
    put("node2", "/usr/local/sbin/udevadm", SLOW_UDEVADM, "755")
    playbooks.set_model(model)
    process = playbooks.start("site", "--limit", "node2")
    guests.eventually(lambda: guests.succeeds("node2", "test -e /run/begun"), "the change has begun")
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    sh("node2", "rm /usr/local/sbin/udevadm /run/begun")
    await_the_end_of_mitogen("node2", 60)
    play("drift", model, "--limit", "node2").passed()  # It would name the step that was cut off.


def test_a_change_of_the_interface_that_carries_ansible_is_confirmed(login):
    added = {"root": "10.21.0.97", "admin": "10.21.0.98"}[login["ansible_user"]]
    assert change_storage_through_it(login, "10.21.0.2/16", f"{added}/16").passed().changed == {"node2"}
    await_the_end_of_mitogen("node2")  # And with it what would undo the change.
    guests.reaches("node1", added)


def test_a_change_after_which_nobody_can_log_in_is_undone(login, tmp_path):
    proxy = f'sh -c "mkdir {tmp_path}/used && exec ssh -F {places.SSH_CONFIG} -W %h:%p node1"'
    only_once = {**login, "ansible_ssh_common_args": f"-o 'ProxyCommand={proxy}'"}
    change_storage_through_it(only_once, "10.21.0.2/16", "10.21.0.99/16").refused("could not connect again")
    await_the_end_of_mitogen("node2", 90)
    assert "10.21.0.99/16" not in guests.addresses("node2")
    assert not guests.succeeds("node2", "grep -r 10.21.0.99 /etc/network")


def test_a_dead_host_is_reported_and_the_other_goes_on():
    with guests.powered_off("node2"):
        run = play("verify", MODEL).refused()
    assert ("host_unreachable", "node2") in run.findings()
    assert run.report["hosts"]["node1"]["ports"]


def test_a_standby_is_asked_with_its_own_python():
    model = {**MODEL, "fabric_subnet_managers": list(PAIR)}
    play("site", model, allow_disruption=True).passed()
    sh("node1", "ln -s /usr/bin/python3 /usr/local/bin/python3.13")  # Discovery prefers it, and node2 lacks it.
    discovering = {guest: {"ansible_python_interpreter": "auto_silent"} for guest in PAIR}
    changed = {**model, "hosts": discovering, "fabric_memlock": 4194304}
    run = play("site", changed, allow_disruption=True).passed()
    assert "[node1 -> node2" in run.text
    assert run.changed == set(PAIR)


def test_teardown_removes_what_was_made():
    play("teardown", MODEL, allow_disruption=True).passed()
    assert [guests.addresses(guest) for guest in PAIR] == [set(), set()]
