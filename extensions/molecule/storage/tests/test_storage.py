"""NFS on RDMA, iSER and SRP carry data. Over Soft-RoCE, since the lab's InfiniBand adapter has no verbs."""

import pytest
from scenario import guests
from scenario.guests import sh
from scenario.playbooks import converge, play

SERVER, CLIENT, ADDRESS = "node1", "node2", "192.0.2.1"
MODEL = {
    "fabric_hosts": "storage",
    "fabric_networks": [{"name": "roce", "type": "roce", "subnet": "192.0.2.0/24"}],
    "fabric_soft_rdma": "ens9",
    "hosts": {
        SERVER: {"fabric_protocols": {"target": ["nfs", "iser", "srp"]}},
        CLIENT: {"fabric_protocols": ["nfs", "iser", "srp"]},
    },
}
SIZE = 4 * 2**20
IQN = "iqn.2026-01.test.lab:disk"
SRP_PORT = 5555
TARGET_SERVICE = "rtslib-fb-targetctl"
# For each protocol, where the client writes, and the server's file behind that.
PLACES = {
    "nfs": ("/mnt/file", "/srv/export/file"),
    "iser": ("/dev/$(grep -l '^iser' /sys/block/sd*/device/model | cut -d/ -f4)", "/srv/iser"),
    "srp": ("/dev/$(grep -l '^srp' /sys/block/sd*/device/model | cut -d/ -f4)", "/srv/srp"),
}
SLOW_NETWORK = """\
[Unit]
Before=network-online.target
[Service]
ExecStartPre=sleep 40
"""


def targetcli(*commands):
    sh(SERVER, "; ".join(f"targetcli {command}" for command in commands))


def gid(guest):
    return sh(guest, "tr -d : < /sys/class/infiniband/rxe_ens9/ports/1/gids/0")


def serve_and_mount_nfs():
    sh(SERVER, "mkdir /srv/export; echo '/srv/export 192.0.2.0/24(rw,no_root_squash,no_subtree_check)' >> /etc/exports")
    sh(SERVER, "exportfs -r")
    sh(CLIENT, f"echo '{ADDRESS}:/srv/export /mnt nfs proto=rdma,port=20049,nofail' >> /etc/fstab; mount /mnt")


def serve_and_attach_iser():
    portals = f"/iscsi/{IQN}/tpg1/portals"
    initiator = sh(CLIENT, "sed -n 's/^InitiatorName=//p' /etc/iscsi/initiatorname.iscsi")
    targetcli(
        "set global auto_add_default_portal=false",
        "/backstores/fileio create iser /srv/iser 8M",
        f"/iscsi create {IQN}",
        f"/iscsi/{IQN}/tpg1/luns create /backstores/fileio/iser",
        f"/iscsi/{IQN}/tpg1/acls create {initiator}",
        f"{portals} create {ADDRESS}",
        f"{portals}/{ADDRESS}:3260 enable_iser true",
        "saveconfig",
    )
    node = f"iscsiadm -m node -T {IQN} -p {ADDRESS} -I iser"
    sh(CLIENT, f"{node} -o new; {node} -o update -n node.startup -v automatic; {node} --login")


def serve_and_attach_srp():
    target = f"ib.{gid(SERVER)}"
    targetcli(
        "/backstores/fileio create srp /srv/srp 8M",
        f"/srpt create {target}",
        f"/srpt/{target}/luns create /backstores/fileio/srp",
        f"/srpt/{target}/acls create ib.{gid(CLIENT)}",
        "saveconfig",
    )
    attach_srp()


def attach_srp():
    """srp_daemon finds targets only on InfiniBand, and targetcli does not save the port for other fabrics."""
    sh(SERVER, f"echo {SRP_PORT} > /sys/kernel/config/target/srpt/discovery_auth/rdma_cm_port")
    guid = sh(SERVER, "cat /sys/module/ib_srpt/parameters/srpt_service_guid")
    login = f"id_ext={guid},ioc_guid={guid},initiator_ext={gid(CLIENT)[:16]},dest={ADDRESS}:{SRP_PORT}"
    sh(CLIENT, f"echo {login} > /sys/class/infiniband_srp/srp-rxe_ens9-1/add_target")


def received_packets(guest):
    return int(sh(guest, "cat /sys/class/infiniband/rxe_ens9/ports/1/hw_counters/rcvd_pkts"))


def assert_carries_data(protocol):
    near, far = PLACES[protocol]
    is_attached = "findmnt -t nfs4 /mnt" if protocol == "nfs" else f"test -b {near}"
    guests.eventually(lambda: guests.succeeds(CLIENT, is_attached), f"the client has {protocol}")
    before = {guest: received_packets(guest) for guest in (SERVER, CLIENT)}

    digest = sh(CLIENT, f"head -c {SIZE} /dev/urandom | tee /run/data | sha256sum")
    sh(CLIENT, f"timeout 120 dd if=/run/data of={near} bs=1M conv=fsync; echo 3 > /proc/sys/vm/drop_caches")
    assert sh(CLIENT, f"timeout 120 head -c {SIZE} {near} | sha256sum") == digest
    assert sh(SERVER, f"head -c {SIZE} {far} | sha256sum") == digest
    for guest, count in before.items():
        assert received_packets(guest) - count >= SIZE // 1024, f"{guest} got the data over RDMA, 1,024 bytes a packet"


@pytest.fixture(scope="module", autouse=True)
def provisioned():
    converge(MODEL)
    sh(SERVER, f"systemctl disable --now {TARGET_SERVICE}")  # targetcli works without it, so sites forget it.


@pytest.mark.parametrize(
    ("protocol", "attach"),
    [("nfs", serve_and_mount_nfs), ("iser", serve_and_attach_iser), ("srp", serve_and_attach_srp)],
)
def test_what_a_client_writes_reaches_the_server_and_comes_back_over_rdma(protocol, attach):
    attach()
    assert_carries_data(protocol)


def test_site_enables_the_targets_service_without_ending_their_sessions():
    connections = "rdma resource show qp | grep 'type RC' | grep -o 'lqpn [0-9]*'"
    before = sh(SERVER, connections)
    play("site", MODEL).passed()
    assert sh(SERVER, f"systemctl is-enabled {TARGET_SERVICE}") == "enabled"
    assert sh(SERVER, connections) == before


def test_a_server_whose_network_comes_late_serves_again_after_a_reboot():
    guests.put(SERVER, "/etc/systemd/system/lab-network.service.d/slow.conf", SLOW_NETWORK)
    sh(CLIENT, "umount /mnt; iscsiadm -m node --logout; echo 1 | tee /sys/class/srp_remote_ports/*/delete")
    guests.reboot(SERVER)
    guests.reboot(CLIENT)
    assert_carries_data("nfs")
    assert_carries_data("iser")
    attach_srp()
    assert_carries_data("srp")
    play("site", MODEL).unchanged()
