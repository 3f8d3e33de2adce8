"""apt and dpkg, with the packages of Debian 12 that matter here."""

import os
import re
from typing import NamedTuple

from ..errors import Exit, Unsimulated
from . import opensm_units, systemd
from .arguments import read


class Package(NamedTuple):
    version: str
    programs: tuple[str, ...] = ()
    files: tuple[tuple[str, str], ...] = ()


RDMA_CORE = "44.0-2"
NAMING_RULE = 'ACTION=="add", SUBSYSTEM=="infiniband", PROGRAM="rdma_rename %k NAME_FALLBACK"'
NETWORK_MANAGER_UNIT = (
    "[Service]\nExecStart=/usr/sbin/NetworkManager --no-daemon\n[Install]\nWantedBy=multi-user.target"
)
ARCHIVE = {
    "systemd": Package("252.30-1", ("systemctl", "udevadm", "shutdown")),
    "kmod": Package("30+20221128-1", ("modprobe", "modinfo")),
    "iproute2": Package("6.1.0-3", ("ip",)),
    "network-manager": Package(
        "1.42.4-1",
        ("nmcli",),
        (
            ("/lib/systemd/system/NetworkManager.service", NETWORK_MANAGER_UNIT),
            ("/etc/systemd/system/multi-user.target.wants/NetworkManager.service", NETWORK_MANAGER_UNIT),
        ),
    ),
    "rdma-core": Package(
        RDMA_CORE,
        files=(
            ("/lib/udev/rules.d/90-rdma-hw-modules.rules", "# Loads the RDMA half of a driver."),
            ("/lib/udev/rules.d/60-rdma-persistent-naming.rules", NAMING_RULE),
        ),
    ),
    "libibverbs1": Package(RDMA_CORE, files=(("/usr/lib/x86_64-linux-gnu/libibverbs.so.1.14.44.0", ""),)),
    "ibverbs-providers": Package(RDMA_CORE),
    "ibverbs-utils": Package(RDMA_CORE, ("ibv_devinfo", "ibv_rc_pingpong")),
    "rdmacm-utils": Package(RDMA_CORE, ("rping",)),
    "infiniband-diags": Package(RDMA_CORE, ("sminfo", "saquery", "smpquery", "ibnetdiscover", "ibping", "perfquery")),
    "perftest": Package(
        "4.5+0.17-1", tuple(f"ib_{verb}_{what}" for verb in ("write", "read", "send") for what in ("bw", "lat"))
    ),
    "mstflint": Package("4.21.0+1-1", ("mstconfig",)),
    "opensm": Package("3.3.23-2", ("opensm",), opensm_units.PACKAGED_FILES),
}
BASE_SYSTEM = ("systemd", "kmod", "iproute2", "network-manager")


def unpack(host, name):
    package = ARCHIVE[name]
    host.put({path: text for path, text in package.files if not host.exists(path)})
    for program in package.programs:
        host.put({f"/usr/sbin/{program}": ""})
        os.chmod(f"{host.root}/usr/sbin/{program}", 0o755)
    host.machine.packages[name] = package.version


def install(host, names):
    for name in names:
        if name not in ARCHIVE:
            raise Unsimulated(f"the package {name}")
    for name in names:
        unpack(host, name)
    if "opensm" in names and not systemd.is_masked(host, "opensm.service"):  # Debian starts what it installs.
        systemd.enable(host, "opensm.service")
        systemd.systemctl(host, ["start", "opensm.service"])


def apt_get(host, arguments):
    _options, words = read(arguments, "o:", ["yes", "quiet", "no-install-recommends", "no-remove"])
    match words:
        case ["update"]:
            pass
        case ["install", *names]:
            install(host, [name for name in names if name not in host.machine.packages])
        case _:
            raise Unsimulated("this verb")


def owner_of(host, path):
    installed = [name for name in host.machine.packages if name in ARCHIVE]
    return next((name for name in installed if path in dict(ARCHIVE[name].files)), None)


def show_package(layout, name, version):
    fields = {"Package": name, "Version": version, "db:Status-Status": "installed"}
    return re.sub(r"\$\{(.*?)\}", lambda field: fields[field[1]], layout)


def dpkg_query(host, arguments):
    options, words = read(arguments, long=["show", "showformat=", "search"])
    if "--search" not in options:
        asked = [entry for entry in sorted(host.machine.packages.items()) if not words or entry[0] in words]
        return "".join(show_package(options["--showformat"], *entry) for entry in asked)
    (path,) = words
    if not owner_of(host, path):
        raise Exit(1, f"dpkg-query: no path found matching pattern {path}")
    return f"{owner_of(host, path)}: {path}\n"


def dpkg(host, arguments):
    if arguments != ["--get-selections"]:
        raise Unsimulated("this action")
    held = host.machine.held_packages
    return "".join(f"{name}\t{'hold' if name in held else 'install'}\n" for name in sorted(host.machine.packages))


def apt_mark(host, arguments):
    verb, *names = arguments
    held = set(host.machine.held_packages)
    host.machine.held_packages = sorted({"hold": held.union, "unhold": held.difference}[verb](names))


PROGRAMS = {"apt-get": apt_get, "apt-mark": apt_mark, "dpkg": dpkg, "dpkg-query": dpkg_query}
