"""What the schedule asks of the hosts, and what is made of measurements that the simulated cluster does not vary."""

from types import SimpleNamespace

import pytest
from fleet.models import MODEL
from fleet.surveys import survey as survey_of
from scenario.playbooks import with_networks

from plugins.module_utils._host.facts.interfaces import prefer_connected_gids
from plugins.plugin_utils._model.thresholds import Thresholds
from plugins.plugin_utils._run.judging import judgement
from plugins.plugin_utils._run.state import HostState
from plugins.plugin_utils._run.steps import testing
from plugins.plugin_utils._verify import manager_checks, pairing, performance_checks, traffic_checks
from plugins.plugin_utils._verify.assessment import assess
from plugins.plugin_utils._verify.evidence import UsedPort
from plugins.plugin_utils._verify.like_hosts import LikeHosts
from plugins.plugin_utils._verify.path_checks import Paths
from plugins.plugin_utils._verify.schedule import schedule
from plugins.plugin_utils._verify.verdict import conclude

ROCE = {"fabric_networks": [{"name": "roce", "type": "roce", "subnet": "10.30.0.0/24", "mtu": 9000}]}


def surveys(count=3):
    return {f"node{number}": survey_of(number) for number in range(1, count + 1)}


def port_of(survey):
    return survey["facts"]["devices"][0]["ports"][0]


def client_jobs(plan, answers, test, host="node1"):
    assessment = assess(plan, answers, set())
    assert [entry for entry in assessment.findings if entry["severity"] != "info"] == []
    clients = schedule(plan, assessment, answers, "full").jobs[host].clients
    return [client.job for client in clients if client.job["test"] == test]


def with_a_tunnel(survey, number):
    """The bond and a VXLAN above it have one address."""
    address, common = f"10.30.0.{number}", survey["facts"]["interfaces"][0]
    common = {key: common[key] for key in ("up", "carrier", "leased", "bond", "network")} | {"kind": "ethernet"}
    survey["facts"]["interfaces"] = [
        {**common, "name": "b3.vx100", "mtu": 1450, "addresses": [f"{address}/32"]},
        {**common, "name": "bond1", "mtu": 9000, "addresses": [f"{address}/24"]},
    ]
    order = ["b3.vx100", "bond1"] if number % 2 else ["bond1", "b3.vx100"]
    places = [(name, version) for name in order for version in ("v1", "v2")]
    gids = [
        {"index": index, "roce_version": version, "interface": name, "address": address}
        for index, (name, version) in enumerate(places, 2)
    ]
    port_of(survey).update(transport="roce", link_layer="ethernet", gids=gids, guid=None, runs_subnet_manager=False)
    survey["health"]["roce_defaults"] = {"ibp65s0:1": {"version": "v2", "tos": 106}}


@pytest.mark.parametrize("model", [ROCE, {"fabric_networks": []}], ids=["model", "no model"])
def test_roce_takes_the_gid_of_the_interface_with_the_subnet_and_the_ports_class(plan, model):
    answers = surveys()
    for number, survey in enumerate(answers.values(), 1):
        with_a_tunnel(survey, number)
    for number, index in ((1, 5), (2, 3)):
        host = f"node{number}"
        (job,) = client_jobs(plan({"fabric_subnet_managers": [], **model}), answers, "write_bw", host)
        assert (job["gid_index"], job["traffic_class"]) == (index, 106)
        prefer_connected_gids(port_of(answers[host]), answers[host]["facts"]["interfaces"])
        assert port_of(answers[host])["gid_indexes"][f"10.30.0.{number}"]["v2"] == index


def test_a_partition_without_addresses_is_tested_at_each_ports_index_over_the_management_network(plan):
    answers = surveys()
    for number, survey in enumerate(answers.values(), 1):
        port_of(survey)["pkey_indexes"] = {"0xffff": 0, "0x8002": number + 4}
        survey["health"]["addresses"] = [f"10.1.0.{number}/16"]
    model = {**MODEL, "fabric_networks": [{"name": "verbs", "pkey": 0x8002}]}
    for number in (1, 2):
        (job,) = client_jobs(plan(model), answers, "write_bw", f"node{number}")
        assert (job["pkey_index"], job["address"][:7]) == (number + 4, "10.1.0.")


def with_one_full_member(plan, count, level, management="10.1.0.{}/16", **model):
    answers = surveys(count)
    for number, survey in enumerate(answers.values(), 1):
        port_of(survey)["pkeys"] = ["0xffff" if number == 1 else "0x7fff"]
        survey["health"]["addresses"] = [management.format(number)]
    network = {"name": "verbs", "members": "node1", "limited_members": "all"}
    own = plan({**MODEL, "fabric_networks": [{**network, "pkey": 0x7FFF}], **model}, {host: {} for host in answers})
    return schedule(own, assess(own, answers, set()), answers, level)


@pytest.mark.parametrize(
    ("level", "management", "test"),
    [
        ("standard", "10.1.0.{}/16", "rc_pingpong"),
        ("full", "10.1.0.{}/16", "write_bw"),
        ("standard", "fd00::{}/64", "ibping"),
    ],
)
@pytest.mark.parametrize("all_pairs", [False, True])
def test_every_limited_member_gets_a_test_that_it_can_run(plan, level, management, test, all_pairs):
    planned = with_one_full_member(plan, 5, level, management, fabric_verify={"all_pairs": all_pairs})
    for host in ("node3", "node4", "node5"):
        assert [(client.job["test"], client.peer) for client in planned.jobs[host].clients] == [(test, "node1")]
    assert not any(entry.get("lacks_partner") for entry in planned.tests)


def test_servers_outlast_the_queue_at_one_full_member(plan):
    planned = with_one_full_member(plan, 60, "full")
    assert testing.server_time_limit(planned, 120, 60, forks=60) > 59 * 120


@pytest.mark.parametrize(
    ("part", "level", "count"), [("finish", "full", 1), ("clients", "full", 0), ("finish", "quick", 0)]
)
def test_a_host_whose_connection_broke_is_still_asked_to_end_its_servers(part, level, count):
    calls, hosts = [], {"a": HostState("a", unreachable="timed out")}
    state = SimpleNamespace(tests={"a": SimpleNamespace(token="t")}, hosts=hosts, run=SimpleNamespace(level=level))
    call = SimpleNamespace(state=state, host="a", arguments={"part": part}, execute=lambda *given: calls.append(given))
    assert testing.run_tests(call) == {"skipped": True}
    assert calls == [("link_test", {"stop_servers": True, "token": "t"})] * count


def test_the_masters_host_may_be_lost_during_the_run(plan):
    own, answers = plan(MODEL), surveys()
    (subnet,) = manager_checks.subnets_of(own, assess(own, answers, set()), answers)
    del answers["node1"]
    assert manager_checks.ManagerCheck(own, subnet, None).routing(subnet.plane, answers) == []
    assert manager_checks.believed({"is_silent": True, "subnet_managers": []}, subnet.places[0], answers) is None


def test_a_neighbour_table_that_is_too_small_is_one_finding(plan):
    answers = surveys()
    for survey in answers.values():
        survey["health"]["neighbour_limits"] = {"net.ipv4.neigh.default.gc_thresh3": 1024}
    for size, codes in ((512, []), (513, ["neighbour_table_too_small"])):
        hosts = {f"node{number}": {"fabric_host_number": number} for number in range(1, size + 1)}
        findings = conclude(assess(plan(with_networks(MODEL), hosts), answers, set()).findings, [])
        assert [entry["code"] for entry in findings] == codes


def results(test, measure):
    common = {"test": test, "network": "n", "rail": 0, "port": "p", "peer_port": "p", "detail": "", "status": "passed"}
    pairs = [pair for pairs in pairing.ring_rounds("abcdefg") for pair in pairs]
    return [{**common, "host": host, "peer": peer, **measure({host, peer})} for host, peer in pairs]


def performance(gbps, is_hardware=True):
    port = UsedPort(None, {"transport": "infiniband", "rate_gbps": 400}, Thresholds(), ("n",), is_hardware)
    tests = results("write_bw", lambda pair: {"bandwidth_gbps": gbps(pair)})
    findings = performance_checks.performance_findings(tests, {host: {"p": port} for host in "abcdefg"})
    return [(entry["code"], entry["host"] or entry["hosts"]) for entry in findings]


def test_hardware_that_is_slow_throughout_is_held_to_its_rate():
    assert performance(lambda _pair: 90) == [("bandwidth_low", host) for host in "aebfcgd"]
    assert performance(lambda _pair: 90, is_hardware=False) == performance(lambda _pair: 380) == []


def test_one_slow_pair_of_sound_hosts_is_a_slow_path():
    assert performance(lambda pair: 5 if pair == {"a", "e"} else 390) == [("path_slow", ["a", "e"])]


@pytest.mark.parametrize(
    ("test", "key", "good", "fair", "bad"), [("ping", "latency_us", 20, 900, 5000), ("tcp", "echo_gbps", 9, 1, 0.1)]
)
def test_a_path_that_is_far_slower_than_the_best_is_blamed_on_its_common_end(test, key, good, fair, bad):
    for value, expected in ((fair, []), (bad, [("path_slow", "c")])):
        tests = results(test, lambda pair, value=value: {key: value if "c" in pair else good})
        traffic_checks.mark_slow_paths(tests)
        assert [(entry["code"], entry["host"]) for entry in traffic_checks.failure_findings(tests, Paths())] == expected


def test_a_host_that_dies_after_its_own_tests_gets_no_partner_blamed():
    tests = [{**test, "status": "failed"} if test["peer"] == "c" else test for test in results("tcp", lambda _pair: {})]
    judgement.excuse_lost_partners(tests, {"c"})
    assert traffic_checks.failure_findings(tests, Paths()) == []


def test_closed_firewalls_are_one_finding_and_hide_no_other_failure():
    closed = {"status": "failed", "closed_by": "zone public on ib0"}
    tests = [{**test, **closed} for kind in ("tcp", "rc_pingpong") for test in results(kind, lambda _pair: {})]
    pings = results("ping", lambda pair: {"status": "failed"} if "c" in pair else {})
    found = traffic_checks.failure_findings(pings + tests, Paths())
    assert [entry["code"] for entry in found] == ["ping_failed", "firewall_closed"]
    assert found[1]["hosts"] == sorted({test["peer"] for test in tests})


def with_cards(count, machine="one make"):
    survey = survey_of(1)
    (device,) = survey["facts"]["devices"]
    survey["facts"]["devices"] = [
        {**device, "name": f"mlx5_{n}", "pci_address": f"0000:1{n}:00.0"} for n in range(count)
    ]
    survey["health"]["machine"] = machine
    return survey


@pytest.mark.parametrize(
    ("fleet", "lacking"),
    [
        ({"n1": (8,), "n2": (7,)}, ["n2"]),
        ({"n1": (2,), "n2": (2,), "n3": (1,)}, ["n3"]),
        ({"n1": (8,), "n2": (8,), "n3": (1,)}, []),
        ({"n1": (2,), "n2": (2,), "n3": (1, "another make")}, []),
        ({"n1": (2,), "n2": (2,), "head1": (1,), "head2": (1,)}, []),
        ({f"n{number}": (2 if number < 30 else 1,) for number in range(35)}, []),
    ],
)
def test_a_host_lacks_a_card_only_among_hosts_that_are_like_it(fleet, lacking):
    slots = LikeHosts({host: with_cards(*shape) for host, shape in fleet.items()}).slots
    assert [host for host, own in slots.items() if not all(slot.port for slot in own)] == lacking
