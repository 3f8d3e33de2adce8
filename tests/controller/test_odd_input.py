"""Input that is valid YAML, and that nobody would mean."""

import copy
import math

import pytest
import yaml
from fleet.models import MODEL
from scenario.playbooks import with_networks

from plugins.module_utils._core.errors import FabricError
from plugins.plugin_utils._ansible.host_variables import VariableReader
from plugins.plugin_utils._roles.variables import role_options
from plugins.plugin_utils._run.call import fit_to_show

RICH = {
    **with_networks(MODEL, {"name": "storage", "offset": 1, "rate_gbps": 10, "thresholds": {"max_latency_us": 9}}),
    "fabric_opensm_options": {"sweep_interval": 10},
    "fabric_verify": {"duration": 5},
    "fabric_upgrade": {"batches": [1]},
    "fabric_ports": {"rails": {"rate_gbps": 400, "count": 2}},
    "fabric_memlock": 64,
    "fabric_sriov": {"count": 4},
    "fabric_roce": {"tos": 106, "pfc": [3]},
    "fabric_hca": {"virtual_functions": 4, "settings": {"KEY": 1}},
    "fabric_kernel_modules": {"options": {"ib_ipoib": {"send_queue_size": 256}}},
    "fabric_stack_options": {"install_timeout": 60},
    "fabric_health_check": {"interval": 60},
    "fabric_jobs": {"network": "default", "service_level": 1},
    "fabric_host_number": {"from": "name", "offset": 3},
}


def paths_of_numbers(value, path=()):
    if isinstance(value, (dict, list)):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from paths_of_numbers(value[key], (*path, key))
    elif isinstance(value, int):
        yield path


@pytest.mark.parametrize("number", [math.inf, math.nan])
@pytest.mark.parametrize("path", list(paths_of_numbers(RICH)), ids=str)
def test_a_number_that_is_none_is_refused(plan, path, number):
    model = inner = copy.deepcopy(RICH)
    for key in path[:-1]:
        inner = inner[key]
    inner[path[-1]] = number
    reader = VariableReader(lambda _host: model, lambda _variables, value: value, {})
    with pytest.raises(FabricError, match=rf"{path[0]} .* holds \.inf or \.nan"):
        plan(reader.variables_of("node1"))


@pytest.mark.parametrize("number", [math.inf, "inf"])
def test_an_infinite_number_in_a_roles_variable_is_refused(number):
    with pytest.raises(FabricError, match="rdma_host_sriov"):
        role_options("sriov", {"count": number}, "rdma_host_sriov")


@pytest.mark.parametrize(("pkey", "readings"), [(9001, "0x2329.*0x9001"), ("7001", "0x7001.*0x1b59")])
def test_a_key_without_0x_is_refused_with_both_readings(plan, pkey, readings):
    with pytest.raises(FabricError, match=f"ambiguous.*{readings}"):
        plan(with_networks(MODEL, {"name": "storage", "pkey": pkey}))


def test_a_host_number_that_is_the_octal_reading_of_its_name_is_refused(plan):
    hosts = yaml.safe_load("".join(f"node{n}: {{fabric_host_number: {n}}}\n" for n in ("007", "012", "019", "020")))
    with pytest.raises(FabricError, match="2 problems") as refusal:
        plan({**MODEL, "fabric_subnet_managers": []}, hosts)
    assert '`fabric_host_number: 12` if that was meant, or `fabric_host_number: "10"`' in str(refusal.value)
    hosts = {"node012": {"fabric_host_number": "10"}}
    assert plan({**MODEL, "fabric_subnet_managers": []}, hosts).hosts["node012"].addresses["default"] == [
        "10.20.0.10/16"
    ]


def test_the_code_of_the_old_warning_can_still_be_waived(plan):
    assert plan({**MODEL, "fabric_verify": {"waivers": ["number_ambiguous"]}}).verify.waivers


def inventory_with(tmp_path, number, *pkeys):
    networks = "".join(f"      - {{name: n{index}, pkey: {pkey}}}\n" for index, pkey in enumerate(pkeys))
    (tmp_path / "hosts.yml").write_text(
        f"all:\n  hosts:\n    node10:\n      fabric_host_number: {number}\n    head:\n      fabric_host_number: 9\n"
        "  vars:\n    fabric_subnet_managers: []\n    size: 2044\n    fabric_networks:\n"
        f"      - {{name: main, subnet: 10.20.0.0/16, mtu: '{{{{ size }}}}'}}\n{networks}"
    )
    return "hosts.yml"


def test_what_a_file_spells_without_doubt_is_taken(playbook, tmp_path):
    code, output, plan = playbook("plan", "-i", inventory_with(tmp_path, 8, "0x1001", "0x2329", 32770))
    assert code == 0, output
    assert plan["hosts"]["node10"]["addresses"]["main"] == ["10.20.0.8/16"]


def test_what_yaml_would_misread_in_a_file_is_refused(playbook, tmp_path):
    code, output, _plan = playbook("plan", "-i", inventory_with(tmp_path, "020", "0010", 1001))
    assert code == 2
    for words in ("`fabric_host_number: 20` if", "`fabric_host_number: 16` to", "0x0010", "0x0008", "0x1001", "0x03e9"):
        assert words in output, output


def test_an_anchor_that_contains_itself_is_named(playbook, tmp_path):
    (tmp_path / "group_vars").mkdir()
    (tmp_path / "group_vars/all.yml").write_text("fabric_networks: &n [{name: a, routes: *n}]\n")
    (tmp_path / "hosts.ini").write_text("node1\n")
    code, output, _plan = playbook("plan", "-i", "hosts.ini")
    assert code != 0 and "Traceback" not in output
    assert "fabric_networks (on node1): it cannot be read: it contains itself" in output, output


def test_only_the_first_few_misspelt_hosts_get_a_suggestion(plan):
    with pytest.raises(FabricError) as refusal:
        plan(with_networks(MODEL, {"name": "storage", "members": [f"nodee{n}" for n in range(1, 9)]}))
    assert (str(refusal.value).count("matches no host"), str(refusal.value).count("Did you mean")) == (8, 5)


def test_a_hosts_control_characters_do_not_reach_the_terminal():
    assert fit_to_show({"msg": "a\x1b[2J\x9b\nb"}) == {"msg": "a\ufffd[2J\ufffd\nb"}
