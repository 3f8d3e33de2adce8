"""A subnet manager that stays master while a higher one has old partitions."""

import pytest
from stand_ins import sysfs

from plugins.module_utils._core import stored
from plugins.module_utils._core.commands import Result
from plugins.module_utils._fabric import opensm_settings
from plugins.module_utils._host.facts.gather import gather
from plugins.module_utils._host.opensm import ledger
from plugins.module_utils._probes.health import read_health

SETTINGS = "/etc/opensm/opensm.conf"
RECORD = stored.record_path(ledger.RECORD)


@pytest.fixture
def manager(host):
    def opensm(argv):
        host.write(argv[-1], host.read(argv[2]))
        return Result(argv, 0, "")

    port = f"{sysfs.add_card(host.root)}/infiniband/mlx5_0/ports/1"
    host.put({"/etc/os-release": "ID=debian", f"{port}/cap_mask": "0xa651e84a"})
    host.put({"/sys/fs/cgroup/system.slice/opensm.service/cgroup.procs": 9})
    host.install("opensm", opensm)
    host.answers["systemctl"] = ""
    run(host)
    return host


def run(host, **instance):
    host.commands.clear()
    return host.converge("opensm", instances=[{"priority": 13, **instance}])[0]


def priority(host):
    return opensm_settings.parse(host.read(SETTINGS))["sm_priority"]


def told_to_the_daemon(host):
    return [command.split()[1] for command in host.commands if command.endswith(" opensm.service")]


def test_it_stands_in_until_it_is_told_to_stop(manager):
    before = manager.read(RECORD), manager.read(SETTINGS)
    assert "stand_in_for" not in before[0]

    run(manager, stand_in_for=["sm1"])
    assert (priority(manager), told_to_the_daemon(manager)) == ("15", ["reload"])
    assert ledger.read_ledger(manager, "default")["stand_in_for"] == ["sm1"]
    assert read_health(manager, gather(manager))["stands_in_for"] == {"default": ["sm1"]}
    assert run(manager) == []

    run(manager, stand_in_for=["sm1", "sm2"])
    assert (priority(manager), told_to_the_daemon(manager)) == ("15", [])

    run(manager, stand_in_for=[])
    assert told_to_the_daemon(manager) == ["reload"]
    assert (manager.read(RECORD), manager.read(SETTINGS)) == before
    assert read_health(manager, gather(manager))["stands_in_for"] == {}


@pytest.mark.parametrize("text", ["{", '{"version": 1, "planes": []}', '{"version": 1, "planes": {"default": 1}}'])
def test_a_damaged_record_leaves_the_health_readable(manager, text):
    manager.write(RECORD, text)
    assert read_health(manager, gather(manager))["stands_in_for"] == {}


@pytest.mark.parametrize(
    ("instance", "keys", "differ"),
    [
        ({"priority": 2, "stand_in_for": ["sm1"], "partitions": [{"name": "a", "pkey": 2}]}, {}, False),
        ({"options": {"sweep_interval": 5}}, {}, True),
        ({}, {"default": {"sm_key": "0xbeef"}}, True),
        ({"options": {"subnet_prefix": "0xfe80000000000001"}}, {}, False),  # It waits for consent.
    ],
)
def test_whether_the_options_differ(manager, instance, keys, differ):
    (described,) = manager.compare("opensm", instances=[instance], keys=keys).report["instances"]
    assert described["options_differ"] is differ


def test_the_options_in_the_file_are_told_without_its_keys(manager):
    manager.write(SETTINGS, manager.read(SETTINGS) + "sweep_interval 7\nsm_key 0xbeef\nmkey 0xbeef\n")
    (described,) = manager.compare("opensm", instances=[{}]).report["instances"]
    assert described["options_in_file"] == {"log_file": "/var/log/opensm.log", "sweep_interval": "7"}
    assert described["keys_differ"]


def test_the_options_of_a_new_instance_do_not_differ(host):
    sysfs.add_card(host.root)
    host.put({"/etc/os-release": "ID=debian"})
    (described,) = host.compare("opensm", instances=[{"options": {"sweep_interval": 5}}]).report["instances"]
    assert described["options_differ"] is False
