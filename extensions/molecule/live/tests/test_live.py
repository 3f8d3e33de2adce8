"""Changes and failures on a fabric that is in use. All but the long tests also run in scenario default."""

import os
import signal

import pytest
from scenario import guests, playbooks
from scenario.guests import NODES, SECOND_PORT, sh
from scenario.playbooks import converge, over_storage, play, with_networks

PORT = {"port": guests.FIRST_PORT}
MODEL = with_networks(playbooks.example_model(), {"name": "default", **PORT}, {"name": "storage", **PORT})
SCRATCH = {"name": "scratch", "pkey": 0x8003, "subnet": "10.22.0.0/16", **PORT}
VAULT = {"name": "vault", "pkey": "0x000a", "subnet": "10.23.0.0/16", "members": "storage", **PORT}
RULES = "/etc/opensm/partitions.conf"
TABLES = [{"0xffff", "0x8002"}, {"0xffff", "0x8002"}, {"0xffff", "0x0002"}]


def tables():
    return [guests.pkeys(guest) for guest in NODES]


def manager_pids():
    return [sh(guest, "pgrep -x opensm") for guest in NODES[:2]]


@pytest.fixture(scope="module", autouse=True)
def provisioned():
    play("site", MODEL, allow_disruption=True).passed()


def test_partitions_come_and_go_without_a_lost_packet_and_keep_outsiders_out():
    wider = with_networks(MODEL, {**SCRATCH, "members": "node1", "limited_members": "node2,node3"}, VAULT)
    with guests.no_packet_lost("node2", "10.21.0.1"), guests.no_packet_lost("node3", "10.20.0.1"):
        converge(wider)
        for limited in ("node2", "node3"):
            guests.reaches(limited, "10.22.0.1", 2044)
        assert not guests.pings("node2", "10.22.0.3")

        guests.reaches("node2", "10.23.0.1", 2044)
        child = "ip link add intruder link ibs4 type ipoib pkey 0x800a"
        sh("node3", f"{child}; ip address add 10.23.0.3/16 dev intruder; ip link set intruder up")
        assert not guests.pings("node3", "10.23.0.1")
        sh("node3", "ip link delete intruder")

        assert "scratch" in play("site", MODEL).unchanged().pending("disruption")
        assert guests.pings("node2", "10.22.0.1")
        play("site", MODEL, allow_disruption=True).passed()
    assert tables() == TABLES
    for guest in NODES:
        assert sh(guest, "find /etc/[nN]etwork* /sys/class/net/ | grep -E '8003|800a' || true") == ""


@pytest.mark.long
def test_the_standby_takes_over_with_the_same_lids_and_partitions():
    lids = [sh(guest, f"cat {guests.SYSFS_PORT}/lid") for guest in NODES]
    sh("node1", "systemctl kill -s KILL opensm; systemctl stop opensm")
    try:
        guests.becomes_master("node2")
        sh("node3", "ip neighbour flush all")
        guests.reaches("node3", "10.21.0.1", 4092)
        assert [sh(guest, f"cat {guests.SYSFS_PORT}/lid") for guest in NODES] == lids
        assert tables() == TABLES
    finally:
        assert play("site", MODEL).passed().changed == {"node1"}
    assert guests.is_master("node1")


@pytest.mark.long
def test_a_limited_run_costs_nobody_a_partition():
    play("site", MODEL, "--limit", "storage", allow_disruption=True).unchanged()
    assert tables() == TABLES


@pytest.mark.long
def test_a_bond_survives_a_pulled_cable():
    bonded = {"name": "bonded", "pkey": 0x8004, "subnet": "10.24.0.0/16", "bond": [guests.FIRST_PORT, SECOND_PORT]}
    play("site", with_networks(MODEL, bonded)).passed()
    guests.assert_bond_survives_a_pulled_cable("node3", "ib-bonded", "10.24.0.1", 2044)
    play("site", MODEL, allow_disruption=True).passed()
    assert tables() == TABLES


@pytest.mark.long
def test_a_member_that_is_off_keeps_its_place_while_the_partitions_change():
    guid = guests.port_guid("node3")
    with guests.powered_off("node3"):
        run = play("site", with_networks(MODEL, VAULT), allow_disruption=True).refused()
        assert run.findings() == {("host_unreachable", "node3")}
        assert "0x800a" in guests.pkeys("node2")
        assert all(f"{guid}=limited" in sh(manager, f"cat {RULES}") for manager in NODES[:2])
    guests.reaches("node3", "10.21.0.1", 4092)


@pytest.mark.long
def test_a_master_that_missed_a_change_does_not_take_over_with_its_old_partitions():
    play("site", MODEL, allow_disruption=True).passed()
    wider = with_networks(MODEL, SCRATCH)
    with guests.powered_off("node1"):
        guests.becomes_master("node2")
        run = play("site", wider).refused()
        assert run.findings("error", "warning") == {("host_unreachable", "node1"), ("subnet_manager_stale", None)}
        guests.reaches("node3", "10.22.0.2", 2044)
    with guests.no_packet_lost("node3", "10.22.0.2"):
        ask = f"sminfo -C {guests.DEVICE} -P 1 $(cat {guests.SYSFS_PORT}/lid) | grep SMINFO_STANDBY"
        guests.eventually(lambda: guests.succeeds("node1", ask), "node1 is standby")
        run = play("verify", MODEL, verify_level="quick").refused()
        assert {code for code, _host in run.findings()} == {"pkey_unexpected"}  # The new partition has stayed.
        assert run.findings("warning") == {("subnet_manager_stale", None)}
        assert guests.is_master("node2")
        assert converge(wider).findings("warning") == set()
    assert guests.is_master("node1")
    play("site", MODEL, allow_disruption=True).passed()


@pytest.mark.long
def test_the_master_is_rebooted_only_while_its_standby_works():
    def boots():
        return [sh(guest, "cat /proc/sys/kernel/random/boot_id") for guest in NODES[:2]]

    model = {**MODEL, "fabric_kernel_modules": {"options": {"ib_ipoib": {"send_queue_size": 256}}}}
    before = boots()
    sh("node2", "systemctl kill -s STOP opensm")
    try:
        run = play("site", model, "--limit", "node1", "--skip-tags", "verify", allow_reboot=True).passed()
    finally:
        sh("node2", "systemctl kill -s CONT opensm")
    assert "node1 is the last subnet manager that is known to work" in run.pending("attention")
    assert boots() == before

    run = play("site", model, "--limit", "storage", allow_reboot=True).passed()
    assert not set(boots()) & set(before)
    assert "node[1-2]: restarted with its host" in run.text
    guests.becomes_master("node1")
    play("site", MODEL).passed()


@pytest.mark.long
def test_a_limited_run_that_adds_a_member_says_what_to_do():
    wider = with_networks(MODEL, {**VAULT, "members": "all:!node3", "limited_members": "node3"})
    before = guests.addresses("node3")
    play("site", wider, "--limit", "node3").refused("lacks 0x800a", "subnet managers included in --limit")
    assert guests.addresses("node3") == before


@pytest.mark.long
def test_a_host_that_left_the_inventory_stays_until_it_is_pruned():
    smaller = with_networks(MODEL, {"name": "storage", "limited_members": []}, fabric_hosts="storage")
    run = play("site", smaller, allow_disruption=True).passed()
    assert run.findings("warning") == {("member_not_in_inventory", None)}
    assert "0x0002" in guests.pkeys("node3")
    play("site", smaller, prune_members=True).passed()
    assert guests.pkeys("node3") == {"0xffff"}
    play("site", MODEL).passed()
    assert tables() == TABLES


@pytest.mark.long
def test_a_run_that_is_killed_midway_converges_on_the_next():
    wider = with_networks(MODEL, SCRATCH)
    playbooks.set_model(wider)
    process = playbooks.start("site")
    guests.eventually(lambda: guests.succeeds("node2", f"grep -q scratch {RULES}"), "the standby has the new rules")
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    sh("node2", "pkill -KILL -x python3 || true")
    converge(wider)
    guests.reaches("node3", "10.22.0.2", 2044)


@pytest.mark.long
@pytest.mark.parametrize(
    ("network", "words"),
    [
        ({"name": "default", "mode": "connected"}, ["node3", "offers datagram mode only"]),
        ({"name": "storage", "partition_mtu": 2048}, ["too small for mtu 4092"]),
        ({"name": "default", "interface": "infiniband_0"}, ["too long"]),
        ({**SCRATCH, "subnet": "10.21.128.0/17"}, ["overlaps 10.21.0.0/16"]),
        ({"name": "default", "gateway": "10.20.0.2"}, ["a duplicate of"]),
        ({"name": "storage", "rate_gbps": 100}, ["is above the 40"]),
    ],
    ids=["connected", "mtu", "name", "overlap", "duplicate", "rate"],
)
def test_a_refusal_names_its_cause_and_changes_nothing(network, words):
    before = [guests.configuration(guest) for guest in NODES]
    play("site", with_networks(MODEL, network), allow_disruption=True).refused(*words)
    assert [guests.configuration(guest) for guest in NODES] == before


@pytest.mark.long
def test_an_mtu_above_what_the_running_partition_carries_is_refused():
    before = guests.configuration("node3")
    wide = with_networks(MODEL, {"name": "default", "mtu": 4092})
    play("site", wide, "--limit", "node3").refused("above the 2044 that partition")
    assert guests.configuration("node3") == before


@pytest.mark.long
def test_an_option_that_opensm_lacks_is_refused():
    before = [guests.configuration(guest) for guest in NODES]
    play("site", MODEL, opensm_options={"sweep_intervall": 5}).refused("Did you mean 'sweep_interval'")
    assert [guests.configuration(guest) for guest in NODES] == before


@pytest.mark.long
def test_partitions_that_do_not_reach_the_ports_table_are_rolled_back():
    play("site", MODEL, allow_disruption=True).passed()
    rules, too_many = sh("node1", f"cat {RULES}"), range(0x8100, 0x8128)  # The lab's adapter holds 32 keys.
    partitions = [{"name": f"p{pkey:x}", "pkey": pkey, "members": {"ALL": "full"}} for pkey in too_many]
    options = {"instances": [{**PORT, "priority": 14, "partitions": partitions}], "timeout": 15}
    with guests.no_packet_lost("node3", "10.21.0.1"):
        playbooks.run_tasks("node1", {"fabricops.rdma.opensm": options}).refused("should hold", "is restored")
        guests.eventually(lambda: tables() == TABLES, "the tables are as before")
    assert sh("node1", f"cat {RULES}") == rules
    play("site", MODEL).unchanged()


@pytest.mark.long
def test_options_reload_where_that_suffices_and_restart_where_needed():
    play("site", MODEL, allow_disruption=True).passed()
    pids = manager_pids()
    with guests.no_packet_lost("node3", "10.21.0.1"):
        swapped = {
            **MODEL,
            "fabric_subnet_managers": ["node2", "node1"],
            "fabric_opensm_options": {"sweep_interval": 5},
        }
        play("site", swapped).passed()
    assert manager_pids() == pids
    assert guests.is_master("node2")

    run = converge(MODEL, opensm_options={"routing_engine": "updn,minhop", "qos": True})
    assert not set(manager_pids()) & set(pids)
    assert run.text.index("changed: [node1]") < run.text.index("changed: [node2]"), "the standby goes first"
    assert guests.is_master("node1")


@pytest.mark.long
def test_a_key_reaches_the_daemon_and_no_log():
    secret, path = "5ec2e75ec2e75ec2", "/etc/opensm/opensm.conf"
    # A sweep may make a daemon that was started without keys read the first one.
    sh("node1", f"cp -p {path} /run/kept; echo sa_key 0x{secret} >> {path}; systemctl reload opensm; sleep 5")
    sh("node1", f"cp -p /run/kept {path}")
    run = play("site", {**MODEL, "fabric_opensm_options": {"sa_key": f"0x{secret}"}}, "-vvv", "--diff").passed()
    assert secret in sh("node1", f"cat {path}")
    assert sh("node1", f"stat -c %a {path}") == "600"
    written = "".join(path.read_text() for path in playbooks.OUTPUT.glob("*.*"))
    logs = "".join(sh(guest, "journalctl --no-pager; cat /var/log/opensm.log") for guest in NODES[:2])
    assert [line for line in (run.text + written + logs).splitlines() if secret in line] == []


@pytest.mark.long
@pytest.mark.parametrize(
    ("guest", "doomed"),
    [
        ("node2", {"addresses": ["10.20.9.2/16"], "routes": [{"to": "10.99.0.0/16", "via": "10.20.255.255"}]}),
        ("node3", {"dhcp": True}),
    ],
    ids=["a route that the kernel refuses", "no DHCP server"],
)
def test_a_failed_activation_restores_the_previous_configuration(guest, doomed):
    before = guests.addresses(guest)
    storage = {"name": "storage", "pkey": "0x8002", "mtu": 4092, "addresses": [f"10.21.0.{guest[-1]}/16"], **PORT}
    options = {"networks": [{"name": "default", **doomed, **PORT}, storage], "timeout": 10, "allow_disruption": True}
    playbooks.run_tasks(guest, {"fabricops.rdma.ipoib": options}).refused("The previous configuration is restored")
    assert guests.addresses(guest) == before


@pytest.mark.long
def test_the_partition_that_carries_ansible_outlasts_consent():
    hosts = {"node3": {**over_storage("node3"), "fabric_host_number": 3}}
    without = with_networks(MODEL, {"name": "storage", "limited_members": []}, hosts=hosts)
    run = play("site", without, "--tags", "subnet_manager", allow_disruption=True).passed()
    assert "until Ansible no longer reaches node3" in run.pending("attention")
    assert tables() == TABLES


@pytest.mark.long
def test_a_host_that_locks_ansible_out_restores_itself():
    renumbered = {
        "name": "storage",
        "port": guests.FIRST_PORT,
        "pkey": "0x8002",
        "mtu": 4092,
        "addresses": ["10.21.0.99/16"],
    }
    default = {"name": "default", "port": guests.FIRST_PORT, "addresses": ["10.20.0.2/16", "fd00:20::2/64"]}
    options = {"networks": [default, renumbered], "allow_disruption": True, "revert_after": 30}
    playbooks.run_tasks("node2", {"fabricops.rdma.ipoib": options, "vars": over_storage("node2")}).refused()
    guests.reaches("node1", "10.21.0.2", 4092)
    guests.eventually(lambda: not guests.succeeds("node2", "grep -r 10.21.0.99 /etc/network"), "the files are back")
    assert "10.21.0.99/16" not in guests.addresses("node2")


@pytest.mark.long
def test_a_master_starts_again_if_no_standby_takes_over_in_time():
    too_soon = {"instances": [], "timeout": 3}
    with guests.no_packet_lost("node3", "10.21.0.1"):
        playbooks.run_tasks("node1", {"fabricops.rdma.opensm": too_soon}).refused("no standby has taken", "is restored")
        guests.becomes_master("node1")
    assert tables() == TABLES
    play("site", MODEL).unchanged()


@pytest.mark.long
def test_a_host_dropped_from_the_list_stops_its_manager():
    play("site", {**MODEL, "fabric_subnet_managers": "node1"}).passed()
    assert not guests.succeeds("node2", "pgrep -x opensm")
    assert guests.is_master("node1")


@pytest.mark.long
def test_teardown_needs_consent_and_removes_what_was_made():
    play("teardown", MODEL).refused("fabric_allow_disruption")
    play("teardown", MODEL, allow_disruption=True).passed()
    for guest in NODES:
        assert guests.addresses(guest) == set()
        assert sh(guest, "grep -rls fabricops /etc || true; pgrep -x opensm || true") == ""
