"""Where NVIDIA's opensm differs from the upstream one."""

import pytest
from stand_ins import sysfs

from plugins.module_utils._core.commands import Result
from plugins.module_utils._core.errors import FabricError, Unfit
from plugins.module_utils._fabric import partitions_file
from plugins.module_utils._fabric.key_tables import table_problem
from plugins.module_utils._host.opensm.layout import Layout

GUID, OTHER = "0x0002c903003178f1", "0x0002c90300a00000"
PORT = "/sys/class/infiniband/mlx5_0/ports/1"
PROCESSES = "/sys/fs/cgroup/system.slice/opensm.service/cgroup.procs"
PARTITIONS = "/etc/opensm/partitions.conf"
NDR = "400 Gb/sec (4X NDR)"
UPSTREAM = ("3.3.23", "")
NVIDIAS = ("5.21.12.MLNX20250617.f74e01b8", "master_sm_priority 14\n")
VIRTUAL = [{"name": "guests", "pkey": 2, "members": ["ALL_VCAS"]}]


def install_opensm(host, build):
    def opensm(argv):
        host.write(argv[-1], defaults + host.read(argv[2]))
        return Result(argv, 0, f"{'-' * 49}\nOpenSM {version}\n")

    version, defaults = build
    host.install("opensm", opensm)


def answer_sminfo(host, guid, priority, state="3 SMINFO_MASTER"):
    line = f"sminfo: sm lid 1 sm guid {int(guid, 16):#x}, activity count 73 priority {priority} state {state}"
    host.install("sminfo", line)


@pytest.fixture(autouse=True)
def card(host):
    sysfs.add_card(host.root)
    host.put({"/etc/os-release": "ID=debian"})
    host.answers["systemctl"] = ""


def provision(host, build, **instance):
    install_opensm(host, build)
    host.put({f"{PORT}/cap_mask": "0xa651e84a", PROCESSES: 9})
    host.converge("opensm", instances=[instance])


def actions(changes):
    return [step.daemon_action for step in changes.steps if step.daemon_action]


@pytest.mark.parametrize(
    ("build", "instance", "shown", "state", "is_sound"),
    [
        (NVIDIAS, {"priority": 13}, 14, "3 SMINFO_MASTER", True),
        (NVIDIAS, {"priority": 13, "options": {"master_sm_priority": 15}}, 15, "3 SMINFO_MASTER", True),
        (NVIDIAS, {"priority": 13}, 15, "3 SMINFO_MASTER", False),
        (NVIDIAS, {"priority": 13}, 14, "2 SMINFO_STANDBY", False),
        (NVIDIAS, {"priority": 13, "stand_in_for": ["sm1"]}, 14, "3 SMINFO_MASTER", False),
        (UPSTREAM, {"priority": 13}, 14, "3 SMINFO_MASTER", False),
    ],
)
def test_only_nvidias_master_may_show_a_raised_priority(host, build, instance, shown, state, is_sound):
    provision(host, build, **instance)
    answer_sminfo(host, GUID, shown, state)
    assert actions(host.compare("opensm", instances=[instance])) == ([] if is_sound else ["restart"])


def test_checking_a_routing_engine_does_not_make_opensm_load_the_file_with_the_keys(host):
    install_opensm(host, UPSTREAM)
    configure, asked = host.answers["opensm"], []

    def opensm(argv):
        asked.append(argv)
        return Result(argv, 2, "Supported engines: updn, ftree") if "--help" in argv else configure(argv)

    host.answers["opensm"] = opensm
    host.compare("opensm", instances=[{"options": {"routing_engine": "ftree"}}])
    assert any("--help" in argv for argv in asked) and {argv[1] for argv in asked} == {"--config"}


def start(host, consent=False, **instance):
    changes = host.compare("opensm", instances=[instance], adopt=True, allow_disruption=consent)
    return actions(changes), [entry["needs"] for entry in changes.pending], len(changes.notes)


STARTS, STARTS_WITH_A_NOTE, WAITS = (["start"], [], 0), (["start"], [], 1), ([], ["disruption"], 1)


@pytest.mark.parametrize(
    ("build", "rate", "outcome"),
    [
        (UPSTREAM, NDR, WAITS),
        (UPSTREAM, "200 Gb/sec (2X NDR)", WAITS),
        (UPSTREAM, "800 Gb/sec (4X XDR)", WAITS),
        (None, NDR, WAITS),
        (UPSTREAM, "200 Gb/sec (4X HDR)", STARTS),
        (NVIDIAS, NDR, STARTS),
        ((NVIDIAS[0], ""), NDR, STARTS),
        (("5.27.1", NVIDIAS[1]), NDR, STARTS),
    ],
)
def test_upstream_opensm_does_not_take_a_fast_fabric_over_without_consent(host, build, rate, outcome):
    if build:
        install_opensm(host, build)
    host.put({f"{PORT}/rate": rate})
    answer_sminfo(host, OTHER, 0)
    assert start(host) == outcome
    assert start(host, consent=True)[:2] == (["start"], [])


@pytest.fixture
def fast(host):
    install_opensm(host, UPSTREAM)
    host.put({f"{PORT}/rate": NDR})
    host.install("sminfo", lambda argv: Result(argv, 255, "", "sminfo: iberror: failed: query"))
    return host


@pytest.mark.parametrize("state", ["2: INIT", "4: ACTIVE"])
def test_it_starts_where_no_manager_works(fast, state):
    fast.put({f"{PORT}/state": state})
    assert start(fast) == STARTS_WITH_A_NOTE


def test_it_waits_where_the_fabric_cannot_be_asked(fast):
    fast.remove("/usr/bin/sminfo")
    assert start(fast) == WAITS


@pytest.mark.parametrize("has_m_key", [False, True])
@pytest.mark.parametrize(
    ("priority", "peers", "outcome"), [(13, [OTHER], STARTS_WITH_A_NOTE), (14, [OTHER], WAITS), (13, None, WAITS)]
)
def test_it_starts_only_as_the_standby_of_a_peer(fast, has_m_key, priority, peers, outcome):
    if has_m_key:
        fast.answers["saquery -C mlx5_0 -P 1 NR 1"] = f"NodeRecord dump:\n\t\tport_guid...............{OTHER}\n"
    else:
        answer_sminfo(fast, OTHER, 14)
    assert start(fast, priority=priority, peers=peers) == outcome


def add_second_plane(host):
    sysfs.add_card(host.root, "mlx5_1", "ib1", "0002:c903:0031:0001", address="0000:42:00.0")
    return [{"plane": "fast", "port": "mlx5_0"}, {"plane": "slow", "port": "mlx5_1"}]


def test_a_plane_that_waits_gets_no_files_and_does_not_hold_another(fast):
    answer_sminfo(fast, OTHER, 0)
    instances = add_second_plane(fast)
    assert fast.compare("opensm", instances=instances[:1]).steps == []
    steps = fast.compare("opensm", instances=instances).describe()["changes"]
    assert "start opensm-slow.service" in steps
    assert not [step for step in steps if "fast" in step]


@pytest.mark.parametrize("has_our_unit", [False, True])
def test_a_daemon_of_the_sites_keeps_running_though_it_may_be_adopted(fast, has_our_unit):
    if has_our_unit:
        fast.put({"/etc/systemd/system/opensm-fast.service": Layout("fast", "/etc/opensm").unit_text()})
    fast.put({f"{PORT}/cap_mask": "0xa651e84a", "/proc/9/comm": "opensm", "/proc/9/cmdline": "/opt/sm/opensm\0-B"})
    changes = fast.compare("opensm", instances=add_second_plane(fast), adopt=True)
    assert (changes.steps, [entry["needs"] for entry in changes.pending]) == ([], ["disruption"])


def test_one_that_runs_is_kept_up_and_one_that_was_stopped_waits_with_current_files(host):
    provision(host, UPSTREAM)
    host.put({f"{PORT}/rate": NDR})
    answer_sminfo(host, GUID, 14)
    wanted = {"partitions": [{"name": "storage", "pkey": 2}]}
    assert (start(host), start(host, **wanted)) == (([], [], 1), (["reload"], [], 1))

    host.remove(PROCESSES)
    host.put({f"{PORT}/cap_mask": "0xa651e848"})
    answer_sminfo(host, OTHER, 0)
    assert start(host, **wanted) == WAITS
    host.converge("opensm", instances=[wanted])
    assert "storage=0x8002" in host.read(PARTITIONS)


def test_virtual_ports_are_members_under_nvidias_opensm(host):
    provision(host, NVIDIAS, partitions=VIRTUAL)
    assert "ALL_VCAS=full;" in host.read(PARTITIONS)
    assert host.compare("opensm", instances=[{"partitions": VIRTUAL}]).steps == []


def test_upstream_opensm_is_never_shown_them(host):
    install_opensm(host, UPSTREAM)
    with pytest.raises(Unfit, match="guests has the member ALL_VCAS"):
        host.compare("opensm", instances=[{"partitions": VIRTUAL}])


def test_nor_is_one_that_the_same_task_installs(host):
    steps = host.compare("opensm", instances=[{"partitions": VIRTUAL}]).steps
    install_opensm(host, UPSTREAM)
    with pytest.raises(FabricError, match="guests has the member ALL_VCAS"):
        for step in steps[[step.summary for step in steps].index("install opensm") + 1 :]:
            step.apply()
    assert not host.exists(PARTITIONS)


def test_they_can_be_removed_after_a_change_to_upstream_opensm(host):
    provision(host, NVIDIAS, partitions=VIRTUAL)
    install_opensm(host, UPSTREAM)
    assert host.compare("opensm", instances=[{}]).steps == []
    host.converge("opensm", instances=[{"partitions": []}], allow_disruption=True)
    assert "ALL_VCAS" not in host.read(PARTITIONS)


@pytest.mark.parametrize(
    ("pkeys", "is_master", "is_sound"),
    [
        (["0xffff"], False, True),
        (["0xffff", "0x8002"], False, True),
        (["0xffff", "0x0002"], False, False),
        (["0xffff", "0x8002"], True, False),
    ],
)
def test_a_port_that_may_be_virtual_may_hold_their_key(pkeys, is_master, is_sound):
    partitions = partitions_file.parse("Default=0x7fff : ALL=full;\nguests=2 : ALL_VCAS=full;", "file")
    assert (table_problem(GUID, pkeys, partitions, is_master) is None) == is_sound
