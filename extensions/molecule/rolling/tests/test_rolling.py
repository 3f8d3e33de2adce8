"""Reboots that go from host to host on a fabric in use. node1 is master and node2 standby."""

import pytest
from lab import places
from scenario import guests
from scenario.guests import sh
from scenario.playbooks import play

FOUR = ("node1", "node2", "node3", "node4")
HOOKS = ("drain", "update", "resume")
LOG = "/var/log/turns"
PARAMETERS = "/etc/modprobe.d/zz-fabricops-rdma.conf"
NEWER_KERNEL = "6.99.0-1-amd64"
MODEL = {
    "fabric_subnet_managers": ["node1", "node2"],
    "fabric_management_subnet": "127.0.10.0/24",
    "fabric_networks": [{"name": "default", "subnet": "10.20.0.0/16"}],
}


def with_queues(size):
    return {**MODEL, "fabric_kernel_modules": {"options": {"ib_ipoib": {"send_queue_size": size}}}}


def with_hooks(model, update="true"):
    for hook in HOOKS:
        command = f"echo {hook} >> {LOG}" + (f"; {update}" if hook == "update" else "")
        (places.RUN / f"{hook}.yml").write_text(f"- ansible.builtin.raw: {command}\n")
    files = {f"{hook}_tasks": str(places.RUN / f"{hook}.yml") for hook in HOOKS}
    return {**model, "fabric_upgrade": {"batches": [1], **files}}


def boots():
    return {guest: sh(guest, "cat /proc/sys/kernel/random/boot_id") for guest in FOUR}


def rebooted_since(before):
    return [guest for guest, boot in boots().items() if boot != before[guest]]


def turns(guest):
    return sh(guest, f"touch {LOG}; cat {LOG}; : > {LOG}").split()


@pytest.fixture(scope="module", autouse=True)
def provisioned():
    play("site", MODEL).passed()


@pytest.mark.parametrize(
    ("rolled", "outside"), [(FOUR[2:], FOUR[:2]), (FOUR[:2], FOUR[2:])], ids=["the clients", "the subnet managers"]
)
def test_a_rolling_reboot_loses_no_packet_between_the_other_hosts(rolled, outside):
    before = boots()
    with guests.no_packet_lost(outside[0], f"10.20.0.{outside[1][-1]}"):
        run = play("upgrade", with_hooks(with_queues(256)), "--limit", ",".join(rolled), allow_reboot=True).passed()
    assert (rebooted_since(before), run.report["pending"]) == (list(rolled), [])
    for guest in rolled:
        assert turns(guest) == list(HOOKS)
        assert sh(guest, "cat /sys/module/ib_ipoib/parameters/send_queue_size") == "256"
        guests.reaches(outside[0], f"10.20.0.{guest[-1]}", 2044)


def test_a_host_that_comes_back_with_the_old_kernel_stops_the_upgrade():
    """QEMU is given the kernel, so this one never starts."""
    install = f"touch /boot/vmlinuz-{NEWER_KERNEL}; ln -s $(uname -r) /lib/modules/{NEWER_KERNEL}"
    before, limit = boots(), ("--limit", "node3,node4")
    try:
        run = play("upgrade", with_hooks(with_queues(256), install), *limit, allow_reboot=True)
    finally:
        sh("node3", f"rm -f /boot/vmlinuz-{NEWER_KERNEL} /lib/modules/{NEWER_KERNEL}")
    run.refused("it came back with kernel", f"not {NEWER_KERNEL}")
    assert (rebooted_since(before), turns("node3"), turns("node4")) == (["node3"], ["drain", "update"], [])


def test_a_wrong_module_option_stops_site_after_one_host():
    before = boots()
    with guests.no_packet_lost("node4", "10.20.0.1"):
        run = play("site", with_queues("many"), allow_reboot=True).refused("it went first, and lost interface")
    assert (rebooted_since(before), ("trial_failed", "node3") in run.findings()) == (["node3"], True)
    assert [guest for guest in FOUR if "many" in sh(guest, f"cat {PARAMETERS}")] == ["node3"]

    play("site", with_queues(256), allow_reboot=True).passed()
    guests.reaches("node3", "10.20.0.4", 2044)
    assert rebooted_since(before) == ["node3"]
