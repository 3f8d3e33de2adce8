"""The roles in a play of one's own, with no model."""

from scenario import guests
from scenario.guests import sh
from scenario.playbooks import run_tasks, set_model

NETWORKS = {"networks": [{"name": "default", "addresses": ["10.20.0.{{ inventory_hostname[-1] }}/24"]}]}
MANAGERS = {"instances": "{{ [{'priority': 14}] if inventory_hostname == 'node1' else [] }}"}


def role(name, **variables):
    prefixed = {f"{name}_{key}": value for key, value in variables.items()}
    return {"ansible.builtin.import_role": {"name": f"fabricops.rdma.{name}"}, "vars": prefixed}


def test_the_roles_make_a_fabric_and_a_missing_one_is_named():
    set_model({})
    hosts = [role("rdma_stack"), role("rdma_host")]
    run_tasks("all", *hosts, role("ipoib", options=NETWORKS, wait_timeout=3)).refused("no subnet manager")
    assert guests.addresses("node2") == set()

    fabric = [role("subnet_manager", opensm=MANAGERS), role("ipoib", options=NETWORKS)]
    assert "verify passed: 2 hosts" in run_tasks("all", *fabric, role("rdma_verify", level="quick")).passed().text
    guests.reaches("node2", "10.20.0.1", 2044)
    assert guests.is_master("node1")
    assert sh("node2", "systemd-run --quiet --pipe --wait sh -c 'ulimit -l'") == "unlimited"
    run_tasks("all", *hosts, *fabric).unchanged()


def test_a_misspelt_option_is_refused():
    run_tasks("node1", role("rdma_host", kernel_modules={"moduls": ["ib_srp"]})).refused("moduls")
