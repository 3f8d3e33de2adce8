"""Every distribution with either stack, in one cluster, since each run of a playbook is dear."""

import re

import pytest
from fleet import catalogue, mirror, models
from fleet.cluster import Cluster
from fleet.programs import opensm

pytestmark = pytest.mark.long

SHAPES = {"el8": catalogue.EL_8, "el9": catalogue.EL_9, "sles": catalogue.SLES_15, "ubuntu": catalogue.UBUNTU}
INBOX = [f"{name}-inbox" for name in SHAPES]
DOCA = [f"{name}-doca" for name in SHAPES]
HOSTS = [*INBOX, *DOCA]
MANAGERS = ["el9-inbox"]  # Each is a batch of its own, so the other distributions' are tried without Ansible.
INTERFACE_FILES = {
    **dict.fromkeys(("el8", "el9"), "/etc/NetworkManager/system-connections/fabricops-ib0.nmconnection"),
    "sles": "/etc/sysconfig/network/ifcfg-ib0",
    "ubuntu": "/etc/netplan/70-fabricops-0-ib0.yaml",
}
# The packages stay, and so does the place that they come from.
REPOSITORY = re.compile(r"/etc/(apt|yum.repos.d|zypp/repos.d|pki/rpm-gpg)/")
FABRIC = {**models.MODEL, "fabric_subnet_managers": MANAGERS}


def doca(version):
    return {"fabric_stack": "doca", "fabric_stack_options": {"version": version, "mirror": mirror.URL}}


MIXED = {**FABRIC, "fabric_stack": "inbox", "hosts": {name: doca("3.2.0") for name in DOCA}}
UPGRADED = {**FABRIC, **doca("3.2.1"), "fabric_upgrade": {"batches": ["100%"]}}


def stacks(cluster):
    """By host: the stack's metapackage, and the driver that runs. The kernel's own has no version."""
    hosts = {name: cluster.host(name) for name in HOSTS}
    return {
        name: (host.snapshot()["packages"].get("doca-ofed"), host.value("/sys/module/mlx5_core/version"))
        for name, host in hosts.items()
    }


def assert_the_fabric_works(cluster):
    assert cluster.managers() == MANAGERS
    for number, name in enumerate(HOSTS, 1):
        addresses = {"ib0": [f"10.20.0.{number}/16"], "ib0.8002": [f"10.21.0.{number}/16"]}
        assert cluster.host(name).addresses() == addresses, name
        assert cluster.reaches(name, f"10.21.0.{number % len(HOSTS) + 1}", mtu=4092), name


def install(cluster):
    run = cluster.play("site", MIXED).passed()
    assert run.findings("error", "warning") == set()
    assert stacks(cluster) == dict.fromkeys(INBOX, (None, None)) | dict.fromkeys(DOCA, ("3.2.0-125000", "25.10-1.2.2"))
    for name in HOSTS:
        assert cluster.host(name).exists(INTERFACE_FILES[name.partition("-")[0]]), name
    assert_the_fabric_works(cluster)


def rerun(cluster):
    before = cluster.snapshot()
    cluster.forget_events()
    cluster.play("site", MIXED).unchanged()
    assert cluster.snapshot() == before
    assert cluster.disruptions() == []


def upgrade(cluster):
    """The inbox hosts change to DOCA, and the others upgrade it in place."""
    run = cluster.play("upgrade", UPGRADED, allow_disruption=True).passed()
    assert run.findings("error", "warning") == set()
    assert stacks(cluster) == dict.fromkeys(HOSTS, ("3.2.1-044000", "25.10-1.7.1"))
    assert_the_fabric_works(cluster)


def reboot(cluster):
    for name in HOSTS:
        cluster.reboot(name)
    assert_the_fabric_works(cluster)


def tear_down(cluster):
    cluster.play("teardown", UPGRADED, allow_disruption=True).passed()
    assert cluster.managers() == []
    for name in HOSTS:
        host = cluster.host(name)
        assert host.addresses() == {}, name
        assert "interface ib0.8002" not in host.snapshot(), name
        left = [path for path, content in host.files("/etc").items() if "fabricops" in f"{path} {content}"]
        assert [path for path in left if not REPOSITORY.match(path)] == [], name


def test_bare_hosts_go_through_site_a_rerun_an_upgrade_and_teardown(tmp_path):
    cluster = Cluster(tmp_path, {name: SHAPES[name.partition("-")[0]] for name in HOSTS})
    for step in (install, rerun, reboot, upgrade, reboot, tear_down):
        step(cluster)


def converge(host, module, **options):
    result = host.execute(module, options)
    assert not result.get("failed"), result
    return result


@pytest.mark.parametrize("shape", SHAPES)
def test_a_subnet_manager_never_runs_without_its_partitions_while_the_stack_changes(tmp_path, monkeypatch, shape):
    cluster = Cluster(tmp_path, {"node1": SHAPES[shape]})
    host, storage = cluster.host("node1"), {"name": "storage", "pkey": 0x8002, "members": ["ALL"]}
    converge(host, "rdma_stack", stack="inbox")
    converge(host, "kernel_modules")
    converge(host, "opensm", instances=[{"partitions": [storage]}])
    read_rules, was_there = opensm.read_rules, []

    def watch(host, settings):
        was_there.append("storage" in (host.read(settings["partition_config_file"]) or ""))
        return read_rules(host, settings)

    monkeypatch.setattr(opensm, "read_rules", watch)
    converge(host, "rdma_stack", stack="doca", version="3.2.1", mirror=mirror.URL, allow_disruption=True)
    assert set(was_there) == {True}
    assert 0x8002 in host.pkeys()
    left_to_do = converge(host, "opensm", instances=[{"partitions": [storage]}])["changes"]
    assert left_to_do == ["mask opensmd.service", "reload systemd"]


@pytest.mark.parametrize("shape", SHAPES)
def test_the_inbox_stack_goes_again_without_taking_the_systems_packages(tmp_path, shape):
    host = Cluster(tmp_path, {"node1": SHAPES[shape]}).host("node1")
    bare = host.snapshot()["packages"].keys()
    converge(host, "rdma_stack", stack="inbox")
    converge(host, "rdma_stack", stack="inbox", state="absent")
    left = host.snapshot()["packages"].keys()
    assert bare <= left
    assert not {"rdma-core", "infiniband-diags", "perftest"} & left
