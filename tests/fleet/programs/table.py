"""Which stand-in answers for which program. Each gives its output, or raises Exit."""

from ..distributions import BY_NAME
from ..errors import Exit, Unsimulated
from . import (
    apt,
    basics,
    diagnostics,
    dkms,
    dnf,
    ip,
    link_tools,
    modules,
    netplan,
    network_manager_conf,
    networkd,
    nmcli,
    opensm,
    package_files,
    packages,
    rpm,
    systemd,
    topology,
    users,
    vendor_stack,
    wicked,
    zypper,
)

PROGRAMS = {
    **basics.PROGRAMS,
    **apt.PROGRAMS,
    **diagnostics.PROGRAMS,
    **link_tools.PROGRAMS,
    "depmod": dkms.depmod,
    "dkms": dkms.dkms,
    "dnf": dnf.dnf,
    "dpkg-deb": package_files.dpkg_deb,
    "env": apt.download,
    "grubby": dnf.grubby,
    "ibnetdiscover": topology.ibnetdiscover,
    "ip": ip.ip,
    "modinfo": modules.modinfo,
    "modprobe": modules.modprobe,
    "netplan": netplan.netplan,
    "networkctl": networkd.networkctl,
    "NetworkManager": network_manager_conf.network_manager,
    "nmcli": nmcli.nmcli,
    "ofed_info": vendor_stack.ofed_info,
    "opensm": opensm.opensm,
    "rpm": rpm.rpm,
    "sh": package_files.sh,
    "systemctl": systemd.systemctl,
    "wicked": wicked.wicked,
    "zypper": zypper.zypper,
}
PACKAGED = {"sinfo"} | {
    program for name in BY_NAME for package in packages.catalogue(name).values() for program in package.programs
}


def run(host, argv):
    program = argv[0].rpartition("/")[2]
    if program in host.machine.answers:
        return host.machine.answers[program]
    if program.startswith("python") and "ibv_open_device" in " ".join(argv):
        return users.open_devices(host, argv[-1])
    if program in PACKAGED and not host.has(program):
        raise Exit(127, f"cannot run {program}: No such file or directory")
    if program not in PROGRAMS:
        raise Unsimulated("no such stand-in")
    return PROGRAMS[program](host, argv[1:])
