"""A message speaks in the names that its caller used, and says which role does the missing step."""

import re

import yaml
from fleet.cluster import Cluster
from fleet.models import MODEL
from fleet.own_plays import converge, play, with_drivers

NETWORKS = {"networks": [{"name": "ib", "addresses": ["10.20.0.1/24"]}]}


def test_a_module_and_a_role_each_learn_how_to_get_a_manager(tmp_path):
    role = {"import_role": {"name": "fabricops.rdma.ipoib"}, "vars": {"ipoib_options": NETWORKS}}
    tasks = [{"fabricops.rdma.ipoib": NETWORKS}, role]
    text = yaml.safe_dump([{"hosts": "all", "gather_facts": False, "ignore_errors": True, "tasks": tasks}])
    failures = re.findall(r"^fatal: .*", play(with_drivers(tmp_path, 1), text).text, re.MULTILINE)
    of_the_module, of_the_wait, of_the_role = failures
    assert "the role subnet_manager or the module opensm" in of_the_module
    assert all("subnet_manager_opensm: true on one host" in failure for failure in (of_the_wait, of_the_role))
    assert "fabric_" not in "".join(failures)


def test_a_playbook_names_the_models_variable(tmp_path):
    model = {**MODEL, "fabric_networks": [{"name": "default", "subnet": "10.20.0.0/16", "port": "ib9"}]}
    with_drivers(tmp_path, 1).play("drift", model).refused("nor in fabric_ports")


def test_the_role_that_loads_a_missing_module_is_named(tmp_path):
    cluster = Cluster(tmp_path, 1)
    host = cluster.host("node1")
    assert "The role rdma_stack installs it" in host.execute("ipoib", NETWORKS)["msg"]
    converge(cluster, "node1", "kernel_modules", {"detect": False, "modules": ["mlx5_ib"]})
    assert "The role rdma_host loads ib_ipoib" in host.execute("ipoib", NETWORKS)["msg"]
    assert "The role rdma_host loads ib_umad" in host.execute("opensm", {"instances": [{}]})["msg"]


def test_the_opensm_module_needs_no_instances_and_takes_no_fabric_from_another_master(tmp_path):
    cluster = with_drivers(tmp_path, 3)
    converge(cluster, "node1", "opensm")
    cluster.host("node3").remove("/usr/sbin/sminfo")
    for name, why in (("node2", "the subnet manager at 0x"), ("node3", "a subnet manager that cannot be asked")):
        (entry,) = cluster.host(name).execute("opensm")["pending"]
        assert (entry["needs"], entry["what"].startswith(why)) == ("adopt", True)
    assert cluster.managers() == ["node1"]


def test_the_verify_role_names_roles_in_its_remedies(tmp_path):
    text = yaml.safe_dump([{"hosts": "all", "gather_facts": False, "roles": ["fabricops.rdma.rdma_verify"]}])
    run = play(with_drivers(tmp_path, 2), text).refused("Run the role subnet_manager")
    assert not re.search("[Rr]un site|fabric_[a-z]+", " ".join(re.findall("Remedy: .*", run.text)))
