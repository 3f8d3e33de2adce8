"""The first models that people write."""

import re

import pytest
import yaml

from plugins.module_utils._core.errors import FabricError
from plugins.module_utils._subjects.table import SUBJECTS
from plugins.plugin_utils._model.slices import host_slice

NETWORK = {"name": "ib", "subnet": "10.20.0.0/24"}
MODEL = {"fabric_subnet_managers": [], "fabric_networks": [NETWORK]}


def reached_as(**addresses):
    return {host: {"ansible_host": address} for host, address in addresses.items()}


def problems_of(plan, *arguments):
    with pytest.raises(FabricError) as error:
        plan(*arguments)
    return error.value.problems


@pytest.mark.parametrize(
    ("hosts", "subnet", "line", "addresses"),
    [
        (reached_as(a="192.0.2.11", b="192.0.2.12"), "/24", "management_subnet: 192.0.2.0/24", ["0.11", "0.12"]),
        (reached_as(a="192.0.2.11"), "/24", "management_subnet: 192.0.2.0/24", ["0.11"]),
        ({"192.0.2.11": {}, "192.0.2.12": {}}, "/24", "management_subnet: 192.0.2.0/24", ["0.11", "0.12"]),
        (reached_as(a="10.1.2.7", b="10.1.3.7"), "/16", "management_subnet: 10.1.2.0/23", ["0.7", "1.7"]),
        (reached_as(a="10.1.2.255", b="10.1.2.7"), "/16", "management_subnet: 10.1.2.0/23", ["0.255", "0.7"]),
        (reached_as(a="2001:db8::a", b="2001:db8::b"), "/24", "management_subnet: 2001:db8::/64", ["0.10", "0.11"]),
        (reached_as(a="10.20.3.1", b="10.20.3.2"), "/16", "management_subnet: 10.20.0.0/16", ["3.1", "3.2"]),
        (reached_as(n1="10.1.2.7", n2="10.1.3.7"), "/24", "host_number: name", ["0.1", "0.2"]),
        (reached_as(n1="192.0.2.101", n2="192.0.2.102"), "/28", "host_number: name", ["0.1", "0.2"]),
        (reached_as(n1="n1.example.org", n2="192.0.2.12"), "/24", "host_number: name", ["0.1", "0.2"]),
        (reached_as(n1="192.0.2.1", n2="192.0.2.1"), "/24", "host_number: name", ["0.1", "0.2"]),
        (reached_as(n1="2001:db8::1:0:1", n2="192.0.2.1"), "/24", "host_number: name", ["0.1", "0.2"]),
        (reached_as(n1="fe80::1:1%eth0", n2="fe80::1:2%eth0"), "/24", "host_number: name", ["0.1", "0.2"]),
    ],
    ids=str,
)
def test_hosts_without_numbers_are_given_one_line_that_works(plan, hosts, subnet, line, addresses):
    model = {**MODEL, "fabric_networks": [{**NETWORK, "subnet": f"10.20.0.0{subnet}"}]}
    expected = [f"10.20.{address}{subnet}" for address in addresses]
    (problem,) = problems_of(plan, model, hosts)
    assert problem.endswith(f"to get {expected[0]}, add this line beside fabric_networks: `fabric_{line}`")
    mended = plan({**model, **yaml.safe_load(problem.split("`")[1])}, hosts)
    assert [host.addresses["ib"][0] for host in mended.hosts.values()] == expected


def test_a_line_that_would_give_away_the_gateways_address_is_not_offered(plan):
    model = {**MODEL, "fabric_networks": [{**NETWORK, "gateway": "10.20.0.11"}]}
    (problem,) = problems_of(plan, model, reached_as(n1="192.0.2.11", n2="192.0.2.12"))
    assert problem.endswith("`fabric_host_number: name`")


def test_where_no_line_would_do_every_way_is_named(plan):
    (problem,) = problems_of(plan, MODEL, {f"n{number}": {} for number in range(1, 300)})
    assert problem.startswith("n[1-299]: no host number")
    assert "fabric_addresses" in problem


def test_hosts_with_names_alone_are_numbered_by_a_line_that_ansible_reads(playbook, tmp_path):
    hosts = {"alpha": {}, "beta.example": {}, "gamma": {"fabric_host_number": 1}}
    hosts["delta"] = {"fabric_addresses": {"ib": "10.20.0.200"}}
    (tmp_path / "hosts.yml").write_text(yaml.safe_dump({"all": {"hosts": hosts}}))
    (tmp_path / "group_vars").mkdir()
    (tmp_path / "group_vars/all.yml").write_text(yaml.safe_dump(MODEL))
    _code, output, _plan = playbook("plan", "-i", "hosts.yml")
    line = re.search(r"FAILED! => .*?`(.*?)`", output)[1]
    (tmp_path / "group_vars/all.yml").write_text(f"{yaml.safe_dump(MODEL)}{line}\n")
    code, output, mended = playbook("plan", "-i", "hosts.yml")
    assert code == 0, output
    numbers = {host: entry["addresses"]["ib"][0].removeprefix("10.20.0.") for host, entry in mended["hosts"].items()}
    assert numbers == {"alpha": "2/24", "beta.example": "3/24", "gamma": "1/24", "delta": "200/24"}


@pytest.mark.parametrize("subject", [s for s in SUBJECTS.values() if s.stage == "host"], ids=lambda s: s.module)
def test_a_model_of_one_host_subject_tells_no_host_about_interfaces_or_managers(plan, subject):
    modules = host_slice(plan({subject.variable: True}), "node1").modules
    assert subject.module in modules
    assert {SUBJECTS[name].stage for name in modules} == {"host"}


def test_an_empty_list_of_networks_still_removes_the_interfaces(plan):
    modules = host_slice(plan({"fabric_hca": True, "fabric_networks": []}), "node1").modules
    assert modules["ipoib"]["networks"] == []
    assert "opensm" not in modules


@pytest.mark.parametrize(
    "model",
    [
        {},
        {"fabric_allow_disruption": True, "fabric_hca": ""},
        {"fabric_hca": True, "fabric_subnet_managers": ["node1"]},
        {"fabric_hca": True, "fabric_subnet_managers": []},
        {"fabric_hca": True, "fabric_planes": [{"name": "a", "subnet_managers": "node1"}]},
        {"fabric_hca": True, "fabric_host_names": {"etc_hosts": True}},
        {"fabric_hca": True, "fabric_opensm_options": {"qos": True}},
        {"fabric_opa_fm": True},
    ],
    ids=str,
)
def test_a_model_that_says_nothing_or_speaks_of_the_fabric_needs_its_networks(plan, model):
    assert problems_of(plan, model)[0].startswith("fabric_networks is not defined")


def test_a_network_on_infiniband_needs_its_subnet_managers_also_beside_a_host_subject(plan):
    model = {"fabric_hca": True, "fabric_networks": [NETWORK], "fabric_host_number": "name"}
    (problem,) = problems_of(plan, model)
    assert problem.startswith("fabric_subnet_managers is not defined")
