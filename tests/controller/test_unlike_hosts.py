"""One model for a site whose hosts differ."""

import json
import socket

import pytest
from fleet.models import MODEL
from lab.places import PROJECT
from scenario.playbooks import with_networks

from plugins.module_utils._core.errors import FabricError
from plugins.plugin_utils._model.advice import model_warnings, tenants_that_meet
from plugins.plugin_utils._model.slices import host_slice
from plugins.plugin_utils._report.plan_summary import plan_summary
from plugins.plugin_utils._run.judging.cables import expected_rates

FIRST = {"partition_flags": {"indx0": 1}}
RED = {"name": "red", "pkey": 0x8010, "tenant": "node2"}
BLUE = {"name": "blue", "pkey": 0x8011, "tenant": "node3"}
SHARED = {"name": "storage", "members": "node1", "limited_members": "all"}
CLOSED = {"name": "default", "pkey": 0x7FFF}


def only(**keys):
    return {**MODEL, "fabric_networks": [{"name": "data", "subnet": "10.20.0.0/16", **keys}]}


def with_ports(*ports):
    return {f"node{n}": {"fabric_host_number": n, "fabric_ports": own} for n, own in enumerate(ports, 1)}


def network_of(plan, host):
    (network,) = host_slice(plan, host).modules["ipoib"]["networks"]
    return network


def problems_of(plan, *arguments):
    with pytest.raises(FabricError) as error:
        plan(*arguments)
    return error.value.problems


@pytest.mark.parametrize("lacking", [{}, {"a": None, "c": None}, {"a": "", "c": []}])
def test_a_host_has_the_rails_that_it_defines_and_each_keeps_its_number(plan, lacking):
    made = plan(only(rails=["a", "b", "c"]), with_ports({"a": "ib0", "b": "ib1", "c": "ib2"}, {"b": "ib7", **lacking}))
    assert made.hosts["node1"].addresses == {"data": ["10.20.0.1/16", "10.20.1.1/16", "10.20.2.1/16"]}
    assert network_of(made, "node2")["rails"] == [{"port": "ib7", "addresses": ["10.20.1.2/16"]}]


def test_a_bond_of_one_is_a_plain_port(plan):
    made = plan(only(bond="pair", interface="bond0"), with_ports({"pair": ["ib0", "ib1"]}, {"pair": "ib0"}))
    common = {"name": "data", "mode": "datagram", "mtu": 2044}
    server = {"bond": ["ib0", "ib1"], "bond_name": "bond0", "addresses": ["10.20.0.1/16"]}
    assert network_of(made, "node1") == {**common, **server}
    assert network_of(made, "node2") == {**common, "port": "ib0", "addresses": ["10.20.0.2/16"]}


def test_rails_need_no_addresses_and_their_hosts_no_numbers(plan):
    model = {"fabric_subnet_managers": "a", "fabric_networks": [{"name": "verbs", "rails": "fast"}]}
    own = host_slice(plan(model, {"a": {"fabric_ports": {"fast": {"model": "connectx 7", "count": "2"}}}}), "a")
    assert (own.modules["ipoib"]["networks"], own.planes) == ([], {"default"})
    assert own.instances[0]["port"] == "model=ConnectX-7,port=1/2"


@pytest.mark.parametrize(
    ("keys", "ports", "words"),
    [
        ({"rails": "a"}, {}, "fabric_ports (on node[2-3]) = 'a': the host has none of the ports of network data"),
        ({"port": "a"}, {"a": ["ib0", "ib1"]}, "must say `rails` or `bond`"),
        ({"rails": ["a", "ib5"]}, {"a": ["ib0", "ib1"]}, "must come last"),
        ({"rails": "a"}, {"a": ["ib0", None, "ib2"]}, "no gaps"),
        ({"bond": ["ib0", "a"]}, {"a": ["ib0", "ib1"]}, "one port twice"),
        ({"rails": "a", "interface": "rail0"}, {"a": ["ib0", "ib1"]}, "too few names"),
        ({"rails": "a"}, {"a": {"model": "ConectX-7"}}, "Did you mean 'ConnectX-7'?"),
        ({"rails": "a"}, {"a": {"count": 8}}, "by model or rate_gbps"),
    ],
)
def test_ports_that_do_not_fit_are_one_problem(plan, keys, ports, words):
    (problem,) = problems_of(plan, only(**keys), with_ports({"a": "ib9"}, ports, ports))
    assert words in problem


@pytest.mark.parametrize(
    ("host", "rule", "address"),
    [
        ("gpu007.dc2.example.org", "name", "10.20.0.7/16"),
        ("r3n12", "Name", "10.20.1.56/16"),
        ("cpu010", {"from": "name", "offset": 512}, "10.20.2.10/16"),
        ("cpu010", '{"from": "name", "offset": "512"}', "10.20.2.10/16"),
    ],
)
def test_a_number_from_the_name(plan, host, rule, address):
    made = plan({**only(), "fabric_subnet_managers": []}, {host: {"fabric_host_number": rule}})
    assert made.hosts[host].addresses == {"data": [address]}


def test_a_number_from_dns(plan, monkeypatch):
    records = {"node1": ["192.0.2.1", "10.1.2.3"], "node2": ["192.0.2.2"], "node3": ["10.1.0.3", "10.1.0.4"]}

    def getaddrinfo(name, _port, **_kind):
        if name not in records:
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (address, 0)) for address in records[name]]

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    model = {**only(), "fabric_host_number": "dns"}
    assert plan(model, {"node1": {}}).hosts["node1"].addresses == {"data": ["10.20.2.3/16"]}
    outside, several, unknown = problems_of(plan, model, {f"node{n}": {} for n in range(1, 9)})
    assert outside.startswith("node2: no host number, since it has no address in 10.1.0.0/16 (192.0.2.2)")
    assert several.startswith("node3: no host number, since it has several addresses")
    assert unknown.startswith("node[4-8]: no host number, since the controller cannot look the name up")


@pytest.mark.parametrize(("subnet", "advice", "stride"), [("/16", "1024.", 1024), ("/21", "1024, and a /19", 1024)])
def test_a_colliding_stride_is_one_message_with_a_value_that_works(plan, subnet, advice, stride):
    hosts = {f"node{n}": {"fabric_host_number": n} for n in range(1, 601)}
    rails = [f"ib{number}" for number in range(8)]
    problems = problems_of(plan, only(rails=rails, subnet=f"10.20.0.0{subnet}"), hosts)
    assert f"Use rail_stride: {advice}" in problems[-1]
    assert len(problems) == (1 if subnet == "/16" else 2)
    assert len(plan(only(rails=rails, subnet="10.20.0.0/19", rail_stride=stride), hosts).hosts) == 600


def test_many_hosts_with_few_mistakes_give_few_messages(plan):
    hosts = {
        f"cpu{n:03}.example.org": {"fabric_ports": {"a": f"0x{n + 2**60:016x}"}, "fabric_memlock": f"lots{n}"}
        for n in range(600)
    }
    problems = problems_of(plan, {**MODEL, "fabric_subnet_managers": "cpu001"}, hosts)
    assert len(problems) == 3
    assert "Did you mean 'cpu001.example.org'?" in problems[0]
    assert all("cpu[000-599].example.org" in problem for problem in problems[1:])
    assert len("".join(problems)) < 1000


def test_the_narrowest_threshold_counts(plan):
    model = with_networks(MODEL, {"name": "storage", "thresholds": {"max_latency_us": 3}}, fabric_subnet_managers=None)
    limits = {"expected_rate_gbps": 400, "max_latency_us": 2}
    model["fabric_planes"] = [{"name": "fast", "subnet_managers": "node1", "thresholds": limits}]
    model["fabric_verify"] = {"thresholds": {"expected_rate_gbps": 100, "min_bandwidth_gbps": 90}}
    own = {"min_bandwidth_gbps": 150, "fast": {"expected_rate_gbps": "200"}}
    made = plan(model, {"node1": {"fabric_host_number": 1}, "b": {"fabric_host_number": 2, "fabric_thresholds": own}})

    def values(host, network):
        found = made.thresholds_for(host, [made.networks[network]])
        return found.expected_rate_gbps, found.max_latency_us, found.min_bandwidth_gbps

    assert [values("node1", 0), values("node1", 1), values("b", 0)] == [(400, 2, 90), (400, 3, 90), (200, 2, 150)]
    assert expected_rates(made, "fast") == (400, 200)


@pytest.mark.parametrize(
    ("networks", "words"),
    [
        ([{**RED, **FIRST}, {"name": "storage", **FIRST}], "node2: networks storage and red both have indx0"),
        ([RED, {**BLUE, "tenant": "node2,node3"}], "node2: in the tenants of both red and blue"),
        ([{"name": "default", "tenant": "node2"}], "a tenant needs a partition of its own"),
        ([{"name": "default", "interface": "a"}, {"name": "storage", "interface": "b"}], "one port would be named a"),
        ([{"name": "storage", "mtu": 8188}], "4092 bytes at most"),
        ([{"name": "storage", "subnet": "239.1.0.0/16"}], "is for multicast"),
        ([{"name": "storage", "subnet6": "ff05::/64"}], "is for multicast"),
        ([{"name": "storage", "subnet": "127.5.0.0/16"}], "is for loopback"),
        ([{"name": "storage", "thresholds": {"expected_rate": 1}}], "Did you mean 'expected_rate_gbps'?"),
    ],
)
def test_what_cannot_work_is_one_problem(plan, networks, words):
    (problem,) = problems_of(plan, with_networks(MODEL, *networks))
    assert words in problem


def warnings_of(plan):
    return [(entry["code"], entry["evidence"]) for entry in model_warnings(plan)]


def test_tenants_are_warned_of_each_partition_that_joins_them(plan):
    open_default, storage = warnings_of(plan(with_networks(MODEL, RED, BLUE)))
    assert open_default[0] == storage[0] == "tenant_not_isolated"
    assert "default partition" in open_default[1]
    assert "red, blue meet in network storage" in storage[1]
    closed = plan(with_networks(MODEL, RED, BLUE, CLOSED, SHARED))
    assert warnings_of(closed) == []
    assert closed.networks[0].members == {"node1": "full", "node2": "limited", "node3": "limited"}


@pytest.mark.parametrize(
    ("networks", "managers", "words"),
    [
        ([SHARED], ["node1"], "the default partition of plane default is open"),
        ([CLOSED, {"name": "storage", "members": "all"}], ["node1"], "red, blue meet in network storage"),
        ([CLOSED, SHARED], ["node1", "node2"], "node2 of red runs a subnet manager"),
    ],
)
def test_tenants_that_meet_are_refused_unless_that_is_waived(plan, networks, managers, words):
    model = with_networks(MODEL, RED, BLUE, *networks, fabric_subnet_managers=managers)
    (problem,) = tenants_that_meet(plan(model))
    assert words in problem
    assert [entry["severity"] for entry in model_warnings(plan(model))] == ["error"]
    assert tenants_that_meet(plan({**model, "fabric_verify": {"waivers": ["tenant_not_isolated"]}})) == []


def test_one_tenant_beside_an_open_default_partition_is_only_warned_of(plan):
    made = plan(with_networks(MODEL, RED))
    assert (tenants_that_meet(made), [entry["severity"] for entry in model_warnings(made)]) == ([], ["warning"])


def test_options_that_no_opensm_of_ours_reads_are_warned_of(plan):
    model = {**MODEL, "fabric_opensm_options": {"routing_engine": "ftree", "sm_key": "0xbeef"}}
    assert warnings_of(plan(model)) == []
    ((code, evidence),) = warnings_of(plan({**model, "fabric_subnet_managers": []}))
    assert (code, evidence.endswith("nothing reads routing_engine, sm_key")) == ("opensm_options_unused", True)


def test_the_example_site_is_shown_by_kind_of_host(playbook, tmp_path):
    code, text, _report = playbook("plan", "-i", str(PROJECT / "examples/site.yml"))
    assert code == 0, text
    summary = text[text.index("head[1-2]") : text.index("Plan: ")].splitlines()
    assert max(map(len, summary)) <= 120
    assert "WARNING" not in text
    assert "in-a-vault" not in text + (tmp_path / "fabric-output/plan.json").read_text()
    red = summary.index("gpu[01-32].hpc.example.org: 32 hosts")
    assert [" ".join(line.split()) for line in summary[red + 2 : red + 5]] == [
        "rails compute 0xffff limited - 8 rails: ConnectX-7 400 Gb/s none",
        "red compute 0x8010 first full - 8 rails: ConnectX-7 400 Gb/s none",
        "lustre storage 0x8002 limited 2044 bond of 2: 200 Gb/s 10.21.1.1 - 10.21.1.32/16",
    ]
    assert len(json.loads((tmp_path / "fabric-output/plan.json").read_text())["hosts"]) == 270


@pytest.mark.parametrize(("waivers", "rank"), [([], "WARNING"), (["tenant_not_isolated"], "WAIVED")])
def test_the_summary_shows_the_models_warnings(plan, waivers, rank):
    made = plan(with_networks(MODEL, RED, fabric_verify={"waivers": waivers}))
    assert f"{rank} tenant_not_isolated" in plan_summary(made, "plan.json")


@pytest.mark.parametrize(("unreadable", "count"), [("a=ib0", 1), ({"a": 2460.0, "b": 2520.0}, 2)])
def test_ports_that_cannot_be_read_give_no_further_problem(plan, unreadable, count):
    problems = problems_of(plan, only(bond=["a", "b"]), with_ports({"a": "ib0", "b": "ib1"}, unreadable))
    assert [problem.startswith("fabric_ports (on node2)") for problem in problems] == [True] * count
