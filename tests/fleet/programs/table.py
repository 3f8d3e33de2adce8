"""Which stand-in answers for which program. Each gives its output, or raises Exit."""

from ..errors import Exit, Unsimulated
from . import (
    apt,
    basics,
    diagnostics,
    ip,
    link_tools,
    modules,
    network_manager_conf,
    nmcli,
    opensm,
    systemd,
    topology,
    vendor_stack,
)

PROGRAMS = {
    **basics.PROGRAMS,
    **apt.PROGRAMS,
    **diagnostics.PROGRAMS,
    **link_tools.PROGRAMS,
    "ibnetdiscover": topology.ibnetdiscover,
    "ip": ip.ip,
    "modinfo": modules.modinfo,
    "modprobe": modules.modprobe,
    "NetworkManager": network_manager_conf.network_manager,
    "nmcli": nmcli.nmcli,
    "ofed_info": vendor_stack.ofed_info,
    "opensm": opensm.opensm,
    "systemctl": systemd.systemctl,
}
PACKAGED = {program for package in apt.ARCHIVE.values() for program in package.programs}


def run(host, argv):
    program = argv[0].rpartition("/")[2]
    if program in host.machine.answers:
        return host.machine.answers[program]
    if program in PACKAGED and not host.has(program):
        raise Exit(127, f"cannot run {program}: No such file or directory")
    if program not in PROGRAMS:
        raise Unsimulated("no such stand-in")
    return PROGRAMS[program](host, argv[1:])
