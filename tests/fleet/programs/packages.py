"""What dpkg and rpm do to a host: a package's files, and its scripts."""

import contextlib
import os
from functools import cache

from .. import kernels, solver
from ..distributions import BY_NAME, doca
from ..distributions.base import Package
from ..errors import Exit
from . import dkms, systemd


@cache
def catalogue(name):
    own = BY_NAME[name]
    vendors = [package for version in doca.RELEASES for package in doca.repository(version, name, own.format)]
    return {(package.name, package.version): package for package in (*own.installed, *own.on_offer, *vendors)}


def installed(host):
    known = catalogue(host.machine.distribution.name)
    return {entry[0]: known.get(entry) or Package(*entry) for entry in sorted(host.machine.packages.items())}


def owner_of(host, path):
    """A package also owns the folders of its files."""
    owners = (
        own for own in installed(host).values() if any(f"{file}/".startswith(f"{path}/") for file, _text in own.files)
    )
    return next(owners, None)


def is_modified(host, package, path):
    return (host.read(path) or "").strip() != dict(package.files)[path].strip()


def unpack(host, package):
    """A configuration file that is there stays."""
    host.put({path: text for path, text in package.files if not (path.startswith("/etc/") and host.exists(path))})
    for program in package.programs:
        host.put({f"/usr/sbin/{program}": ""})
        os.chmod(f"{host.root}/usr/sbin/{program}", 0o755)
    host.machine.packages[package.name] = package.version


def remove_files(host, package, successor):
    """dpkg leaves configuration files. rpm deletes them, or renames those that were changed."""
    for program in set(package.programs) - set(successor.programs):
        host.remove(f"/usr/sbin/{program}")
    for path in dict(package.files).keys() - dict(successor.files).keys():
        if not path.startswith("/etc/"):
            host.remove(path)
        elif host.machine.distribution.format == "rpm" and host.exists(path):
            if is_modified(host, package, path):
                os.replace(host.root + path, f"{host.root}{path}.rpmsave")
            host.remove(path)


def set_up_units(host, package):
    for unit in package.enables:
        if not systemd.is_masked(host, unit):
            systemd.enable(host, unit)
            if unit in package.starts:
                systemd.systemctl(host, ["start", unit])


def install(host, package):
    """dpkg runs the old version's removal script first. rpm runs it last, after the new one's install script."""
    old, is_rpm = installed(host).get(package.name), host.machine.distribution.format == "rpm"
    if old and old.dkms and not is_rpm:
        dkms.remove(host, old.dkms)
    unpack(host, package)
    if package.dkms and dkms.add(host, package.dkms):
        with contextlib.suppress(Exit):  # The package is installed all the same.
            dkms.install(host, package.dkms, kernels.running(host))
    if not old:
        set_up_units(host, package)
        return
    if old.dkms and is_rpm:
        dkms.remove(host, old.dkms)
    if package.name not in kernels.SIDE_BY_SIDE:
        remove_files(host, old, package)
    for unit in set(old.restarts) & set(host.live.active_units):
        systemd.systemctl(host, ["restart", unit])


def remove(host, package):
    if package.dkms:
        dkms.remove(host, package.dkms)
    remove_files(host, package, Package(package.name, ""))
    del host.machine.packages[package.name]


def remove_alone(host, names):
    for name in names:
        remove(host, installed(host)[name])


def remove_with_dependents(host, names):
    for package in solver.with_dependents(installed(host), names):
        remove(host, package)


def carry_out(host, plan):
    for package in plan.removing:
        remove(host, package)
    for package in plan.installing:
        install(host, package)


def install_newest_kernel(host):
    offers = host.machine.distribution.on_offer
    install(host, solver.newest(offer for offer in offers if any("/vmlinuz-" in path for path, _text in offer.files)))
    return kernels.default(host)
