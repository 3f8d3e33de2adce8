"""When the standing check drains a node and resumes it, on ports without IPoIB addresses."""

import json
import subprocess
from types import SimpleNamespace

import pytest
from fleet.standing_check import sinfo_line
from stand_ins import sysfs

from plugins.module_utils._core.commands import Result
from plugins.module_utils._core.converge import exclusive
from plugins.module_utils._core.errors import FabricError
from plugins.module_utils._probes.standing_check import follow_up, main, records, slurm
from plugins.module_utils._subjects.health_check import compare, program

RAILS = {"name": "rails", "has_interface": False, "rails": [{"port": "mlx5_0"}, {"port": "mlx5_1"}]}
ROCE = {"name": "roce", "type": "roce", "subnets": ["10.9.0.0/16"]}


@pytest.fixture
def reasons(host):
    """Those of Slurm's 20 nodes. The host is node1."""
    known = {f"node{number}": "none" for number in range(1, 21)}

    def sinfo(argv):
        return Result(argv, 0, "".join(sinfo_line(node, reason) for node, reason in known.items()))

    def scontrol(argv):
        known["node1"] = dict(word.split("=", 1) for word in argv[2:]).get("Reason", "none")
        return Result(argv, 0, "")

    host.answers.update(sinfo=sinfo, scontrol=scontrol)
    return known


@pytest.fixture(autouse=True)
def without_the_code(monkeypatch):
    monkeypatch.setattr(program, "sources", dict)


def add_cards(host, count=2, **options):
    for n in range(count):
        sysfs.add_card(host.root, f"mlx5_{n}", f"if{n}", f"0002:c903:0031:78f{n}", address=f"0000:4{n}:00.0", **options)


def install(host, *networks, **options):
    host.converge("health_check", run_from=["slurm"], drain=True, slurm_node="node1", networks=[*networks], **options)


def set_port(host, device, **files):
    host.put({f"/sys/class/infiniband/{device}/ports/1/{name}": value for name, value in files.items()})


def check(host, *arguments, uptime=86400):
    host.put({"/proc/uptime": f"{uptime} 0"})
    return main.run(host, list(arguments))


@pytest.fixture
def later(host, monkeypatch):
    """Check some minutes after the last time, with these counters and files of mlx5_0's port."""
    clock = SimpleNamespace(now=0.0, time=lambda: clock.now)
    monkeypatch.setattr(main, "time", clock)

    def run(minutes, *arguments, state="4: ACTIVE", **counters):
        clock.now += 60 * minutes
        set_port(host, "mlx5_0", state=state, **{f"counters/{name}": value for name, value in counters.items()})
        return check(host, *arguments)

    return run


def drain_others(reasons, code, by=slurm.OURS):
    reasons.update(dict.fromkeys(["node7", "node8"], f"{by}{code} on mlx5_0:1: so it is"))


SLIPS = {
    "link_speed_degraded": {**RAILS, "expected_rate_gbps": 400},
    "port_not_found": {**RAILS, "rails": [{"port": "mlx5_9"}]},
    "no_link": {**RAILS, "rails": [{"port": "mlx5_2"}]},
}


@pytest.mark.parametrize("code", SLIPS)
def test_a_slip_in_the_model_drains_a_tenth(host, reasons, code):
    add_cards(host, 3)
    set_port(host, "mlx5_2", state="1: DOWN")
    install(host, SLIPS[code])
    drain_others(reasons, code)
    assert (check(host), reasons["node1"]) == (1, "none")
    drain_others(reasons, "link_width_degraded")
    assert (check(host), reasons["node1"].split()[1]) == (1, code)


def test_a_lost_link_drains_however_many_are_drained(host, reasons):
    add_cards(host)
    install(host, RAILS)
    set_port(host, "mlx5_1", state="1: DOWN")
    drain_others(reasons, "no_link")
    assert (check(host), reasons["node1"].split()[1]) == (1, "no_link")


def test_nodes_that_all_saw_room_at_once_step_back(host, reasons):
    add_cards(host)
    install(host, SLIPS["link_speed_degraded"])
    scontrol = host.answers["scontrol"]
    host.answers["scontrol"] = lambda argv: drain_others(reasons, "link_speed_degraded") or scontrol(argv)
    assert (check(host), reasons["node1"]) == (1, "none")


def test_what_comes_and_goes_during_the_boot_does_not_count_afterwards(host, reasons):
    add_cards(host)
    install(host)
    for uptime, count in ((10, 0), (70, 200)):
        set_port(host, "mlx5_0", **{"counters/symbol_error": count, "counters/link_downed": count // 50})
        check(host, uptime=uptime)
    set_port(host, "mlx5_1", state="1: DOWN")
    assert (check(host, uptime=310), reasons["node1"]) == (0, "none")


@pytest.fixture
def follow_ups(monkeypatch):
    """The check is started by slurmd. These are the options of each later check that it has left waiting."""
    waiting = []
    monkeypatch.setenv("SLURMD_NODENAME", "node1")
    monkeypatch.setattr(follow_up, "detach", lambda work: work())
    monkeypatch.setattr(follow_up, "PAUSE_S", 0)
    monkeypatch.setattr(follow_up.os, "execv", lambda _program, command: waiting.append(command[1:]))
    return waiting


def test_slurmds_only_check_is_followed_up_until_the_node_is_drained_and_resumed(host, reasons, follow_ups):
    add_cards(host)
    install(host, RAILS)
    set_port(host, "mlx5_1", state="1: DOWN", phys_state="2: Polling")
    assert (check(host, uptime=40), reasons["node1"]) == (0, "none")
    check(host, *follow_ups.pop(), uptime=340)
    assert reasons["node1"].startswith("fabricops.rdma: no_link on mlx5_1:1")
    set_port(host, "mlx5_1", state="4: ACTIVE", phys_state="5: LinkUp")
    check(host, *follow_ups.pop(), uptime=400)
    assert (reasons["node1"], follow_ups) == ("none", [])


def test_the_follow_up_of_nhcs_only_check_drains_with_nhcs_reason(host, reasons, follow_ups):
    add_cards(host)
    install(host, RAILS)
    set_port(host, "mlx5_1", state="1: DOWN", phys_state="2: Polling")
    assert check(host, "--nhc", uptime=40) == 0
    check(host, *follow_ups.pop(), uptime=340)
    assert reasons["node1"].startswith("NHC: no_link on mlx5_1:1")
    assert follow_ups == []


def test_the_follow_up_keeps_to_the_limit_and_to_the_reason_of_another_of_nhcs_checks(host, reasons, follow_ups):
    add_cards(host)
    install(host, {**RAILS, "expected_rate_gbps": 200})
    set_port(host, "mlx5_1", rate="100 Gb/sec (4X EDR)")
    drain_others(reasons, "link_speed_degraded", by=slurm.OF_NHC)
    check(host, "--nhc", "--follow-up")
    assert (reasons["node1"], len(follow_ups)) == ("none", 1)
    reasons.update(node1="NHC: check_fs_mount", node7="none", node8="none")
    check(host, "--nhc", "--follow-up")
    assert reasons["node1"] == "NHC: check_fs_mount"


def test_a_sound_boot_is_followed_up_so_that_its_ports_are_remembered(host, reasons, follow_ups):
    add_cards(host)
    install(host)
    check(host, uptime=40)
    check(host, *follow_ups.pop(), uptime=340)
    assert follow_ups == []
    host.remove("/sys/class/infiniband/mlx5_1")
    assert check(host) == 1


def test_a_check_that_slurmctld_did_not_answer_is_followed_up(host, follow_ups):
    add_cards(host)
    install(host)
    assert (check(host), follow_ups) == (0, [["--follow-up"]])


def test_a_check_by_hand_or_in_a_job_leaves_nothing_waiting(host, reasons, follow_ups, monkeypatch):
    add_cards(host)
    install(host)
    check(host, "--no-drain", uptime=40)
    monkeypatch.setenv("SLURM_JOB_ID", "7")
    check(host, uptime=40)
    monkeypatch.delenv("SLURM_JOB_ID")
    monkeypatch.delenv("SLURMD_NODENAME")
    check(host, uptime=40)
    assert follow_ups == []


def test_only_one_follow_up_waits_however_often_slurmd_checks(host, reasons, follow_ups, monkeypatch):
    add_cards(host)
    install(host)
    monkeypatch.setattr(follow_up, "time", SimpleNamespace(sleep=lambda _pause: check(host, uptime=70)))
    check(host, uptime=40)
    assert len(follow_ups) == 1


def test_a_virtual_function_may_go_to_a_guest(host, reasons):
    add_cards(host)
    sysfs.link(host.root, "/sys/bus/pci/devices/0000:41:00.0/physfn", "/sys/bus/pci/devices/0000:40:00.0")
    install(host)
    check(host)
    host.remove("/sys/class/infiniband/mlx5_1")
    assert check(host) == 0


def test_the_check_and_a_module_do_not_save_over_each_other(host, reasons):
    add_cards(host)
    install(host, RAILS)
    records.save(host, records.MEMORY, {"best": {}, "awaited": ["next"], "failing": None})
    with exclusive(host):
        check(host)
    assert records.read_memory(host)["awaited"] == ["next"]

    def start_a_module(argv):
        with pytest.raises(FabricError, match="still changing"), exclusive(host, timeout=0):
            pass
        return Result(argv, 0, "[]")

    host.answers["ip"] = start_a_module
    assert check(host) == 0


def give_addresses(host, *interfaces):
    address = {"local": "10.9.0.1", "prefixlen": 16, "scope": "global"}
    host.answers["ip"] = json.dumps([{"ifname": name, "addr_info": [address]} for name in interfaces])


def test_roce_rails_are_those_that_have_had_an_address(host, reasons):
    add_cards(host, 3, ethernet=True)
    install(host, ROCE)
    check(host)
    give_addresses(host, "if1", "if2")
    set_port(host, "mlx5_0", state="1: DOWN")
    assert check(host) == 0
    give_addresses(host, "if1")
    assert (check(host), reasons["node1"].split()[1:4]) == (1, ["address_missing", "on", "mlx5_2:1:"])
    install(host, {**ROCE, "subnets": ["10.9.0.0/24"]})
    assert check(host) == 0


def test_a_faulty_node_stays_faulty_if_its_metrics_cannot_be_written(host, reasons):
    add_cards(host)
    host.write("/metrics", "")
    install(host, RAILS, metrics_dir="/metrics")
    assert check(host) == 2
    set_port(host, "mlx5_1", state="1: DOWN")
    assert check(host) == 1


def test_teardown_resumes_a_node_that_was_drained_before_its_reboot(host, reasons):
    add_cards(host)
    install(host, RAILS)
    reasons["node1"] = f"{slurm.OURS}no_link on mlx5_0:1"
    host.converge("health_check", state="absent")
    assert reasons["node1"] == "none"


def run_as_nhc(program_body, variables=""):
    function = "\n".join(compare.nhc_lines(may_drain=True)).replace(program.LAUNCHER, "program")
    helpers = """die() { eval echo "'$2'"; }; log() { echo "$*"; }"""
    script = f"program() {{ {program_body}; }}; {helpers}\n{variables}\n{function}\ncheck_fabric_rdma"
    result = subprocess.run(["bash", "-c", script], capture_output=True, text=True, check=False)
    return result.returncode, result.stdout


def test_nhc_can_evaluate_the_reason_in_single_quotes():
    assert run_as_nhc("""echo "126 Gb/s of the port's 200"; echo more; return 1""") == (
        1,
        "126 Gb/s of the ports 200\n",
    )


@pytest.mark.parametrize(
    ("variables", "mode"),
    [
        ("NHC_RM=slurm MARK_OFFLINE=1 FAIL_CNT=0", "--nhc"),
        ("NHC_RM=slurm MARK_OFFLINE=0 FAIL_CNT=0", "--no-drain"),
        ("NHC_RM=slurm MARK_OFFLINE=1 FAIL_CNT=1", "--no-drain"),
        ("NHC_RM= MARK_OFFLINE=1 FAIL_CNT=0", "--no-drain"),
    ],
)
def test_slurm_is_touched_only_when_nhc_itself_would_drain(variables, mode):
    assert run_as_nhc('echo "$1"', variables) == (0, f"{mode}\n")


@pytest.fixture
def watched(host, reasons, later):
    add_cards(host)
    install(host, RAILS)
    later(0, link_downed=0, symbol_error=0, port_rcv_errors=0, link_error_recovery=0)
    return host


@pytest.mark.parametrize("is_seen_down", [False, True])
def test_restarts_of_the_switches_leave_a_tenth_drained(watched, reasons, later, is_seen_down):
    drain_others(reasons, "link_flapping")
    if is_seen_down:
        later(1, state="1: DOWN", link_downed=1)
        assert "no_link" in reasons["node1"]
    assert (later(1, link_downed=3), reasons["node1"]) == (1, "none")
    drain_others(reasons, "no_link")
    assert (later(1), reasons["node1"].split()[1]) == (1, "link_flapping")
    drain_others(reasons, "link_flapping")
    assert (later(1), reasons["node1"].split()[1]) == (1, "link_flapping")


def test_restarts_of_the_switches_do_not_hide_a_bad_cable(watched, reasons, later):
    drain_others(reasons, "link_flapping")
    later(1, link_downed=3)
    later(11)
    later(5, symbol_error=900)
    assert reasons["node1"].split()[1] == "error_counters_rising"


def test_symbols_that_a_link_garbles_while_it_comes_up_drain_nobody(watched, reasons, later):
    later(1, state="1: DOWN", link_downed=1)
    later(15, state="1: DOWN")
    assert (later(1, symbol_error=900), reasons["node1"]) == (0, "none")


@pytest.mark.parametrize("rise", [{"port_rcv_errors": 9000}, {"link_error_recovery": 30}, {"symbol_error": 100}])
def test_errors_below_what_nvidia_takes_for_a_fault_only_warn(watched, reasons, later, capsys, rise):
    assert (later(9, **rise), reasons["node1"]) == (0, "none")
    assert "warning: error_counters_rising" in capsys.readouterr().out


def test_symbol_errors_drain_once_an_hour_has_had_too_many(watched, later):
    assert [later(9, symbol_error=count) for count in (50, 100, 150)] == [0, 0, 1]


def test_under_nhc_the_limit_holds_too(watched, reasons, later):
    drain_others(reasons, "link_flapping", by=slurm.OF_NHC)
    assert (later(1, "--nhc", link_downed=3), reasons["node1"]) == (0, "none")
    with exclusive(watched):
        assert later(1, "--nhc") == 0
    assert later(1, "--nhc", state="1: DOWN") == 1
    reasons["node1"] = "NHC: no_link on mlx5_0:1: the port is Down"
    assert later(1, "--nhc") == 0
    drain_others(reasons, "no_link", by=slurm.OF_NHC)
    assert (later(1, "--nhc"), reasons["node1"].split()[:2]) == (1, ["NHC:", "link_flapping"])
    with exclusive(watched):
        assert later(1, "--nhc") == 1


def test_under_nhc_nodes_that_all_saw_room_at_once_pass(watched, reasons, later):
    scontrol = watched.answers["scontrol"]
    watched.answers["scontrol"] = lambda argv: drain_others(reasons, "link_flapping", slurm.OF_NHC) or scontrol(argv)
    assert later(1, "--nhc", link_downed=3) == 0


def test_under_nhc_a_node_stays_as_it_is_while_slurm_does_not_answer(watched, reasons, later):
    sinfo = watched.answers["sinfo"]
    answers = []
    for watched.answers["sinfo"] in (lambda argv: Result(argv, 1, ""), sinfo, lambda argv: Result(argv, 1, "")):
        answers.append(later(1, "--nhc", link_downed=3))
    assert answers == [0, 1, 1]


def test_under_nhc_a_check_that_cannot_finish_neither_drains_nor_resumes(watched, later, capsys):
    settings = watched.read(records.SETTINGS)
    watched.remove(records.SETTINGS)
    assert later(1, "--nhc") == 2
    watched.write(records.SETTINGS, settings)
    assert later(1, "--nhc", state="1: DOWN") == 1
    watched.remove(records.SETTINGS)
    capsys.readouterr()
    assert (later(1, "--nhc"), capsys.readouterr().out.split()[0]) == (1, "no_link")


def test_under_nhc_an_administrators_reason_stays(watched, reasons, later):
    reasons["node1"] = "a bad fan"
    assert (later(1, "--nhc", link_downed=3), reasons["node1"]) == (1, "a bad fan")


OTHER = {"name": "other", "has_interface": False, "port": "mlx5_0"}
NARROW = "100 Gb/sec (2X HDR)"


@pytest.mark.parametrize("was_ever_wide", [True, False])
def test_another_network_does_not_resume_a_node_with_a_narrow_link(host, reasons, was_ever_wide):
    add_cards(host, 3)
    rails = {**RAILS, "rails": [{"port": f"mlx5_{n}"} for n in range(1 if was_ever_wide else 3)]}
    install(host, rails)
    if was_ever_wide:
        check(host)
    set_port(host, "mlx5_0", rate=NARROW)
    for networks in ([rails], [rails, OTHER], [rails]):
        install(host, *networks)
        assert (check(host), reasons["node1"].split()[1]) == (1, "link_width_degraded")


def test_a_port_that_comes_back_into_use_may_have_another_rate(watched):
    install(watched, {**OTHER, "port": "mlx5_1"})
    check(watched)
    set_port(watched, "mlx5_0", rate=NARROW)
    install(watched, OTHER)
    assert check(watched) == 0


@pytest.mark.parametrize("memory_of_1_1_0", [False, True])
def test_another_network_does_not_resume_a_node_that_has_lost_a_roce_rail(host, reasons, memory_of_1_1_0):
    add_cards(host, 2, ethernet=True)
    give_addresses(host, "if0", "if1")
    install(host, ROCE)
    check(host)
    if memory_of_1_1_0:
        records.save(host, records.MEMORY, {"best": records.read_memory(host)["best"], "awaited": [], "failing": None})
    give_addresses(host, "if0")
    install(host, ROCE, {**ROCE, "name": "second", "subnets": ["10.8.0.0/16"]})
    assert (check(host), reasons["node1"].split()[1:4]) == (1, ["address_missing", "on", "mlx5_1:1:"])


@pytest.mark.parametrize("change", [{"expected_rate_gbps": 100}, {"name": "renamed"}])
def test_a_change_of_a_network_does_not_excuse_what_the_host_lacked_before(host, reasons, change):
    add_cards(host, 1, ethernet=True)
    give_addresses(host, "if0")
    install(host, network := {**ROCE, "port": "mlx5_0"})
    give_addresses(host)
    install(host, {**network, **change})
    assert check(host) == 1


def test_ports_whose_names_wait_for_a_reboot_are_watched_under_the_old_ones(watched):
    install(watched, {**RAILS, "rails": [{"port": "ibp64s0"}, {"port": "ibp65s0"}]}, {**OTHER, "port": "ibp66s0"})
    assert check(watched) == 0
    set_port(watched, "mlx5_0", rate=NARROW)
    assert check(watched) == 1


def test_a_membership_that_the_subnet_manager_has_changed_only_warns(watched, capsys):
    install(watched, {**RAILS, "pkey": "0xffff", "membership": "full"})
    set_port(watched, "mlx5_0", **{"pkeys/0": "0x7fff"})
    assert check(watched) == 0
    assert "warning: pkey_membership_wrong" in capsys.readouterr().out
