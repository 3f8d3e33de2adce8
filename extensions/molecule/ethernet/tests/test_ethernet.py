"""RDMA over Ethernet, with no subnet manager and no IPoIB."""

import re

from scenario import guests
from scenario.guests import sh
from scenario.playbooks import converge, play, run_tasks

PAIR = ("node1", "node2")
ROCE = {
    "fabric_hosts": "storage",
    "fabric_networks": [{"name": "roce", "type": "roce", "subnet": "192.0.2.0/24"}],
    "fabric_soft_rdma": "ens9",
    "fabric_roce": {"version": 2, "tos": 106},
    "hosts": {
        "node1": {"fabric_protocols": {"target": ["nvme", "nfs", "iser"], "initiator": ["iser"]}},
        "node2": {"fabric_protocols": ["nvme", "nfs", "srp"]},
    },
}
IWARP = {
    **ROCE,
    "fabric_networks": [{"name": "iwarp", "type": "iwarp", "subnet": "192.0.2.0/24"}],
    "fabric_soft_rdma": {"interface": "ens9", "type": "iwarp"},
    "fabric_roce": [],
}
EXPORT = """
cd /sys/kernel/config/nvmet; head -c 4M /dev/urandom > /var/tmp/disk
mkdir subsystems/lab subsystems/lab/namespaces/1 ports/1
echo 1 > subsystems/lab/attr_allow_any_host
echo -n /var/tmp/disk > subsystems/lab/namespaces/1/device_path; echo 1 > subsystems/lab/namespaces/1/enable
echo rdma > ports/1/addr_trtype; echo ipv4 > ports/1/addr_adrfam
echo 192.0.2.1 > ports/1/addr_traddr; echo 4420 > ports/1/addr_trsvcid
ln -s $PWD/subsystems/lab ports/1/subsystems/lab; sha256sum < /var/tmp/disk
""".strip()


def between(server, client):
    sh("node1", f"systemd-run --quiet --collect timeout 60 {server}; sleep 3")
    return sh("node2", f"timeout 50 {client}")


def assert_rping():
    assert between("rping -s -a 192.0.2.1 -C 3", "rping -c -a 192.0.2.1 -C 3 -v -V").count("rdma-ping-") == 3


def assert_soft_roce_carries_everything():
    assert_rping()
    table = between("ib_write_bw -d rxe_ens9 -n 50 -F", "ib_write_bw -d rxe_ens9 -n 50 -F 192.0.2.1")
    assert float(re.search(r"^ *65536 +50 +\S+ +(\S+)", table, re.MULTILINE)[1]) > 0
    digest = sh("node1", EXPORT)
    sh("node2", "nvme connect -t rdma -a 192.0.2.1 -s 4420 -n lab; udevadm settle")
    guests.eventually(lambda: guests.succeeds("node2", "test -b /dev/nvme0n1"), "the namespace appears")
    assert sh("node2", "sha256sum < /dev/nvme0n1; nvme disconnect -n lab > /dev/null") == digest
    sh("node1", "rm /sys/kernel/config/nvmet/ports/1/subsystems/lab")
    assert "rdma 20049" in sh("node1", "cat /proc/fs/nfsd/portlist")
    for guest in PAIR:
        folder = "/sys/kernel/config/rdma_cm/rxe_ens9"
        assert sh(guest, f"mkdir {folder}; cat {folder}/ports/1/default_roce_tos; rmdir {folder}") == "106"


def test_soft_roce_carries_traffic_also_after_a_reboot():
    sh("node1", "mkdir -p /srv/export; echo '/srv/export 192.0.2.0/24(ro,no_subtree_check)' > /etc/exports")
    converge(ROCE)
    assert not any(guests.succeeds(guest, "command -v opensm") for guest in PAIR)
    assert_soft_roce_carries_everything()
    guests.reboot(*PAIR)
    boot = sh("node2", "journalctl --boot _PID=1")
    assert ("srp_daemon_port@ibp0s4:1" in boot, "softib0:1" in boot) == (True, False), "SRP sees only the final name"
    assert_soft_roce_carries_everything()
    play("site", ROCE).unchanged()


def test_what_the_device_cannot_do_is_an_error_that_says_so():
    play("site", ROCE, roce={"version": "v1"}).refused("cannot do RoCE v1")
    play("site", ROCE, roce={"lossless": True}).refused("ens9 cannot do PFC")


def test_soft_iwarp_carries_traffic_also_after_a_reboot():
    converge(IWARP, allow_disruption=True)
    assert "rxe_ens9" not in sh("node1", "rdma link")
    assert_rping()
    guests.reboot(*PAIR)
    assert_rping()
    tests = play("verify", IWARP).passed().report["tests"]
    assert {test["status"] for test in tests if test["test"] == "rping"} == {"passed"}


def soft_iwarp_on(*interfaces, **consent):
    links = [{"interface": name, "type": "iwarp"} for name in interfaces]
    return run_tasks("node1", {"fabricops.rdma.soft_rdma": {"links": links, **consent}}).passed()


def test_soft_iwarp_follows_a_carrier_that_comes_late_or_goes():
    state = "/sys/class/infiniband/siw_wire/ports/1/state"
    sh("node1", "ip link add wire type veth peer name switch; ip link set wire up")
    plug_in = f"until [ -e {state} ]; do sleep 1; done; sleep 3; ip link set switch up"
    sh("node1", f"systemd-run --quiet --collect sh -c '{plug_in}'")
    soft_iwarp_on("wire", allow_disruption=True)
    assert "ACTIVE" in sh("node1", f"cat {state}")

    sh("node1", "ip link set switch down")
    port = "(ansible_facts.rdma.devices | selectattr('name', 'eq', 'siw_wire') | first).ports[0]"
    is_down = {"ansible.builtin.assert": {"that": f"{port}.state == 'down'"}}
    run_tasks("node1", {"fabricops.rdma.rdma_facts": {}}, is_down).passed()

    sh("node1", "rdma link delete siw_wire; rdma link add siw_wire type siw netdev wire; ip link set switch up")
    soft_iwarp_on("wire").unchanged()
    assert "DOWN" in sh("node1", f"cat {state}")
    soft_iwarp_on("wire", allow_disruption=True)
    assert "ACTIVE" in sh("node1", f"cat {state}")
    soft_iwarp_on("wire", allow_disruption=True).unchanged()

    soft_iwarp_on(allow_disruption=True)
    sh("node1", "ip link delete wire")
