"""Switching a host on and off."""

from . import kernels, links, models
from .machine import Live
from .programs import modules, opensm, systemd


def switch_off(host):
    for pid in list(host.live.processes):
        opensm.end_process(host, pid)
    host.machine.powered, host.machine.live = False, Live()
    host.catch_up()
    for folder in ("/run", "/tmp"):
        host.remove_tree(folder)


def switch_on(host):
    machine = host.machine
    machine.powered = True
    machine.boots += 1
    machine.live.kernel = kernels.default(host)
    for firmware in (*machine.firmware.values(), *machine.flashes.values()):
        firmware.power_cycle()
    for folder in ("/run/systemd/system", "/tmp"):
        host.make_folder(folder)
    management = links.add(host, "eth0", "ethernet", up=True, mtu=1500)
    links.add_address(host, management, f"{models.address(1, machine.number)}/16")
    modules.load_at_boot(host)
    systemd.boot(host)
    host.catch_up()


def reboot(host):
    host.log("reboot")
    switch_off(host)
    switch_on(host)


def cut(host):
    host.log("power_off")
    switch_off(host)
