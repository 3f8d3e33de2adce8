"""node3 moves from red to blue, and is then taken back while it is off. node1 serves both tenants."""

import contextlib
import re

from scenario import guests
from scenario.guests import sh
from scenario.playbooks import converge, play

RED, BLUE, SHARED = "0x8010", "0x8011", "0x7fff"


def model(red, blue):
    return {
        "fabric_subnet_managers": ["node1"],
        "fabric_host_number": "name",
        "fabric_networks": [
            {"name": "shared", "pkey": SHARED, "subnet": "10.20.0.0/16", "members": "node1", "limited_members": "all"},
            {"name": "red", "pkey": RED, "subnet": "10.30.0.0/16", "tenant": red},
            {"name": "blue", "pkey": BLUE, "subnet": "10.31.0.0/16", "tenant": blue},
            {"name": "green", "pkey": "0x8012", "subnet": "10.32.0.0/16", "tenant": []},
        ],
    }


BEFORE, MOVED, TAKEN_BACK = model("node2,node3", "node4"), model("node2", "node3,node4"), model("node2", "node4")


@contextlib.contextmanager
def never_answered(*pairs):
    """Each guest pings its address twice a second."""
    for guest, address in pairs:
        log = f"/run/ping-{address}"
        sh(guest, f"systemd-run -qG --unit=ping-{address} -p StandardOutput=truncate:{log} ping -i 0.5 {address}")
    yield
    for guest, address in pairs:
        log = f"/run/ping-{address}"
        summary = sh(guest, f"systemctl kill -s INT ping-{address}; sleep 1; grep transmitted {log}")
        sent, received = map(int, re.match(r"(\d+) packets transmitted, (\d+) received", summary).groups())
        assert (sent > 5, received) == (True, 0), f"{guest} to {address}: {summary}"


@contextlib.contextmanager
def noting_key_tables(guest):
    """Gives a list that afterwards holds each table that the port has had, in turn."""
    tables, table = [], f"cat {guests.SYSFS_PORT}/pkeys/[0-7] | grep -v 0x0000 | sort | xargs"
    sh(
        guest,
        f"setsid sh -c 'while sleep 0.2; do {table}; done' >/run/tables </dev/null 2>&1 & echo $! >/run/tables.pid",
    )
    yield tables
    tables += sh(guest, "kill $(cat /run/tables.pid); uniq /run/tables").splitlines()


def make_own_interface(guest, pkey, address):
    """As a customer with root could."""
    parent = sh(guest, f"ls /sys/class/infiniband/{guests.DEVICE}/device/net | grep -v '[.]' | head -n 1")
    sh(guest, f"ip link add link {parent} name forged type ipoib pkey {pkey}")
    sh(guest, f"ip address add {address} dev forged; ip link set forged up")


def test_tenants_reach_the_server_and_their_own_hosts():
    converge(BEFORE)
    for guest in ("node2", "node3", "node4"):
        guests.reaches(guest, "10.20.0.1")
    guests.reaches("node3", "10.30.0.2")


def test_a_move_waits_for_consent_and_is_then_one_step():
    across = [("node2", "10.20.0.4"), ("node3", "10.20.0.2"), ("node3", "10.20.0.4")]
    with never_answered(*across), noting_key_tables("node3") as tables:
        with never_answered(("node4", "10.31.0.3")), guests.no_packet_lost("node3", "10.30.0.2"):
            assert "until node3 has left partition red" in play("site", MOVED).passed().pending("disruption")
        with guests.no_packet_lost("node3", "10.20.0.1"):
            play("site", MOVED, allow_disruption=True).passed()
    assert tables == [f"{SHARED} {RED}", f"{SHARED} {BLUE}"]
    guests.reaches("node3", "10.31.0.4")
    make_own_interface("node3", RED, "10.30.0.3/16")
    assert not guests.pings("node2", "10.30.0.3")
    sh("node3", "ip link delete forged")


def test_a_host_that_is_off_is_taken_back():
    with contextlib.ExitStack() as watching:
        with guests.powered_off("node3"):
            watching.enter_context(
                never_answered(("node4", "10.31.0.3"), ("node4", "10.20.0.3"), ("node2", "10.20.0.3"))
            )
            run = play("site", TAKEN_BACK, allow_disruption=True).refused()
            assert (run.findings("error", "warning"), run.report["pending"]) == ({("host_unreachable", "node3")}, [])
        guests.reaches("node3", "10.20.0.1")
        assert guests.pkeys("node3") == {SHARED}
        assert not guests.pings("node3", "10.31.0.4")
        play("site", TAKEN_BACK, allow_disruption=True).passed()
    assert guests.addresses("node3") == {"10.20.0.3/16"}
    assert play("verify", TAKEN_BACK, verify="quick").passed().findings("warning") == set()
