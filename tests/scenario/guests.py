"""Looking at guests and meddling with them over plain ssh, with none of the collection's code."""

import contextlib
import json
import re
import time

from lab import access, control

NODES = ("node1", "node2", "node3")
FIRST_PORT, SECOND_PORT = "0000:00:04.0", "0000:00:05.0"
# rdma-core renames the device at the first reboot.
DEVICE = f"$(ls /sys/bus/pci/devices/{FIRST_PORT}/infiniband)"
SYSFS_PORT = f"/sys/class/infiniband/{DEVICE}/ports/1"


def sh(guest, script, stdin=""):
    result = access.ssh(guest, f"set -e; {script}", stdin)
    assert result.returncode == 0, f"{guest}: `{script}` gave {result.returncode}: {result.stdout}{result.stderr}"
    return result.stdout.strip()


def succeeds(guest, script):
    return access.ssh(guest, script).returncode == 0


def put(guest, path, text, mode="644"):
    sh(guest, f"install -D -m {mode} /dev/stdin {path}", text)


def eventually(condition, what, limit=120):
    deadline = time.monotonic() + limit
    while not condition():
        assert time.monotonic() < deadline, f"after {limit} s, still waiting until {what}"
        time.sleep(1)


def pings(guest, address, mtu=84, source=""):
    size, through = mtu - (48 if ":" in address else 28), f"-I {source}" if source else ""
    return succeeds(guest, f"ping -c 1 -w 3 -M do -s {size} {through} {address}")


def reaches(guest, address, mtu=84, source="", limit=120):
    eventually(lambda: pings(guest, address, mtu, source), f"{guest} reaches {address} with {mtu} bytes", limit)


def wait_for_carrier(guest, name):
    eventually(lambda: succeeds(guest, f"grep -qx 1 /sys/class/net/{name}/carrier"), f"{name} has a carrier")


def link(guest, name):
    return json.loads(sh(guest, f"ip -json -details address show dev {name}"))[0]


def addresses(guest):
    listing = json.loads(sh(guest, "ip -json address show"))
    return {
        f"{entry['local']}/{entry['prefixlen']}"
        for device in listing
        for entry in device["addr_info"]
        if device["link_type"] == "infiniband" and entry["scope"] == "global"
    }


def port_guid(guest):
    return "0x" + sh(guest, f"cat {SYSFS_PORT}/gids/0").replace(":", "")[16:]


def pkeys(guest, address=FIRST_PORT):
    return set(sh(guest, f"cat /sys/bus/pci/devices/{address}/infiniband/*/ports/1/pkeys/*").split()) - {"0x0000"}


def is_active(guest):
    return "ACTIVE" in sh(guest, f"cat {SYSFS_PORT}/state")


def is_master(guest):
    answer = re.search(r"sm guid (0x[0-9a-f]+),.*SMINFO_MASTER", access.ssh(guest, f"sminfo -C {DEVICE} -P 1").stdout)
    return bool(answer) and int(answer[1], 16) == int(port_guid(guest), 16)


def becomes_master(guest):
    eventually(lambda: is_master(guest), f"{guest} is master", 180)


def configuration(guest):
    """Everything that a run could have changed, down to the times of files and the start of the subnet manager."""
    files = sh(guest, "find /etc /var/lib/fabricops-rdma -type f,l -printf '%p %T@\\n' | sort")
    return files, sh(guest, "ip -brief address; pgrep -x opensm || true")


def cable(name, **condition):
    control.order("cable", name=name, **condition)


def assert_bond_survives_a_pulled_cable(guest, bond, address, mtu):
    def active_member():
        return sh(guest, f"cat /sys/class/net/{bond}/bonding/active_slave")

    reaches(guest, address, mtu)
    before = active_member()
    name = f"{guest}.{int(before.startswith('ibs5'))}"
    cable(name, width=0)
    try:
        eventually(lambda: active_member() not in ("", before), "the spare is active")
        reaches(guest, address, mtu)
    finally:
        cable(name)


def reboot(*names):
    boots = {name: sh(name, "cat /proc/sys/kernel/random/boot_id") for name in names}
    for name in names:
        access.ssh(name, "systemctl reboot")
    for name, boot in boots.items():
        control.wait_for_boot(control.guests()[name], boot)


def reboot_before_the_manager(manager, *names):
    """Its opensm starts only when they have booted, so every back end has had its one try by then."""
    short_wait = "/etc/systemd/system/fabricops-wait-online.service.d/short.conf"
    for name in names:
        put(name, short_wait, "[Service]\nTimeoutStartSec=5\n")
    sh(manager, "systemctl disable --now opensm")
    try:
        reboot(*names)
        assert not any(is_active(name) for name in names)
    finally:
        sh(manager, "systemctl enable --now opensm")
        for name in names:
            sh(name, f"rm {short_wait}")


def power_on(name, **boot):
    """Also cuts the power of a guest that runs."""
    control.order("power_on", name=name, **boot)
    access.hang_up(name)
    control.wait_for_boot(control.guests()[name])


@contextlib.contextmanager
def powered_off(name):
    sh(name, "sync")
    control.order("power_off", name=name)
    access.hang_up(name)
    try:
        yield
    finally:
        power_on(name)


@contextlib.contextmanager
def no_packet_lost(guest, address):
    """Ping five times a second, and demand an answer to every one but those still under way at the end."""
    reaches(guest, address)
    sh(
        guest,
        f"systemd-run --quiet --unit=steady-ping -p StandardOutput=truncate:/run/steady-ping ping -i 0.2 {address}",
    )
    try:
        yield
    finally:
        output = sh(guest, "systemctl kill -s INT steady-ping; sleep 1; cat /run/steady-ping")
    answered = {int(number) for number in re.findall(r"bytes from .*icmp_seq=(\d+)", output)}
    sent = int(re.search(r"(\d+) packets transmitted", output)[1])
    assert sent > 10
    assert set(range(1, sent - 2)) - answered == set(), f"packets were lost among {sent}"
