"""What site leaves for the time between runs: the standing check, and the files that jobs read."""

import pytest
from scenario import guests
from scenario.guests import put, sh
from scenario.playbooks import example_model, play, with_networks

MODEL = with_networks(
    example_model(),
    {"name": "storage", "limited_members": []},
    fabric_subnet_managers=["node1"],
    fabric_health_check={"drain": True, "interval": 15, "boot_grace": 0, "switches": True},
    fabric_jobs={"network": "storage"},
    fabric_lustre={"network": "storage"},
    fabric_host_names={"etc_hosts": True},
)
SLURM_CONF = """ClusterName=lab
SlurmctldHost=node1(192.0.2.1)
AuthType=auth/none
CredType=cred/none
SlurmUser=root
StateSaveLocation=/var/tmp
SlurmdTimeout=0
NodeName=node1 NodeAddr=192.0.2.1
NodeName=node2 NodeAddr=192.0.2.2
PartitionName=all Nodes=ALL
"""
INSTALL = "DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends"
SCRAPE = """python3 -c 'from urllib.request import urlopen
print(urlopen("http://127.0.0.1:9100/metrics?collect[]=textfile").read().decode())'"""
SITE_LINES = {"/etc/nccl.conf": "NCCL_DEBUG=WARN", "/etc/ucx/ucx.conf": "UCX_TLS=rc"}
EDITS = {
    "/etc/nccl.conf": "s/^NCCL_IB_HCA=.*/NCCL_IB_HCA=mlx5/",
    "/etc/ucx/ucx.conf": "/^UCX_IB_PKEY/d",
    "/etc/lnet.conf": "s/ibs4.8002/ens9/",
    "/etc/modprobe.d/fabricops-rdma-lnet.conf": "s/o2ib/tcp/",
    "/etc/hosts": "/^10.21.0.1 /d",
    "/usr/local/sbin/fabric-health-check": "1a exit 0",
}


@pytest.fixture(scope="module", autouse=True)
def provisioned():
    for guest, packages in {"node1": "slurmctld slurm-client", "node2": "slurm-client ucx-utils"}.items():
        put(guest, "/etc/slurm/slurm.conf", SLURM_CONF)
        sh(guest, f"apt-get update -qq; {INSTALL} {packages} prometheus-node-exporter")
    sh("node1", "systemctl stop slurmctld; systemd-run --quiet --unit=controller slurmctld -D -i")
    for path, line in SITE_LINES.items():
        put("node2", path, f"{line}\n")
    play("site", MODEL).passed()


def scraped(guest):
    lines = sh(guest, SCRAPE).splitlines()
    return dict(line.removeprefix("fabric_rdma_").rsplit(" ", 1) for line in lines if line.startswith("fabric_rdma_"))


def drained():
    return sh("node1", "sinfo --noheader --list-reasons --format='%N %200E'")


def test_a_degraded_cable_drains_its_node_with_no_playbook_and_mending_it_resumes_the_node():
    guests.eventually(lambda: scraped("node2").get("healthy") == "1", "node_exporter has the check's verdict")
    assert drained() == ""

    guests.cable("node2.0", width=1)
    try:
        guests.eventually(drained, "a node is drained", 180)
        assert drained().startswith("node2 fabricops.rdma: link_width_degraded on ")
        assert "drain" in sh("node1", "sinfo --noheader --nodes=node2 --format=%T")
        guests.eventually(lambda: scraped("node2")["drained"] == "1", "node_exporter shows it")
        shown = scraped("node2")
        assert shown["healthy"] == "0"
        assert [value for name, value in shown.items() if "lanes" in name] == ["4", "1"]
    finally:
        guests.cable("node2.0")
    guests.eventually(lambda: not drained(), "the node is resumed", 240)
    guests.eventually(lambda: scraped("node2")["healthy"] == "1", "node_exporter shows it")
    assert scraped("node2")["slurm_failed"] == "0"


def test_the_master_gives_the_switches_ports_with_their_peers():
    sh("node1", "fabric-health-check --switches")
    assert len([name for name in scraped("node1") if name.startswith("switch_port_info")]) == 2


def test_drift_sees_a_hand_edit_of_each_file_and_site_mends_it():
    play("drift", MODEL).unchanged()
    before = sh("node2", f"sha256sum {' '.join(EDITS)}")
    for path, edit in EDITS.items():
        sh("node2", f"sed -i '{edit}' {path}")
    findings = play("drift", MODEL).refused().report["findings"]
    assert {entry["host"] for entry in findings} == {"node2"}
    assert [path for path in EDITS if not any(path in entry["evidence"] for entry in findings)] == []

    assert play("site", MODEL).passed().changed == {"node2"}
    assert sh("node2", f"sha256sum {' '.join(EDITS)}") == before
    assert all(line in sh("node2", f"cat {path}").splitlines() for path, line in SITE_LINES.items())
    assert sh("node2", "getent -s files hosts 10.21.0.1").split()[-1].startswith("node1-")


def test_the_jobs_files_follow_a_device_that_a_reboot_renames():
    old = sh("node2", f"echo {guests.DEVICE}")
    guests.reboot("node2")
    new = sh("node2", f"echo {guests.DEVICE}")
    assert new != old
    guests.eventually(lambda: f"NCCL_IB_HCA=={new}:1" in sh("node2", "cat /etc/nccl.conf"), "NCCL has the new name")
    assert f"UCX_NET_DEVICES={new}:1" in sh("node2", "ucx_info -c").splitlines()


def test_nccls_index_names_the_jobs_key_after_the_reboot_and_after_it_has_gone_wrong():
    index = "$(sed -n 's/^NCCL_IB_PKEY=//p' /etc/nccl.conf)"

    def names_the_key():
        return sh("node2", f"cat /sys/class/infiniband/{guests.DEVICE}/ports/1/pkeys/{index} || true") == "0x8002"

    guests.eventually(names_the_key, "the index names the storage partition")
    sh("node2", "sed -i 's/^NCCL_IB_PKEY=.*/NCCL_IB_PKEY=0/' /etc/nccl.conf")
    guests.eventually(names_the_key, "the index is corrected")


def test_teardown_leaves_the_sites_own_lines_and_no_timer():
    guests.reaches("node2", "10.21.0.1")
    play("teardown", MODEL, allow_disruption=True).passed()
    assert {path: sh("node2", f"cat {path}") for path in SITE_LINES} == SITE_LINES
    assert drained() == ""
    assert "fabric" not in sh(
        "node2", "systemctl list-timers --all; systemctl --state=running; ls /usr/local/sbin; cat /etc/hosts"
    )
