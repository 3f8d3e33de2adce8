"""A fleet of any size, made from what one lab guest answered. Hosts are node1, node2 and so on."""

import json
from pathlib import Path

RECORDING = Path(__file__).with_name("lab_guest.json").read_text()
MODEL = {
    "fabric_subnet_managers": ["node1"],
    "fabric_management_subnet": "10.1.0.0/16",
    "fabric_networks": [
        {"name": "default", "subnet": "10.20.0.0/16"},
        {"name": "storage", "pkey": 0x8002, "subnet": "10.21.0.0/16", "mtu": 4092, "members": "all"},
    ],
}
NO_DRIFT = {"changes": [], "pending": [], "deferred": [], "notes": [], "result": {}, "error": None, "unfit": False}


def guid(number):
    return f"0x021b{number:08x}0001"


def address(second_byte, number):
    return f"10.{second_byte}.{number >> 8}.{number & 255}"


def inventory(size, model):
    hosts = {f"node{number}": {"ansible_host": address(1, number)} for number in range(1, size + 1)}
    return {"all": {"hosts": hosts, "vars": model}}


def ledger(size):
    usual = {"ipoib": True, "rate_gbps": 10, "service_level": 0, "multicast_groups": [], "flags": {}}
    members = {guid(number): "full" for number in range(1, size + 1)}
    partitions = [
        {"name": "Default", "pkey": 0xFFFF, "mtu": 2048, "members": {"ALL": "full", "SELF": "full"}, **usual},
        {"name": "storage", "pkey": 0x8002, "mtu": 4096, "members": members, **usual},
    ]
    hosts = {f"node{number}": [guid(number)] for number in range(1, size + 1)}
    return {"partitions": partitions, "hosts": hosts, "recorded": True, "in_use": False}


def survey(number, subjects=(), size=0):
    """What drift_info returns on a converged host."""
    text = RECORDING.replace("0x021b000003010001", guid(number)).replace('"0x0002"', '"0x8002"')
    answer = json.loads(text.replace("10.20.0.3", address(20, number)).replace("10.21.0.3", address(21, number)))
    answer["facts"]["devices"][0]["ports"][0].update(lid=number, runs_subnet_manager=number == 1)
    ledgers = {"default": ledger(size)} if number == 1 and size else {}
    return {**answer, "drift": dict.fromkeys(subjects, NO_DRIFT), "ledgers": ledgers}


def link_test(options):
    tests = [{"id": test["id"], "test": test["test"], "status": "passed", "detail": ""} for test in options["tests"]]
    master = [{"lid": 1, "guid": guid(1), "priority": 14, "state": "master"}]
    ports = [
        {
            "device": port["device"],
            "number": port["port"],
            "error_counters": {},
            "subnet_managers": master if port["subnet_managers"] else None,
        }
        for port in options["ports"]
    ]
    return {"tests": tests, "ports": ports}
