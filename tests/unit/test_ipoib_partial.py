"""A network that the fabric is not ready for, beside others."""

import json
import re
import tempfile
from types import SimpleNamespace

import pytest
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from stand_ins import sysfs

from plugins.module_utils._core import entry, stored
from plugins.module_utils._core.commands import Result
from plugins.module_utils._fabric.interface import Interface
from plugins.module_utils._subjects.ipoib import guard
from plugins.module_utils._subjects.ipoib.compare import compare
from plugins.module_utils._subjects.ipoib.options import OPTIONS
from plugins.module_utils._subjects.ipoib.providers import netplan

DEFAULT = {"name": "default", "port": "ib0", "addresses": ["10.20.0.7/16"]}
STORAGE = {"name": "storage", "port": "ib0", "pkey": "0x8002", "addresses": ["10.21.0.7/16"]}
SECOND = {"name": "second", "port": "ib1", "addresses": ["10.22.0.7/16"]}
FILES = "/etc/network/interfaces.d"


@pytest.fixture
def node(host, monkeypatch):
    """Two ports under ifupdown, neither of which has a partition's key."""

    def ifup(argv):
        host.addresses[argv[-1]] = re.findall(r"address (\S+)/16", host.read(f"{FILES}/fabricops-0-{argv[-1]}"))
        return Result(argv, 0, "")

    def show(argv):
        listing = [
            {"ifname": name, "addr_info": [{"local": address, "prefixlen": 16, "scope": "global"} for address in found]}
            for name, found in host.addresses.items()
        ]
        return Result(argv, 0, json.dumps(listing))

    sysfs.add_card(host.root, interface="ib0")
    sysfs.add_card(host.root, "mlx5_1", "ib1", guid="0002:c903:0031:0001", address="0000:42:00.0")
    host.addresses = {}
    host.put({"/etc/network/interfaces": "source interfaces.d/*"})
    host.install("ifup", ifup)
    host.answers["ip -json -details address"] = show
    monkeypatch.setattr(entry, "Host", lambda **_keywords: host)
    monkeypatch.setattr(entry.signal, "signal", lambda *_arguments: None)
    return host


def no_space(*_arguments, **_options):
    raise OSError(28, "No space left on device")


def run(networks, check_mode=False, then=None, **options):
    result = {}
    given = {"networks": networks, "timeout": 0, "partial": True, **options}
    module = SimpleNamespace(
        params=ArgumentSpecValidator(OPTIONS).validate(given).validated_parameters,
        check_mode=check_mode,
        _diff=False,
        exit_json=result.update,
        fail_json=lambda **keys: result.update(keys, failed=True),
    )
    entry.manage(module, compare, then)
    return result


def unplug_second_port(host):
    host.put({"/sys/class/infiniband/mlx5_1/ports/1/state": "1: DOWN"})


def test_a_missing_key_costs_only_its_network(node):
    refused = run([DEFAULT, STORAGE], partial=False)
    assert (sorted(refused), node.names(FILES)) == (["failed", "msg"], [])

    result = run([DEFAULT, STORAGE])
    assert (result["failed"], result["msg"]) == (True, refused["msg"])
    assert (result["changed"], result["unready_networks"]) == (True, ["storage"])
    assert "configure ib0: address 10.20.0.7/16" in result["changes"]
    assert (node.addresses, node.names(FILES)) == ({"ib0": ["10.20.0.7"]}, ["fabricops-0-ib0"])

    again = run([DEFAULT, STORAGE])
    assert (again["failed"], again["changed"], again["changes"]) == (True, False, [])


@pytest.mark.parametrize("network", [SECOND, {**SECOND, "pkey": "0x8002"}])
def test_a_dead_port_costs_only_its_network(node, network):
    unplug_second_port(node)
    result = run([DEFAULT, network])
    assert (result["unready_networks"], node.names(FILES)) == (["second"], ["fabricops-0-ib0"])
    assert result["msg"].count("mlx5_1:1 has no link") == 1


def test_an_unready_network_is_neither_changed_nor_repaired_and_is_waited_for_once(node, monkeypatch):
    assert "unready_networks" not in run([SECOND])
    before = node.read(f"{FILES}/fabricops-0-ib1")
    unplug_second_port(node)
    node.addresses["ib1"] = []
    node.commands.clear()
    naps = []
    clock = SimpleNamespace(sleep=naps.append, monotonic=lambda: sum(naps))
    monkeypatch.setattr("plugins.module_utils._core.converge.time", clock)

    result = run([DEFAULT, {**SECOND, "mtu": 1500}], timeout=45)
    assert (result["unready_networks"], sum(naps)) == (["second"], 45)
    assert (node.read(f"{FILES}/fabricops-0-ib1"), node.addresses["ib0"]) == (before, ["10.20.0.7"])
    assert [command for command in node.commands if "ib1" in command] == []


def test_the_ready_networks_are_rolled_back_as_usual(node):
    node.answers["ifup"] = lambda argv: Result(argv, 1, "", "no")
    result = run([DEFAULT, STORAGE])
    assert "The previous configuration is restored" in result["msg"]
    assert (node.names(FILES), node.exists(stored.record_path("ipoib"))) == ([], False)


def test_the_guard_is_armed_although_the_task_fails(node, monkeypatch):
    watchers = []
    monkeypatch.setattr(guard, "detach", watchers.append)
    monkeypatch.setattr(guard, "carrying_interface", lambda *_arguments: True)
    result = run([DEFAULT, STORAGE], then=guard.Guard(node, 0).arm)
    assert result["failed"]
    assert node.exists(result["confirm_by_deleting"])
    watchers[0]()
    assert node.names(FILES) == []


@pytest.mark.parametrize("is_confirmed", [False, True])
def test_the_guard_needs_no_free_disk_and_leaves_no_original_behind(node, monkeypatch, is_confirmed):
    run([DEFAULT])
    watchers, path = [], f"{FILES}/fabricops-0-ib0"
    node.write(path, node.read(path) + "# edited\n")
    monkeypatch.setattr(guard, "detach", watchers.append)
    monkeypatch.setattr(guard, "carrying_interface", lambda *_arguments: True)
    result = run([DEFAULT], then=guard.Guard(node, 0).arm)
    if is_confirmed:
        node.remove(result["confirm_by_deleting"])
    monkeypatch.setattr(tempfile, "mkstemp", no_space)
    watchers[0]()
    assert ("# edited" in node.read(path)) != is_confirmed
    assert node.names(FILES) == ["fabricops-0-ib0"]


def test_a_change_that_cannot_be_guarded_is_undone(node, monkeypatch):
    monkeypatch.setattr(guard, "detach", no_space)
    monkeypatch.setattr(guard, "carrying_interface", lambda *_arguments: True)
    assert "is restored" in run([DEFAULT], then=guard.Guard(node, 0).arm)["msg"]
    assert node.names(FILES) == []


def test_check_mode_defers_it(node):
    result = run([DEFAULT, STORAGE], check_mode=True)
    assert result == run([DEFAULT, STORAGE], check_mode=True, partial=False)
    assert "lacks 0x8002" in result["deferred"][0]


def test_a_netplan_file_is_the_same_when_it_is_rendered_from_the_record():
    wanted = Interface("ib0", "port", routes=[{"to": "10.3.0.0/16", "via": "10.2.0.1", "metric": 100, "table": None}])
    recorded = Interface(**json.loads(json.dumps(wanted._asdict(), sort_keys=True)))
    assert json.dumps(netplan.definition(recorded, True)) == json.dumps(netplan.definition(wanted, True))


def test_a_dead_rail_gets_a_sysctl_that_it_lacks_and_fails_nothing(node):
    rails = [{"port": f"ib{rail}", "addresses": [f"10.20.{rail}.7/16"]} for rail in (0, 1)]
    routes, rules = [], []
    for planned in node.compare("ipoib", networks=[{"name": "gpu", "rails": rails}]).report["interfaces"]:
        rail = Interface(**planned)
        node.addresses[rail.name] = list(rail.sources)
        node.put({f"/proc/sys/{key}": value for key, value in rail.sysctls.items()})
        routes.append(
            {"dst": "10.20.0.0/16", "dev": rail.name, "table": rail.table, "metric": rail.routes[0]["metric"]}
        )
        rules.append({"src": rail.sources[0], "table": rail.table})
    node.answers["ip -json -4 -Numeric route"] = json.dumps(routes)
    node.answers["ip -json -4 -Numeric rule"] = json.dumps(rules)
    node.converge("ipoib", networks=[{"name": "gpu", "rails": rails}])

    setting = "/proc/sys/net/ipv4/conf/ib1/ignore_routes_with_linkdown"
    node.put({setting: "0", "/sys/class/net/ib1/carrier": "0", "/sys/class/infiniband/mlx5_1/ports/1/state": "1: DOWN"})
    assert run([{"name": "gpu", "rails": rails}]).get("msg") is None
    assert node.value(setting) == "1"
