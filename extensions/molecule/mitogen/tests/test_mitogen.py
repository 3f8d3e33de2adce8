"""Mitogen runs modules in one lasting Python, sends their files on demand, and ends them when its connection drops."""

import os
import signal

import pytest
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


def storage_of_node2(**changed):
    default = {"name": "default", "port": guests.FIRST_PORT, "addresses": ["10.20.0.2/16", "fd00:20::2/64"]}
    storage = {"name": "storage", "port": guests.FIRST_PORT, "pkey": "0x8002", "mtu": 4092, **changed}
    options = {"networks": [default, storage], "allow_disruption": True, "revert_after": 40}
    return playbooks.run_tasks("node2", {"fabricops.rdma.ipoib": options, "vars": over_storage("node2")})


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
        guests.eventually(
            lambda guest=guest: not guests.succeeds(guest, "pgrep -f [m]itogen:"), "Mitogen has ended", 20
        )


def test_drift_and_discover_read_the_hosts():
    sh("node2", "ip link set ibs4.8002 mtu 1500")
    assert play("drift", MODEL).refused("MTU 4092").findings() == {("drift", "node2")}
    assert play("site", MODEL).passed().changed == {"node2"}
    play("discover", None).passed()


def test_a_change_outlasts_its_connection():
    model = {**MODEL, "fabric_udev": {"umad_group": "rdma"}}
    put("node2", "/usr/local/sbin/udevadm", SLOW_UDEVADM, "755")
    playbooks.set_model(model)
    process = playbooks.start("site", "--limit", "node2")
    guests.eventually(lambda: guests.succeeds("node2", "test -e /run/begun"), "the change has begun")
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    sh("node2", "rm /usr/local/sbin/udevadm")
    guests.eventually(lambda: not guests.succeeds("node2", "pgrep -f [m]itogen:"), "Mitogen has ended", 60)
    play("drift", model, "--limit", "node2").passed()  # It would name the step that was cut off.


def test_a_change_of_the_interface_that_carries_ansible_is_confirmed():
    assert storage_of_node2(addresses=["10.21.0.2/16", "10.21.0.98/16"]).passed().changed == {"node2"}
    guests.eventually(lambda: not guests.succeeds("node2", "pgrep -f [m]itogen:"), "nothing waits to undo it", 20)
    guests.reaches("node1", "10.21.0.98")


def test_a_host_that_locks_ansible_out_restores_itself():
    storage_of_node2(addresses=["10.21.0.99/16"]).refused()
    guests.reaches("node1", "10.21.0.2", 4092)
    guests.eventually(lambda: not guests.succeeds("node2", "grep -r 10.21.0.99 /etc/network"), "the files are back")


def test_a_dead_host_is_reported_and_the_other_goes_on():
    with guests.powered_off("node2"):
        run = play("verify", MODEL).refused()
    assert ("host_unreachable", "node2") in run.findings()
    assert run.report["hosts"]["node1"]["ports"]


def test_teardown_removes_what_was_made():
    play("teardown", MODEL, allow_disruption=True).passed()
    assert [guests.addresses(guest) for guest in PAIR] == [set(), set()]
